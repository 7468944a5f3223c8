"""An amount in another currency than the rest of its column."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.findings import Evidence
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Cell, Check

SAMPLE_ROWS = 1_000
USUAL = 0.05  # a currency with this share of the cells is one of the column's own
STRENGTH = 3.0
_CURRENCY = re.compile(r"[A-Z]{0,3}[$€£¥₹₩₽₺₪₫฿₴₦]|\b[A-Z]{3}\b|%|kr\b|zł")


@dataclass(frozen=True, eq=False)
class Currencies(Check):
    key = "currencies"
    stored = ("usual",)
    finds = "another currency"
    hides_cells = True

    usual: dict[str, list[str]]  # by column, the commonest first

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        usual, sample = {}, rows.sample(SAMPLE_ROWS)
        for name in rows.preparation.numeric:
            if _written_as_text(rows, name) is not None:
                texts = list(filter(None, rows.table.written(name, sample)))
                signs = Counter(found[0] for found in map(_CURRENCY.search, texts) if found)
                if signs.total() > len(texts) / 2:
                    usual[name] = [
                        sign for sign, count in signs.most_common() if count > USUAL * len(texts)
                    ]
        return cls({name: signs for name, signs in usual.items() if signs})

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for name, signs in self.usual.items():
            if (texts := _written_as_text(rows, name)) is None:
                continue
            own = texts.str.contains("|".join(map(re.escape, signs)), na=True).to_numpy(bool)
            rest = np.flatnonzero(~own & ~np.isnan(rows.values[name]))
            found = rest[[bool(_CURRENCY.search(text)) for text in texts.iloc[rest]]]
            yield Evidence("other currency", name, found, np.full(len(found), STRENGTH))

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        return f"{cell.stated}; the other rows are in {' or '.join(self.usual[cell.column])}"


def _written_as_text(rows: Prepared, name: str) -> pd.Series | None:
    table = rows.table
    if table.original is None or name in table.retyped:
        return None
    cells = table.original.iloc[:, table.frame.columns.get_loc(name)]
    return cells.astype("str") if cells.dtype.kind == "O" else None
