"""When a series should have rows: the periods that are missing, and the times that come twice."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.phrases import DAY
from outlier_app.prepare.shape import MONTH

from .episodes import MISSING, REPEATED, Episode
from .panel import Panel
from .rhythm import FEWEST_CYCLES, HOUR, WEEK

MOST_PHASES = 10_080
HABIT = 3  # a series with more gaps than this, a third as long or more, is like that
LATE = 0.1  # a series that lacks this share of the time at an end opened late, or has closed
CHANGING_MONTHS = (3, 4, 9, 10, 11)  # in which some country changes its clocks


class Gaps(NamedTuple):
    points: Ints  # the one after each, or the last of a series that stops early
    starts: Ints  # in steps from the calendar's origin
    stops: Ints
    sizes: Ints  # the steps in them that usually have a row


@dataclass(frozen=True)
class Calendar:
    stored = ("origin", "opening", "usual_gaps")

    origin: float
    opening: Annotated[Bools, "flag[series,phase]"]  # whether a step of the week usually has a row
    usual_gaps: Annotated[Floats, "float[series]"]  # the longest that are not reported

    @classmethod
    def fit(cls, panel: Panel, dated: bool) -> Self:
        span = np.ptp(panel.times)
        counts = (each / panel.step for each in (WEEK, DAY) if span >= FEWEST_CYCLES * each)
        fitting = (round(n) for n in counts if dated and 1 < n <= MOST_PHASES and n % 1 == 0)
        phases = next((n for n in fitting if n * panel.count <= 4 * len(panel)), 1)
        keys = panel.series * phases + panel.slots % phases
        seen = np.bincount(keys, minlength=panel.count * phases).reshape(-1, phases)
        opening = seen >= seen.max(axis=1, keepdims=True) / 3
        calendar = cls(float(panel.times.min()), opening, np.zeros(panel.count))

        gaps = calendar._gaps(panel)
        sizes = pd.Series(gaps.sizes, panel.series[gaps.points]).sort_values(ascending=False)
        own = sizes.groupby(level=0).nth(HABIT).reindex(range(panel.count), fill_value=0)
        # Gaps that begin together are one, such as a holiday.
        distinct = np.sort(pd.Series(gaps.sizes).groupby(gaps.starts).median())[::-1]
        shared = distinct[max(HABIT + 2, panel.count // 2) :].max(initial=0)
        return replace(calendar, usual_gaps=3.0 * np.maximum(own.to_numpy(), shared))

    def missing(self, panel: Panel, to_the_end: bool) -> Iterator[Episode]:
        """`to_the_end` also reports the series that stop before the others."""
        for gaps in [self._gaps(panel), *([self._early_ends(panel)] if to_the_end else [])]:
            unusual = gaps.sizes > self.usual_gaps[panel.series[gaps.points]]
            for point, start, stop, size in np.transpose(gaps)[unusual].tolist():
                opening = self.opening[panel.series[point]]
                # From the first step that should have a row, to the last.
                first = start + np.roll(opening, -start).argmax()
                last = stop - 1 - np.roll(opening, -stop)[::-1].argmax()
                ends = (self.origin + panel.step * each for each in (first, last))
                span = (_on_step(each, panel.times[point], panel.step) for each in ends)
                yield _episode(MISSING, panel, point, 1 + np.log(size) / 50, *span)

    def _gaps(self, panel: Panel) -> Gaps:
        slots = np.round((panel.times - self.origin) / panel.step).astype(np.int64)
        # Rounding alone may skip a slot, as months and jittered times do.
        skips = (panel.differences(slots.astype(np.float64)) > 1) & (
            panel.differences(panel.times) > 1.5 * panel.step
        )
        after = np.flatnonzero(skips)
        after = after[~_at_clock_change(panel.times[after], panel.times[after - 1], panel.step)]
        return self._sized(panel, after, slots[after - 1] + 1, slots[after])

    def _early_ends(self, panel: Panel) -> Gaps:
        slots, filled = panel.slots, panel.lengths > 0
        firsts, lasts, end = panel.starts[:-1][filled], panel.starts[1:][filled] - 1, slots.max()
        closed = slots[lasts] < (1 - LATE) * end
        # Series that are sampled in turn end less than a step apart.
        early = panel.times[lasts] <= panel.times.max() - 0.9 * panel.step
        # Where groups come and go, one that has closed is no incident.
        if np.sum(slots[firsts] > LATE * end) + len(np.unique(slots[lasts[closed]])) >= HABIT:
            early &= ~closed
        lasts = lasts[early]
        return self._sized(panel, lasts, slots[lasts] + 1, np.full(len(lasts), end + 1))

    def _sized(self, panel: Panel, points: Ints, starts: Ints, stops: Ints) -> Gaps:
        series, totals = panel.series[points], np.cumsum(self.opening, axis=1)
        cycles, phases = np.divmod([starts, stops], totals.shape[1])
        before = cycles * totals[series, -1] + (totals - self.opening)[series, phases]
        return Gaps(points, starts, stops, before[1] - before[0])


def repeated_times(panel: Panel) -> Iterator[Episode]:
    points = np.flatnonzero(panel.differences(panel.times) == 0)
    times = panel.times[points]
    for point in points[~_at_clock_change(times, times, panel.step)].tolist():
        yield _episode(REPEATED, panel, point, 1.1, panel.times[point], panel.times[point])


def _episode(
    kind: str, panel: Panel, point: int, strength: float, start: float, end: float
) -> Episode:
    series, rows = int(panel.series[point]), panel.rows[point : point + 1]
    return Episode(kind, series, rows, np.full(1, np.nan), strength, start, end)


def _on_step(time: float, known: float, step: float) -> float:
    """Months differ in length, so their steps are moved to the day that a known row has."""
    if step % MONTH:
        return time
    own = pd.Timestamp(known, unit="s")
    moved = own + pd.DateOffset(months=round((time - known) / MONTH))
    return (moved + pd.offsets.MonthEnd(0) if own.is_month_end else moved).timestamp()


def _at_clock_change(times: Floats, earlier: Floats, step: float) -> Bools:
    """Up to an hour, in the small hours of a weekend in spring or autumn."""
    stamps = pd.DatetimeIndex(times.astype("datetime64[s]"))
    night = (stamps.hour <= 4) & (stamps.day_of_week >= 4) & stamps.month.isin(CHANGING_MONTHS)
    gaps = times - earlier
    return np.asarray(night) & (step <= HOUR) & ((gaps == 0) | (np.abs(gaps - HOUR - step) < step))
