"""How far a column's misses ordinarily reach, on each side.

Each side is half of a Student's t distribution. It is fitted beside a broad component that takes
the wrong cells, so that they do not lengthen the tail that they are judged by.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln, stdtr, stdtrit

from outlier_app.arrays import Floats, Ints

DEGREES = np.array([1.5, 2, 2.5, 3, 4, 5.5, 8, 14, 30])
STRETCHES = np.geomspace(0.5, 3, 12)
WRONG_SHARES = np.array([0.001, 0.01, 0.05, 0.2])
BODY = 0.6  # sizes below this quantile are only counted: the shape of the middle is of no account
EDGES = np.r_[0, np.geomspace(1, 3000, 40), np.inf]  # in units of that quantile
FEWEST_FOR_A_SIDE = 25


@dataclass(frozen=True)
class Tails:
    """Both fields hold the lower side, then the upper."""

    stored = ("scales", "degrees")

    scales: Floats
    degrees: Floats

    @classmethod
    def fit(cls, misses: Floats, least: float) -> Self:
        """`least` is the smallest scale to allow."""
        ordered = np.sort(misses)
        below, above, end = np.searchsorted(ordered, [0, np.nextafter(0, 1), np.nan])
        sides = [-ordered[:below][::-1], ordered[above:end]]
        if min(map(len, sides)) < FEWEST_FOR_A_SIDE:
            sides = [np.sort(np.abs(misses))] * 2
        scales, degrees = np.transpose([_fit_side(sizes, least) for sizes in sides])
        return cls(scales, degrees)

    def log_density(self, misses: Floats) -> Floats:
        return self.density.log(misses)

    @cached_property
    def density(self) -> "Density":
        return Density.stacked([self]).take(0)


class Density(NamedTuple):
    """Of tails side by side, one for each place along the last axis of the misses.

    Choosing by the side would be mispredicted, so the upper one's differences are added.
    """

    lower_unit: Floats  # negative
    upper_unit: Floats
    peak: Floats
    upper_peak: Floats
    power: Floats
    upper_power: Floats

    @classmethod
    def stacked(cls, tails: Sequence[Tails]) -> Self:
        pairs = np.array([(each.scales, each.degrees) for each in tails]).reshape(len(tails), 2, 2)
        scales, degrees = pairs.transpose(1, 2, 0).copy()
        peaks = gammaln((degrees + 1) / 2) - gammaln(degrees / 2)
        peaks -= np.log(np.pi * degrees) / 2 + np.log(scales.mean(axis=0))
        (lower, upper), powers = scales * np.sqrt(degrees), (degrees + 1) / 2
        return cls(-lower, upper, peaks[0], peaks[1] - peaks[0], powers[0], powers[1] - powers[0])

    def take(self, places: Ints | int) -> "Density":
        return Density._make([each[places] for each in self])

    def log(self, misses: Floats) -> Floats:
        sizes = np.maximum(misses / self.lower_unit, misses / self.upper_unit).clip(0, 1e150)
        above = (misses > 0).astype(np.float64)
        falls = (above * self.upper_power + self.power) * np.log(1 + sizes * sizes)
        return above * self.upper_peak + self.peak - falls


def exponential_ends(misses: Floats, share: float) -> Floats:
    """Where this share would lie beyond, on each side, if the tails went on exponentially."""
    inner, outer = np.quantile(misses, [[0.15, 0.85], [0.03, 0.97]])
    return outer + (outer - inner) * np.log(0.03 / share) / np.log(5)


def within_reach(misses: Floats) -> Floats:
    """Without the few gross ones, which would lengthen the tails that are fitted."""
    if len(misses) < 4 * FEWEST_FOR_A_SIDE:
        return misses
    low, high = exponential_ends(misses, 0.1 / len(misses))
    return misses[(misses >= low) & (misses <= high)]


def _fit_side(sizes: Floats, least: float) -> tuple[float, float]:
    """`sizes` ascend."""
    own = float(sizes[int(BODY * len(sizes))])
    unit = max(own, least)
    ends = np.concatenate([[0], np.searchsorted(sizes / unit, EDGES[1:], "right")])
    counts = np.diff(ends)
    scales, degrees, log_shares, log_priors = _candidates()
    best = (log_shares @ counts + log_priors).argmax()
    # Sizes that are mostly rounding say nothing of the tail.
    return max(scales[best] * unit, least), min(degrees[best], 4 if own < least / 3 else np.inf)


@cache
def _candidates() -> tuple[Floats, Floats, Floats, Floats]:
    """Each candidate's scale, degrees of freedom, log share in every bin, and log prior."""
    degrees, stretches, wrong = (
        grid.reshape(-1, 1) for grid in np.meshgrid(DEGREES, STRETCHES, WRONG_SHARES)
    )
    scales = stretches / stdtrit(degrees, (1 + BODY) / 2)
    ordinary = -2 * np.diff(stdtr(degrees, -EDGES / scales))
    broad = np.r_[0, EDGES[1:-1] > 4].astype(float)
    shares = (1 - wrong) * ordinary + wrong * broad / broad.sum()
    # Light tails must be shown by many rows.
    priors = -2 * np.log(degrees / 7) ** 2 - np.log(stretches) ** 2 - np.log(wrong) / 3
    return scales.ravel(), degrees.ravel(), np.log(shares), priors.ravel()
