"""Values such as -999 that stand for a gap: a fault in a few cells, a habit in many."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.columns.cells import PLAIN, spelling
from outlier_app.findings import Evidence, Finding
from outlier_app.phrases import counted
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Cell, Check, roughly

KIND = "missing code"
STRENGTH = 2.0


@dataclass(frozen=True, eq=False)
class MissingCodes(Check):
    key = "missing_codes"
    stored = ("rare", "frequent")
    finds = "a missing-value code"
    hides_cells = True

    rare: dict[str, list[float]]
    frequent: dict[str, list[str]]  # those that the preparation found, and treats as gaps

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        given = set(map(spelling, settings.missing))
        frequent = {
            name: [code for code in codes if f"{name}={code}" not in given]
            for name, codes in rows.preparation.conventions.missing_in.items()
            if name in rows.values
        }
        rare = {}
        for name, kind in rows.preparation.kinds.items():
            values = rows.values[name]
            # A lone 99 or -1 is as likely a slip, which the other checks can tell.
            codes = [
                code
                for code in kind.missing_codes(values).values()
                if abs(code) > 900 or not kind.numeric
            ]
            rare[name] = [code for code in codes if (values == code).any()]
        return cls({name: codes for name, codes in rare.items() if codes}, frequent)

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for name, codes in self.rare.items():
            found = np.flatnonzero(np.isin(rows.values[name], codes))
            yield Evidence(
                KIND, name, found, np.full(len(found), STRENGTH), np.full(len(found), np.nan)
            )

    def remarks(self, rows: Prepared) -> Iterator[Finding]:
        for name, codes in self.frequent.items():
            kind, cells = rows.preparation.kinds[name], rows.table.frame[name]
            for code in codes:
                with_code, without = (
                    np.isnan(kind.read(cells, each)).sum()
                    for each in (PLAIN.adding(name, [code]).of(name), PLAIN)
                )
                if count := int(with_code - without):
                    text = (
                        f"{name} is {code} in {counted(count, 'row')}, which looks like a "
                        "missing-value code and was left out of the fit."
                    )
                    yield Finding(
                        row=None, column=name, kind=KIND, value=code, strength=0, sentence=text
                    )

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        text = f"{cell.stated}, which looks like a code for a missing value"
        return text if cell.expected is None else f"{text}: expect about {roughly(cell, rows)}"
