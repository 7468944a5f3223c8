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
from outlier_app.series.episodes import STRAY, Episode, join_across_groups, join_neighbours
from outlier_app.series.panel import Panel, is_stray, series_of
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

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        if self.calendar and len(panel := _filled(rows, in_training=False)):
            yield from _evidence(list(self.calendar.missing(panel, False)), panel, rows)

    def find_in_training(self, rows: Prepared) -> Iterator[Evidence]:
        if self.calendar is None:
            return
        panel, stray = _filled(rows), _stray_times(rows)
        assert stray.expected is not None
        # The gap that a mistyped year leaves is told once, as the mistake.
        meant = set(zip(series_of(rows)[0][stray.rows], stray.expected, strict=True))
        missing = self.calendar.missing(panel, True)
        gaps = [at for at in missing if at.start < at.end or (at.series, at.start) not in meant]
        yield from (*_evidence(gaps, panel, rows), stray)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        if cell.detail:
            return cell.detail.sentence
        text = f"{cell.stated}, far from the times of the other rows"
        if cell.expected is None:
            return text
        meant = rows.preparation.kinds[cell.column].like(cell.written).format(cell.expected)
        return f"{text}, so expect {meant}: the year may be mistyped"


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


def _stray_times(rows: Prepared) -> Evidence:
    shape = rows.preparation.shape
    times = rows.values[time := shape.time or ""]
    stray = np.flatnonzero(far := is_stray(times))
    near = np.flatnonzero(~far & ~np.isnan(times))
    # In a file that is in order, the row above tells the year.
    above = times[near[(np.searchsorted(near, stray) - 1).clip(0)]]
    slips = list(rows.preparation.kinds[time].slips(times[stray], above))
    meant = slips[0].meant if slips and shape.dated else above * np.nan
    meant = np.where(np.abs(meant - above) <= 2 * shape.step, meant, np.nan)
    return Evidence(STRAY, time, stray, np.full(len(stray), 2.0), meant)


def _filled(rows: Prepared, in_training: bool = True) -> Panel:
    """A row without any value is as good as missing. One that another check found wrong is not."""
    panel, names = Panel.of(rows, in_training), rows.preparation.shape.measures
    filled = rows.table.frame[[name for name in names if name in rows.values]].notna().any(axis=1)
    filled = filled.to_numpy(copy=True)
    for name in names:
        filled[rows.table.unparsed.get(name, [])] = True
    return panel.take(filled[panel.rows])
