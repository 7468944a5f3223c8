"""A fraction in a column of whole numbers, such as 1.5 items or 3.5 stars."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.columns.cells import present
from outlier_app.findings import Evidence
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Cell, Check, roughly

SAMPLE_ROWS = 50_000
RARE = 0.004  # the largest share of the cells, zeros aside, that may be fractions
MOST_LEVELS = 30  # measurements take more values, and are only rounded by custom
STRENGTH = 1.1


@dataclass(frozen=True, eq=False)
class Fractions(Check):
    key = "fractions"
    stored = ("names",)
    finds = "a fraction among whole numbers"
    hides_cells = True

    names: list[str]

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        sample, names = rows.sample(SAMPLE_ROWS), []
        for name in rows.preparation.numeric:
            values = present(rows.values[name][sample])
            few = np.count_nonzero(values != np.floor(values)) + 0.5 < RARE * np.count_nonzero(
                values
            )
            if few and len(np.unique(values)) <= MOST_LEVELS:
                names.append(name)
        return cls(names)

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for name in self.names:
            found = np.flatnonzero(rows.values[name] > np.floor(rows.values[name]))
            yield Evidence(
                "fraction", name, found, np.full(len(found), STRENGTH), np.full(len(found), np.nan)
            )

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        text = f"{cell.stated}, though nearly all other rows have a whole number"
        return text if cell.expected is None else f"{text}: expect about {roughly(cell, rows)}"
