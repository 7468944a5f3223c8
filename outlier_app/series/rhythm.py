"""What the hour, the weekday, the season or a category such as a promotion adds to a series."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
import pandas as pd
from numpy.fft import irfft, rfft

from outlier_app.array_specs import require
from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.phrases import DAY, duration
from outlier_app.prepare.shape import MONTH

from .panel import Panel
from .remainder import USUAL_WINDOW

HOUR, WEEK, YEAR = 3600.0, 7 * DAY, 12 * MONTH
FEWEST_CYCLES = 2.8
MOST_PHASES = 2016
HUBER = 2.5
PRIOR_POINTS = 20  # that the noise of the whole cycle counts for, in each part of it
CLEAR = 4.5  # standard errors, from which one phase counts though the others show nothing
REPEATING = 0.4  # the autocorrelation at a period that is not the calendar's


@dataclass(frozen=True)
class Cycle:
    """Gives each row a phase: by the time, or by its category in `column`."""

    stored = ("length", "phases", "origin", "column")

    length: float
    phases: Annotated[int, "count"]
    origin: float = 0.0
    column: str | None = None

    @classmethod
    def of(cls, length: float, panel: Panel) -> Self:
        """A phase for each step, centred on the usual moment of a step."""
        phases = int(np.clip(round(length / panel.step), 1, MOST_PHASES))
        angles = np.exp(2j * np.pi * (panel.times[:5000] / (length / phases) % 1))
        return cls(length, phases, float(np.angle(angles.mean()) / 2 / np.pi * length / phases))

    @property
    def name(self) -> str:
        names = {HOUR: "hourly", DAY: "daily", WEEK: "weekly", MONTH: "monthly", YEAR: "yearly"}
        return self.column or names.get(self.length) or f"every {duration(self.length)}"

    def phase_of(self, times: Floats, categories: Mapping[str, Floats]) -> Ints:
        if self.column:
            return np.fmin(categories[self.column], self.phases - 1).astype(np.int64)
        if self.length not in (MONTH, YEAR):
            places = np.round((times - self.origin) / (self.length / self.phases))
            return places.astype(np.int64) % self.phases
        # The calendar is slow, so it is asked once for each day.
        codes, days = pd.factorize((times // DAY).astype(np.int64))
        dates = pd.DatetimeIndex(days.astype("datetime64[D]"))
        by_phases = {
            31: np.where(dates.is_month_end, 31, dates.day) - 1,
            12: dates.month - 1,
            52: np.minimum((dates.day_of_year - 1) // 7, 51),
            372: (dates.month - 1) * 31 + dates.day - 1,
        }
        return np.asarray(by_phases[self.phases], np.int64)[codes]


@dataclass(frozen=True)
class Rhythm:
    stored = ("cycle", "profiles")

    cycle: Cycle
    # The last row, which all series share, serves for new ones.
    profiles: Annotated[Floats, "float[series,phase]"]

    def __post_init__(self) -> None:
        require(self.profiles.shape[1] == self.cycle.phases, "a rhythm")

    def at(self, series: Ints, times: Floats, categories: Mapping[str, Floats]) -> Floats:
        return self.profiles[series, self.cycle.phase_of(times, categories)]


@dataclass(frozen=True)
class Noise:
    """Nights and weekends may be noisier than the rest, or calmer."""

    stored = ("cycle", "factors")

    cycle: Cycle | None
    factors: Annotated[Floats, "positive[part]"]  # for up to 24 parts of the cycle

    @classmethod
    def fit(cls, panel: Panel, residuals: Floats, cycles: list[Cycle]) -> Self:
        """NaN marks the residuals to pass over."""
        if not cycles or (cycle := cycles[0]).column or np.isnan(residuals).mean() > 0.7:
            return cls(None, np.ones(1))
        parts, known = min(cycle.phases, 24), ~np.isnan(residuals)
        sizes = (np.abs(residuals) / panel.each(panel.spreads(residuals) + 1e-300)).clip(max=5)[
            known
        ]
        phases = cycle.phase_of(panel.times[known], {}) * parts // cycle.phases
        sums, counts = (np.bincount(phases, each, parts) for each in (sizes, None))
        factors = (sums * len(sizes) / (sizes.sum() or 1) + PRIOR_POINTS) / (counts + PRIOR_POINTS)
        return cls(cycle, factors.clip(0.5))

    def at(self, times: Floats) -> Floats:
        if self.cycle is None:
            return np.ones(len(times))
        return self.factors[self.cycle.phase_of(times, {}) * len(self.factors) // self.cycle.phases]


def closing_times(panel: Panel, at_floor: Bools, cycles: list[Cycle]) -> Rhythm | None:
    """1 at the times of the week, or else of the day, at which a series is nearly always shut."""
    cycle = max(
        (at for at in cycles if at.length in (DAY, WEEK)), key=lambda at: at.length, default=None
    )
    if cycle is None or not at_floor.any() or panel.count * cycle.phases > 4 * len(panel):
        return None
    keys = panel.series * cycle.phases + cycle.phase_of(panel.times, {})
    shut, seen = (np.bincount(keys, each, panel.count * cycle.phases) for each in (at_floor, None))
    closed = ((shut > 0.85 * seen) & (seen >= 3)).reshape(panel.count, -1)
    return Rhythm(cycle, np.vstack([closed, closed.any(axis=0)]).astype(np.float64))


def calendar_cycles(panel: Panel) -> Iterator[Cycle]:
    """Those that the steps can resolve and that the series repeat, the likeliest first."""
    span, step = np.ptp(panel.times) + panel.step, panel.step
    for length in (DAY, WEEK, HOUR):
        if 2 * step <= length <= span / FEWEST_CYCLES:
            yield Cycle.of(length, panel)
    if step <= DAY and span >= 2 * FEWEST_CYCLES * MONTH:
        yield Cycle(MONTH, 31)
    if step < YEAR / 1.5 and span >= FEWEST_CYCLES * YEAR:
        yield Cycle(YEAR, 372 if step < 5 * DAY else 52 if step < 20 * DAY else 12)


def fit_rhythms(
    panel: Panel, values: Floats, cycles: list[Cycle], categories: Mapping[str, Floats]
) -> tuple[list[Rhythm], Floats]:
    """The rhythms that show, and what they add to each point together."""
    rhythms, left = [], values

    def learn(cycle: Cycle) -> None:
        nonlocal left
        phases, effect = cycle.phase_of(panel.times, categories), np.zeros(len(values))
        # Where phases are days of the year, the level follows the seasons and leaves the holidays.
        steps = 0 if cycle.column or cycle.phases == 372 else round(cycle.length / panel.step)
        window = max(2 * steps + 1, min(USUAL_WINDOW, panel.usual_length // 3))
        for _ in range(2):  # the level is steadier once the rhythm is out of it
            profiles = _profiles(panel, left - panel.level(left - effect, window), phases, cycle)
            effect = profiles[panel.series, phases]
            if not profiles.any():
                return
        rhythms.append(Rhythm(cycle, profiles))
        left = left - effect

    for cycle in cycles:
        learn(cycle)
    if period := _other_period(panel, left):
        learn(replace(Cycle.of(period * panel.step, panel), phases=min(round(period), MOST_PHASES)))
    return rhythms, values - left


def _profiles(panel: Panel, residuals: Floats, phases: Ints, cycle: Cycle) -> Floats:
    """Each series' robust mean by phase, shrunk to what all share, and that to nothing."""
    shared = np.zeros((1, cycle.phases))
    if panel.count > 1:
        shared = _shrunk_means(
            Panel.single(panel.times, panel.step), residuals, phases, cycle, panel.count
        )
    own = _shrunk_means(panel, residuals - shared[0, phases], phases, cycle)
    return np.vstack([own + shared, shared if panel.count > 1 else own])


