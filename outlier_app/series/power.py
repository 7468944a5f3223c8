"""The scale on which a series' noise does not grow with its level."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.array_specs import require
from outlier_app.arrays import Floats

from .panel import Panel

SAMPLE_POINTS = 60_000
LARGEST = 1e100
PLAINNESS = 0.02  # in log likelihood for each point: where it hardly matters, the plain scale wins
LIKENESS = 0.3  # the cost of the variance of the series' log spreads


@dataclass(frozen=True)
class Power:
    """Box and Cox's transformation of the value plus `shift`, continued straight below zero."""

    stored = ("exponent", "shift")

    exponent: float = 1.0
    shift: float = 0.0

    def __post_init__(self) -> None:
        require(self.exponent == 1 or (self.exponent in (0, 0.5) and self.shift > 0), "the scale")

    @classmethod
    def fit(cls, panel: Panel, values: Floats, step: float, lags: list[int]) -> Self:
        """The one under which the changes are likeliest, with a spread for each series."""
        every = max(1, min(len(panel) // SAMPLE_POINTS, panel.count))
        kept = panel.series % every == panel.series[0] % every
        kept &= np.cumsum(kept) <= 2 * SAMPLE_POINTS
        panel, values = panel.take(kept), values[kept].clip(-LARGEST, LARGEST)
        if np.mean(values < 0) > 0.01 or np.sum(values > 0) < 12:
            return cls()
        small = float(np.quantile(values[values > 0], 0.1))
        shifts = (max(step, small / 20), max(4 * step, small / 2), 4 * small)
        candidates = [cls(), cls(0.5, max(step, small / 50) / 2), *(cls(0, at) for at in shifts)]
        candidates = candidates[: 2 if np.mean(values == 0) > 0.25 else None]
        # Zeros would favour whichever scale stretches them most.
        values = np.where(values > 0, values, np.nan)
        ends = np.nanquantile(values, [0.02, 0.98])
        moving = _spreads(panel, panel.differences(values)) > 1e-9 * small
        weights = panel.sums(values > 0)[moving]
        weights /= weights.sum() or 1

        def cost(power: Self) -> float:
            bent = power.apply(values)
            changes = (_spreads(panel, panel.differences(bent, lag)) for lag in lags)
            logs = min((np.log(each[moving] + 1e-300) for each in changes), key=weights.dot)
            unlike = weights @ (logs - weights @ logs).clip(-1, 1) ** 2
            stretch = np.nanmean(np.log(power.slope(values.clip(*ends))))
            return weights @ logs - stretch + LIKENESS * unlike - PLAINNESS * power.exponent

        return min(candidates, key=cost)

    def apply(self, values: Floats) -> Floats:
        values = values.clip(-LARGEST, LARGEST)
        if self.exponent == 1:
            return values
        base = values.clip(0) + self.shift
        bent = 2 * np.sqrt(base) if self.exponent else np.log(base)
        return bent + values.clip(max=0) * self.slope(np.zeros(1))

    def invert(self, bent: Floats) -> Floats:
        """Never below zero, where the scale is bent."""
        if self.exponent == 1:
            return bent
        base = (bent.clip(0) / 2) ** 2 if self.exponent else np.exp(bent.clip(max=230))
        return (base - self.shift).clip(0)

    def slope(self, values: Floats) -> Floats:
        if self.exponent == 1:
            return np.ones(len(values))
        return (values.clip(0) + self.shift) ** (self.exponent - 1)


def _spreads(panel: Panel, changes: Floats) -> Floats:
    """About each series' drift. A long tail counts, as it shows a wrong scale."""
    known = ~np.isnan(changes)
    shares = panel.means(known).clip(1e-9)
    centred = changes - panel.each(panel.means(np.nan_to_num(changes)) / shares)
    sizes = np.minimum(np.abs(centred), 5 * panel.each(panel.spreads(centred)))
    return np.sqrt(panel.means(np.nan_to_num(sizes) ** 2) / shares)
