"""When a series should have rows: the periods that are missing, and the times that come twice."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.phrases import DAY

from .episodes import MISSING, REPEATED, Episode
from .panel import Panel
from .rhythm import FEWEST_CYCLES, HOUR, WEEK

MOST_PHASES = 10_080
HABIT = 3  # a series with more gaps than this, a third as long or more, is like that
CHANGING_MONTHS = (3, 4, 9, 10, 11)  # in which some country changes its clocks


@dataclass(frozen=True)
class Calendar:
    stored = ("origin", "opening")

    origin: float
    opening: Bools  # series x step of the week or day: whether it usually has a row then

    @classmethod
    def fit(cls, panel: Panel, dated: bool) -> Self:
        counts = (
            each / panel.step for each in (WEEK, DAY) if np.ptp(panel.times) >= FEWEST_CYCLES * each
        )
        phases = next(
            (round(n) for n in counts if dated and 1 < n <= MOST_PHASES and n % 1 == 0), 1
        )
        if phases * panel.count > 4 * len(panel):
            phases = 1
        keys = panel.series * phases + panel.slots % phases
        seen = np.bincount(keys, minlength=panel.count * phases).reshape(-1, phases)
        return cls(float(panel.times.min()), seen >= seen.max(axis=1, keepdims=True) / 3)

    def missing(self, panel: Panel, until: float | None = None) -> Iterator[Episode]:
        """Each is told by the row after it; or, if the series stops before `until`, by its last."""
        slots = np.round((panel.times - self.origin) / panel.step).astype(np.int64)
        after = np.flatnonzero(panel.differences(slots * 1.0) > 1)
        after = after[~_at_clock_change(panel.times[after], panel.times[after - 1], panel.step)]
        points, starts, stops = after, slots[after - 1] + 1, slots[after]
        if until is not None:
            lasts = panel.starts[1:][panel.lengths > 0] - 1
            stop = round((until - self.origin) / panel.step) + 1
            points, starts = np.r_[points, lasts], np.r_[starts, slots[lasts] + 1]
            stops = np.r_[stops, np.full(len(lasts), stop)]
        series = panel.series[points]
        counts = self._open_before(series, stops) - self._open_before(series, starts)
        # Gaps that begin together are one, such as a holiday.
        distinct = np.sort(pd.Series(counts).groupby(starts).median().to_numpy())
        alike = len(distinct) - np.searchsorted(distinct, np.maximum(counts / 3, 1))
        for at in np.flatnonzero((counts > 0) & (alike <= max(HABIT + 2, panel.count / 2))):
            if np.sum(counts[series == series[at]] >= max(counts[at] / 3, 1)) <= HABIT:
                point, strength = int(points[at]), 1 + np.log(counts[at]) / 50
                start, end = self.origin + panel.step * np.array([starts[at], stops[at] - 1.0])
                yield _episode(
                    MISSING, panel, point, strength, *_on_steps(start, end, panel, point)
                )

    def _open_before(self, series: Ints, slots: Ints) -> Ints:
        totals = np.cumsum(self.opening, axis=1)
        cycles, phases = np.divmod(slots, totals.shape[1])
        return cycles * totals[series, -1] + (totals - self.opening)[series, phases]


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


def _on_steps(start: float, end: float, panel: Panel, point: int) -> tuple[float, float]:
    """Months differ in length, so their steps are moved to the day that the rows have."""
    if panel.step < 27 * DAY or panel.step % DAY:
        return start, end
    own, ends = pd.Timestamp(panel.times[point], unit="s"), []
    for each in (start, end):
        moved = own + pd.DateOffset(months=round((each - panel.times[point]) / (30.44 * DAY)))
        ends.append((moved + pd.offsets.MonthEnd(0) if own.is_month_end else moved).timestamp())
    return ends[0], ends[1]


def _at_clock_change(times: Floats, earlier: Floats, step: float) -> Bools:
    """Up to an hour, in the small hours of a weekend in spring or autumn."""
    stamps = pd.DatetimeIndex(times.astype("datetime64[s]"))
    night = (stamps.hour <= 4) & (stamps.dayofweek >= 4) & stamps.month.isin(CHANGING_MONTHS)
    gaps = times - earlier
    return np.asarray(night) & (step <= HOUR) & ((gaps == 0) | (np.abs(gaps - HOUR - step) < step))
