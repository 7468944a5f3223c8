"""The columns that name a row: as the user says, as in the last run, or as recognised."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from outlier_app.columns.cells import PLAIN, sample_of
from outlier_app.errors import InputError
from outlier_app.options import as_tuple
from outlier_app.phrases import listing
from outlier_app.prepare.roles import assign_roles, check_names, words_of
from outlier_app.read.names import tidy_name
from outlier_app.settings import AUTOMATIC
from outlier_app.table import Table

SAMPLE_ROWS = 2_000
MOST_COLUMNS = 100
DISTINCT = 0.9  # the share of the rows that have a value of their own in a recognised key
DISTINCT_IF_NAMED = 0.3

_NAMED_LIKE_A_KEY = re.compile(r"\w*id|key|no|nr|num|number|ref|reference|code|serial|#")


@dataclass(frozen=True)
class Key:
    columns: tuple[str, ...] = ()  # without any, rows are known by their content
    named: bool = False  # by the user, who may also have asked for none


def choose_key(table: Table, names: Sequence[str], given: Any, earlier: Key) -> Key:
    """`names` are the user's own columns. `given` is "auto", None, a column or several."""
    columns = () if given is None else tuple(dict.fromkeys(map(tidy_name, as_tuple(given))))
    if columns != (AUTOMATIC,):
        check_names(list(columns), table.frame[list(names)].columns, "to take as the key")
        if columns and columns != earlier.columns and _distinct(table, columns) < DISTINCT_IF_NAMED:
            raise InputError(
                f"{listing(columns)} cannot be the key: most rows share their value with others. "
                "Name the columns that together tell the rows apart, or no key."
            )
        return Key(columns, named=True)
    if (earlier.columns or earlier.named) and set(earlier.columns) <= set(names):
        return earlier
    return Key(_recognised(table, names[:MOST_COLUMNS]))


def counts_rows(table: Table, key: Key) -> bool:
    """Whether the key may be a row number, which another sort order gives to other rows."""
    if key.named or not key.columns or (cells := table.frame[key.columns[0]]).dtype.kind != "i":
        return False
    return bool(cells.min() in (0, 1) and cells.max() - cells.min() == len(cells) - 1)


def _recognised(table: Table, names: Sequence[str]) -> tuple[str, ...]:
    sample = table.frame[list(names)].iloc[sample_of(np.arange(len(table)), SAMPLE_ROWS)]
    roles = assign_roles(dict(sample.items()), {}, PLAIN)

    def preference(name: str) -> tuple[bool, ...]:
        words = words_of(name)
        named_so = "id" in words or bool(_NAMED_LIKE_A_KEY.fullmatch(words[-1]))
        return counts_rows(table, Key((name,))), not named_so

    identifiers = [name for name in names if roles[name][0] == "identifier"]
    for name in sorted(identifiers if len(names) > 1 else (), key=preference):
        # People share names, and a code has a digit. An e-mail address will do too.
        is_code = sample[name].astype("str").str.contains(r"\d|@").mean() > 0.5
        if (is_code or not preference(name)[1]) and _distinct(table, [name]) >= DISTINCT:
            return (name,)
    return ()


def _distinct(table: Table, columns: Sequence[str]) -> float:
    return 1 - table.frame[list(columns)].duplicated().mean()
