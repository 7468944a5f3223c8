"""A table's measurements with their skew and their categories' effects taken out.

In this form a row is far out only if it is so on its columns' own terms.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Bools, Floats
from outlier_app.prepare.gaps import GapFiller, sample_size

from .effects import Effects, fit_effects
from .profile import Profile, Scale, typical_size

LEAST_SIZE = 0.01  # with less of its spread left, a column is fixed by the categories
FEWEST_LEVELS = 5  # a column with fewer values holds ratings or small counts


@dataclass(frozen=True)
class Measurement:
    stored = ("column", "scale", "spike", "effects", "size")

    column: int
    scale: Scale
    spike: float
    effects: list[Effects]
    size: float

    def apply(self, values: Floats) -> Floats:
        own = values[:, self.column]
        standard = np.where(own == self.spike, np.nan, self.scale.apply(own))
        for each in self.effects:
            places = each.places(values)
            standard = np.where(each.known[places], standard - each.shifts[places], np.nan)
        return standard / self.size


@dataclass(frozen=True)
class Normaliser:
    stored = ("measurements", "filler")

    measurements: list[Measurement]
    filler: GapFiller

    @classmethod
    def fit(cls, values: Floats, discrete: Bools) -> Self | None:
        measurements = []
        for column in np.flatnonzero(~discrete & ~np.isnan(values).all(axis=0)).tolist():
            own = values[:, column]
            profile = Profile.of(own[~np.isnan(own)])
            bare = Measurement(column, profile.own_scale, profile.spike, [], 1.0)
            known = ~np.isnan(standard := bare.apply(values))
            if len(profile.edges) + 1 >= FEWEST_LEVELS and known.mean() > 0.5:
                effects = fit_effects(values[known], np.flatnonzero(discrete), standard[known])
                left = standard[known] - sum(
                    each.shifts[each.places(values[known])] for each in effects
                )
                size = typical_size(left) / (typical_size(standard[known]) or 1)
                if size > LEAST_SIZE:
                    measurements.append(
                        Measurement(column, bare.scale, bare.spike, effects, size)
                    )
        if not measurements:
            return None
        matrix = np.column_stack(
            [each.apply(values[: sample_size(len(measurements))]) for each in measurements]
        )
        return cls(measurements, GapFiller.fit(matrix))

    def apply(self, values: Floats) -> tuple[Floats, Bools]:
        """The matrix, and the rows that have too many gaps to be judged by it."""
        matrix = np.column_stack([each.apply(values) for each in self.measurements])
        gaps = np.isnan(matrix)
        self.filler.fill(matrix, np.flatnonzero(gaps.any(axis=1)))
        return matrix, gaps.mean(axis=1) > 0.3
