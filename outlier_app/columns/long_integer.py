"""Integers that lie closer together than floats of their size can, such as 2**60 + 1."""

from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.settings import Scale
from outlier_app.table import Kind

from .cells import PLAIN, Conventions, as_numbers, filled_sample, parse_each, present
from .kind import Histogram
from .number import Number
from .quantity import Quantity
from .scaling import Summary

_EXACT = 2**53  # floats hold every integer up to here
_FEWEST_STEPS = 1000  # of a float, across the middle half of a column, for floats to do


@dataclass(frozen=True, kw_only=True)
class LongInteger(Quantity):
    """Its values are differences from `origin`."""

    key = "long integer"
    stored = ("summary", "unit", "origin")

    origin: str  # as text, since it may pass 64 bits

    @classmethod
    def suits(cls, series: pd.Series) -> bool:
        if series.dtype.kind not in "iu" or not len(series):
            return False
        low, middle, high = np.quantile(filled_sample(series).to_numpy(float), [0.25, 0.5, 0.75])
        close = abs(middle) >= _EXACT and high - low < _FEWEST_STEPS * np.spacing(abs(middle))
        return bool(close and series.min() < series.max())

    @classmethod
    def cell_type(cls, series: pd.Series) -> Kind:
        """As numbers, those of a text file would be rounded."""
        return "text"

    @classmethod
    def histogram(cls, series: pd.Series, log: bool = False) -> Histogram:
        origin = _origin(series, PLAIN)
        counts, bar_of = Number.histogram(pd.Series(_differences(series, origin, PLAIN)))
        return Histogram(counts, lambda cell: bar_of(pd.Series(_differences(cell, origin, PLAIN))))

    @classmethod
    def fit(
        cls, series: pd.Series, conventions: Conventions, scale: Scale, log: bool
    ) -> tuple[Self, Floats] | None:
        origin = _origin(series, conventions)
        known = present(values := _differences(series, origin, conventions))
        return (cls(summary=Summary.of(known), origin=str(origin)), values) if len(known) else None

    def read(self, series: pd.Series, conventions: Conventions) -> Floats:
        return _differences(series, int(self.origin), conventions)

    def cell(self, value: float) -> int:
        return int(self.origin) + round(value)

    def format(self, value: float) -> str:
        return str(self.cell(value))


def _origin(series: pd.Series, conventions: Conventions) -> int:
    known = present(as_numbers(filled_sample(series), conventions))
    return int(np.median(known)) if len(known) else 0


def _differences(series: pd.Series, origin: int, conventions: Conventions) -> Floats:
    return parse_each(series, partial(_difference, origin), conventions)


def _difference(origin: int, text: str) -> float:
    try:
        difference = float(Decimal(text) - origin)
    except ArithmeticError:
        return np.nan
    return difference if np.isfinite(difference) else np.nan
