"""The review behind a page: found for its table, kept up with the file, and told what was shown."""

from dataclasses import replace
from functools import partial
from typing import Any

from outlier_app.result import Result
from outlier_app.review.folder import match_in_data_folder, owners_folder
from outlier_app.review.importing import has_marks_to_import
from outlier_app.review.matching import Match
from outlier_app.review.reviewed import Review
from outlier_app.review.routine import import_marks
from outlier_app.review.run import PendingRun
from outlier_app.settings import Settings
from outlier_app.store.reviews import ReviewFile
from outlier_app.table import Table

from .address import KEY, NAMES
from .files import OPENED_KEY
from .reasons import current_reasons, reasons_task
from .steps import Analysis, dataset_key, sources_of
from .update import Update

# The settings that say how to flag, as opposed to what the columns are. They are only tried,
# until the user keeps them.
METHOD = [each.key for each in Settings.options().values() if each.key not in NAMES["columns"]]


def review_of(update: Update, analysis: Analysis, wait: bool = False) -> Review | None:
    """Of the listed rows, before any marks. None for a browser without the token.

    It may lack its findings, while nothing rests on them and the caller does not `wait`.
    """
    if (owner := update.services.owner(update.browser)) is None:
        return None
    match, first = _match_of(update, analysis, owner), analysis.result
    with match.file.reading() as records:
        stored, tally = records.settings(), records.tally()
    if _is_recurring(update, analysis) and not analysis.applied:
        match = _with_key(update, match, stored)
    unread = update.key("marks to import", match)
    imports = update.remember(unread, partial(has_marks_to_import, match.table, owner))
    reasons = current_reasons(update, analysis, "unmarked")
    if reasons is None and (wait or imports or match.since or tally.beyond_marks):
        reasons = update.need(reasons_task(update, analysis))
    run = _run_of(update, analysis, match, stored)
    review = Review(first, run, found=reasons.findings if reasons else {})
    if imports:
        import_marks(review, owner)
        update.services.cache.put(unread, False)
        return review_of(update, analysis, wait)
    key = update.key("review", first, run, reasons is None, tally)
    return update.remember(key, review.refreshed)


def recurring_match(update: Update, table: Table, source: str) -> Match:
    """For a table of the user's own, which `source` is the key of."""
    owner, given = update.services.owner(update.browser), update.services.review
    assert owner is not None
    file = given if source == OPENED_KEY else None

    def find() -> Match:
        if file:
            return Match.of(ReviewFile(file), table).resumed()
        return match_in_data_folder(table, owner, preferred=given).resumed()

    key = update.key("match", owner, file, table.written_fingerprint, table.name)
    return update.remember(key, find)


def is_recurring(review: Review) -> bool:
    """False for a drawing and a bundled dataset, and for some rows of an export."""
    return review.run.profile is not None


def learns_from_marks(review: Review) -> bool:
    """Only while a table is explored. Learning flags other rows, which would unsettle a routine."""
    return not (review.match.since or review.standing.patterns or review.standing.corrections)


def method_of(settings: Settings) -> dict[str, list[str]]:
    texts = settings.to_texts()
    return {key: sorted(texts.get(key, [])) for key in METHOD}


def kept_settings(match: Match) -> Settings:
    with match.file.reading() as records:
        return Settings.from_texts(records.settings())


def record_visit(update: Update, analysis: Analysis) -> None:
    """Once the findings are on screen. Flags that are only being tried do not count as seen."""
    review = analysis.review
    if not review or not is_recurring(review) or update.reply.stale:
        return
    if review.first.flags.any() and not review.found:
        return
    if _is_tried(analysis, kept_settings(review.match)):
        if update.changed("recorded", review.match):
            review.run.record(None, review.summary)
    elif update.changed("recorded", review.run):
        review.record()


def _is_recurring(update: Update, analysis: Analysis) -> bool:
    is_own = dataset_key(update, update.shown) in sources_of(update)
    return analysis.applied or (is_own and analysis.data.undrawn is None)


def _match_of(update: Update, analysis: Analysis, owner: str) -> Match:
    """A drawing's verdicts are kept with the table that it started from, to outlast its edits."""
    data = analysis.listed
    source = update.shown.get("new") if analysis.applied else dataset_key(update, update.shown)
    if _is_recurring(update, analysis):
        return recurring_match(update, data.table, source)
    if source in sources_of(update):
        file = recurring_match(update, data.start, source).file
    else:
        file = ReviewFile(owners_folder(owner) / f"{data.start.fingerprint}.review")
    key = update.key("match", file.path, data.table.fingerprint)
    return update.remember(key, partial(Match.apart, file, data.table))


def _with_key(update: Update, match: Match, stored: dict[str, Any]) -> Match:
    """The one in the address, or one that was chosen since the table was matched."""
    kept = stored.get("key", {})
    if KEY in update.shown:
        columns = update.shown.all(KEY)
    elif kept.get("named") and set(kept["columns"]) <= set(match.hashes.cells):
        columns = kept["columns"]
    else:
        return match
    return match if [*match.key.columns] == columns else update.compute(match.with_key, columns)


def _is_tried(analysis: Analysis, kept: Settings) -> bool:
    first = analysis.result.first
    if first.applied_model:
        return analysis.applied
    return method_of(first.settings) != method_of(kept)


def _run_of(update: Update, analysis: Analysis, match: Match, stored: dict[str, Any]) -> PendingRun:
    """While settings are tried no row is held under the cut, and the table is compared once."""
    if not _is_recurring(update, analysis):
        return update.remember(
            update.key("run", match), lambda: PendingRun(match, None, [], [], {}, [])
        )
    if _is_tried(analysis, Settings.from_texts(stored)):
        return update.remember(update.key("run", match), partial(_tried, match, analysis.result))
    return update.compute(PendingRun.of, match, analysis.result, {}, ())


def _tried(match: Match, result: Result) -> PendingRun:
    run = PendingRun.of(match, result, {}, ())
    return replace(run, steady=(), notes=[note for note in run.notes if not note.rows])
