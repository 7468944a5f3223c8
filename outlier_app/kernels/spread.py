"""Each column's middle, spread and skew, measured so that one typo cannot flatten the column."""

from typing import NamedTuple, Self

import numpy as np

from outlier_app.arrays import Floats

REACH = 10  # in upper quartiles of the distance from the median: about 11 standard deviations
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


def _pulled_in(offsets: Floats) -> tuple[Floats, Floats]:
    """The offsets as shares of each column's reach, held between -1 and 1; and that reach."""
    sizes = np.sort(np.abs(offsets), axis=0)
    # Zeros are passed over, so that a column that is mostly one value has a reach too.
    zeros = (sizes == 0).sum(axis=0)
    quartile = sizes[zeros + (len(sizes) - 1 - zeros) * 3 // 4, np.arange(len(zeros))]
    reach = REACH * np.where(quartile > 0, quartile, 1.0)
    return offsets.clip(-reach, reach) / reach, reach
