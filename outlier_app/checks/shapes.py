"""A code that is not shaped like the others, such as INV-2O31 among INV-1042 and INV-1043."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np

from outlier_app.columns.cells import kind_of
from outlier_app.findings import Evidence
from outlier_app.phrases import quoted
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Cell, Check

SAMPLE_ROWS = 2_000
FEWEST_ROWS = 30
MOST_SHAPES = 3
LONGEST_CODE = 40
COMMON = 0.05  # the share of the cells that makes a shape one of the column's own
ODD = 0.025  # the largest share that the other shapes may have
STRENGTH = 1.5
_DIGIT, _LETTER = re.compile(r"[0-9]"), re.compile(r"[A-Za-z]")


@dataclass(frozen=True, eq=False)
class Shapes(Check):
    key = "shapes"
    stored = ("shapes",)
    finds = "a misshapen code"

    # By column. In a shape, 9 stands for a digit and A for a letter; 9… and A… for one or more.
    shapes: dict[str, list[str]]

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        shapes, sample = {}, rows.sample(SAMPLE_ROWS)
        for name in rows.preparation.names_with("identifier"):
            cells = rows.table.frame[name].iloc[sample].dropna()
            if kind_of(cells) == "text" and len(cells) >= FEWEST_ROWS:
                exact = Counter(
                    _LETTER.sub("A", _DIGIT.sub("9", str(cell))) for cell in cells.tolist()
                )
                loose = Counter[str]()
                for shape, count in exact.items():
                    loose[_of_any_length(shape)] += count
                own = _usual(exact)
                # Counters grow longer, so only a length that has no rival is a rule.
                own = own if len(set(map(_of_any_length, own))) == len(own) else []
                shapes[name] = own or _usual(loose)
        return cls({name: own for name, own in shapes.items() if own})

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for name, shapes in self.shapes.items():
            if name in rows.table.frame:
                pattern = "|".join(map(_pattern, shapes))
                fits = rows.cells(name).astype("str").str.fullmatch(f"(?:{pattern})", na=True)
                found = np.flatnonzero(~fits.to_numpy(bool))
                example = next(iter(rows.cells(name)[fits][:100].dropna()), None)
                strengths = np.full(len(found), STRENGTH)
                yield Evidence("misshapen", name, found, strengths, details=example)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        example = cell.detail or self.shapes[cell.column][0].replace("…", "")
        return f"{cell.stated}, which is not shaped like the others, such as {quoted(example)}"


def _usual(counts: Counter[str]) -> list[str]:
    usual = [shape for shape, count in counts.most_common() if count >= COMMON * counts.total()]
    others = counts.total() - sum(counts[shape] for shape in usual)
    codes = all("9" in shape and len(shape) <= LONGEST_CODE for shape in usual)
    return (
        usual
        if codes and len(usual) <= MOST_SHAPES and others <= max(2, ODD * counts.total())
        else []
    )


def _of_any_length(shape: str) -> str:
    return "".join(f"{sign}…" if sign in "9A" else "".join(run) for sign, run in groupby(shape))


def _pattern(shape: str) -> str:
    classes = {"9": "[0-9]", "A": "[A-Za-z]", "…": "+"}
    return "".join(
        classes.get(sign) or (sign if sign == " " else re.escape(sign)) for sign in shape
    )
