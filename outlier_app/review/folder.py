"""The reviews that are kept without being asked for, one for each recurring table."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from outlier_app.errors import InputError
from outlier_app.settings import AUTOMATIC
from outlier_app.store.reviews import ReviewFile
from outlier_app.store.sqlite_file import data_folder
from outlier_app.table import Table

from .hashes import digest_of
from .importing import LOCAL_OWNER
from .matching import Match, own_columns

SHARED_ROWS = 0.2  # of the smaller table, from which two are versions of one
TELLING_COLUMNS = 5  # so many equal names are no coincidence


def owners_folder(owner: str) -> Path:
    folder = data_folder() / "reviews" / digest_of(owner)
    try:
        for each in (folder.parent.parent, folder.parent, folder):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot keep a review in {folder}: {error.strerror}.") from error
    return folder


def is_in_data_folder(path: Path) -> bool:
    return path.is_relative_to((data_folder() / "reviews").expanduser().absolute())


def match_in_data_folder(
    table: Table, owner: str = LOCAL_OWNER, key: Any = AUTOMATIC, preferred: Path | None = None
) -> Match:
    """The table beside the owner's review of it, or beside a new one, made when first written to.

    A table recurs if it shares rows with the review's last. A new period's table shares none, and
    is known by having the same columns, and either several of them or the same name.
    A `preferred` review, from elsewhere, is taken if the table recurs there.
    """
    folder, names, candidates = owners_folder(owner), set(own_columns(table)), []
    for path in filter(None, [preferred, *folder.glob("*.review")]):
        with suppress(InputError):  # another table's, or damaged
            with (file := ReviewFile(path)).reading() as records:
                last = records.runs(1)
            if last and 2 * len(names & set(last[0].layout.columns)) >= len(last[0].layout.columns):
                candidates.append(Match.of(file, table, key))
    if fitting := [each for each in candidates if any(_likeness(each)[:3])]:
        return max(fitting, key=lambda each: (each.file.path == preferred, _likeness(each)))
    # From what makes it recur, so that two who open a table at once get one review.
    name = digest_of([sorted(names), _stem(table.name)])
    taken = {each.file.path.stem for each in candidates}
    while name in taken:
        name = digest_of(name)
    return Match.of(ReviewFile(folder / f"{name}.review"), table, key)


def _likeness(match: Match) -> tuple[float, bool, bool, str]:
    assert match.earlier is not None
    table, pairing, last = match.table, match.pairing, match.runs[0]
    shared = (len(table) - len(pairing.added) - len(pairing.changed) / 2) / min(
        len(table), len(match.earlier)
    )
    same_columns = match.earlier.cells.keys() == match.hashes.cells.keys()
    same_name = _stem(last.summary["table"]) == _stem(table.name)
    return (
        shared if shared >= SHARED_ROWS else 0.0,
        same_name,
        same_columns and len(match.hashes.cells) >= TELLING_COLUMNS,
        last.made,
    )


def _stem(name: str) -> str:
    """Without the ending, and the numbers that tell one week's file from the next."""
    return re.sub(r"[\W\d_]+", "", name.partition(".")[0].casefold())
