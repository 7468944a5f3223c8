"""Cells that do not parse as their column's number, date or time, such as 7O.5 or >2400."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.cells import category_key, kind_of
from outlier_app.findings import Evidence, Finding
from outlier_app.phrases import counted, quoted
from outlier_app.prepare.fitting import FREQUENT_CODE
from outlier_app.prepare.preparation import Prepared
from outlier_app.read.values.cells import is_failed_formula, is_gap
from outlier_app.settings import Settings

from .check import Cell, Check, roughly

STRENGTH = 4.0
_LOOKALIKES = str.maketrans("OoQlIi|SsBZz", "000111155822")
_LIMIT = re.compile(r"[<>≤≥]|.*\d\+$")


@dataclass(frozen=True, eq=False)
class Unreadable(Check):
    key = "unreadable"
    stored = ("markers",)
    finds = "a cell that cannot be read"

    markers: dict[str, list[str]]  # by column: words that many cells have, such as "pending"

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        markers = {}
        for name, _, texts in _unread_cells(rows):
            frequent = [text for text, count in Counter(texts).items() if count >= FREQUENT_CODE]
            repairs = _repairs(frequent, name, rows)
            markers[name] = [
                text for text, meant in zip(frequent, repairs, strict=True) if np.isnan(meant)
            ]
        return cls(markers)

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for name, positions, texts in _unread_cells(rows):
            kept = ~pd.Index(texts).isin(self.markers.get(name, []))
            texts = [text for text, keep in zip(texts, kept, strict=True) if keep]
            meant = _repairs(texts, name, rows)
            strengths = _strengths(texts, name, rows)
            yield Evidence(
                "unreadable", name, positions[kept], strengths, meant, details=~np.isnan(meant)
            )

    def remarks(self, rows: Prepared) -> Iterator[Finding]:
        for name, _, texts in _unread_cells(rows) if any(self.markers.values()) else ():
            counts = Counter(texts)
            for text in filter(counts.get, self.markers.get(name, [])):
                where = counted(counts[text], "row")
                sentence = f"{name} is {quoted(text)} in {where}, which is taken for a gap."
                yield Finding(
                    row=None,
                    column=name,
                    kind="missing code",
                    value=text,
                    strength=0,
                    sentence=sentence,
                )

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        kind = rows.preparation.kinds[cell.column]
        if (cell.written or "").startswith("=") and is_failed_formula(cell.written or ""):
            return f"{cell.stated}, a formula that was never calculated"
        if _LIMIT.match(cell.written or ""):
            return f"{cell.stated}, a limit and not a {kind.key}"
        text = f"{cell.stated}, which is not a {kind.key}"
        if cell.detail:
            return f"{text}: it may be a typo for {kind.format(cell.expected)}"
        return text if cell.expected is None else f"{text}: expect about {roughly(cell, rows)}"


def _unread_cells(rows: Prepared) -> Iterator[tuple[str, Ints, list[str]]]:
    for name in rows.preparation.plain:
        kind = rows.preparation.kinds[name]
        positions = rows.table.unparsed.get(name, np.zeros(0, np.int64))
        if not kind.discrete and kind_of(cells := rows.table.frame[name]) == "text":
            unread = cells.notna().to_numpy() & np.isnan(rows.values[name])
            positions = np.union1d(positions, np.flatnonzero(unread))
        if not np.isnan(rows.values[name]).any():
            continue
        positions = np.setdiff1d(positions, rows.subtotals)
        texts = [(text or "").strip() for text in rows.table.written(name, positions)]
        codes = set(map(category_key, rows.preparation.conventions.of(name).missing))
        kept = [
            at
            for at, text in enumerate(texts)
            if (not is_gap(text) or is_failed_formula(text)) and category_key(text) not in codes
        ]
        if kept:
            yield name, positions[kept], [texts[at] for at in kept]


def _strengths(texts: list[str], name: str, rows: Prepared) -> Floats:
    """A limit at the edge of the column's values, as <1 often is, hides little."""
    limits = np.array([bool(_LIMIT.match(text)) for text in texts], bool)
    bounds = _read([text.strip("<>≤≥=+ ") for text in texts], name, rows)
    low, middle, high = (
        np.nanquantile(rows.values[name][rows.sample(2_000)], [0.1, 0.5, 0.9])
        if limits.any()
        else (0, 0, 1)
    )
    distances = np.nan_to_num(np.abs(bounds - middle) / ((high - low) or 1))
    return np.where(limits, np.minimum(STRENGTH / 2 + np.log1p(distances), STRENGTH), STRENGTH)


def _repairs(texts: list[str], name: str, rows: Prepared) -> Floats:
    """What each cell reads as with a doubled mark, a look-alike letter or a stray sign undone."""
    return _read([_mended(text) for text in texts], name, rows)


def _read(texts: Sequence[str | None], name: str, rows: Prepared) -> Floats:
    conventions = rows.preparation.conventions.spelt_as(rows.table.options)
    kind = rows.preparation.kinds[name]
    return kind.read(pd.Series(texts, dtype="str"), conventions) if texts else np.zeros(0)


def _mended(text: str) -> str | None:
    if _LIMIT.match(text) or sum(map(str.isdigit, text)) < max(1, sum(map(str.isalpha, text)) - 1):
        return None
    text = re.sub(r"^([^.]*\.[^.]+)\.\..*", r"\1", text)  # a second point ends the number
    text = re.sub(r"([.,:/-])[.,]*\1+|(?<=\d) (?=[\d.,])|(?<=[.,]) (?=\d)", r"\1", text)
    if re.fullmatch(r"[-\d.,:/ OoQlIi|SsBZz]+", text) and not re.search(r"\d ?[sSB]$", text):
        return text.translate(_LOOKALIKES)
    return text.strip("'`\"*?!#~_;") if re.fullmatch(r"\W*[\d.,]+\W*", text) else None
