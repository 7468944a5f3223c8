"""One column on its own terms: its precision, its two scales, and its ordinary spread."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels.boosting import GAP_BIN

from .scale import Scale
from .tails import Tails

STEPS = (86_400.0, *(10.0**-decimals for decimals in range(7)))  # dates are in seconds
MOST_COMMON_VALUES = 200
COMMON_ROWS = 5
SPIKE = 0.15  # of the rows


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
        starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
        levels, counts = ordered[starts[:-1]], np.diff(starts)
        step, off_step = precision(ordered)
        knee = _knee(ordered, step)
        upper = np.arange(1, len(levels))
        if len(levels) > GAP_BIN:
            ranks = np.linspace(0, len(ordered), GAP_BIN + 1)[1:-1]
            upper = np.unique(np.searchsorted(starts[1:], ranks).clip(0, len(levels) - 2) + 1)
        common = np.flatnonzero(counts >= COMMON_ROWS)
        common = np.sort(common[np.argsort(-counts[common], kind="stable")[:MOST_COMMON_VALUES]])
        largest = np.sort(np.abs(ordered))[-len(ordered) // 5 :]
        profile = cls(
            plain=Scale.of(ordered, 0.0, step),
            logarithmic=Scale.of(ordered, knee, step) if knee else None,
            skewed=False,
            step=step,
            off_step=off_step,
            roundness=float(np.mean(~_off_step(largest, 10 * step))),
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
        if profile.logarithmic:
            costs = [each.cost(ordered, each.apply(ordered)) for each in profile.scales]
            profile = replace(profile, skewed=costs[1] < costs[0])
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

    @property
    def scales(self) -> list[Scale]:
        return [self.plain, *filter(None, [self.logarithmic])]

    def is_off_step(self, values: Floats) -> Bools:
        return is_off_step(values, self.step, self.off_step)

    def rounded(self, values: Floats) -> Floats:
        return rounded(values, self.step, self.off_step)


def is_off_step(values: Floats, step: float | Floats, off_step: float | Floats) -> Bools:
    return _off_step(values, step) & (off_step < 1)


@np.errstate(over="ignore", invalid="ignore")
def rounded(values: Floats, step: float | Floats, off_step: float | Floats) -> Floats:
    """As their column would have them."""
    coarse, fine = np.maximum(step, 1), np.maximum(np.round(1 / step), 1)
    own = np.round(values.clip(-1e290, 1e290) / coarse * fine) * coarse / fine + 0.0
    return np.where(off_step == 1, values, own)


@np.errstate(over="ignore", invalid="ignore")
def _off_step(values: Floats, step: float | Floats) -> Bools:
    steps = values.clip(-1e200, 1e200) / step
    return np.abs(steps - np.round(steps)) > 1e-4 + 1e-13 * np.abs(steps)


def precision(ordered: Floats) -> tuple[float, float]:
    """The largest of `STEPS` that divides nearly all values, and the share that it misses."""
    size = float(np.abs(ordered[[len(ordered) // 10, len(ordered) * 9 // 10]]).max())
    size = size or float(np.abs(ordered).max())
    nonzero = np.count_nonzero(ordered)
    most = max(0.02 * nonzero, len(ordered) > 30)
    # A part of the values rules most steps out.
    missed = _off_step(ordered[::25], np.array(STEPS)[:, None]).sum(axis=1)
    for step, at_least in zip(STEPS, missed.tolist(), strict=True):
        if size < step or at_least > most:
            continue
        if (off := int(_off_step(ordered, step).sum())) <= most:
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
