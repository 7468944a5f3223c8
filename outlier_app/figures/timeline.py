"""A result laid out in time: a track for each group and measure, with its incidents."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.checks.in_time import InTime
from outlier_app.incidents import Incident
from outlier_app.prepare.preparation import Prepared
from outlier_app.prepare.recognising import is_amount
from outlier_app.prepare.shape import Shape
from outlier_app.result import Result
from outlier_app.series.panel import is_stray, local_times, series_of
from outlier_app.series.verdicts import Band

from .plane import Span

NO_GROUP = "(empty)"
STEPS_AROUND = 30  # on either side of an incident, which shows a weekly or daily rhythm


class Track(NamedTuple):
    group: int
    measure: str


def measures_of(rows: Prepared) -> list[str]:
    """The columns that can be drawn against time. A ledger's amounts come first."""
    shape = rows.preparation.shape
    if shape.time not in rows.values:
        return []
    names = [name for name in rows.preparation.numeric if name != shape.time]
    if shape.measures:
        return [name for name in shape.measures if name in names]
    return sorted(names, key=is_amount, reverse=True)


@dataclass(frozen=True, eq=False)
class Lines:
    """The rows in the order of their groups and then of time, whatever their scores."""

    shape: Shape
    values: dict[str, Floats]  # by measure, for each of the table's rows
    times: Floats  # on the clock that they were written by
    moments: Floats  # the same in UTC
    groups: Ints
    names: list[str]  # of the groups
    order: Ints
    starts: Ints  # of each group in `order`
    span: Span
    bands: dict[str, Band | None] = field(default_factory=dict)  # those that were asked for

    @classmethod
    def of(cls, rows: Prepared, left_out: Bools | None = None) -> Self:
        shape, times, (groups, names) = rows.preparation.shape, local_times(rows), _groups(rows)
        known = np.flatnonzero(~np.isnan(times) & (True if left_out is None else ~left_out))
        order = known[np.lexsort((times[known], groups[known]))]
        usual = times[known][~is_stray(times[known])] if len(known) else np.zeros(1)
        margin = max(np.ptp(usual) / 100, shape.step / 2) or 1
        return cls(
            shape=shape,
            values={name: rows.values[name] for name in measures_of(rows)},
            times=times,
            moments=rows.values[shape.time or ""],
            groups=groups,
            names=names,
            order=order,
            starts=np.searchsorted(groups[order], np.arange(len(names) + 1)),
            span=(float(usual.min() - margin), float(usual.max() + margin)),
        )

    def rows_of(self, group: int) -> Ints:
        return self.order[self.starts[group] : self.starts[group + 1]]

    def rows_in(self, track: Track, span: Span) -> Ints:
        """With the next on either side, so that the line runs to the edges."""
        rows = self.rows_of(track.group)
        rows = rows[np.isfinite(self.values[track.measure][rows])]
        first, last = np.searchsorted(self.times[rows], span)
        return rows[max(first - 1, 0) : last + 1]

    def band(self, result: Result, measure: str) -> Band | None:
        if measure not in self.bands:
            checks = (each for each in result.checked.checks if isinstance(each, InTime))
            bands = (
                each.band(result.prepared, measure, not result.applied_model) for each in checks
            )
            self.bands[measure] = next(bands, None)
        return self.bands[measure]

    def period(self, incident: Incident) -> Span:
        """From half a step before it to half a step after."""
        ends = np.array([incident.start, incident.end])
        if self.shape.dated:
            ends = np.array([pd.Timestamp(each).timestamp() for each in ends])
        rows = incident.rows[np.argsort(self.moments[incident.rows])[[0, -1]]]
        start, end = ends + self.times[rows] - self.moments[rows]
        return float(start - self.shape.step / 2), float(end + self.shape.step / 2)

    def around(self, period: Span) -> Span:
        """With enough on either side to show what is usual."""
        step = self.shape.step or (self.span[1] - self.span[0]) / 1000
        margin = max(STEPS_AROUND * step, 1.5 * (period[1] - period[0]))
        start, end = period[0] - margin, period[1] + margin
        if period[1] < self.span[0] or period[0] > self.span[1]:  # a stray time
            return start, end
        return max(start, self.span[0]), min(end, self.span[1])


