"""New values far outside the training range.

A tree's score stops rising at the edge of its data, and no detector sees a column that was
constant, so this check runs beside every detector.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from outlier_app.findings import Evidence
from outlier_app.prepare.preparation import Prepared

from .check import Cell, Check

OUTSIDE_GROUP = "out of its group's range"


class OutOfRange(Check):
    key = "out_of_range"
    finds = "a value far outside the training range"
    with_any_detector = True
    stage = 0

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        shape = rows.preparation.shape
        # A new group is no fault, and a series may go on where it has never been.
        free = {shape.group, *shape.columns, None if shape.dated else shape.time}
        for name, kind in rows.preparation.kinds.items():
            if name in free:
                continue
            excess = kind.excess(rows.values[name])
            if len(far := np.flatnonzero(excess)):
                yield Evidence("out of range", name, far, excess[far], always_flagged=True)
        if not rows.preparation.for_checks:  # which judge a cell in its group themselves
            yield from _outside_their_groups(rows)

    def find_in_training(self, rows: Prepared) -> Iterable[Evidence]:
        return ()

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        if cell.kind == OUTSIDE_GROUP:
            return f"{cell.stated}, far outside what is usual for {cell.context or 'any group'}"
        value = float(rows.values[cell.column][cell.row])
        kind = rows.preparation.kinds[cell.column].like(cell.written)
        return f"{cell.column} is {kind.beyond(value, cell.written)}"


def _outside_their_groups(rows: Prepared) -> Iterator[Evidence]:
    preparation = rows.preparation
    if (within := preparation.within) is None:
        return
    names = {span.start: name for name, span in preparation.spans.items()}
    beside = (preparation.shape.group or "",)
    excesses = within.excess(preparation.encoded(rows.values), rows.group_codes)
    for column, excess in zip(within.columns.tolist(), excesses.T, strict=True):
        far = np.flatnonzero(excess)
        yield Evidence(OUTSIDE_GROUP, names[column], far, excess[far], None, beside, None, True)
