"""What a saved model keeps of a column's series, to judge any row by its group and time alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple, Self

import numpy as np
import pandas as pd

from outlier_app.array_specs import require
from outlier_app.arrays import Floats, Ints
from outlier_app.kernels.running import follow
from outlier_app.predict.scale import typical_size

from .analysis import Analysis, is_idle
from .departures import MOST_FOR_A_POINT
from .panel import Panel
from .power import Power
from .rhythm import YEAR, Noise, Rhythm
from .scan import limits_of
from .stuck import stuck_lengths

POINTS_PER_KNOT, FEWEST_POINTS = 14, 3  # fewer would give a training row away
MOST_KNOTS = 200
HARMONICS = 3  # of the year, which are learnt from about two years
LEAST_RUN_LIMIT = 6.0  # for the cumulative sum
SAMPLE_POINTS = 100_000


class Judged(NamedTuple):
    """By point, on the column's bent scale."""

    misses: Floats
    centres: Floats
    noise: Floats  # a standard deviation
    doubts: Floats  # the variance of the centre

    @property
    def spreads(self) -> Floats:
        return np.hypot(self.noise, np.sqrt(self.doubts))


@dataclass(frozen=True)
class Forecast:
    """Arrays have a row for each series, and a last one for new series."""

    stored = (
        *("column", "power", "rhythms", "noise", "closing", "knots", "levels", "trends", "spreads"),
        *("drifts", "between", "floors", "stuck_lengths", "limits", "run_limit"),
    )

    column: str
    power: Power
    rhythms: list[Rhythm]
    noise: Noise
    closing: Rhythm | None
    knots: Annotated[Floats, "float[knot]"]  # times
    levels: Annotated[Floats, "float[series,knot]"]
    trends: Annotated[Floats, "float[series,1]|float[series,7]"]  # a slope, and yearly harmonics
    spreads: Annotated[Floats, "positive[series]"]
    drifts: Annotated[Floats, "float[series]"]  # the variance that time beyond the knots adds
    between: float  # the spread of the series' levels, by which a new one may differ
    floors: Annotated[Floats, "float[series]"]  # a lowest value that is common, or infinity
    stuck_lengths: Annotated[Floats, "positive[series]"]
    limits: Annotated[Floats, "positive[2]"]
    run_limit: Annotated[float, "positive"] = LEAST_RUN_LIMIT

    def __post_init__(self) -> None:
        require(len(self.knots) > 1 and np.all(np.diff(self.knots) > 0), "the knots")
        require(self.drifts >= 0, "the drifts")

    @classmethod
    def fit(
        cls,
        column: str,
        analysis: Analysis,
        values: Floats,
        categories: Mapping[str, Floats],
        dated: bool,
    ) -> Self:
        panel, floors = analysis.panel, np.where(np.isnan(analysis.floors), np.inf, analysis.floors)
        floors = np.r_[floors, floors.min()]
        knots, levels = _levels(analysis)
        trends, drifts = _trends(knots, levels, dated)
        between = 1.5 * typical_size(levels[:-1, -1] - levels[-1, -1])
        moving = analysis.ordinary & (analysis.power.apply(values) != floors[panel.series])
        lengths = stuck_lengths(panel.take(moving), values[moving])
        forecast = cls(
            column=column,
            power=analysis.power,
            rhythms=analysis.rhythms,
            noise=analysis.noise,
            closing=analysis.closing,
            knots=knots,
            levels=levels,
            trends=trends,
            spreads=np.ones(len(levels)),
            drifts=drifts,
            between=between,
            floors=floors,
            stuck_lengths=np.r_[lengths, np.median(lengths)],
            limits=np.ones(2),
        )
        # Long series are sampled in blocks, which keep neighbours together.
        every = int(np.clip(len(panel) // SAMPLE_POINTS, 1, panel.usual_length // 200 + 1))
        moving &= np.arange(len(panel)) // 50 % every == 0
        sampled = {name: each[moving] for name, each in categories.items()}
        sample = panel.take(moving)
        judged = forecast.judge(sample.series, sample.times, values[moving], sampled)
        return forecast._calibrated(analysis, sample, judged)

    def _calibrated(self, analysis: Analysis, sample: Panel, judged: Judged) -> Self:
        """Its own misses in training tell how far to trust it."""
        panel, misses = analysis.panel, judged.misses / judged.noise
        own = np.maximum(1.1 * sample.spreads(misses), panel.means(analysis.spreads)) + 1e-300
        # A new series may be as noisy as most, and its rhythm is not quite the shared one.
        offsets = (each.profiles[:-1] - each.profiles[-1] for each in self.rhythms)
        unlike = sum(np.median(np.mean(each**2, axis=1)) for each in offsets)
        new = np.hypot(np.quantile(own[panel.lengths > 0], 0.9), np.sqrt(unlike))
        own[panel.lengths == 0] = new
        # Few knots say little of a drift, so a series is given no less than others have.
        spreads = np.r_[own, new]
        drifts = np.maximum(self.drifts, (np.median(np.sqrt(self.drifts) / spreads) * spreads) ** 2)
        doubts = sample.each(drifts[:-1]) * (sample.times - panel.times.min())
        totals = follow(judged.misses, judged.noise * sample.each(own), doubts, sample.starts)[2]
        return replace(
            self,
            spreads=spreads,
            drifts=drifts,
            limits=limits_of(misses / sample.each(own), len(panel), MOST_FOR_A_POINT),
            run_limit=float(1.5 * np.abs(totals).max(initial=LEAST_RUN_LIMIT / 1.5)),
        )

    def judge(
        self, series: Ints, times: Floats, values: Floats, categories: Mapping[str, Floats]
    ) -> Judged:
        inside = times.clip(self.knots[0], self.knots[-1])
        places = np.interp(inside, self.knots, np.arange(len(self.knots)))
        low = places.astype(np.int64).clip(max=len(self.knots) - 2)
        before, after = self.levels[series, low], self.levels[series, low + 1]
        centres = before + (places - low) * (after - before)
        beyond, harmonics = np.flatnonzero(times != inside), self.trends.shape[1] // 2
        moved = np.subtract(
            *(_terms(at[beyond] - self.knots[-1], harmonics) for at in (times, inside))
        )
        centres[beyond] += (self.trends[series[beyond]] * moved).sum(axis=1)
        added = sum((each.at(series, times, categories) for each in self.rhythms), 0 * centres)
        centres += added
        doubts = self.drifts[series] * np.abs(times - inside)
        doubts[series == len(self.levels) - 1] += self.between**2
        bent = self.power.apply(values)
        idle = is_idle(self.closing, series, times, centres - bent, added)
        centres = np.where(idle & (bent == self.floors[series]), bent, centres)
        return Judged(bent - centres, centres, self.spreads[series] * self.noise.at(times), doubts)


def _levels(analysis: Analysis) -> tuple[Floats, Floats]:
    """Evenly spaced times, and each series' mean around them."""
    panel, ordinary = analysis.panel, analysis.ordinary
    count = int(np.clip(panel.usual_length // POINTS_PER_KNOT, 2, MOST_KNOTS))
    first, span = panel.times.min(), np.ptp(panel.times) + panel.step
    knots = first + span * (np.arange(count) + 0.5) / count - panel.step / 2
    keys = panel.series * count + ((panel.times - first) / span * count).astype(np.int64)
    sums, sizes = (
        np.bincount(keys[ordinary], each, panel.count * count).reshape(-1, count)
        for each in (analysis.left[ordinary], None)
    )
    enough = sizes >= FEWEST_POINTS
    sparse = ~enough.any(axis=1)  # such a series has one level for all its time
    sums[sparse], sizes[sparse] = (
        each[sparse].sum(axis=1, keepdims=True) for each in (sums, sizes)
    )
    levels = pd.DataFrame(sums / np.where(sizes >= FEWEST_POINTS, sizes, np.nan))
    levels = levels.interpolate(axis=1, limit_direction="both")
    known = levels.fillna(levels.median()).fillna(0).to_numpy()
    return knots, np.vstack([known, np.median(known, axis=0)])


def _trends(knots: Floats, levels: Floats, dated: bool) -> tuple[Floats, Floats]:
    """The weights of `_terms`, and the variance by which a level leaves them in a unit of time."""
    count, spacing = len(knots), knots[1] - knots[0]
    span, half = count * spacing, count // 2
    terms = _terms(knots - knots[-1], HARMONICS * (dated and span > 1.9 * YEAR and count > 14))
    if terms.shape[1] > 1:
        units = np.r_[span, np.ones(2 * HARMONICS)]
        design = np.column_stack([terms / units, np.ones(count)])
        trends = np.linalg.lstsq(design, levels.T)[0].T[:, :-1] / units
    else:
        rises = levels[:, half:] - levels[:, : count - half]
        trends = np.median(rises, axis=1, keepdims=True) / (half * spacing)
    left = levels - trends @ terms.T
    lags = np.array([each for each in (1, 4, 16) if each <= max(count // 3, 1)])
    sizes = np.array([np.median(np.abs(left[:, lag:] - left[:, :-lag]), axis=1) for lag in lags])
    return trends, ((1.5 * sizes) ** 2 / lags[:, None]).max(axis=0) / spacing


def _terms(times: Floats, harmonics: int) -> Floats:
    angles = 2 * np.pi / YEAR * times[:, None] * np.arange(1, harmonics + 1)
    return np.column_stack([times, np.sin(angles), np.cos(angles)])
