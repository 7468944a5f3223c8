"""Robust measures of spread and skew, which a few extreme values cannot inflate."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from outlier_app.arrays import Floats

CLIP_SIZES = 10  # in usual sizes: about 11 standard deviations of normal data
LARGEST_VALUE = 1e70  # its square, summed over a row or divided by a tiny floor, stays finite


class ColumnSpread(NamedTuple):
    median: Floats
    deviation: Floats  # never zero

    @classmethod
    def of(cls, X: Floats) -> Self:
        median = np.median(np.sort(np.asfortranarray(X), axis=0), axis=0)  # sorting is the quicker
        clipped, limits = _winsorised(X - median)
        deviation = clipped.std(axis=0) * limits
        return cls(median, np.where(deviation > 0, deviation, 1.0))

    def standardised(self, X: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return ((X - self.median) / self.deviation).clip(-LARGEST_VALUE, LARGEST_VALUE)


def skewness(offsets: Floats) -> Floats:
    """Of columns that vary, given as offsets from their medians."""
    clipped, _ = _winsorised(offsets)
    clipped -= clipped.mean(axis=0)
    return (clipped * clipped * clipped).mean(axis=0) / clipped.std(axis=0) ** 3


def usual_sizes(offsets: Floats, share: float = 0.75, default: float = 1.0) -> Floats:
    """A quantile of each column's absolute values. Zeros are left out, for sparse columns."""
    sizes = np.sort(np.abs(offsets, order="F"), axis=0)
    zeros = (sizes == 0).sum(axis=0)
    places = zeros + np.floor((len(sizes) - 1 - zeros) * share).astype(np.int64)
    quantiles = sizes[places, np.arange(len(zeros))]
    return np.where(quantiles > 0, quantiles, default)


def height_of(values: Floats) -> float:
    """The gap from the median to the 90th percentile, with a floor above rounding error."""
    median, high = np.quantile(values, [0.5, 0.9], method="lower").tolist()
    height, above = high - median, values[values > median] - median
    if not height and len(above):
        height = float(np.median(above)) * len(above) / len(values)
    return max(height, 1e-9 * abs(median)) or 1.0


def robust_height(values: Floats) -> float:
    """In a small table the 90th percentile may be an outlier, so a lower one limits the height."""
    height = height_of(values)
    share = 1 - min(0.25, 20 / len(values))  # allows for 20 outliers, up to a quarter of the rows
    if share >= 0.9:
        return height
    median, lower = np.quantile(values, [0.5, share], method="lower")
    # Distances are skewed, so their height is about 1.15 times a normal distribution's.
    implied = 1.15 * (lower - median) * ndtri(0.9) / ndtri(share)
    return float(np.clip(implied, height / 8, height))


def height_margin(rows: int) -> float:
    """The factor by which a height estimated from so few rows may be too low."""
    return 1 + 5 / max(1, rows - 3)


def _winsorised(offsets: Floats) -> tuple[Floats, Floats]:
    """The offsets divided by each column's limit and clipped to ±1, and those limits."""
    limits = CLIP_SIZES * usual_sizes(offsets)
    return offsets.clip(-limits, limits) / limits, limits
