"""How likely values are in their own columns, whatever the rest of their rows holds."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels.searching import count_below, padded

from .profile import Profile, is_off_step, rounded
from .scale import Scale
from .tails import Density

WILD = 5.0  # in spreads


class Marginals(NamedTuple):
    """Profiles side by side, one for each place along the last axis of the values.

    A wide table then takes as few array operations as a narrow one.
    """

    scale: Scale
    density: Density
    lists: Ints  # the rows of `common` and `preferences`
    step: Floats
    off_step: Floats
    roundness: Floats
    spike: Floats
    least: Floats
    spike_share: Floats
    common_share: Floats
    common: Floats
    preferences: Floats

    @classmethod
    def of(cls, profiles: Sequence[Profile]) -> Self:
        fields = ("step", "off_step", "roundness", "spike", "least")
        own = cls._make(
            [
                Scale.stacked([each.own_scale for each in profiles]),
                Density.stacked([each.tails for each in profiles]),
                np.arange(len(profiles)),
                *(np.array([getattr(each, name) for each in profiles]) for name in fields),
                np.array([each.shares[each.common == each.spike].sum() for each in profiles]),
                np.array([each.shares.sum() for each in profiles]),
                padded([each.common for each in profiles]),
                None,
            ]
        )
        values = padded([each.common for each in profiles], np.nan).T
        shares = padded([each.shares for each in profiles], np.nan).T
        preferences = np.fmax(np.log(shares / own.step) - own.log_density(values), 0)
        return own._replace(preferences=np.ascontiguousarray(preferences.T))

    def take(self, places: Ints | int) -> "Marginals":
        stacked = self.scale.take(places), self.density.take(places)
        return Marginals._make([*stacked, *(each[places] for each in self[2:-2]), *self[-2:]])

    def log_density(self, values: Floats) -> Floats:
        """In the column as a whole, smoothed over its common values."""
        return self.density.log(self.scale.apply(values)) + np.log(self.scale.slope(values))

    def log_densities(self, values: Floats) -> tuple[Floats, Floats]:
        """`log_density`, and that of a wild value, which has only the column's rough size."""
        standard, stretch = self.scale.apply(values), np.log(self.scale.slope(values))
        wild = np.log(2 * WILD * (1 + np.abs(standard) / WILD) ** 2)
        return self.density.log(standard) + stretch, stretch - wild

    def log_preference(self, values: Floats) -> Floats:
        """By how much these very values are more frequent than their neighbours, or less."""
        places, is_common = self._among_common(values)
        common = self.preferences.ravel()[places] * is_common
        return np.where(self.is_off_step(values), np.log(self.off_step), common)

    def log_novelty(self, values: Floats) -> Floats:
        """The log chance of a value that is not common: low where a few prices fill a column."""
        return np.log(np.maximum(1 - self.common_share, 0.01)) * ~self._among_common(values)[1]

    def is_off_step(self, values: Floats) -> Bools:
        return is_off_step(values, self.step, self.off_step)

    def rounded(self, values: Floats) -> Floats:
        return rounded(values, self.step, self.off_step)

    def _among_common(self, values: Floats) -> tuple[Ints, Bools]:
        places = count_below(self.common, self.lists, values) + self.lists * self.common.shape[1]
        return places, self.common.ravel()[places] == values
