"""How far a distance must exceed the usual one before its row is flagged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.kernels.spread import height_margin

FEWEST_DEVIATIONS = 3.3
EXTRA_DEVIATIONS = 2.0  # with these as well, an excess need not be plain to the eye


@dataclass(frozen=True)
class UsualRange:
    stored = ("median", "reach")

    median: float
    reach: float  # above the median

    @classmethod
    def fit(cls, values: Floats, plain: float, least: float | None = None) -> Self:
        """The reach is `plain`, an excess that a person would notice, within two limits.

        It is no less than the largest of so many normal values. Where the values agree closely,
        it falls to a few more deviations than that, but never below `least`.
        """
        low, median, high, higher = np.quantile(values, [0.25, 0.5, 0.75, 0.85], method="lower")
        deviation = max((high - low) / 1.349, (higher - median) / 1.036)
        by_chance = max(np.sqrt(2 * np.log(len(values))), FEWEST_DEVIATIONS)
        reach = np.clip(plain, by_chance * deviation, (by_chance + EXTRA_DEVIATIONS) * deviation)
        return cls(float(median), float(max(reach, plain / 3 if least is None else least)))

    @classmethod
    def of_distances(cls, distances: Floats, plain: float) -> Self:
        """Among few cells, an ordinary one may lack neighbours by chance.

        Cosine distances end at about 1, which must stay within reach in a varied column.
        """
        fitted = cls.fit(distances, plain)
        longest = max(2 / 3 * (1 - fitted.median), plain / 2)
        return cls(fitted.median, min(fitted.reach * height_margin(len(distances)), longest))

    def excess(self, values: Floats) -> Floats:
        """0 at the median, and 1 where the usual range ends."""
        return (values - self.median) / self.reach


def strengths_of(excess: Floats) -> Floats:
    """For evidence. They are positive and rise with the excess, so that they order all rows."""
    return np.where(excess < 1, np.exp(excess.clip(-30, 1) - 1), 1 + np.log(excess.clip(1)))
