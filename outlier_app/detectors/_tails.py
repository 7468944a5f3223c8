"""Tails for detectors that count values column by column, and so cannot tell far from farther."""

import numpy as np
from scipy.special import ndtri

from outlier_app.arrays import Floats

from ._base import Detector

_TAIL_SHARE = 0.01
_TAIL_DEVIATIONS = float(-ndtri(_TAIL_SHARE))
_LARGEST_OVERSHOOT = 1e70


class Fenced(Detector):
    """Puts fences round each column, and lets its probability fall like a normal's beyond them.

    They stand half of the span from the 1st to the 99th percentile outside those percentiles:
    4.7 standard deviations from the mean of a normal column.
    """

    def _fit_fences(self, ascending: Floats) -> None:
        """`ascending` has each column's sorted values as a row."""
        tail = int(np.ceil(_TAIL_SHARE * (ascending.shape[1] - 1)))
        low, high = ascending[:, tail], ascending[:, -1 - tail]
        margin = (high - low) / 2
        flat = margin == 0
        margin[flat] = _TAIL_DEVIATIONS * ascending[flat].std(axis=1)
        self.lower_fences_, self.upper_fences_ = low - margin, high + margin
        self.deviations_ = np.maximum(margin / _TAIL_DEVIATIONS, np.finfo(float).tiny)

    def _tail_surprise(self, X: Floats) -> Floats:
        """Minus the log of that fall, summed over the columns of each row."""
        beyond = np.abs(X - X.clip(self.lower_fences_, self.upper_fences_))
        overshoot = np.minimum(beyond, _LARGEST_OVERSHOOT * self.deviations_) / self.deviations_
        return (overshoot**2).sum(axis=1) / 2


def sorted_columns(X: Floats) -> Floats:
    ascending = X.T.copy()
    ascending.sort()
    return ascending
