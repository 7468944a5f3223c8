"""The few points of a long line that draw the same picture as all of them."""

from typing import NamedTuple, Self

import numpy as np

from outlier_app.arrays import Floats, Ints


class Buckets(NamedTuple):
    """Runs of points that fall on about one pixel. A short line has one for each point."""

    starts: Ints
    lengths: Ints
    width: float  # in time; 0 if every point is kept

    @classmethod
    def of(cls, times: Floats, span: float, count: int) -> Self:
        """`times` are in order."""
        if len(times) <= 2 * count:
            return cls(np.arange(len(times)), np.ones(len(times), np.int64), 0.0)
        starts = np.flatnonzero(np.diff((times - times[0]) // (span / count), prepend=-1))
        return cls(starts, np.diff(starts, append=len(times)), span / count)

    def extremes(self, values: Floats) -> Ints:
        """Where each has its lowest and its highest value, in order, so that no spike is lost."""
        kept = []
        for extreme in (np.minimum, np.maximum):
            each = np.repeat(extreme.reduceat(values, self.starts), self.lengths)
            matches = np.flatnonzero(values == each)
            kept.append(matches[np.searchsorted(matches, self.starts)])
        return np.union1d(*kept)

    def reduced(self, values: Floats, extreme: np.ufunc, points: Ints) -> Floats:
        """For each of these points, the extreme of its bucket."""
        own = np.searchsorted(self.starts, points, "right") - 1
        return extreme.reduceat(values, self.starts)[own]
