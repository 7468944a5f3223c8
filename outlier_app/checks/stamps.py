"""The times of a series: periods without rows, times that come twice, and times far from the rest.

This check is about other rows by nature: it compares the rows that are scored together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.findings import Evidence
from outlier_app.prepare.preparation import Prepared
from outlier_app.series.calendar import Calendar, repeated_times
from outlier_app.series.episodes import STRAY, join_across_groups, join_neighbours
from outlier_app.series.panel import Panel, is_stray
from outlier_app.series.wording import evidence_of, incident_of
from outlier_app.settings import Settings

from .check import Cell, Check


@dataclass(frozen=True, eq=False)
class Stamps(Check):
    key = "stamps"
    stored = ("calendar",)
    finds = "a missing, repeated or stray time"
    stage = 2

    calendar: Calendar | None = None

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        shape = rows.preparation.shape
        if not shape.measures or not len(panel := _filled(rows)):
            return cls()
        return cls(Calendar.fit(panel, shape.dated))

    def find(self, rows: Prepared, whole: bool = False) -> Iterator[Evidence]:
        if self.calendar is None or not len(panel := _filled(rows)):
            return
        missing = self.calendar.missing(panel, panel.times.max() if whole else None)
        episodes = [*missing, *join_neighbours(repeated_times(panel), panel.step)]
        time = rows.preparation.shape.time or ""
        yield from evidence_of(
            (incident_of(each, time, rows), np.full(len(each.rows), each.strength + 0.01), None)
            for each in join_across_groups(episodes, panel.step, panel.count)
        )

    def find_in_training(self, rows: Prepared) -> Iterator[Evidence]:
        if self.calendar is None:
            return
        yield from self.find(rows, whole=True)
        time = rows.preparation.shape.time or ""
        times = rows.values[time]
        stray = np.flatnonzero(far := is_stray(times))
        near = np.flatnonzero(~far & ~np.isnan(times))
        # In a file that is in order, the row above tells the year.
        above = times[near[(np.searchsorted(near, stray) - 1).clip(0)]]
        slips = list(rows.preparation.kinds[time].slips(times[stray], above))
        meant = slips[0].meant if slips and rows.preparation.shape.dated else above * np.nan
        meant = np.where(np.abs(meant - above) <= 2 * rows.preparation.shape.step, meant, np.nan)
        yield Evidence(STRAY, time, stray, np.full(len(stray), 2.0), meant)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        if cell.detail:
            return cell.detail.sentence
        text = f"{cell.stated}, far from the times of the other rows"
        if cell.expected is None:
            return text
        meant = rows.preparation.kinds[cell.column].like(cell.written).format(cell.expected)
        return f"{text}, so expect {meant}: the year may be mistyped"


def _filled(rows: Prepared) -> Panel:
    """A row without any value is as good as missing. One that another check found wrong is not."""
    panel, names = Panel.of(rows), rows.preparation.shape.measures
    filled = rows.table.frame[[name for name in names if name in rows.values]].notna().any(axis=1)
    filled = filled.to_numpy(copy=True)
    for name in names:
        filled[rows.table.unparsed.get(name, [])] = True
    return panel.take(filled[panel.rows])
