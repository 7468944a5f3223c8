"""Where a column's values lie and how they spread, measured so that no size of number overflows."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.settings import Scale

from .cells import sample_of

LARGEST = 1e300
SAMPLE_VALUES = 20_000
# A gross extreme is this many times farther from the median than 95% of the values: about 20
# standard deviations of normal data, and beyond the tail of most skewed data.
GROSS = 10.0
NORMAL_MAD = 1.482602218505602


@dataclass(frozen=True)
class Summary:
    """`low` and `high` are of all values; the rest leaves out the gross extremes."""

    stored = ("low", "high", "bulk_low", "bulk_high", "mean", "deviation", "extremes")

    low: float
    high: float
    bulk_low: float
    bulk_high: float
    mean: float
    deviation: float  # 0 for a constant column
    extremes: int

    @classmethod
    def of(cls, values: Floats) -> Self:
        low, high = float(values.min()), float(values.max())
        first, last = _fences(values)
        bulk, bulk_low, bulk_high = values, low, high
        if low < first or high > last:
            bulk = values[(values >= first) & (values <= last)]
            bulk_low, bulk_high = float(bulk.min()), float(bulk.max())
        size = max(abs(bulk_low), abs(bulk_high))
        # 0.1 + 0.2 beside 0.3 is rounding, which scaling would blow up into an outlier.
        if high - low <= 4 * math.ulp(size):
            return cls(low, high, low, high, low, 0.0, 0)
        unit = 1.0 if 1e-100 < size < 1e100 else size
        rescaled = bulk if unit == 1 else bulk / unit
        mean, deviation = float(rescaled.mean()) * unit, float(rescaled.std()) * unit
        return cls(low, high, bulk_low, bulk_high, mean, deviation, len(values) - len(bulk))

    def excess(self, values: Floats) -> Floats:
        """0, or more than 1 for values far outside the range, growing with their distance."""
        margin = max(self.bulk_high / 2 - self.bulk_low / 2, 3 * self.deviation)
        margin = min(margin or 1e-9 * abs(self.mean) or 1e-9, LARGEST)
        half_beyond = np.maximum(self.low / 2 - values / 2, values / 2 - self.high / 2)
        far = half_beyond > margin / 2
        excess = np.zeros(len(values))
        excess[far] = 1 + np.log(half_beyond[far]) - math.log(margin / 2)
        return excess


@dataclass(frozen=True)
class Scaler:
    """(value - centre) / width. It works in halves, as a difference of two floats can overflow."""

    stored = ("centre", "half_width")

    centre: float
    half_width: float  # 0 for a constant column, which becomes zeros

    @classmethod
    def of(cls, values: Floats, summary: Summary, scale: Scale) -> Self:
        if scale == "none":
            return cls(0.0, 0.5)
        if scale == "standard" or not summary.deviation:
            return cls(summary.mean, summary.deviation / 2)
        if scale == "minmax":
            return cls(summary.low, summary.high / 2 - summary.low / 2)
        quarters = values / 4
        median = float(np.median(quarters))
        mad = float(np.median(np.abs(quarters - median)))
        # With most values equal the MAD is zero, or mere rounding, and the deviation stands in.
        usable = mad > 4 * math.ulp(median)
        return cls(4 * median, 2 * NORMAL_MAD * mad if usable else summary.deviation / 2)

    def apply(self, values: Floats) -> Floats:
        if (self.centre, self.half_width) == (0, 0.5):
            return values
        if not self.half_width:
            return values * 0.0
        scaled = values * 0.5
        scaled -= self.centre / 2
        with np.errstate(over="ignore"):
            scaled /= self.half_width
        return scaled.clip(-LARGEST, LARGEST, out=scaled)

    def invert(self, scaled: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return (scaled * self.half_width + self.centre / 2) * 2


@dataclass(frozen=True)
class Logarithm:
    """The natural logarithm, or sign(x) ln(1 + |x| / knee) where values reach zero or below."""

    stored = ("knee", "signed")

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
        # Only new rows fall below the knee; the curve is mirrored there, so zero has a place.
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


def _fences(values: Floats) -> tuple[float, float]:
    halves = np.sort(sample_of(values, SAMPLE_VALUES)) / 2
    median = float(halves[len(halves) // 2])
    # Values at the median are left out, or a column of mostly zeros would be all extremes.
    distances = np.sort(np.abs(halves[halves != median] - median))
    if len(distances) < 4:
        return -math.inf, math.inf
    reach = GROSS * float(distances[int(0.95 * (len(distances) - 1))])
    return 2 * (median - reach), 2 * (median + reach)
