"""The `outlier_*` columns that an export adds, and what becomes of columns with those names."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.notes import Note
from outlier_app.read.earlier import MARKED, SCORED, STATUS, earlier_columns
from outlier_app.read.names import unique_names
from outlier_app.table import RESULT_PREFIX, Table


def result_columns(
    scores: Floats,
    ranks: Ints | None,
    flags: Bools,
    reasons: Mapping[int, str],
    marks: Mapping[int, tuple[str, str]] | None = None,
    statuses: Mapping[int, str] | None = None,
) -> pd.DataFrame:
    """`reasons` and `marks`, each a verdict and a note, are by row position.

    With the `statuses` of a review there are always columns for marks, to be filled in by hand.
    """
    values = (scores, ranks, flags.astype(np.int64), _text_column(reasons, len(scores)))
    columns = {name: own for name, own in zip(SCORED, values, strict=True) if own is not None}
    if statuses is not None:
        columns[STATUS] = _text_column(statuses, len(scores))
    for at, name in enumerate(MARKED) if marks or statuses is not None else ():
        texts = {row: mark[at] for row, mark in (marks or {}).items()}
        columns[name] = _text_column(texts, len(scores))
    return pd.DataFrame(columns)


def _text_column(texts: Mapping[int, str], rows: int) -> pd.Series:
    places = np.zeros(rows, np.int64)
    places[list(texts)] = np.arange(len(texts)) + 1
    return pd.Series(pd.array(["", *texts.values()], "str").take(places), copy=False)


def replaced_columns(table: Table, added: Collection[str]) -> set[str]:
    """Those of an earlier export. Its marks are somebody's work, and stay unless merged."""
    earlier = earlier_columns(table.frame.filter(like=RESULT_PREFIX).items())
    marked = earlier and all(name in table.frame and name in added for name in MARKED)
    return earlier.union(MARKED) if marked else earlier


def with_earlier_marks(added: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A row without a new mark keeps the verdict and the note that an earlier export gave it."""
    # A review has read those, and knows which still hold.
    if STATUS in added or MARKED[0] not in replaced_columns(table, added.columns):
        return added
    merged = added.copy(deep=False)
    for name in MARKED:
        earlier = [text or "" for text in table.written(name, np.arange(len(table)))]
        merged[name] = added[name].mask(added[name] == "", pd.Series(earlier, added.index, "str"))
    return merged


def renamed_columns(table: Table, added: Collection[str]) -> dict[str, str]:
    """The user's own columns give way to added ones of the same name, which programs read."""
    names, replaced = list(table.frame.columns), replaced_columns(table, added)
    clashing = [name for name in names if name in added and name not in replaced]
    wanted = unique_names([*names, *(f"{name}_original" for name in clashing)])
    return dict(zip(clashing, wanted[len(names) :], strict=True))


def renaming_notes(table: Table, added: Collection[str]) -> Iterator[Note]:
    for name, exported in renamed_columns(table, added).items():
        yield Note("own column", f"An export keeps your own {name} as {exported}.", (name,))
