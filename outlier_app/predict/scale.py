"""The scales on which a column is judged: plain, or nearly logarithmic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from outlier_app.arrays import HUGE, Floats, Ints

LARGEST = 1e12  # in spreads


@dataclass(frozen=True)
class Scale:
    """Standardises values, after asinh(x / knee) if there is a knee.

    That is a logarithm far from zero and a straight line near it, so it takes any value.
    Stacked, its fields are arrays, with an entry for each place along the values' last axis.
    """

    stored = ("knee", "centre", "spread")

    knee: float | Floats
    centre: float | Floats
    spread: float | Floats

    @classmethod
    def of(cls, ordered: Floats, knee: float, step: float) -> Self:
        bent = _bend(ordered, knee) if knee else ordered
        centre = float(bent[len(bent) // 2])
        distances = np.abs(bent[bent != centre] / 2 - centre / 2)
        at = int(0.68 * len(distances))
        spread = 2 * float(np.partition(distances, at)[at]) if len(distances) else step
        return cls(knee, centre, min(max(spread, 1e-300), 1e300))

    @classmethod
    def stacked(cls, scales: Sequence["Scale"]) -> Self:
        return cls(*(np.array([getattr(x, name) for x in scales], float) for name in cls.stored))

    def take(self, places: Ints | int) -> "Scale":
        return Scale(*(np.take(each, places) for each in (self.knee, self.centre, self.spread)))

    @np.errstate(over="ignore")
    def apply(self, values: Floats) -> Floats:
        standard = self._at_knees(_bend, values, values) - self.centre
        standard /= self.spread
        return standard.clip(-LARGEST, LARGEST, out=standard)

    @np.errstate(over="ignore")
    def invert(self, standard: Floats) -> Floats:
        bent = standard * self.spread + self.centre
        return self._at_knees(lambda own, knee: np.sinh(own) * knee, bent, bent).clip(-HUGE, HUGE)

    def slope(self, values: Floats) -> Floats:
        """The derivative of `apply`."""
        return self._at_knees(_bend_slope, values, np.ones_like(values)) / self.spread

    def cost(self, values: Floats, residuals: Floats) -> float:
        """Minus the log likelihood of residuals on this scale, with which to compare scales."""
        slopes = np.sort(self.slope(values))
        trim = len(slopes) // 30
        stretch = np.log(slopes.clip(slopes[trim], slopes[-1 - trim])).mean()
        return float(np.log(typical_size(residuals) + 1e-9) - stretch)

    def _at_knees(
        self, function: Callable[[Floats, Any], Floats], values: Floats, otherwise: Floats
    ) -> Floats:
        if not (count := np.count_nonzero(self.knee)):
            return otherwise
        if count == np.size(self.knee):
            return function(values, self.knee)
        found, bent = otherwise.copy("K"), np.flatnonzero(self.knee)
        found[..., bent] = function(values[..., bent], np.take(self.knee, bent))
        return found


def typical_size(residuals: Floats) -> float:
    """Their mean size, with gross ones pulled in."""
    sizes = np.abs(residuals)
    cap = np.partition(sizes, at := int(0.85 * len(sizes)))[at]
    return float(sizes.clip(0, 3 * cap).mean())


@np.errstate(over="ignore")
def _bend(values: Floats, knee: float | Floats) -> Floats:
    return np.arcsinh((values / knee).clip(-1e300, 1e300))


@np.errstate(over="ignore")
def _bend_slope(values: Floats, knee: float | Floats) -> Floats:
    """As with np.hypot, which is many times slower."""
    return 1 / knee / np.sqrt(1 + ((values / knee) ** 2).clip(0, 1e300))
