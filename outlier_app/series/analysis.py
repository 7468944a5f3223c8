"""One column of a panel: what to expect at each point, and the episodes that depart from it.

The rhythms, what all series do together and the level shifts are taken out in turn. What is left is
compared with running medians, from the longest to the shortest.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels.running import running_median
from outlier_app.phrases import DAY

from . import episodes as kinds
from .changes import Shift, find_shifts, find_variability
from .episodes import MANY, Episode
from .panel import Panel
from .power import Power
from .rhythm import LEAST_WINDOW, WEEK, Cycle, Noise, Rhythm, fit_rhythms
from .scan import limits_of, over_limits, standard_means, stretches
from .stuck import stuck_runs

WINDOWS = (13, LEAST_WINDOW, 285, 1425, 7125)
WIDTHS = (1, 3, 8, 20, 50, 125, 312, 780, 1950)
MOST_FOR_A_POINT, MOST_FOR_A_STRETCH = 25.0, 7.0  # limits, in standard deviations
FLOOR_SHARE = 0.1  # a lowest value that is this common says nothing of the noise
RESTING_SHARE = 0.3  # and one that is this common may last for long
FEWEST_SERIES = 4  # to show what they do together
PRIOR_POINTS = 10  # that the noise of similar series counts for
ABOVE_WANDERING = 3.0  # a departure from a short level must be large beside that level's own moves
BRIEF_FACTOR = 2.5  # by which the noise must grow, if it does so for a short time
LONG = 8  # points
USUAL_SHIFTS = 5  # a series with more moves in steps, and only its largest are reported


class Fitted(NamedTuple):
    """For each point, on the column's bent scale."""

    centres: Floats
    spreads: Floats
    ratios: Floats  # to the limit, of the oddest window around it


@dataclass(frozen=True, eq=False)
class Analysis:
    panel: Panel
    power: Power
    rhythms: list[Rhythm]
    noise: Noise
    floors: Floats  # of each series: its lowest value if that is common, or NaN
    left: Floats  # the values without the rhythms
    fitted: Fitted
    ordinary: Bools  # in no episode, and not idle
    episodes: list[Episode]

    @property
    def stride(self) -> int:
        """Between the points of a sample. It is a prime, so that it meets every phase."""
        return 11 if len(self.panel) > 300_000 and self.panel.usual_length > 600 else 1


def analyse(
    panel: Panel,
    values: Floats,
    precision: float,
    cycles: list[Cycle],
    categories: Mapping[str, Floats],
) -> Analysis:
    lags = [1, *(round(each.length / panel.step) for each in cycles if each.length in (DAY, WEEK))]
    power = Power.fit(
        panel, values, precision, [lag for lag in lags if 2 * lag < panel.usual_length] or [1]
    )
    bent = power.apply(values)
    rhythms, added = fit_rhythms(panel, bent, cycles, categories)
    left = bent - added
    level = panel.level(left, LEAST_WINDOW)

    lowest = np.minimum.reduceat(np.r_[bent, np.inf], panel.starts[:-1])
    floors = np.where(panel.means(bent == panel.each(lowest)) >= FLOOR_SHARE, lowest, np.nan)
    at_floor, idle = (
        bent == panel.each(floors),
        is_idle(bent, panel.each(floors), level + added, added),
    )
    resting = idle | at_floor & panel.each(panel.means(at_floor) > RESTING_SHARE)
    stuck = [at for at in stuck_runs(panel, values) if not resting[at.start : at.stop].all()]
    kept = ~idle
    for each in stuck:
        kept[each.start : each.stop] = False
    kept |= not kept.any()

    part = panel.take(kept)
    least = precision / 2 * power.slope(power.invert(level + added))
    noise = Noise.fit(panel, np.where(kept & ~at_floor, left - level, np.nan), cycles)
    search = _Search(part, left[kept], at_floor[kept], least[kept], noise.at(part.times))
    found = search.run()
    fitted = Fitted(*(_spread_over(panel, kept, each) for each in search.fitted()))
    centres = np.where(idle, bent, fitted.centres + added)
    fitted = fitted._replace(centres=centres, ratios=fitted.ratios * kept)

    def episode(kind: str, points: Ints, strength: float, series: int, **more: float) -> Episode:
        times, expected = panel.times[points], power.invert(centres[points])
        rows = panel.rows[points]
        if kind == kinds.SHIFT:  # from its size on the bent scale
            more["after"] = float(power.invert(centres[points] + more["after"])[0])
        return Episode(kind, series, rows, expected, strength, times.min(), times.max(), **more)  # type: ignore[arg-type]

    places = np.flatnonzero(kept)
    episodes = [episode(k, places[at], *rest, **more) for k, at, *rest, more in found]
    for each in stuck:
        points = np.arange(each.start, each.stop)
        kind = kinds.OUTAGE if values[each.start] == 0 else kinds.STUCK
        off = np.abs(bent[points] - centres[points]) / fitted.spreads[points]
        strength = max(each.ratio**0.25, np.median(off) / MOST_FOR_A_STRETCH)
        episodes.append(episode(kind, points, strength, int(panel.series[each.start])))
    ordinary = kept.copy()
    ordinary[places[search.odd]] = False
    return Analysis(panel, power, rhythms, noise, floors, left, fitted, ordinary, episodes)


