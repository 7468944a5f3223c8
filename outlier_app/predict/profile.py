"""One column on its own terms: its precision, its two scales, and its ordinary spread."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels.boosting import GAP_BIN
from outlier_app.kernels.searching import count_below

from .tails import Tails

STEPS = (86_400.0, *(10.0**-decimals for decimals in range(7)))  # dates are in seconds
MOST_COMMON_VALUES = 200
COMMON_ROWS = 5
SPIKE = 0.15  # of the rows
WILD = 5.0  # in spreads
LARGEST = 1e12  # in spreads
HUGE = np.finfo(float).max


@dataclass(frozen=True)
class Scale:
    """Standardises values, after asinh(x / knee) if there is a knee.

    That is a logarithm far from zero and a straight line near it, so it takes any value.
    """

    stored = ("knee", "centre", "spread")

    knee: float
    centre: float
    spread: float

    @classmethod
    def of(cls, ordered: Floats, knee: float, step: float) -> Self:
        bent = _bend(ordered, knee)
        centre = float(bent[len(bent) // 2])
        distances = np.sort(np.abs(bent[bent != centre] / 2 - centre / 2))
        spread = 2 * float(distances[int(0.68 * len(distances))]) if len(distances) else step
        return cls(knee, centre, min(max(spread, 1e-300), 1e300))

    def apply(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return ((_bend(values, self.knee) - self.centre) / self.spread).clip(-LARGEST, LARGEST)

    def invert(self, standard: Floats) -> Floats:
        with np.errstate(over="ignore"):
            bent = standard * self.spread + self.centre
            return (np.sinh(bent) * self.knee if self.knee else bent).clip(-HUGE, HUGE)

    def slope(self, values: Floats) -> Floats:
        """The derivative of `apply`."""
        if not self.knee:
            return np.full(len(values), 1 / self.spread)
        with np.errstate(over="ignore"):  # as with np.hypot, which is many times slower
            squares = np.minimum((values / self.knee) ** 2, 1e300)
        return 1 / self.spread / self.knee / np.sqrt(1 + squares)

    def cost(self, values: Floats, residuals: Floats) -> float:
        """Minus the log likelihood of residuals on this scale, with which to compare scales."""
        slopes = np.sort(self.slope(values))
        trim = len(slopes) // 30
        stretch = np.log(slopes.clip(slopes[trim], slopes[-1 - trim])).mean()
        return float(np.log(typical_size(residuals) + 1e-9) - stretch)


@dataclass(frozen=True)
class Profile:
    stored = (
        "plain",
        "logarithmic",
        "skewed",
        "step",
        "off_step",
        "least",
        "spike",
        "roundness",
        "usual",
        "edges",
        "common",
        "shares",
        "tails",
    )

    plain: Scale
    logarithmic: Scale | None  # only where it differs much from the plain one
    skewed: bool  # whether the logarithmic scale suits it better
    step: float  # the precision to which the values are written
    off_step: float  # the share of the values that are written more finely
    roundness: float  # the share of the large values that end in a zero
    spike: float  # a value such as 0 that is too common to judge, and is left out; or NaN
    least: float  # 0 if hardly any value is negative
    usual: tuple[float, float]  # the range of nine values in ten
    edges: Floats  # of the bins for trees; none of them is a value
    common: Floats  # the values that many rows have, ascending
    shares: Floats  # of the rows that have them
    tails: Tails  # on its own scale

    @classmethod
    def of(cls, known: Floats) -> Self:
        ordered = np.sort(known)
        levels, counts = np.unique(ordered, return_counts=True)
        step, off_step = precision(ordered)
        knee = _knee(ordered, step)
        upper = np.arange(1, len(levels))
        if len(levels) > GAP_BIN:
            ranks = np.linspace(0, len(ordered), GAP_BIN + 1)[1:-1]
            upper = np.unique(
                np.searchsorted(np.cumsum(counts), ranks).clip(0, len(levels) - 2) + 1
            )
        common = np.flatnonzero(counts >= COMMON_ROWS)
        common = np.sort(common[np.argsort(-counts[common], kind="stable")[:MOST_COMMON_VALUES]])
        profile = cls(
            plain=Scale.of(ordered, 0.0, step),
            logarithmic=Scale.of(ordered, knee, step) if knee else None,
            skewed=False,
            step=step,
            off_step=off_step,
            roundness=float(
                np.mean(
                    ~_off_step(ordered[np.abs(ordered).argsort()[-len(ordered) // 5 :]], 10 * step)
                )
            ),
            spike=_spike(levels, counts),
            usual=(0.0, 0.0),
            least=0.0 if ordered[len(ordered) // 50] >= 0 else -np.inf,
            edges=levels[upper - 1] / 2 + levels[upper] / 2,
            common=levels[common],
            shares=counts[common] / len(ordered),
            tails=Tails(np.ones(2), np.ones(2)),
        )
        if len(levels) > 1 and not np.isnan(profile.spike):
            ordered = ordered[ordered != profile.spike]
            plain, logarithmic = (Scale.of(ordered, each, step) for each in (0.0, knee))
            profile = replace(profile, plain=plain, logarithmic=logarithmic if knee else None)
        costs = [each.cost(ordered, each.apply(ordered)) for each in profile.scales]
        profile = replace(profile, skewed=costs[-1] < costs[0])
        scale = profile.own_scale
        least = 0.5 * step * float(scale.slope(ordered[[len(ordered) // 2]])[0])
        tails = Tails.fit(scale.apply(ordered), min(max(least, 0.3), 1e6))
        trim = min(len(ordered) // 20 + 1, len(ordered) // 2 - 1)
        halves = ordered.take([trim, trim + 1, -2 - trim, -1 - trim], mode="wrap") / 2
        ends = profile.rounded(np.sort(halves[::2] + halves[1::2]))
        return replace(profile, tails=tails, usual=tuple(ends.tolist()))

    @property
    def own_scale(self) -> Scale:
        return self.logarithmic if self.logarithmic and self.skewed else self.plain

    def log_density(self, values: Floats) -> Floats:
        """In the column as a whole, smoothed over its common values."""
        scale = self.own_scale
        return self.tails.log_density(scale.apply(values)) + np.log(scale.slope(values))

    def log_densities(self, values: Floats) -> tuple[Floats, Floats]:
        """`log_density`, and that of a wild value, which has only the column's rough size."""
        standard, stretch = self.own_scale.apply(values), np.log(self.own_scale.slope(values))
        wild = -np.log(2 * WILD * (1 + np.abs(standard) / WILD) ** 2)
        return self.tails.log_density(standard) + stretch, wild + stretch

    def log_preference(self, values: Floats) -> Floats:
        """By how much these very values are more frequent than their neighbours, or less."""
        common = np.zeros(len(values))
        if len(own := np.flatnonzero(shares := self.share_of(values))):
            common[own] = (np.log(shares[own] / self.step) - self.log_density(values[own])).clip(0)
        return np.where(self.is_off_step(values), np.log(self.off_step), common)

    @property
    def scales(self) -> list[Scale]:
        return [self.plain, *filter(None, [self.logarithmic])]

    def bins(self, values: Floats) -> np.ndarray:
        return np.where(np.isnan(values), GAP_BIN, count_below(self.edges, values))

    def share_of(self, values: Floats) -> Floats:
        """The share of the rows with each value, if it is common; otherwise 0."""
        if not len(self.common):
            return np.zeros(len(values))
        places = count_below(self.common, values).clip(max=len(self.common) - 1)
        return np.where(self.common[places] == values, self.shares[places], 0.0)

    def is_off_step(self, values: Floats) -> Bools:
        return _off_step(values, self.step) if self.off_step < 1 else np.zeros(len(values), bool)

    def rounded(self, values: Floats) -> Floats:
        """As the column would have them."""
        if self.off_step == 1:
            return values
        if self.step > 1:
            return np.round(values / self.step) * self.step
        return np.round(values.clip(-1e290, 1e290), round(-np.log10(self.step))) + 0.0

    def log_novelty(self, values: Floats) -> Floats:
        """The log chance of a value that is not common: low where a few prices fill a column."""
        return np.log(max(1 - self.shares.sum(), 0.01)) * (self.share_of(values) == 0)


