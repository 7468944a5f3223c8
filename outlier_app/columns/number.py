"""Number columns: the log scale, scaling, and hints about skew and missing-value codes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.notes import Note, Suggestion
from outlier_app.phrases import counted, digits_to_tell, listing, number, number_range, span
from outlier_app.read.values.numbers import number_form
from outlier_app.settings import Scale
from outlier_app.table import Kind

from .category import Category
from .cells import (
    PLAIN,
    Conventions,
    as_categories,
    as_numbers,
    filled_sample,
    kind_of,
    present,
    sample_of,
    spelling,
)
from .clock import Clock
from .kind import ColumnKind, Slip
from .quantity import Quantity, Ranges
from .scaling import LARGEST, SAMPLE_VALUES, Logarithm, Scaler, Summary

# Runs of nines and their relatives from surveys and loggers, and the ends of the integer types.
_CODE = re.compile(
    r"-1|-9|-?9{2,}(\.9+)?|-9\.9{2,}|-?9{2,}[78]|-?8{3,}|-?7{3,}|-?3276[78]|65535|-?214748364[78]"
)
_NAMES_A_CODE = re.compile(r"(?i)(?<![a-z])(status|code|type)$")
MOST_CODES = 50
_SCALINGS = {
    "standard": "Numbers were standardised: minus the mean, divided by the standard deviation.",
    "robust": "Numbers were scaled robustly: minus the median, divided by the median deviation.",
    "minmax": "Numbers were scaled to run from 0 to 1.",
}


@dataclass(frozen=True, kw_only=True)
class Number(Quantity):
    """Its `summary` is of the values after the logarithm."""

    key = "number"
    stored = ("logarithm", "summary", "scaler")
    default_for = ("number", "numbers")
    numeric = True

    logarithm: Logarithm | None
    scaler: Scaler
    skewed: bool = False  # a log scale would suit it, and it has none
    codes: tuple[float, ...] = ()  # suspected of standing for a gap

    @classmethod
    def recognise(cls, series: pd.Series, conventions: Conventions) -> str:
        if kind_of(series) != "text" or not conventions.missing:
            return ""
        codes, names = as_categories(sample := filled_sample(series), conventions)
        numbers = all((form := number_form(name)) and not form.padded for name in names)
        found = names and numbers and sample[codes < 0].notna().any()
        return "numbers, apart from the missing values" if found else ""

    @classmethod
    def cell_type(cls, series: pd.Series) -> Kind:
        return "date" if kind_of(series) == "date" else "number"

    @classmethod
    def parse(cls, series: pd.Series, conventions: Conventions) -> Floats:
        return as_numbers(series, conventions)

    @classmethod
    def learn(cls, known: Floats, scale: Scale, log: bool) -> Self:
        logarithm = Logarithm.of(known) if log else None
        summary = Summary.of(logged := logarithm.apply(known) if logarithm else known)
        return cls(
            logarithm=logarithm,
            summary=summary,
            scaler=Scaler.of(logged, summary, scale),
            skewed=not log and is_skewed(known),
            codes=suspected_codes(known),
        )

    @classmethod
    def notes(cls, own: Mapping[str, Self], scale: Scale) -> Iterator[Note]:
        if coded := tuple(name for name, kind in own.items() if kind.codes):
            offer = _as_missing(*sorted({code for name in coded for code in own[name].codes}))
            text = f"{listing(offer.values)} in {listing(coded)} may be a missing-value code"
            yield Note("missing code", text + ", and not a number.", coded, suggestion=offer)
        if flat := tuple(name for name, kind in own.items() if not kind.summary.deviation):
            text = f"Constant, so without effect on the scores: {listing(flat)}."
            yield Note("constant", text, flat)
        if logged := tuple(name for name, kind in own.items() if kind.log):
            yield Note("log scale", f"Put on a log scale: {listing(logged)}.", logged)
        if skewed := tuple(name for name, kind in own.items() if kind.skewed):
            text = f"Heavily skewed, so a log scale may suit: {listing(skewed)}."
            yield Note("skewed", text, skewed, suggestion=_on_log_scale(*skewed))
        if scale in _SCALINGS:
            yield Note("scaling", _SCALINGS[scale], tuple(own))
        gross = tuple(name for name, kind in own.items() if kind.summary.extremes)
        if gross and scale == "standard":
            count = counted(sum(own[name].summary.extremes for name in gross), "extreme value")
            text = f"The mean and deviation of {listing(gross)} leave out {count}, which would "
            yield Note("extremes", text + "hide other outliers.", gross)

    @property
    def spread(self) -> float:
        return self.summary.deviation and self.summary.deviation / 2 / self.scaler.half_width

    @property
    def log(self) -> bool:
        return self.logarithm is not None

    def for_checks(self, series: pd.Series, values: Floats) -> tuple[ColumnKind, Floats]:
        """Zeros and ones are the same as no and yes, and a status of 404 is a name."""
        if Clock.suits(str(series.name), values) and not self.log:
            return Clock.fit(pd.Series(values), PLAIN, "standard", False) or (self, values)
        binary = (self.summary.low, self.summary.high) == (0, 1)
        coded = _NAMES_A_CODE.search(str(series.name)) and len(pd.unique(values)) <= MOST_CODES
        if not (binary or coded) or self.log or (present(values) % 1).any():
            return self, values
        answers = Category.fit(pd.Series(values), PLAIN, "none", False)
        assert answers is not None
        return answers[0].for_checks(series, answers[1])

    def missing_codes(self, values: Floats) -> dict[str, float]:
        return {spelling(code): code for code in self.codes}

    @classmethod
    def slips(cls, values: Floats, expected: Floats) -> Iterator[Slip]:
        values = values.clip(-LARGEST, LARGEST)
        yield Slip("wrong sign", -values, 0.1)
        for factor, probability in ((10, 0.05), (100, 0.05), (1000, 0.02)):
            for meant in (values * factor, values / factor):
                yield Slip("slipped decimal", _without_float_noise(meant), probability)

    def cell(self, value: float) -> float:
        return value

    def roughly(self, name: str, value: float, other: float) -> str:
        digits = digits_to_tell(value, other) if value != other else 3
        digits += abs(float(f"{value:.{digits}g}") - value) > abs(value - other) / 20 > 0
        return _stated(
            name, value if _is_year(name, value) else float(f"{value:.{digits}g}"), digits
        )

    def format(self, value: float) -> str:
        return number(value, 12 if float(f"{value:.11g}") == value else 6)

    def suggestions(self, name: str) -> list[Suggestion]:
        return [*map(_as_missing, self.codes), *[_on_log_scale(name)] * self.skewed]

    def encode(self, values: Floats, out: Floats) -> None:
        out[:, 0] = self.scaler.apply(self._logged(values))

    def decode(self, encoded: Floats) -> Floats:
        return self._unlogged(self.scaler.invert(encoded))

    def excess(self, values: Floats) -> Floats:
        return self.summary.excess(self._logged(values))

    def beyond(self, value: float, cell: Any) -> str:
        low, high = self._unlogged(np.array([self.summary.low, self.summary.high]))
        had = number_range(low, high) if self.summary.deviation else f"only {number(low)}"
        return f"{number(value)}; the training rows had {had}"

    def worded(self, name: str, value: float, ranges: Ranges) -> tuple[str, list[str]]:
        if not ranges:
            return _stated(name, value, 6), []
        low, high = ranges[0][0], ranges[-1][1]
        nearer = min((end for ends in ranges for end in ends), key=lambda end: abs(end - value))
        digits = max(digits_to_tell(low, high) if low < high else 3, digits_to_tell(value, nearer))
        spans = [span(*(_stated(name, end, digits, rough=True) for end in ends)) for ends in ranges]
        return _stated(name, value, digits), spans

    def _logged(self, values: Floats) -> Floats:
        return self.logarithm.apply(values) if self.logarithm else values

    def _unlogged(self, values: Floats) -> Floats:
        return self.logarithm.invert(values) if self.logarithm else values


def _without_float_noise(values: Floats) -> Floats:
    """31.8 / 10 should be the float that 3.18 is."""
    with np.errstate(all="ignore"):
        rounded = np.round(values, 9)
        return np.where(np.abs(rounded - values) < 1e-14 * np.abs(values), rounded, values)


def _as_missing(*codes: float) -> Suggestion:
    label = f"Treat {listing([number(code) for code in codes], most=3)} as missing"
    return Suggestion("treat it as missing", label, "missing", tuple(map(spelling, codes)))


def _on_log_scale(*names: str) -> Suggestion:
    which = listing(names) if len(names) <= 3 else f"{len(names):,} skewed columns"
    return Suggestion("try it", f"Log scale for {which}", "log", names)


def _stated(name: str, value: float, digits: int, rough: bool = False) -> str:
    """A value that was typed with few digits is given in full."""
    typed = not rough and float(f"{value:.9g}") == value
    text = number(value, max(digits, 9) if typed else digits)
    return text.replace(",", "") if _is_year(name, value) else text


def _is_year(name: str, value: float) -> bool:
    return "year" in name.casefold() and 1000 <= value < 3000


def is_skewed(values: Floats) -> bool:
    """Whether a long upper tail, not just a few outliers, would be tamed by a log scale."""
    ordered = np.sort(sample_of(values, SAMPLE_VALUES))
    if len(ordered) < 20 or ordered[len(ordered) // 20] < 0:
        return False
    ordered = ordered[ordered > 0]
    if len(ordered) < 20:
        return False
    low, median, upper, high = (float(ordered[len(ordered) * n // 20]) for n in (1, 10, 15, 18))
    long_tail = upper > 1.5 * median and high > 3 * median and ordered[-1] / 10 > median
    return bool(long_tail and high - median > 3 * (median - low) > 0)


def suspected_codes(values: Floats) -> tuple[float, ...]:
    """Values like -999 that sit at an end of the column, well apart from everything else."""
    rest = values
    candidates: list[float] = []
    while len(rest) and (ends := _code_like(float(rest.min()), float(rest.max()))):
        candidates += ends
        rest = rest[~np.isin(rest, ends)]
    if not candidates or len(distinct := np.unique(sample_of(rest, SAMPLE_VALUES))) < 2:
        return ()
    if sum(spelling(each).endswith("9") for each in distinct[-10:]) > len(distinct[-10:]) / 2:
        candidates = [each for each in candidates if not 0 < each < 20 * distinct[-1]]  # prices
    low, high = float(rest.min()), float(rest.max())
    middle_half = float(distinct[3 * len(distinct) // 4]) - float(distinct[len(distinct) // 4])

    def stands_apart(code: float) -> bool:
        repeated = bool(np.count_nonzero(values == code) > 1)
        if max(low - code, code - high) > 2 * middle_half:
            return (repeated and code != -1) or abs(code) > 900 or (repeated and low >= 0)
        return repeated and code < 0 <= low and len(distinct) >= 10

    return tuple(sorted(filter(stands_apart, candidates)))


def _code_like(low: float, high: float) -> list[float]:
    return [end for end in {low, high} if _CODE.fullmatch(spelling(end))]
