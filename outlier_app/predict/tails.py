"""How far a column's misses ordinarily reach, on each side.

Each side is half of a Student's t distribution. It is fitted beside a broad component that takes
the wrong cells, so that they do not lengthen the tail that they are judged by.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from scipy.special import gammaln, stdtr, stdtrit

from outlier_app.arrays import Floats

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
        sides = [-misses[misses < 0], misses[misses > 0]]
        if min(map(len, sides)) < FEWEST_FOR_A_SIDE:
            sides = [np.abs(misses)] * 2
        scales, degrees = np.transpose([_fit_side(sizes, least) for sizes in sides])
        return cls(scales, degrees)

    def log_density(self, misses: Floats) -> Floats:
        side = (misses > 0).astype(np.intp)
        peaks, units, powers = self._shape
        sizes = np.minimum(np.abs(misses) / units[side], 1e150)
        return peaks[side] - powers[side] * np.log(1 + sizes * sizes)

    @cached_property
    def _shape(self) -> tuple[Floats, Floats, Floats]:
        peaks = gammaln((self.degrees + 1) / 2) - gammaln(self.degrees / 2)
        peaks -= np.log(np.pi * self.degrees) / 2 + np.log(self.scales.mean())
        return peaks, self.scales * np.sqrt(self.degrees), (self.degrees + 1) / 2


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
    body = int(BODY * len(sizes))
    own = float(np.partition(sizes, body)[body])
    unit = max(own, least)
    counts = np.bincount(np.searchsorted(EDGES[1:-1], sizes / unit), minlength=len(EDGES) - 1)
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
