"""Texts that are off the topic, and pictures that do not belong or have a flaw."""

import math
from collections.abc import Iterator

import numpy as np

from outlier_app.arrays import Bools
from outlier_app.columns.cells import spelling
from outlier_app.columns.embedded import Embedded
from outlier_app.columns.kind import ColumnKind
from outlier_app.columns.picture import Pictures
from outlier_app.embed.usual_range import strengths_of
from outlier_app.findings import Evidence
from outlier_app.phrases import shortened
from outlier_app.prepare.preparation import Prepared

from .check import Cell, Check

OFF_TOPIC, STRANGER, FLAW = "off topic", "unlike the others", "flaw"
LONGEST_QUOTE = 80
LOCAL = 0.6  # the most that a picture's median patch has of the distance of a flaw's patches
_PLACES = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)


class Strangers(Check):
    """The column's kind has measured every cell. This turns the measures into findings."""

    key = "strangers"
    finds = "a picture or text that is unlike the others"
    stage = 2

    @classmethod
    def applies_to(cls, rows: Prepared) -> bool:
        return bool(rows.contents)

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for name in rows.contents:
            known = np.flatnonzero(~np.isnan(rows.values[name]))
            strengths = strengths_of(rows.values[name][known])
            if (pictures := rows.pictures.get(name)) is None:
                yield Evidence(OFF_TOPIC, name, known, strengths)
                continue
            is_local = _has_a_flaw(pictures, rows.preparation.kinds[name])[known]
            for kind, own in ((FLAW, is_local), (STRANGER, ~is_local)):
                yield Evidence(kind, name, known[own], strengths[own])

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        # A row below the cut is worded too when the user flags more rows, or selects it.
        is_clear = rows.values[cell.column][cell.row] >= 1
        unlike = "unlike" if is_clear else "somewhat unlike"
        if cell.kind == OFF_TOPIC:
            verdict = "is off the topic" if is_clear else "is unusual"
            return f"{quoted_text(cell.written)} {verdict}: it is {unlike} the rest of the column"
        if cell.kind == STRANGER:
            return f"{cell.written} is {unlike} the other pictures" + ", and may not belong" * bool(
                is_clear
            )
        place = _place_of(rows.pictures[cell.column].heat[cell.row])
        return f"{cell.written} has a spot {place} that is {unlike} anything in similar pictures"


def quoted_text(written: str | None) -> str:
    return f'"{shortened(spelling(written), LONGEST_QUOTE)}"'


def _has_a_flaw(pictures: Pictures, kind: ColumnKind) -> Bools:
    """Whether a picture is odd in one place, and otherwise of the same sort as the others."""
    assert isinstance(kind, Embedded)
    heat = pictures.heat.astype(np.float32)
    beyond = pictures.as_a_whole * kind.neighbourhood.usual.reach
    is_other = (pictures.as_a_whole > pictures.in_a_part) & (beyond > kind.plain_distance)
    return ~is_other & (np.median(heat, axis=1) < LOCAL * heat.max(axis=1))


def _place_of(heat: np.ndarray) -> str:
    side = math.isqrt(len(heat))
    down, across = (int((at + 0.5) * 3 / side) for at in divmod(int(heat.argmax()), side))
    return _PLACES[down][across]
