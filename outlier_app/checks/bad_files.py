"""Missing, cut off or too large pictures. No detector sees them, so this runs beside each."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from outlier_app.findings import Evidence
from outlier_app.prepare.preparation import Prepared

from .check import Cell, Check

STRENGTH = 4.0


class BadFiles(Check):
    key = "bad_files"
    finds = "a file that cannot be read"
    with_any_detector = True
    stage = 0

    @classmethod
    def applies_to(cls, rows: Prepared) -> bool:
        return bool(rows.pictures)

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for name, pictures in rows.pictures.items():
            by_kind = defaultdict(list)
            for row, fault in pictures.faults.items():
                by_kind[fault.kind].append(row)
            for kind, found in by_kind.items():
                strengths = np.full(len(found), STRENGTH)
                yield Evidence(kind, name, np.array(found), strengths, always_flagged=True)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        return f"{cell.written} {rows.pictures[cell.column].faults[cell.row].why}"
