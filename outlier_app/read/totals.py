"""Recognise a closing row of totals or averages by its arithmetic."""

import re
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd

from outlier_app.table import Table

MEAN_LABEL = "average|mean"
_MEAN = re.compile(rf"\s*(grand )?({MEAN_LABEL})( \(.*\))?\W*", re.IGNORECASE)
_MIN_TERMS = 3
_LABEL = re.compile(r"\b(totals?|sum|gesamt|all|overall)\b", re.IGNORECASE)


@dataclass(frozen=True)
class _ColumnSum:
    complete: bool = True
    terms: int = 0
    count: int = 0  # of those that are not 0
    fractional: bool = False
    total: float = 0
    largest: float = 0

    @classmethod
    def of(cls, values: pd.Series, cells: pd.Series) -> "_ColumnSum":
        if values.dtype.kind not in "if":
            return cls(not cells.hasnans)
        terms = values.to_numpy(float)
        terms = terms[np.isfinite(terms)]
        with np.errstate(over="ignore", invalid="ignore"):
            total = float(terms.sum())
        count, fractional = int(np.count_nonzero(terms)), bool((terms != np.trunc(terms)).any())
        largest = float(np.abs(terms).max(initial=0))
        return cls(not cells.hasnans, len(terms), count, fractional, total, largest)

    def __add__(self, other: "_ColumnSum") -> "_ColumnSum":
        return _ColumnSum(
            self.complete and other.complete,
            self.terms + other.terms,
            self.count + other.count,
            self.fractional or other.fractional,
            self.total + other.total,
            max(self.largest, other.largest),
        )

    def equals(self, value: float) -> bool:
        if self.count < _MIN_TERMS or abs(value) <= self.largest:
            return False
        # A sheet adds up unrounded values, and then saves them rounded.
        return bool(np.isclose(value, self.total, rtol=1e-4, atol=0))

    def averages(self, value: float) -> bool:
        """Whether `value` is the mean, rounded to as many decimals as it has."""
        decimals = len(np.format_float_positional(value, trim="-").partition(".")[2])
        rounding = 0.51 * 10.0 ** -max(decimals, self.fractional)
        return self.terms > 1 and bool(np.isclose(value, self.total / self.terms, 1e-4, rounding))


def may_be_totals(last: pd.Series) -> bool:
    """A complete, unlabelled row counts as data even if it is a sum."""
    return any(_labels(last)) or bool(last.isna().any())


def _labels(last: pd.Series) -> tuple[bool, bool]:
    """Whether the row names a total, and an average."""
    texts = [cell for cell in last if isinstance(cell, str)]
    return any(map(_LABEL.search, texts)), any(map(_MEAN.fullmatch, texts))


@dataclass(frozen=True)
class RunningTotals:
    """Column sums over a file's chunks."""

    columns: tuple[_ColumnSum, ...] = ()

    @classmethod
    def of(cls, table: Table, rows: slice = slice(None)) -> "RunningTotals":
        assert table.original is not None
        pairs = zip(table.frame[rows].items(), table.original[rows].items(), strict=True)
        return cls(tuple(_ColumnSum.of(values, cells) for (_, values), (_, cells) in pairs))

    def __add__(self, later: "RunningTotals") -> "RunningTotals":
        pairs = zip_longest(self.columns, later.columns, fillvalue=_ColumnSum())
        return RunningTotals(tuple(own + other for own, other in pairs))

    def ends_in_totals(self, table: Table) -> bool:
        """For the last chunk, given the sums of those before it."""
        assert table.original is not None
        if not may_be_totals(last := table.original.iloc[-1]):
            return False
        labelled, mean = _labels(last)
        totals = (self + self.of(table, slice(-1))).columns
        sums = [
            total.equals(column.iloc[-1]) or (mean and total.averages(column.iloc[-1]))
            for total, (_, column) in zip(totals, table.frame.items(), strict=True)
            if column.dtype.kind in "if" and not np.isnan(column.iloc[-1])
        ]
        if mean:
            return sum(sums) > len(sums) / 2
        if labelled:
            return 0 < sum(sums) >= len(sums) / 2  # the others may be averages or rates
        # Without a label, it must hold nothing but sums, and leave blank what others fill.
        unusual = last.isna().to_numpy() & [total.complete for total in totals]
        return bool(unusual.any()) and 0 < sum(sums) == last.count()
