"""Number columns: the log scale, scaling, and hints about skew and missing-value codes."""

import math
import re
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.phrases import number, number_range

from .cells import Conventions, as_numbers, present, sample_of, spelling
from .scaling import LARGEST, SAMPLE_VALUES, Scale, Scaler, Summary

# Runs of nines and their relatives from surveys and loggers, and the ends of the integer types.
_CODE = re.compile(
    r"-1|-9|-?9{2,}(\.9+)?|-9\.9{2,}|-?9{2,}[78]|-?8{3,}|-?7{3,}|-?3276[78]|65535|-?214748364[78]"
)


@dataclass(frozen=True)
class Logarithm:
    """The natural logarithm, or sign(x) ln(1 + |x| / knee) where values reach zero or below."""

    knee: float
    signed: bool

    @classmethod
    def of(cls, values: Floats) -> Self:
        if values.min() > 0:
            return cls(max(float(values.min()) / 1000, math.ulp(0)), signed=False)
        sizes = np.abs(values[values != 0])
        return cls(float(np.quantile(sizes, 0.05, method="lower")) if len(sizes) else 1.0, True)

    def apply(self, values: Floats) -> Floats:
        start = math.log(self.knee)
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(np.abs(values))
            if self.signed:
                return np.sign(values) * (np.logaddexp(logs, start) - start)
        # Only new rows fall below the knee: the curve is mirrored there, so zero has a place.
        below = values < self.knee
        logs[below] = 2 * start - np.log(2 * self.knee - values[below].clip(-LARGEST))
        return logs

    def invert(self, logs: Floats) -> Floats:
        start = math.log(self.knee)
        with np.errstate(over="ignore"):
            if self.signed:
                values = np.sign(logs) * (np.exp(np.abs(logs) + start) - self.knee)
            else:
                mirrored = 2 * self.knee - np.exp(2 * start - logs)
                values = np.where(logs < start, mirrored, np.exp(logs))
        return np.nan_to_num(values)


@dataclass(frozen=True)
class NumberEncoder:
    role: ClassVar[str] = "number"
    width: ClassVar[int] = 1

    logarithm: Logarithm | None
    summary: Summary  # after the logarithm
    scaler: Scaler

    @classmethod
    def fit(cls, values: Floats, scale: Scale, log: bool) -> Self:
        known = present(values)
        logarithm = Logarithm.of(known) if log else None
        if logarithm:
            known = logarithm.apply(known)
        summary = Summary.of(known)
        return cls(logarithm, summary, Scaler.of(known, summary, scale))

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        logarithm = state["logarithm"] and Logarithm(**state["logarithm"])
        return cls(logarithm, Summary(**state["summary"]), Scaler(**state["scaler"]))

    @property
    def spread(self) -> float:
        """One standard deviation of this column, as the detector sees it."""
        return self.summary.deviation and self.summary.deviation / 2 / self.scaler.half_width

    def read(self, series: pd.Series, conventions: Conventions) -> Floats:
        return as_numbers(series, conventions)

    def encode(self, values: Floats, out: Floats) -> None:
        out[:, 0] = self.scaler.apply(self._logged(values))

    def decode(self, scaled: Floats) -> Floats:
        return self._unlogged(self.scaler.invert(scaled))

    def excess(self, values: Floats) -> Floats:
        return self.summary.excess(self._logged(values))

    def beyond(self, cell: Any) -> str:
        """Words for a cell that has an excess."""
        low, high = self._unlogged(np.array([self.summary.low, self.summary.high]))
        had = number_range(low, high) if self.summary.deviation else f"only {number(low)}"
        return f"{number(float(cell))}; the training rows had {had}"

    def _logged(self, values: Floats) -> Floats:
        return self.logarithm.apply(values) if self.logarithm else values

    def _unlogged(self, values: Floats) -> Floats:
        return self.logarithm.invert(values) if self.logarithm else values


def is_skewed(values: Floats) -> bool:
    """Whether a long upper tail, not just a few outliers, would be tamed by a log scale."""
    ordered = np.sort(present(sample_of(values, SAMPLE_VALUES)))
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
    rest = present(values)
    candidates: list[float] = []
    while len(rest) and (ends := _code_like(float(rest.min()), float(rest.max()))):
        candidates += ends
        rest = rest[~np.isin(rest, ends)]
    if not candidates or len(distinct := np.unique(sample_of(rest, SAMPLE_VALUES))) < 2:
        return ()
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
