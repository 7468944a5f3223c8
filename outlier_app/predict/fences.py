"""How far a cell may lie from what its group leads one to expect, in the group's own spreads.

The odds of a fault weigh a cell against its whole column, which is far wider than a group. So they
alone would let pass a miss of many spreads.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from outlier_app.arrays import Floats

from .scale import Scale
from .tails import Tails, exponential_ends, within_reach

FEWEST_ROWS = 100
NEAREST = 5.5  # in spreads
BY_CHANCE = (0.05, 0.3)  # the rows beyond a fence if the tail is exponential, and if it is a t's


@dataclass(frozen=True)
class Fences:
    """They stand on each of the column's scales, as skew blunts one side of either."""

    stored = ("scales", "ends")

    scales: list[Scale]
    ends: Floats  # the lower and the upper, for each scale

    @classmethod
    def fit(
        cls, scales: list[Scale], values: Floats, expected: Floats, spreads: Floats, rows: int
    ) -> Self | None:
        """`spreads` are in the column's units, and `rows` is the size of the table."""
        if len(values) < FEWEST_ROWS:
            return None
        ends = []
        for scale in scales:
            misses = _misses(scale, values, expected, spreads)
            tails = Tails.fit(within_reach(misses), 0.6)
            reach = -tails.scales * stdtrit(tails.degrees, BY_CHANCE[1] / rows)
            ends.append(np.maximum(reach, np.abs(exponential_ends(misses, BY_CHANCE[0] / rows))))
        return cls(scales, np.clip(ends, NEAREST, None))

    def excess(self, values: Floats, expected: Floats, spreads: Floats) -> Floats:
        """Above 1 beyond a fence."""
        misses = np.nan_to_num([_misses(each, values, expected, spreads) for each in self.scales])
        return np.maximum(-misses / self.ends[:, :1], misses / self.ends[:, 1:]).max(axis=0)


def _misses(scale: Scale, values: Floats, expected: Floats, spreads: Floats) -> Floats:
    return (scale.apply(values) - scale.apply(expected)) / (spreads * scale.slope(expected))
