"""Each column's middle, spread and skew, measured so that one typo cannot flatten the column."""

from typing import NamedTuple, Self

import numpy as np

from outlier_app.arrays import Floats

REACH = 10  # in usual sizes: about 11 standard deviations of normal data
_LARGEST = 1e70  # its squares, summed over a row, stay finite


class ColumnSpread(NamedTuple):
    median: Floats
    deviation: Floats  # never zero

    @classmethod
    def of(cls, X: Floats) -> Self:
        median = np.median(X, axis=0)
        pulled, reach = _pulled_in(X - median)
        deviation = pulled.std(axis=0) * reach
        return cls(median, np.where(deviation > 0, deviation, 1.0))

    def standardised(self, X: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return ((X - self.median) / self.deviation).clip(-_LARGEST, _LARGEST)


def skewness(offsets: Floats) -> Floats:
    """Of columns that vary, given as offsets from their medians."""
    pulled, _ = _pulled_in(offsets)
    pulled -= pulled.mean(axis=0)
    return (pulled * pulled * pulled).mean(axis=0) / pulled.std(axis=0) ** 3


def usual_sizes(offsets: Floats) -> Floats:
    """Each column's upper quartile. Zeros are passed over, so that a sparse column has one too."""
    sizes = np.sort(np.abs(offsets), axis=0)
    zeros = (sizes == 0).sum(axis=0)
    quartiles = sizes[zeros + (len(sizes) - 1 - zeros) * 3 // 4, np.arange(len(zeros))]
    return np.where(quartiles > 0, quartiles, 1.0)


def _pulled_in(offsets: Floats) -> tuple[Floats, Floats]:
    """The offsets as shares of each column's reach, held between -1 and 1; and that reach."""
    reach = REACH * usual_sizes(offsets)
    return offsets.clip(-reach, reach) / reach, reach
