"""New values far outside the training range.

A tree's score stops rising at the edge of its data, and no detector sees a column that was
constant, so this check runs beside every detector.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from outlier_app.findings import Evidence
from outlier_app.prepare.preparation import Prepared

from .check import Cell, Check


class OutOfRange(Check):
    key = "out_of_range"
    finds = "a value far outside the training range"
    with_any_detector = True
    stage = 0

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        shape = rows.preparation.shape
        # A new group is no fault, and a series may go on where it has never been.
        free = {shape.group, *shape.measures, None if shape.dated else shape.time}
        for name, kind in rows.preparation.kinds.items():
            if name in free:
                continue
            excess = kind.excess(rows.values[name])
            if len(far := np.flatnonzero(excess)):
                yield Evidence("out of range", name, far, excess[far], always_flagged=True)

    def find_in_training(self, rows: Prepared) -> Iterable[Evidence]:
        return ()

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        value = float(rows.values[cell.column][cell.row])
        kind = rows.preparation.kinds[cell.column].like(cell.written)
        return f"{cell.column} is {kind.beyond(value, cell.written)}"
