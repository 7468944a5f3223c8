"""What a saved model keeps of a column's series, to judge any row by its group and time alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.predict.profile import typical_size

from .analysis import Analysis, is_idle
from .departures import MOST_FOR_A_POINT
from .power import Power
from .rhythm import YEAR, Noise, Rhythm
from .scan import limits_of, over_limits

POINTS_PER_KNOT = 14
MOST_KNOTS = 200
HARMONICS = 3  # of the year, which are learnt from about two years


class Judged(NamedTuple):
    centres: Floats  # on the column's bent scale
    spreads: Floats
    ratios: Floats  # to the limit, with a sign


@dataclass(frozen=True)
class Forecast:
    """Arrays have a row for each series, and a last one for new series."""

    stored = (
        *("column", "power", "rhythms", "noise", "knots", "levels", "trends"),
        *("spreads", "drifts", "floors", "limits"),
    )

    column: str
    power: Power
    rhythms: list[Rhythm]
    noise: Noise
    knots: Floats  # times
    levels: Floats  # at the knots
    trends: Floats  # a slope, and then any yearly harmonics
    spreads: Floats
    drifts: Floats  # the variance that a unit of time beyond the knots adds
    floors: Floats  # a lowest value that is common, or NaN
    limits: Floats

    @classmethod
    def fit(
        cls,
        column: str,
        analysis: Analysis,
        values: Floats,
        categories: Mapping[str, Floats],
        dated: bool,
    ) -> Self:
        panel, ordinary = analysis.panel, analysis.ordinary
        count = int(np.clip(panel.usual_length // POINTS_PER_KNOT, 2, MOST_KNOTS))
        first, span = panel.times.min(), np.ptp(panel.times) + panel.step
        knots = first + span * (np.arange(count) + 0.5) / count - panel.step / 2
        keys = panel.series * count + ((panel.times - first) / span * count).astype(np.int64)
        sums, sizes = (
            np.bincount(keys[ordinary], each, panel.count * count).reshape(-1, count)
            for each in (analysis.left[ordinary], None)
        )
        levels = pd.DataFrame(sums / np.where(sizes, sizes, np.nan)).ffill(axis=1).bfill(axis=1)
        levels = levels.fillna(levels.median()).fillna(0).to_numpy()
        levels = np.vstack([levels, np.median(levels, axis=0)])

        terms = _terms(knots - knots[-1], HARMONICS * (dated and span > 1.9 * YEAR and count > 14))
        slope = np.median(levels[:, count // 2 :] - levels[:, : count - count // 2], axis=1)
        trends = slope[:, None] / (knots[count // 2] - knots[0])
        if terms.shape[1] > 1:
            design = np.column_stack([terms / [span, *[1] * 2 * HARMONICS], np.ones(count)])
            trends = np.linalg.lstsq(design, levels.T)[0].T[:, :-1] / [span, *[1] * 2 * HARMONICS]
        left = levels - trends @ terms.T
        lags = [each for each in (1, 4, 16) if each <= max(count // 3, 1)]
        sizes = [np.median(np.abs(left[:, lag:] - left[:, :-lag]), axis=1) for lag in lags]
        drifts = np.max([(1.5 * s) ** 2 / lag for s, lag in zip(sizes, lags, strict=True)], axis=0)

        forecast = cls(
            column, analysis.power, analysis.rhythms, analysis.noise, knots, levels, trends,
            np.ones(len(levels)), drifts * count / span, np.r_[analysis.floors, np.nan], np.ones(2),
        )  # fmt: skip
        stride = 11 if len(panel) > 300_000 and panel.usual_length > 600 else 1  # meets every phase
        # Its own misses in training tell how far to trust it.
        sample = panel.take(kept := ordinary & (np.arange(len(panel)) % stride == 0))
        sampled = {name: each[kept] for name, each in categories.items()}
        misses = forecast.judge(
            sample.series, sample.times, values[kept], sampled, within=True
        ).ratios
        misses = np.where(
            analysis.power.apply(values[kept]) == analysis.floors[sample.series], np.nan, misses
        )
        own = np.maximum(1.1 * sample.spreads(misses), panel.means(analysis.spreads)) + 1e-300
        own[panel.lengths == 0] = usual = np.median(own[panel.lengths > 0])
        between = 1.5 * typical_size(levels[:-1, -1] - levels[-1, -1])
        limits = limits_of(misses / sample.each(own), len(panel), MOST_FOR_A_POINT)
        # A new series may be as far from the others as they are from one another.
        return replace(forecast, spreads=np.r_[own, np.hypot(usual, between)], limits=limits)

    def judge(
        self,
        series: Ints,
        times: Floats,
        values: Floats,
        categories: Mapping[str, Floats],
        within: bool = False,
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
        doubt = self.drifts[series] * np.abs(times - inside) * (not within)
        spreads = np.sqrt((self.spreads[series] * self.noise.at(times)) ** 2 + doubt)
        bent = self.power.apply(values)
        centres = np.where(is_idle(bent, self.floors[series], centres, added), bent, centres)
        return Judged(centres, spreads, over_limits((bent - centres) / spreads, self.limits))


def _terms(times: Floats, harmonics: int) -> Floats:
    angles = 2 * np.pi / YEAR * times[:, None] * np.arange(1, harmonics + 1)
    return np.column_stack([times, np.sin(angles), np.cos(angles)])
