"""The kinds of column, one to a file: how each is recognised, encoded, worded and drawn."""

import pandas as pd

from .cells import kind_of
from .kind import ColumnKind
from .long_integer import LongInteger


def default_kind(series: pd.Series) -> tuple[type[ColumnKind], str]:
    """The kind that takes this type of cell, and why."""
    if LongInteger.suits(series):
        return LongInteger, "integers that a float would round"
    return next(
        (kind, kind.default_for[1])
        for kind in ColumnKind.registry().values()
        if kind.default_for and kind.default_for[0] == kind_of(series)
    )
