"""Recognise a closing row of totals or averages by its arithmetic."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

MEAN_LABEL = "average|mean"
_MEAN = re.compile(rf"\s*(grand )?({MEAN_LABEL})( \(.*\))?\W*", re.IGNORECASE)
_MIN_TERMS = 3
_LABEL = re.compile(r"\b(totals?|sum|gesamt|all|overall)\b", re.IGNORECASE)


@dataclass
class _ColumnSum:
    complete: bool = True
    terms: int = 0
    count: int = 0  # of those that are not 0
    fractional: bool = False
    total: float = 0
    largest: float = 0

    def add(self, values: pd.Series, cells: pd.Series) -> None:
        self.complete &= not cells.hasnans
        if values.dtype.kind in "if":
            terms = values.to_numpy(float)
            terms = terms[np.isfinite(terms)]
            self.terms += len(terms)
            self.fractional = self.fractional or bool((terms % 1).any())
            self.count += int(np.count_nonzero(terms))
            self.largest = max(self.largest, float(np.abs(terms).max(initial=0)))
            with np.errstate(over="ignore", invalid="ignore"):
                self.total += float(terms.sum())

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


class RunningTotals:
    """Column sums over a file's chunks. In both methods, `frame` is the typed form of `cells`."""

    def __init__(self) -> None:
        self._columns: dict[str, _ColumnSum] = {}

    def add(self, frame: pd.DataFrame, cells: pd.DataFrame) -> None:
        for name, (_, column) in zip(frame.columns, cells.items(), strict=True):
            self._columns.setdefault(name, _ColumnSum()).add(frame[name], column)

    def ends_in_totals(self, frame: pd.DataFrame, cells: pd.DataFrame) -> bool:
        """For the last chunk. A complete, unlabelled row counts as data even if it is a sum."""
        last = cells.iloc[-1]
        labelled = any(isinstance(cell, str) and _LABEL.search(cell) for cell in last)
        mean = any(isinstance(cell, str) and _MEAN.fullmatch(cell) for cell in last)
        if not labelled and not mean and last.notna().all():
            return False
        self.add(frame[:-1], cells[:-1])
        sums = [
            total.equals(column.iloc[-1]) or (mean and total.averages(column.iloc[-1]))
            for total, (_, column) in zip(self._columns.values(), frame.items(), strict=True)
            if column.dtype.kind in "if" and not np.isnan(column.iloc[-1])
        ]
        if mean:
            return sum(sums) > len(sums) / 2
        if labelled:
            return 0 < sum(sums) >= len(sums) / 2  # the others may be averages or rates
        # Without a label, it must hold nothing but sums, and leave blank what others fill.
        unusual = last.isna().to_numpy() & [total.complete for total in self._columns.values()]
        return bool(unusual.any()) and 0 < sum(sums) == last.count()