def is_idle(values: Floats, floors: Floats, centres: Floats, added: Floats) -> Bools:
    """At the floor because of the rhythm, as a shop on Sunday. That shows nothing of the level."""
    return (values == floors) & (centres - values < -added / 3)


def _spread_over(panel: Panel, kept: Bools, values: Floats) -> Floats:
    """A point that was left out takes the value of the last one before it, or of the first."""
    if kept.all():
        return values
    before = np.cumsum(kept) - 1
    first = np.r_[0, before + 1][panel.starts[:-1]]
    return values[np.maximum(before, panel.each(first)).clip(0, len(values) - 1)]


class Found(NamedTuple):
    kind: str
    points: Ints
    strength: float
    series: int
    more: dict[str, float]


class _Search:
    """Each step repairs `values` where it finds something, so that no later one finds it again."""

    def __init__(
        self, panel: Panel, values: Floats, at_floor: Bools, least: Floats, factors: Floats
    ) -> None:
        self.panel, self.values, self.at_floor, self.least = panel, values.copy(), at_floor, least
        self.windows = [each for each in WINDOWS if each <= panel.usual_length / 2] or [WINDOWS[0]]
        (self.odd, self.sustained), self.ratios = (
            np.zeros((2, len(values)), bool),
            np.zeros(len(values)),
        )
        self.expected, self.together = np.zeros((2, len(values)))
        self.level = self.spreads = np.zeros(len(values))
        self.factors = factors
        self.starts = panel.starts

    def run(self) -> list[Found]:
        self._take_out_drift()
        found = [*self._common(), *self._shifts(), *self._variability()]
        least, longer = np.inf, None
        for window in self.windows[::-1]:
            level = self.panel.level(self.values, window, self.starts)
            spread = self._spread(self.values - level)
            # The band follows the longest level that a shorter one does not much improve on.
            if (size := np.log(spread).mean()) < least - 0.2 or window == LEAST_WINDOW:
                least, self.level, self.spreads = size, level, spread
            wandering = self.panel.spreads(0 * level if longer is None else level - longer)
            found += self._departures(window, level, spread, ABOVE_WANDERING * wandering)
            longer = level
        # Noise explains the spikes within it, but not a sustained departure.
        return [
            at
            for at in found
            if at.kind != kinds.VARIABILITY or self.sustained[at.points].mean() < 0.15
        ]

    def fitted(self) -> Fitted:
        centres = np.where(self.odd, self.expected, self.level + self.together)
        return Fitted(centres, self.spreads, self.ratios)

    def _repair(self, points: Ints | slice, level: Floats) -> None:
        self.expected[points] = np.where(
            self.odd[points], self.expected[points], level + self.together[points]
        )
        self.values[points], self.odd[points] = level, True

    def _take_out(self, part: Floats) -> None:
        self.values -= part
        self.together += part

    def _take_out_drift(self) -> None:
        """On a steady slope a running median would be the values themselves."""
        panel, lag = self.panel, max(self.panel.usual_length // 8, 1)
        slopes = panel.differences(self.values, lag) / panel.differences(panel.times, lag).clip(
            panel.step
        )
        medians = pd.Series(slopes).groupby(panel.series).median()
        slope = medians.reindex(range(panel.count)).fillna(0).to_numpy()
        self._take_out(panel.each(slope) * (panel.times - panel.each(panel.means(panel.times))))

    def _changes(self) -> Floats:
        changes = self.panel.differences(self.values) / np.sqrt(2) / self.factors
        return np.where(self.odd | np.roll(self.odd, 1) | self.at_floor, np.nan, changes)

    def _spread(self, residuals: Floats) -> Floats:
        """For each point. A running median follows a smooth series, so its changes set a floor."""
        panel, known = self.panel, ~self.odd & ~self.at_floor
        own = panel.spreads(np.where(known, residuals / self.factors, np.nan))
        own = np.maximum(own, panel.spreads(self._changes()))
        # A series that is mostly one value has no spread but that of its departures.
        moved = panel.means(np.abs(residuals) > self.least / 2)
        rest = panel.spreads(np.where(np.abs(residuals) > self.least / 2, residuals, np.nan))
        own = np.where(
            (moved < 0.5) & (moved * panel.lengths >= 12), np.maximum(own, rest / 2), own
        )
        counts = panel.means(known) * panel.lengths
        if panel.count > 1 and (long := np.flatnonzero(counts >= PRIOR_POINTS)).size:
            levels = panel.means(self.values)
            long = long[np.argsort(levels[long], kind="stable")]
            alike = running_median(own[long], np.array([0, len(long)]), 9, False)
            prior = np.interp(levels, levels[long], alike)
            # No more than a few times its own, as series may differ widely.
            prior = np.where(counts >= PRIOR_POINTS, np.minimum(prior, 3 * own), prior)
            own = np.sqrt((counts * own**2 + PRIOR_POINTS * prior**2) / (counts + PRIOR_POINTS))
        own = own * (1 + 4 / counts.clip(4))
        return np.maximum(panel.each(own) * self.factors, self.least) + 1e-300

    def _common(self) -> Iterator[Found]:
        """Takes out what the series do together, which is searched as a series of its own."""
        panel = self.panel
        if panel.count < FEWEST_SERIES:
            return
        level = panel.level(self.values, LEAST_WINDOW)
        residuals = self.values - level
        spread = self._spread(residuals)
        slots, moments = pd.factorize(panel.slots, sort=True)
        counts = np.bincount(slots)
        if len(moments) < 12 or np.median(counts) < FEWEST_SERIES:
            return
        standard = residuals / spread
        common = pd.Series(standard).groupby(slots).median().to_numpy() * (counts >= FEWEST_SERIES)
        single = Panel.single(moments * panel.step, panel.step)
        # However many series agree, it must show in a single one.
        search = _Search(
            single,
            common,
            np.zeros(len(common), bool),
            np.full(len(common), 0.3),
            np.ones(len(common)),
        )
        search.windows = [min(search.windows[-1], LEAST_WINDOW)]
        flat = np.zeros(len(common))
        found = list(search._departures(LEAST_WINDOW, flat, search._spread(common), np.zeros(1)))
        shared = np.where(search.odd, 0, common)[slots]
        loadings = panel.means(standard.clip(-3, 3) * shared) / panel.means(shared**2).clip(1e-9)
        trust = max(0, 1 - 3 / np.median(counts) / max(np.mean(shared**2), 1e-9))
        self._take_out(trust * panel.each(loadings.clip(0, 1.5)) * shared * spread)
        for each in found:
            points = np.flatnonzero((slots >= each.points[0]) & (slots <= each.points[-1]))
            sign = 1 if each.kind == kinds.SPIKE else -1
            # A group that went on as usual is not part of it.
            own = pd.Series(sign * standard[points]).groupby(panel.series[points]).transform("mean")
            points = points[own.to_numpy() > min(2, np.abs(common[each.points]).mean() / 2)]
            if len(points):
                self._repair(points, level[points])
                groups = len(np.unique(panel.series[points]))
                yield Found(each.kind, points, each.strength, MANY, {"groups": groups})

    def _shifts(self) -> Iterator[Found]:
        """Parts the series at them. Two that undo each other are one episode."""
        panel = self.panel
        noise = np.maximum(panel.spreads(self._changes()), panel.means(self.least))
        shifts = find_shifts(panel, self.values, noise, self.windows)
        by_series: dict[int, list[Shift]] = {}
        for each in shifts:
            by_series.setdefault(int(panel.series[each.point]), []).append(each)
        parts = []
        for series, own in by_series.items():
            usual = 3 * np.median([abs(each.size) for each in own]) * (len(own) > USUAL_SHIFTS)
            while own:
                first = own.pop(0)
                if own and -2 < own[0].size / first.size < -0.5:
                    brief = own[0].point - first.point < panel.lengths[series] / 5
                    if brief and abs(first.size) > usual:
                        yield self._excursion(first, own.pop(0))
                        continue
                if abs(first.size) > usual:
                    parts.append(first.point)
                    before = self.values[
                        max(first.point - WINDOWS[0], panel.starts[series]) : first.point
                    ]
                    self.expected[first.point] = np.median(before) + self.together[first.point]
                    self.odd[first.point] = True
                    yield Found(
                        kinds.SHIFT,
                        np.array([first.point]),
                        first.ratio,
                        series,
                        {"after": first.size},
                    )
        self.starts = np.union1d(panel.starts, parts).astype(np.int64)

    def _excursion(self, first: Shift, last: Shift) -> Found:
        points = np.arange(first.point, last.point)
        sizes = np.linspace(first.size, -last.size, len(points))
        level = running_median(self.values[points], np.array([0, len(points)]), LEAST_WINDOW, False)
        self._repair(points, level - sizes)
        kind = kinds.SPIKE if first.size > 0 else kinds.DIP
        return Found(
            kind, points, max(first.ratio, last.ratio), int(self.panel.series[first.point]), {}
        )

    def _variability(self) -> Iterator[Found]:
        panel, changes = self.panel, self._changes()
        spread = np.maximum(panel.each(panel.spreads(changes)), self.least) + 1e-300
        found = find_variability(panel, changes / spread)
        counts = np.bincount([panel.series[each.start] for each, _ in found], minlength=panel.count)
        for each, factor in found:
            series, (low, high) = int(panel.series[each.start]), panel.bounds(each.start)
            points, edge = np.arange(each.start, each.stop), (high - low) // 20
            brief = len(points) < (high - low) / 6 and each.start - low > edge < high - each.stop
            if not brief:
                self.factors[points] *= factor
            if counts[series] > USUAL_SHIFTS or (brief and factor < BRIEF_FACTOR):
                continue
            # A change that lasts is reported where it happens.
            if each.start - low <= edge:
                points, factor = points[-1:], 1 / factor
            elif high - each.stop <= edge:
                points = points[:1]
            yield Found(kinds.VARIABILITY, points, abs(each.ratio), series, {"factor": factor})
        if found:  # where most of a series has changed, the factors would count that twice
            self.factors /= panel.each(panel.means(self.factors))

    def _departures(
        self, window: int, level: Floats, spread: Floats, least: Floats
    ) -> Iterator[Found]:
        panel = self.panel
        residuals, doubt = self.values - level, self._doubt(window, level)
        standard = np.where(self.odd, 0, residuals - residuals.clip(-doubt, doubt)) / spread
        known = np.where(self.odd | self.at_floor, np.nan, standard)
        limits = limits_of(known, len(known), MOST_FOR_A_POINT)
        clipped = standard.clip(-0.7 * limits[0], 0.7 * limits[1])
        by_width = []
        for width in WIDTHS:
            if not window / 60 <= width <= max(min(window / 2.8, panel.usual_length / 8), 1):
                continue
            ratios = over_limits(standard, limits)
            if width > 1:
                means = standard_means(panel, clipped, width)
                most = MOST_FOR_A_STRETCH + np.log10(panel.count)
                ratios = np.nan_to_num(
                    over_limits(means, limits_of(means, len(means) / width, most))
                )
            by_width.append((width, ratios))
            self.ratios = np.maximum(self.ratios, np.abs(np.roll(ratios, width // 2)))
        for each in stretches(panel, standard, by_width):
            points = np.arange(each.start, each.stop)
            if abs(residuals[points].mean()) < least[panel.series[each.start]]:
                continue
            self._repair(points, level[points])
            self.sustained[points] |= (
                len(points) >= LONG and np.mean(residuals[points] * each.ratio > 0) > 0.9
            )
            strength = max(abs(each.ratio), np.abs(over_limits(standard[points], limits)).max())
            kind = kinds.SPIKE if each.ratio > 0 else kinds.DIP
            yield Found(kind, points, strength, int(panel.series[each.start]), {})

    def _doubt(self, window: int, level: Floats) -> Floats:
        """How far a running median may be off where the level bends, and more so at the ends."""
        panel, lengths = self.panel, np.diff(self.starts)
        bends = panel.spreads(panel.differences(panel.differences(level, window // 2), window // 2))
        places = np.arange(len(level)) - np.repeat(self.starts[:-1], lengths)
        from_end = np.minimum(places, np.repeat(lengths, lengths) - 1 - places)
        return panel.each(bends) * (0.15 + 1.5 * (1 - 2 * from_end / window).clip(0))
