"""A time far from all the others of a series, as with a mistyped year."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Bools
from outlier_app.findings import Evidence
from outlier_app.prepare.preparation import Prepared
from outlier_app.series.episodes import STRAY
from outlier_app.series.panel import is_stray
from outlier_app.series.rhythm import YEAR
from outlier_app.settings import Settings

from .check import Cell, Check

# A model is used long after its training, so a new row's time is stray only beyond both of these.
SPANS, YEARS = 10, 8


@dataclass(frozen=True, eq=False)
class StrayTimes(Check):
    key = "stray_times"
    stored = ("middle", "reach")
    finds = "a stray time"
    stage = 1
    hides_cells = True

    middle: float = 0.0
    reach: float = 0.0  # 0 where new rows are not judged

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        if not (shape := rows.preparation.shape).measures or not shape.dated:
            return cls()
        times = rows.values[shape.time or ""]
        if not len(usual := times[~is_stray(times) & ~np.isnan(times)]):
            return cls()
        return cls(float(usual.mean()), float(max(SPANS * np.ptp(usual), YEARS * YEAR)))

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        if self.reach:
            times = rows.values[rows.preparation.shape.time or ""]
            yield _evidence(np.abs(times - self.middle) > self.reach, rows)

    def find_in_training(self, rows: Prepared) -> Iterator[Evidence]:
        if (shape := rows.preparation.shape).measures:
            yield _evidence(is_stray(rows.values[shape.time or ""]), rows)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        text = f"{cell.stated}, far from the times of the other rows"
        if cell.expected is None:
            return text
        meant = rows.preparation.kinds[cell.column].like(cell.written).format(cell.expected)
        return f"{text}, so expect {meant}: the year may be mistyped"


def _evidence(far: Bools, rows: Prepared) -> Evidence:
    shape = rows.preparation.shape
    times = rows.values[time := shape.time or ""]
    stray, near = np.flatnonzero(far), np.flatnonzero(~far & ~np.isnan(times))
    meant = np.full(len(stray), np.nan)
    if len(near) and shape.dated:
        # In a file that is in order, the row above tells the year.
        above = times[near[(np.searchsorted(near, stray) - 1).clip(0)]]
        repaired = next(iter(rows.preparation.kinds[time].slips(times[stray], above))).meant
        meant = np.where(np.abs(repaired - above) <= 2 * shape.step, repaired, np.nan)
    return Evidence(STRAY, time, stray, np.full(len(stray), 2.0), meant)
