"""What is left of a column's series as each step of the search takes its part out."""

from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels.running import running_median

from .panel import Panel

WINDOWS = (13, 57, 285, 1425, 7125)  # of the running medians, in points
USUAL_WINDOW = WINDOWS[1]
PRIOR_POINTS = 10  # that the noise of similar series counts for
FEWEST_DEPARTURES = 12  # to give a spread to a series that is mostly one value


class Found(NamedTuple):
    kind: str
    points: Ints
    strength: float
    series: int
    change: float = 0.0  # the size of a shift, or the factor by which the noise changed
    groups: int = 1


class Remainder:
    """Arrays by point. What is found is repaired in `values`, so that it is not found again."""

    def __init__(
        self, panel: Panel, values: Floats, at_floor: Bools, least: Floats, factors: Floats
    ) -> None:
        """`least` is the spread of rounding, and `factors` that of each point over its series'."""
        self.panel, self.values, self.at_floor = panel, values.copy(), at_floor
        self.least, self.factors = least, factors
        longest = max(
            panel.usual_length / 2, USUAL_WINDOW if panel.usual_length >= 30 else WINDOWS[0]
        )
        self.windows = [each for each in WINDOWS if each <= longest]
        self.starts = panel.starts  # and the level shifts, once they are known
        self.taken_out = np.zeros(len(values))
        self.odd = np.zeros(len(values), bool)
        self.expected = np.zeros(len(values))  # where it is odd
        self.ratios = np.zeros(len(values))  # to the limit, of the oddest window around it
        self.sustained = np.zeros(len(values), bool)  # in a long departure to one side

    def take_out(self, part: Floats) -> None:
        self.values -= part
        self.taken_out += part

    def expect(self, points: Ints, level: Floats) -> None:
        new = ~self.odd[points]
        self.expected[points[new]] = (level + self.taken_out[points])[new]
        self.odd[points] = True

    def repair(self, points: Ints, level: Floats) -> None:
        self.expect(points, level)
        self.values[points] = level

    def changes(self) -> Floats:
        """From point to point, on the scale of the noise; NaN where they do not show it."""
        changes = self.panel.differences(self.values)
        changes[self.odd | np.roll(self.odd, 1) | self.at_floor] = np.nan
        return changes / (np.sqrt(2) * self.factors)

    def spread(self, residuals: Floats) -> Floats:
        """For each point. A running median follows a smooth series, so its changes set a floor."""
        panel, known = self.panel, ~self.odd & ~self.at_floor
        own = panel.spreads(np.where(known, residuals / self.factors, np.nan))
        own = np.maximum(own, panel.spreads(self.changes()))
        moved = np.abs(residuals) > self.least / 2
        departures = panel.sums(moved)
        if (still := (departures >= FEWEST_DEPARTURES) & (departures < panel.lengths / 2)).any():
            own = np.maximum(own, still * panel.spreads(np.where(moved, residuals, np.nan)) / 2)
        counts = panel.sums(known)
        own = self._with_similar_series(own, counts) * (1 + 4 / counts.clip(4))
        return np.maximum(panel.each(own) * self.factors, self.least) + 1e-300

    def _with_similar_series(self, own: Floats, counts: Floats) -> Floats:
        """A short series borrows the spread of those at its level."""
        if self.panel.count == 1 or not len(long := np.flatnonzero(counts >= PRIOR_POINTS)):
            return own
        levels = self.panel.means(self.values)
        long = long[np.argsort(levels[long], kind="stable")]
        alike = running_median(own[long], np.array([0, len(long)]), 9, False)
        prior = np.interp(levels, levels[long], alike)
        prior[long] = np.minimum(prior, 3 * own)[long]  # series may differ widely
        return np.sqrt((counts * own**2 + PRIOR_POINTS * prior**2) / (counts + PRIOR_POINTS))
