"""The settings in a table's review: put in the address when it is opened, and stored as made."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from outlier_app.review.kept_settings import applicable
from outlier_app.review.matching import Match
from outlier_app.settings import Settings

from .address import NAMES, SHARED, Address
from .reviews import METHOD, kept_settings, recurring_match
from .steps import dataset_key, sources_of, table_of
from .update import Update

T = TypeVar("T")

COLUMN_SETTINGS = [key for key in NAMES["columns"] if key in SHARED]  # with the rules
ALL_SETTINGS = [*COLUMN_SETTINGS, *METHOD]


def with_kept_settings(load: Callable[[Update], T], names: Collection[str], update: Update) -> T:
    """`load` the address, with the review's settings of those `names` wherever it has none."""
    if update.shown is not update.address:
        return load(update)
    match = _match_of(update)
    if update.changed("review", update.address.get("dataset"), match and match.file.path) and match:
        kept = update.attempt(_kept_texts, match) or {}
        if missing := list(_missing(update.address, {x: kept[x] for x in kept if x in names})):
            update.take_address(update.address.plus(missing))
    found = load(update)
    chosen = update.address.only(*COLUMN_SETTINGS)
    if match and update.changed("column settings", match.file.path, chosen):
        update.attempt(_store, match, chosen.shared_settings().to_texts())
    return found


def _match_of(update: Update) -> Match | None:
    address, source = update.address, dataset_key(update, update.address)
    if not update.browser.has_token or address.model or source not in sources_of(update):
        return None
    return update.attempt(recurring_match, update, table_of(update, address), source)


def _kept_texts(match: Match) -> dict[str, list[str]]:
    return applicable(kept_settings(match), match.table.frame.columns).to_texts()


def _missing(address: Address, kept: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """The address has a detector's parameters under their own names."""
    params = [text.rpartition("=")[::2] for text in kept.pop("set", [])]
    (detector,) = kept.get("detector", [Settings.detector])
    pairs = [(key, text) for key, texts in kept.items() for text in texts]
    pairs += params if address.get("detector", detector) == detector else []
    return (pair for pair in pairs if pair[0] not in address)


def _store(match: Match, chosen: dict[str, list[str]]) -> None:
    """Only what the user changed, so that a rule outlasts a week without its column."""
    kept = _kept_texts(match)
    if changed := {x: chosen.get(x, []) for x in COLUMN_SETTINGS if chosen.get(x) != kept.get(x)}:
        with match.file.writing() as records:
            records.keep_settings(changed)
