"""The order of a column's episodes: of two surprises, the larger on the plot matters more."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Floats, Ints

from .episodes import SHIFT, VARIABILITY, Episode
from .power import LARGEST

FLAGGED = 1.01
EXTREMENESS = 0.5  # the weight of the distance from the series' mean, beside that from the expected
LENGTH, SURPRISE, HISTORY = 0.15, 0.4, 0.6  # exponents
SETTLING = 0.25  # the first part of the time, which has little history to be odd against
LASTING = 6.0  # what a lasting change counts for, beside one point as far off


@dataclass(frozen=True, eq=False)
class Sizes:
    """Arrays by row. Distances are in each series' standard deviation over all its time."""

    values: Floats
    means: Floats
    units: Floats
    history: Floats

    @classmethod
    def of(cls, values: Floats, series: Ints, times: Floats) -> Self:
        known, values = ~np.isnan(values), values.clip(-LARGEST, LARGEST)
        counts = np.bincount(series, known).clip(1)
        means = (np.bincount(series, np.where(known, values, 0)) / counts)[series]
        variances = np.bincount(series, np.where(known, values - means, 0) ** 2) / counts
        first, last = np.nanquantile(times[:: len(times) // 5000 + 1], [0.01, 0.99])
        history = np.nan_to_num((times - first) / (last - first or 1) / SETTLING).clip(0.1, 1)
        return cls(values, means, np.sqrt(variances)[series] + 1e-300, history**HISTORY)

    def weights(self, expected: Floats) -> Floats:
        """Below 1, for the rows that are in no episode."""
        sizes = np.nan_to_num(self._sizes(slice(None), expected))
        return sizes / (1 + sizes)

    def strengths(self, episode: Episode, caution: float) -> Floats:
        rows = episode.rows
        sizes = self._sizes(rows, episode.expected)
        off = np.abs(self.values[rows] - episode.expected)
        sizes *= max(off.sum() / (off.max() or 1), 1) ** LENGTH
        if episode.kind == SHIFT:
            sizes[:] = LASTING * abs(episode.change) / self.units[rows]
        elif episode.kind == VARIABILITY and episode.start == episode.end:
            sizes[:] = LASTING / 2
        sizes *= self.history[rows].max() * episode.strength**SURPRISE
        return FLAGGED + np.log1p(sizes) / caution**2

    def _sizes(self, rows: Ints | slice, expected: Floats) -> Floats:
        off, extreme = (np.abs(self.values[rows] - each) for each in (expected, self.means[rows]))
        sizes = (1 - EXTREMENESS) * off + EXTREMENESS * extreme
        return sizes / np.maximum(self.units[rows], sizes / 1e6)
