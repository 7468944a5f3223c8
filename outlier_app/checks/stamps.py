"""The times of a series: periods without rows, and times that come twice.

This check is about other rows by nature: it compares the rows that are scored together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.findings import Evidence
from outlier_app.prepare.preparation import Prepared
from outlier_app.series.calendar import Calendar, repeated_times
from outlier_app.series.episodes import Episode, join_across_groups, join_neighbours
from outlier_app.series.panel import Panel, local_times, series_of
from outlier_app.series.wording import evidence_of, incident_of
from outlier_app.settings import Settings

from .check import Cell, Check


@dataclass(frozen=True, eq=False)
class Stamps(Check):
    key = "stamps"
    stored = ("calendar",)
    finds = "a missing or repeated time"
    stage = 2

    calendar: Calendar | None = None

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        shape = rows.preparation.shape
        if not shape.measures or not len(panel := _filled(rows)):
            return cls()
        return cls(Calendar.fit(panel, shape.dated))

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        return self._find(rows, to_the_end=False)

    def find_in_training(self, rows: Prepared) -> Iterator[Evidence]:
        return self._find(rows, to_the_end=True)

    def _find(self, rows: Prepared, to_the_end: bool) -> Iterator[Evidence]:
        if self.calendar and len(panel := _filled(rows)):
            gaps = _unexplained(list(self.calendar.missing(panel, to_the_end)), rows)
            yield from _evidence(gaps, panel, rows)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        return cell.detail.sentence


def _unexplained(gaps: list[Episode], rows: Prepared) -> list[Episode]:
    """A row whose time or group is mistyped leaves a gap of one step, which is no second fault."""
    if not gaps:
        return gaps
    shape, (series, count), times = rows.preparation.shape, series_of(rows), local_times(rows)
    steps = np.round((times - gaps[0].start) / shape.step)
    timeless = np.isnan(times)
    above = pd.Series(steps).groupby(series).ffill()[timeless]
    taken = {(n, at + by) for n, at in zip(series[timeless], above, strict=True) for by in (-1, 1)}
    if shape.group:
        unknown = rows.table.frame[shape.group][series == count]
        taken |= {(count, at) for at in steps[series == count][~unknown.duplicated()]}

    def is_taken(gap: Episode) -> bool:
        at = round((gap.start - gaps[0].start) / shape.step)
        return gap.start == gap.end and not taken.isdisjoint([(gap.series, at), (count, at)])

    return [gap for gap in gaps if not is_taken(gap)]


def _evidence(missing: list[Episode], panel: Panel, rows: Prepared) -> Iterator[Evidence]:
    shape, strengths = rows.preparation.shape, np.zeros(len(rows.matrix))
    # Where steps are uneven, a time may come twice by chance.
    repeated = join_neighbours(repeated_times(panel) if shape.regular else (), panel.step)
    for each in (*missing, *repeated):
        strengths[each.rows] = each.strength + 0.01
    return evidence_of(
        (incident_of(each, shape.time or "", rows), strengths[each.rows], None)
        for each in join_across_groups([*missing, *repeated], panel.step, panel.count)
    )


def _filled(rows: Prepared) -> Panel:
    """A row without any value is as good as missing. One that another check found wrong is not."""
    panel, names = Panel.of(rows), rows.preparation.shape.measures
    filled = rows.table.frame[[name for name in names if name in rows.values]].notna().any(axis=1)
    filled = filled.to_numpy(copy=True)
    for name in names:
        filled[rows.table.unparsed.get(name, [])] = True
    return panel.take(filled[panel.rows])
