"""A column's cells as numbers, moments or category names, with NaN for every kind of gap."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.phrases import DAY
from outlier_app.read.values.cells import is_gap
from outlier_app.read.values.parsing import Columns
from outlier_app.read.values.spelling import decide
from outlier_app.settings import ReadOptions
from outlier_app.table import Kind


@dataclass(frozen=True)
class Conventions:
    """What stands for "no value", and how to read text that is asked to be a number or a date."""

    stored = ("missing", "decimal", "date_order", "missing_in")

    missing: tuple[str, ...] = ()
    decimal: str = "."
    date_order: str = "dmy"
    missing_in: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # in one column only

    def of(self, column: object) -> Self:
        own = self.missing_in.get(str(column))
        return replace(self, missing=(*self.missing, *own), missing_in={}) if own else self

    def spelt_as(self, options: ReadOptions) -> Self:
        decimal, order = options.decimal or self.decimal, options.date_order or self.date_order
        return replace(self, decimal=decimal, date_order=order)

    def adding(self, column: str, codes: Iterable[str]) -> Self:
        own = (*self.missing_in.get(column, ()), *codes)
        return replace(self, missing_in={**self.missing_in, column: own})

    def settled(self, frame: pd.DataFrame, kinds: Mapping[str, Kind], given: ReadOptions) -> Self:
        """Decide once, on whole columns, so that any few of their cells read the same later."""
        tallies = Columns(frame[list(kinds)], list(kinds)).tally()
        return self.spelt_as(decide(tallies, given, kinds, "point")[1])

    def parse(self, series: pd.Series, kind: Kind) -> pd.Series:
        columns = Columns(series.to_frame(), ["cells"])
        options = ReadOptions.of(decimal=self.decimal, date_order=self.date_order)
        return columns.parse(decide(columns.tally(), options, {"cells": kind}, "point")[0])[0].cells

    @cached_property
    def missing_numbers(self) -> list[float]:
        numbers = []
        for word in self.missing:
            with suppress(ValueError):
                numbers.append(float(word))
        return numbers

    @cached_property
    def missing_moments(self) -> list[float]:
        dates = [word for word in self.missing if len(word) >= len("1/1/1900")]
        return list(as_moments(self.parse(pd.Series(dates), "date"))) if dates else []


PLAIN = Conventions()
TEXT_SAMPLE = 20_000
_FORMULA_GUARD = re.compile(r"^' ?(?=[-+=@])")


def kind_of(series: pd.Series) -> Kind:
    if series.dtype.kind == "M":
        return "date"
    return "number" if series.dtype.kind in "iuf" else "text"


def spelling(value: object) -> str:
    """A cell as text. Whole numbers lose their ".0", which depends on gaps elsewhere in a file."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return " ".join(str(value).split())


def category_key(name: str) -> str:
    """The apostrophe with which a CSV export disarms -ve or @ann makes no new category."""
    return _FORMULA_GUARD.sub("", unicodedata.normalize("NFC", name)).casefold()


def as_numbers(series: pd.Series, conventions: Conventions = PLAIN) -> Floats:
    if series.dtype.kind == "M":
        return as_moments(series, conventions) / DAY
    if series.dtype.kind not in "iufb":
        series = conventions.parse(series, "number")
    codes = conventions.missing_numbers
    # A column that was stored in single precision holds -999.9 as -999.900024.
    narrowed = [float(np.float32(code)) for code in codes if 1e-30 < abs(code) < 1e38]
    inexact = [code for code in narrowed if not code.is_integer() or abs(code) > 1e15]
    return _without(series.to_numpy(np.float64, na_value=np.nan), {*codes, *inexact})


def as_moments(series: pd.Series, conventions: Conventions = PLAIN) -> Floats:
    """Seconds since 1970."""
    if series.dtype.kind != "M":
        series = conventions.parse(series, "date")
    moments = series.to_numpy("datetime64[us]")
    seconds = np.where(np.isnat(moments), np.nan, moments.view(np.int64) / 1e6)
    return _without(seconds, conventions.missing_moments)


def as_categories(series: pd.Series, conventions: Conventions = PLAIN) -> tuple[Ints, list[str]]:
    """Each cell's position in a list of names, -1 for a gap. The commonest spelling names each."""
    codes, cells = pd.factorize(series)
    counts = np.bincount(codes + 1, minlength=len(cells) + 1)[1:]
    spellings = [spelling(cell) for cell in cells.tolist()]
    gaps = {
        "",
        *map(category_key, conventions.missing),
        *map(spelling, conventions.missing_numbers),
    }
    places: dict[str, int] = {}
    names: list[str] = []
    merged = np.full(len(cells) + 1, -1)
    for cell in np.argsort(-counts, kind="stable").tolist():
        key = category_key(spellings[cell])
        if key not in gaps:
            merged[cell] = places.setdefault(key, len(names))
            if len(places) > len(names):
                names.append(spellings[cell])
    return merged[codes], names


def present(values: Floats) -> Floats:
    gaps = np.isnan(values)
    return values.compress(~gaps) if gaps.any() else values


def sample_of(values: np.ndarray, most: int) -> np.ndarray:
    """At most `most` rows, in their order. The same rows for every column of a table."""
    if len(values) <= most:
        return values
    stride = len(values) // most
    # A fixed stride alone would see one phase of a periodic table.
    offsets = np.random.default_rng(0).integers(stride, size=most)
    return values[np.arange(most) * len(values) // most + offsets]


def filled_sample(series: pd.Series) -> pd.Series:
    """Enough of a long column's filled cells to tell what it holds."""
    return series if len(series) <= TEXT_SAMPLE else _filled_cells(series, TEXT_SAMPLE)


def _filled_cells(series: pd.Series, most: int) -> pd.Series:
    return series.iloc[sample_of(np.flatnonzero(series.notna()), most)]


def mostly_match(series: pd.Series, pattern: re.Pattern[str]) -> bool:
    """Whether a column of text is spelt so, apart from gaps and a few strays."""
    if kind_of(series) != "text":
        return False
    cells = [str(cell) for cell in _filled_cells(series, 300).tolist()]
    matches = [bool(pattern.fullmatch(cell)) for cell in cells if not is_gap(cell)]
    return sum(matches) > 0.8 * len(matches)


def parse_each(
    series: pd.Series, parse: Callable[[str], float], conventions: Conventions
) -> Floats:
    """Parses each different cell once."""
    codes, names = as_categories(series, conventions)
    return np.array([*map(parse, names), np.nan])[codes]


def _without(values: Floats, codes: Iterable[float]) -> Floats:
    gaps = np.isinf(values)
    for code in codes:
        gaps |= values == code
    return np.where(gaps, np.nan, values) if gaps.any() else values
