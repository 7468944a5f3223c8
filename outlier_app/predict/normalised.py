"""A table's measurements with their skew and their categories' effects taken out.

In this form a row is far out only if it is so on its columns' own terms.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.prepare.gaps import GapFiller, sample_size

from .effects import Effects, fit_effects, within_groups
from .equations import find_equations
from .features import Layout
from .profile import Profile
from .scale import Scale, typical_size

LEAST_SIZE = 0.01  # with less of its spread left, a column is fixed by the categories
MOST_LEVELS = 20
USUAL = 2.0  # in spreads: the farthest that a common level, such as a box of 50, counts
FEWEST_LEVELS = 5  # a column with fewer values holds ratings or small counts


@dataclass(frozen=True)
class Measurement:
    stored = ("column", "scale", "spike", "effects", "size", "is_continuous", "levels")

    column: int
    scale: Scale
    spike: float
    effects: list[Effects]
    size: float
    is_continuous: bool  # so that a gap between its values means something
    levels: Floats  # the common values of a column that takes only a few

    @classmethod
    def fit(
        cls,
        column: int,
        profile: Profile,
        table: Floats,
        rows: Ints,
        categories: Ints,
        group: int | None,
    ) -> Self:
        """On the scale where the categories leave the likelier residuals."""
        own, values, fits = table[rows, column], table.T[categories].take(rows, axis=1).T, []
        for scale in profile.scales:
            standard = scale.apply(own)
            effects = fit_effects(values, np.arange(len(categories)), standard)
            left = standard - sum(each.shifts[each.places(values)] for each in effects)
            size = typical_size(left) / (typical_size(standard) or 1)
            cost = scale.cost(own, left) if profile.logarithmic else 0
            fits.append((cost, scale, effects, size, left))
        _, scale, effects, size, left = min(fits, key=lambda fit: fit[0])
        effects = [replace(each, column=int(categories[each.column])) for each in effects]
        if group is not None and (found := within_groups(effects, group, table[rows, group], left)):
            effects, size = found[0], 1.0 * (size > LEAST_SIZE / 10)
        varied = len(profile.edges) >= MOST_LEVELS
        is_continuous, levels = varied and bool(np.isnan(profile.spike)), profile.common
        return cls(
            column,
            scale,
            profile.spike,
            effects,
            size,
            is_continuous,
            levels[:0] if varied else levels,
        )

    def apply(self, values: Floats) -> Floats:
        own = values[:, self.column]
        standard = self.scale.apply(own)
        if not np.isnan(self.spike):
            standard[own == self.spike] = np.nan
        if len(self.levels):
            far = np.flatnonzero(np.abs(standard) > USUAL)
            far = far[np.isin(own[far], self.levels)]
            standard[far] = standard[far].clip(-USUAL, USUAL)
        size: Floats | float = self.size
        for each in self.effects:
            places = each.places(values)
            standard = np.where(each.known[places], standard - each.shifts[places], np.nan)
            if each.spreads is not None:
                size = np.sqrt(each.spreads**2 + each.variances)[places]
        return standard / size


@dataclass(frozen=True)
class Normaliser:
    stored = ("measurements", "filler")

    measurements: list[Measurement]
    filler: GapFiller

    @classmethod
    def fit(
        cls, values: Floats, discrete: Bools, numeric: Bools, group: int | None = None
    ) -> Self | None:
        """`group` is the column whose categories each have a spread of their own."""
        profiles = {
            at: each for at, each in enumerate(Layout.of(values, discrete).profiles) if each
        }
        steps = {at: each.step for at, each in profiles.items() if numeric[at]}
        # A total would count its terms twice.
        for equation in find_equations(values, steps):
            del profiles[equation.result]
        measurements, categories = [], np.flatnonzero(discrete)
        for column, profile in profiles.items():
            own = values[:, column]
            known = ~np.isnan(own) & (own != profile.spike)
            if len(profile.edges) + 1 >= FEWEST_LEVELS and known.mean() > 0.5:
                rows = np.flatnonzero(known)
                measurement = Measurement.fit(column, profile, values, rows, categories, group)
                measurements += [measurement] * (measurement.size > LEAST_SIZE)
        if not measurements:
            return None
        matrix = np.column_stack(
            [each.apply(values[: sample_size(len(measurements))]) for each in measurements]
        )
        return cls(measurements, GapFiller.fit(matrix))

    def apply(self, values: Floats) -> tuple[Floats, Bools]:
        """The matrix, and the rows that have too many gaps to be judged by it."""
        columns = np.array([each.apply(values) for each in self.measurements])
        matrix, gaps = np.ascontiguousarray(columns.T), np.isnan(columns).sum(axis=0)
        self.filler.fill(matrix, np.flatnonzero(gaps))
        return matrix, gaps / len(columns) > 0.3