def typical_size(residuals: Floats) -> float:
    """Their mean size, with gross ones pulled in."""
    sizes = np.abs(residuals)
    cap = np.partition(sizes, at := int(0.85 * len(sizes)))[at]
    return float(sizes.clip(max=3 * cap).mean())


def _bend(values: Floats, knee: float) -> Floats:
    with np.errstate(over="ignore"):
        return np.arcsinh((values / knee).clip(-1e300, 1e300)) if knee else values


def _off_step(values: Floats, step: float) -> Bools:
    steps = values.clip(-1e200, 1e200) / step
    return np.abs(steps - np.round(steps)) > 1e-4 + 1e-13 * np.abs(steps)


def precision(ordered: Floats) -> tuple[float, float]:
    """The largest of `STEPS` that divides nearly all values, and the share that it misses."""
    size = float(np.abs(ordered[[len(ordered) // 10, len(ordered) * 9 // 10]]).max())
    size = size or float(np.abs(ordered).max())
    for step in STEPS:
        off = int(_off_step(ordered, step).sum())
        nonzero = np.count_nonzero(ordered)
        if size >= step and off <= max(0.02 * nonzero, len(ordered) > 30):
            return step, (off + 1) / (nonzero + 2)
    return max(size * 1e-9, 1e-300), 1.0


def _spike(levels: Floats, counts: Ints) -> float:
    """Zero, or the floor or ceiling of a column of measurements."""
    candidates = levels == 0
    if levels[0] < 0 < levels[-1]:  # in the middle, it must tower over the other values
        candidates &= counts > 4 * counts[~candidates].max()
    candidates[[0, -1]] |= len(levels) > 20
    best = (counts * candidates).argmax()
    return (
        float(levels[best]) if candidates[best] and counts[best] >= SPIKE * counts.sum() else np.nan
    )


def _knee(ordered: Floats, step: float) -> float:
    """Where a logarithmic scale should turn straight, or 0 if the column has no use for one."""
    sizes = np.sort(np.abs(ordered[ordered != 0]))
    if len(sizes) < 5:
        return 0.0
    low, tenth, middle, high = (sizes[int(len(sizes) * at)] for at in (0.03, 0.1, 0.5, 0.97))
    if high / 1.5 < low:
        return 0.0
    if np.mean(ordered < 0) > 0.03 + 1 / len(ordered):
        return float(middle) if high / 6 > middle else 0.0
    return float(
        tenth
        if np.mean(ordered == 0) > 0.02
        else max(low / 30, step * (0.2 + (ordered[0] == 0)), 1e-300)
    )
