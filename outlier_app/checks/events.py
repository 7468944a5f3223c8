"""The rows of a ledger as events, for the checks on bursts, hours and split amounts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Floats, Ints, stable_order
from outlier_app.columns.cells import as_categories
from outlier_app.findings import Evidence
from outlier_app.incidents import Incident
from outlier_app.phrases import DAY, quoted
from outlier_app.prepare.preparation import Prepared

from .check import Cell, Check

SECONDS_A_DAY = int(DAY)


@dataclass(frozen=True, eq=False)
class Events:
    """The rows that have a time, ordered by group and then by time."""

    rows: Prepared
    positions: Ints
    times: Ints  # in seconds
    codes: Ints  # places in `names`; one past the end for rows without a group
    names: list[str]  # the training groups, and then the rare and new ones

    @classmethod
    def of(cls, rows: Prepared) -> Self | None:
        """None unless the table is a ledger."""
        shape = rows.preparation.shape
        if shape.measures or not shape.dated or (shape.time or "") not in rows.values:
            return None
        moments = rows.values[shape.time or ""]
        positions = np.flatnonzero(np.abs(moments) < 1e12)
        codes, names = named_groups(rows)
        times, codes = np.floor(moments[positions]).astype(np.int64), codes[positions]
        if not len(times):
            return None
        order = stable_order(codes * (np.ptp(times) + 1) + times)
        return cls(rows, positions[order], times[order], codes[order], names)

    @property
    def time(self) -> str:
        return self.rows.preparation.shape.time or ""

    @property
    def known(self) -> int:
        """The number of training groups."""
        return len(self.rows.preparation.groups)

    def occasions(self, seconds: int = SECONDS_A_DAY) -> Ints:
        """Numbers each event's group and day, or group and shorter stretch, from 0."""
        starts = (np.diff(self.codes) != 0) | (np.diff(self.times // seconds) != 0)
        return np.r_[0, np.cumsum(starts)]

    def whose(self, event: int) -> str:
        """Completes "3 rows"."""
        group, name = self.rows.preparation.shape.group, self.group(event)
        return "" if name is None else f" of {group} {quoted(name)}"

    def group(self, event: int) -> str | None:
        return self.names[code] if (code := self.codes[event]) < len(self.names) else None

    def incident(
        self, events: Ints, column: str, kind: str, value: float, expected: float, sentence: str
    ) -> Incident:
        start, end = map(self.rows.preparation.kinds[self.time].cell, self.times[events[[0, -1]]])
        return Incident(
            group=self.group(events[0]),
            column=column,
            start=start,
            end=end,
            kind=kind,
            value=float(value),
            expected=float(expected),
            sentence=sentence,
            rows=self.positions[events],
        )


class EventCheck(Check):
    """Its findings are incidents, whose rows share a sentence."""

    stage = 3

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        return str(cell.detail.sentence)


def named_groups(rows: Prepared) -> tuple[Ints, list[str]]:
    """Each row's place in a list of names that tells the rare and new groups apart too."""
    preparation, codes = rows.preparation, rows.group_codes
    if (group := preparation.shape.group or "") not in rows.values:
        return codes, []
    known = len(preparation.groups)
    others = np.flatnonzero(codes == known)
    own, names = as_categories(rows.cells(group).iloc[others], preparation.conventions.of(group))
    codes[others] += np.where(own < 0, len(names), own)
    return codes, [*preparation.groups, *names]


def linked(
    incidents: Sequence[Incident], strengths: Sequence[float] | Floats
) -> Iterator[Evidence]:
    """The evidence on all the rows of these incidents, which are of one kind and one column."""
    if incidents:
        sizes, first = [len(each.rows) for each in incidents], incidents[0]
        rows = np.concatenate([each.rows for each in incidents])
        details = np.repeat(np.array(incidents, object), sizes)
        yield Evidence(first.kind, first.column, rows, np.repeat(strengths, sizes), details=details)
