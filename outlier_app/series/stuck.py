"""Runs of one value that are too long for chance, as from a frozen sensor or a closed shop."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints

from .panel import Panel
from .scan import Stretch

SHORTEST = 3
BY_CHANCE = 0.002  # such runs to expect in a table
USUAL_VALUE = 0.3  # a value that is this common in its series may last for long
HABIT = 3  # a series with this many other runs, a third as long or more, is like that


class Runs(NamedTuple):
    """Of equal values, in the order of the points."""

    starts: Ints
    lengths: Ints
    series: Ints

    @classmethod
    def of(cls, panel: Panel, values: Floats) -> Self:
        starts = np.flatnonzero(panel.differences(values) != 0)
        return cls(starts, np.diff(starts, append=len(values)), panel.series[starts])

    def chances(self, keys: Ints, count: int, prior: float) -> Floats:
        """For each key, how readily a run goes on. A long run counts as a short one."""
        points = np.bincount(keys, self.lengths.clip(max=SHORTEST), count)
        return (points - np.bincount(keys, minlength=count) + prior) / (points + 4)


def stuck_runs(panel: Panel, values: Floats) -> list[Stretch]:
    starts, lengths, series = runs = Runs.of(panel, values)
    if not len(long := np.flatnonzero(lengths >= SHORTEST)):
        return []
    # Some values repeat more readily than the rest of their series, as 0 does.
    by_value = pd.factorize(pd.factorize(values[starts])[0] * panel.count + series)[0]
    chances = np.maximum(
        runs.chances(series, panel.count, 0)[series[long]],
        runs.chances(by_value, 0, -SHORTEST - 1)[by_value[long]],
    )
    ratios = lengths[long] / _too_long(chances, len(values))
    found, totals = [], np.bincount(by_value, lengths)
    for at, ratio in zip(long[ratios >= 1].tolist(), ratios[ratios >= 1].tolist(), strict=True):
        own = lengths[slice(*np.searchsorted(series, [series[at], series[at] + 1]))]
        alike = np.sum(own >= max(lengths[at] / 3, SHORTEST)) - 1
        total = totals[by_value[at]]
        usual = total > USUAL_VALUE * own.sum() and total - lengths[at] > own.sum() / 10
        if alike < HABIT and not usual and lengths[at] < own.sum() / 2:
            found.append(Stretch(int(starts[at]), int(starts[at] + lengths[at]), ratio))
    return found


def stuck_lengths(panel: Panel, values: Floats) -> Floats:
    """For each series of ordinary values, the length from which a later run counts as stuck."""
    runs, longest = Runs.of(panel, values), np.zeros(panel.count)
    np.maximum.at(longest, runs.series, runs.lengths)
    by_chance = _too_long(runs.chances(runs.series, panel.count, 2), len(values))
    return np.maximum(by_chance, np.maximum(1.5 * longest, SHORTEST))


def _too_long(chances: Floats, points: int) -> Floats:
    """A smooth series lingers where it turns, so repeats come together more than by chance."""
    repeats = np.log(BY_CHANCE / points) / np.log(chances.clip(1e-4, 0.999))
    return 1 + repeats * (1 + 3 * chances)
