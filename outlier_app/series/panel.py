"""A table's rows as series: in the order of their groups, and then of time."""

from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.columns.category import Category
from outlier_app.columns.cells import present, sample_of
from outlier_app.kernels.running import differences, running_median, spreads
from outlier_app.prepare.preparation import Prepared
from outlier_app.read.values.dates import zone_offset


@dataclass(frozen=True, eq=False)
class Panel:
    """Each array has an entry for each point. A series may have no points."""

    rows: Ints
    series: Ints  # the position of the group's name
    times: Floats  # on the clock that they were written by
    count: int  # of series
    step: float

    @classmethod
    def of(cls, rows: Prepared) -> Self:
        """Without the rows whose time is missing, or whose group has no name of its own."""
        shape, (series, count) = rows.preparation.shape, series_of(rows)
        moments = rows.values[shape.time or ""]
        known = np.flatnonzero(~np.isnan(moments) & (series < count))
        order = known[np.lexsort((moments[known], series[known]))]
        return cls(order, series[order], local_times(rows)[order], count, shape.step)

    @classmethod
    def single(cls, times: Floats, step: float) -> Self:
        return cls(np.arange(len(times)), np.zeros(len(times), np.int64), times, 1, step)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def starts(self) -> Ints:
        return np.searchsorted(self.series, np.arange(self.count + 1))

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def usual_length(self) -> int:
        """That of a typical point's series."""
        ordered = np.sort(self.lengths)
        return int(ordered[np.searchsorted(np.cumsum(ordered), len(self) / 2)])

    @cached_property
    def slots(self) -> Ints:
        """Each point's number of steps from the first."""
        return np.round((self.times - self.times.min()) / self.step).astype(np.int64)

    def take(self, kept: Bools) -> Self:
        if kept.all():
            return self
        return replace(self, rows=self.rows[kept], series=self.series[kept], times=self.times[kept])

    def each(self, by_series: np.ndarray) -> np.ndarray:
        """A value for each series, repeated for its points."""
        return np.repeat(by_series, self.lengths)

    def sums(self, values: np.ndarray) -> Floats:
        sums, filled = np.zeros(self.count), self.lengths > 0
        sums[filled] = np.add.reduceat(values, self.starts[:-1][filled], dtype=np.float64)
        return sums

    def means(self, values: np.ndarray) -> Floats:
        return self.sums(values) / self.lengths.clip(1)

    def medians(self, values: Floats, every: int = 1) -> Floats:
        """Of the points at this distance, without NaN; 0 for a series that has none."""
        medians = pd.Series(values[::every]).groupby(self.series[::every]).median()
        return medians.reindex(range(self.count)).fillna(0).to_numpy()

    def spreads(self, values: Floats) -> Floats:
        return spreads(values, self.starts)

    def level(self, values: Floats, window: int, starts: Ints | None = None) -> Floats:
        """`starts` may part the series further, as at level shifts."""
        return running_median(values, self.starts if starts is None else starts, window, True)

    def differences(self, values: Floats, lag: int = 1) -> Floats:
        """From the point `lag` earlier; NaN at the start of a series."""
        return differences(values, self.starts, lag)

    def bounds(self, point: int) -> tuple[int, int]:
        series = self.series[point]
        return int(self.starts[series]), int(self.starts[series + 1])


def is_stray(times: Floats) -> Bools:
    """Further from nearly all times than those are from one another, as with a mistyped year."""
    if len(known := present(times)) < 10:
        return np.zeros(len(times), bool)
    ends = [trim := 1 + len(known) // 100, len(known) - 1 - trim]
    low, high = np.partition(known, ends)[ends]
    return (np.abs(times - (low + high) / 2) > 1.5 * (high - low)) & (high > low)


def series_of(rows: Prepared) -> tuple[Ints, int]:
    """Each row's series, and their number, which also stands for a rare or new group."""
    if not (group := rows.preparation.shape.group):
        return np.zeros(len(rows.matrix), np.int64), 1
    kind = rows.preparation.kinds[group]
    assert isinstance(kind, Category)
    return np.fmin(rows.values[group], len(kind.names)).astype(np.int64), len(kind.names)


def zone_of(rows: Prepared) -> tzinfo | None:
    """That of the time column: UTC if its cells state their own offsets, None if they have none."""
    shape, table = rows.preparation.shape, rows.table
    if table.original is None or not shape.time or not shape.dated:
        return None
    if isinstance(dtype := _time_cells(rows).dtype, pd.DatetimeTZDtype):
        return dtype.tz
    sample = table.written(shape.time, sample_of(np.arange(len(table)), 12))
    return UTC if any(zone_offset(text or "") for text in sample) else None


def local_times(rows: Prepared) -> Floats:
    """People keep to the clock on the wall, so rhythms do too."""
    times = rows.values[time := rows.preparation.shape.time or ""]
    if not zone_of(rows):
        return times
    if isinstance((cells := _time_cells(rows)).dtype, pd.DatetimeTZDtype):
        offsets = cells.dt.tz_localize(None) - cells.dt.tz_convert(None)
        return times + offsets.dt.total_seconds().to_numpy()
    # Cells that end alike are in one zone, and few end differently.
    codes = pd.factorize(cells.astype("str").str[-6:], use_na_sentinel=False)[0]
    first = rows.table.written(time, np.unique(codes, return_index=True)[1])
    return times + np.array([zone_offset(text or "") for text in first])[codes]


def _time_cells(rows: Prepared) -> pd.Series:
    assert rows.table.original is not None
    return rows.table.original.iloc[
        :, rows.table.frame.columns.get_loc(rows.preparation.shape.time)
    ]