def _shrunk_means(
    panel: Panel, residuals: Floats, phases: Ints, cycle: Cycle, pooled: int = 1
) -> Floats:
    keys, shape = panel.series * cycle.phases + phases, (panel.count, cycle.phases)
    counts = np.bincount(keys, minlength=np.prod(shape))
    by_key = pd.Categorical.from_codes(keys, pd.RangeIndex(len(counts)), validate=False)
    medians = pd.Series(residuals).groupby(by_key, observed=False).median().fillna(0).to_numpy()
    off = residuals - medians[keys]
    reach = HUBER * panel.each(panel.spreads(off))
    scatter = np.bincount(keys, off**2, len(counts)).reshape(shape)
    off = off.clip(-reach, reach)
    means = (medians + np.bincount(keys, off, len(counts)) / counts.clip(1)).reshape(shape)
    counts = counts.reshape(shape)
    # Points of one turn of the cycle tend to err together, in one series and in several.
    turns = np.ptp(panel.times) / cycle.length + 1 if cycle.length else np.inf
    seen = counts >= 3
    filled = seen.sum(axis=1, keepdims=True).clip(1)
    variance = panel.sums(off**2) / (panel.lengths - filled[:, 0]).clip(1)
    variance = np.maximum(1.5 * variance[:, None], scatter / counts.clip(1) / 2)
    noise = variance / counts.clip(1, turns * np.sqrt(pooled)) + 1e-300
    ratios = means**2 / noise * seen
    signal = np.minimum(ratios, 4 * CLEAR**2).sum(axis=1, keepdims=True) / filled
    trust = (1 - (1 + 2 * np.sqrt(2 / filled)) / signal.clip(1e-9)).clip(0)
    return means * seen * np.maximum(trust, 1 - (CLEAR**2 / ratios.clip(1e-9)) ** 2)


def _other_period(panel: Panel, values: Floats) -> float:
    """In steps, from the autocorrelation of the longest series; 0 if it has none."""
    own = slice(*panel.starts[panel.lengths.argmax() + np.arange(2)])
    slots = (panel.slots[own] - panel.slots[own][0])[:50_000]
    if len(slots) < 24 or slots[-1] > 1.5 * len(slots):
        return 0
    single = Panel.single(slots * 1.0, 1.0)
    residuals = values[own][: len(slots)] - single.level(values[own][: len(slots)], len(slots) // 4)
    reach = 3 * single.spreads(residuals)[0]
    spaced = np.bincount(slots.clip(0), residuals.clip(-reach, reach))
    size = len(spaced)
    products = irfft(np.abs(rfft(spaced - spaced.mean(), 2 * size)) ** 2)[: size // 2]
    correlations = products / (products[0] or 1)
    rises = (correlations - np.minimum.accumulate(correlations))[: size // 5]
    heights = np.where(rises > REPEATING, correlations[: size // 5], 0)
    if heights.max() < REPEATING + 2 / np.sqrt(size):
        return 0
    first = int(np.argmax(heights >= 0.9 * heights.max()))
    period = float(first + heights[first : first + first // 2 + 1].argmax())
    # The peaks at its multiples give its fraction of a step.
    for multiple in 2 ** np.arange(1, int(np.log2(len(correlations) / period - 0.25)) + 1):
        near = np.arange(round(period * (multiple - 0.25)), round(period * (multiple + 0.25)) + 1)
        near = near[near < len(correlations)]
        period = near[correlations[near].argmax()] / multiple
    return period
