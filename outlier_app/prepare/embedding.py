"""Which columns go through a pretrained network, and through which."""

from collections.abc import Iterator, Mapping

import pandas as pd

from outlier_app.columns.cells import PLAIN, kind_of, sample_of
from outlier_app.columns.embedded import Embedded
from outlier_app.columns.meaning import Meaning
from outlier_app.embed.network import DEFAULTS, Network, open_network
from outlier_app.errors import InputError
from outlier_app.notes import Note, Suggestion
from outlier_app.read.pictures.files import open_files
from outlier_app.read.pictures.folders import PICTURE, is_picture_name
from outlier_app.settings import Settings
from outlier_app.table import Role, Table

from .labels import split_label
from .roles import LAST_RESORT, assign_roles

SAMPLE_CELLS = 20
SAMPLE_ROWS = 2_000
_BESIDE_PICTURES = ("category", "identifier", "text", "label", "ignored")

Roles = dict[str, tuple[Role, str]]  # each with the reason for it


def with_embedded_roles(roles: Roles, given: Mapping[str, object], table: Table) -> Roles:
    """Only where little or nothing else is left to score, whether or not the extra is installed.

    Pictures may have categories beside them, as a list of files often has their classes.
    """
    weak = {n for n, (role, why) in roles.items() if role in _BESIDE_PICTURES or why == LAST_RESORT}
    if len(weak) < len(roles):
        return roles
    if paths := _path_columns(roles, given, table):
        chosen = dict.fromkeys(paths, (PICTURE, "paths of pictures"))
    elif all(role != "category" for role, _ in roles.values()):
        texts = (name for name, (role, _) in roles.items() if role == "text" and name not in given)
        chosen = dict.fromkeys(texts, (Meaning.key, "free text, and all there is to score"))
    else:
        return roles
    spared = {name for name, (_, why) in roles.items() if chosen and why == LAST_RESORT}
    return roles | chosen | dict.fromkeys(spared, ("identifier", "names the rows"))


def may_embed(table: Table, settings: Settings) -> bool:
    """Whether preparing the table may run a network, and so be slow however small it is."""
    if {*table.roles.values(), *settings.roles.values()} & {PICTURE, Meaning.key}:
        return True
    if not any(kind_of(cells) == "text" for _, cells in table.frame.items()):
        return False
    given = {**table.roles, **settings.roles, **dict.fromkeys(settings.ignore, "ignored")}
    if settings.label:
        given[split_label(settings.label, table.frame.columns)[0]] = "label"
    columns = dict(table.frame[:SAMPLE_ROWS].items())
    roles = assign_roles(columns, {name: (role, "") for name, role in given.items()}, PLAIN)
    return with_embedded_roles(roles, given, table) != roles


def picture_offers(roles: Roles, given: Mapping[str, object], table: Table) -> Iterator[Note]:
    for name in _path_columns(roles, given, table):
        offer = Suggestion("score them", "Score the pictures", "role", (f"{name}={PICTURE}",))
        yield Note("pictures", f"{name} holds paths of pictures.", (name,), suggestion=offer)


def networks_for(kinds: Mapping[str, type[Embedded]], embedder: str | None) -> dict[str, Network]:
    """By column. In a table with both, `embedder` serves the pictures or the texts, as it can."""
    if not kinds:
        return {}
    media = {kind.medium for kind in kinds.values()}
    chosen = {}
    if embedder:
        if (network := open_network(embedder)).medium not in media:
            raise InputError(f"{embedder} is a model for {network.medium}, not for {min(media)}.")
        chosen[network.medium] = network
    chosen |= {medium: open_network(DEFAULTS[medium]) for medium in sorted(media - chosen.keys())}
    return {name: chosen[kind.medium] for name, kind in kinds.items()}


def _path_columns(roles: Roles, given: Mapping[str, object], table: Table) -> list[str]:
    guessed = (name for name in roles if name not in given and table.path and table.picture_places)
    return [
        name
        for name in guessed
        if roles[name][0] in ("identifier", "text") and _holds_paths(table.frame[name], table)
    ]


def _holds_paths(cells: pd.Series, table: Table) -> bool:
    if kind_of(cells) != "text":
        return False
    sample = [str(cell) for cell in sample_of(cells.dropna().array, SAMPLE_CELLS)]
    with open_files(table.picture_places) as files:
        return sum(map(files.exists, filter(is_picture_name, sample))) > len(sample) / 2