@dataclass(frozen=True, eq=False)
class Timeline:
    lines: Lines
    incidents: list[Incident]  # the strongest first
    incident_of_row: Ints  # -1 for none
    by_group: dict[int, list[int]]  # the places in `incidents` of those that touch it
    measure_of_row: Ints  # the place of the one that is oddest in it
    tracks: Ints  # pairs of a group and a measure's place, the oddest first

    @classmethod
    def of(cls, result: Result, lines: Lines, incidents: list[Incident] | None = None) -> Self:
        incidents = result.incident_records if incidents is None else incidents
        of_row, by_group = np.full(len(result), -1), dict[int, list[int]]()
        for place, each in enumerate(incidents):
            of_row[each.rows[of_row[each.rows] < 0]] = place
            for group in np.unique(lines.groups[each.rows]).tolist():
                by_group.setdefault(group, []).append(place)
        measures = _oddest_measures(result, list(lines.values))
        oddness, rows = np.full((len(lines.names), len(lines.values)), -np.inf), lines.order
        np.maximum.at(oddness, (lines.groups[rows], measures[rows]), result.scores[rows])
        order = np.argsort(-oddness.ravel(), kind="stable")
        tracks = np.column_stack(np.unravel_index(order, oddness.shape))
        drawn = np.diff(lines.starts)[tracks[:, 0]] > 0
        return cls(lines, incidents, of_row, by_group, measures, tracks[drawn])

    def oddest(self, count: int, among: Ints | None = None) -> list[Track]:
        """`among` is a part of `tracks`."""
        measures, pairs = list(self.lines.values), self.tracks if among is None else among
        return [Track(group, measures[place]) for group, place in pairs[:count].tolist()]

    def incident_at(self, row: int) -> Incident | None:
        return self.incidents[place] if (place := self.incident_of_row[row]) >= 0 else None

    def track_of(self, row: int, column: str | None = None) -> Track:
        """That of the column, if it is a measure; or else the one in which the row is oddest."""
        measures, incident = list(self.lines.values), self.incident_at(row)
        names = (column, incident and incident.column, measures[self.measure_of_row[row]])
        return Track(int(self.lines.groups[row]), next(at for at in names if at and at in measures))

    def incidents_on(self, track: Track) -> list[Incident]:
        """Those in its measure, and those in no measure, such as a missing period."""
        own = (self.incidents[place] for place in self.by_group.get(track.group, ()))
        return [
            at for at in own if at.column == track.measure or at.column not in self.lines.values
        ]

    def around(self, row: int) -> Span:
        """Its incident, or else its moment, with the time on either side."""
        incident, time = self.incident_at(row), float(self.lines.times[row])
        start, end = self.lines.period(incident) if incident else (time, time)
        return self.lines.around((min(start, time), max(end, time)))


def _groups(rows: Prepared) -> tuple[Ints, list[str]]:
    """A group that is too rare or too new for a series of its own still has its own track."""
    if not (column := rows.preparation.shape.group):
        return np.zeros(len(rows.matrix), np.int64), [""]
    groups, count = series_of(rows)
    others = groups == count
    groups[others] += pd.factorize(rows.table.frame[column][others], use_na_sentinel=False)[0]
    _, first, groups = np.unique(groups, return_index=True, return_inverse=True)
    return groups, [text or NO_GROUP for text in rows.table.written(column, first)]


def _oddest_measures(result: Result, measures: list[str]) -> Ints:
    places, strongest = np.zeros(len(result), np.int64), np.zeros(len(result))
    for each in result.checked.evidence:
        if each.column in measures:
            stronger = each.strengths > strongest[each.rows]
            places[each.rows[stronger]] = measures.index(each.column)
            strongest[each.rows[stronger]] = each.strengths[stronger]
    return places
