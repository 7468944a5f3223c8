"""What every check provides."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.findings import Evidence, Finding
from outlier_app.phrases import listing, number, quoted
from outlier_app.prepare.preparation import Prepared
from outlier_app.registry import Registered
from outlier_app.settings import Settings

_LONG_DECIMAL = re.compile(r"-?\d+\.\d{8,}(e[-+]?\d+)?")


class Cell(NamedTuple):
    """One entry of some evidence, with what a sentence needs."""

    row: int
    column: str  # empty for a whole row
    kind: str
    written: str | None
    expected: Any  # as in the evidence, or None
    detail: Any
    stated: str  # "amount is 9000"
    beside: dict[str, str]  # the other cells that are filled, as a sentence quotes them

    @property
    def context(self) -> str:
        """Such as "x 5.12 and y 5.15"."""
        return listing([f"{name} {text}" for name, text in self.beside.items()])


class Check(Registered):
    """A dataclass of what was learnt from the training rows. `stored` names what a model saves."""

    stored: ClassVar[tuple[str, ...]] = ()
    finds: ClassVar[str]  # completes "Flagged for ..."
    with_any_detector: ClassVar[bool] = False  # otherwise it runs under `auto` only
    stage: ClassVar[int] = 1  # checks run in this order
    hides_cells: ClassVar[bool] = False  # whether what it finds is a gap to later checks

    @classmethod
    def applies_to(cls, rows: Prepared) -> bool:
        """If not, it is neither fitted nor saved."""
        return True

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        return cls()

    def find(self, rows: Prepared) -> Iterable[Evidence]:
        """Unless the check is about other rows by nature, each row is judged on its own."""
        return ()

    def find_in_training(self, rows: Prepared) -> Iterable[Evidence]:
        """For checks that know the answer from fitting."""
        return self.find(rows)

    def remarks(self, rows: Prepared) -> Iterable[Finding]:
        """Findings on a whole column or table, which flag no row."""
        return ()

    def expect(self, rows: Prepared, column: str, positions: Ints) -> Floats:
        """What these cells should be, for other checks' findings; NaN if it cannot tell."""
        return np.full(len(positions), np.nan)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        raise NotImplementedError

    def sentences(self, cells: list[Cell], rows: Prepared) -> list[str]:
        """For a check that would otherwise look other cells up one by one."""
        return [self.sentence(each, rows) for each in cells]

    def findings(self, evidence: Evidence, chosen: Ints, rows: Prepared) -> Iterator[Finding]:
        """The records of the `chosen` entries of the evidence."""
        column, positions = evidence.column or "", evidence.rows[chosen]
        names = tuple(filter(None, (column, *evidence.beside)))
        written = {name: rows.table.written(name, positions) for name in names}
        quotes = {name: _quoted(written[name], name, column, positions, rows) for name in names}
        kind, cells = rows.preparation.kinds.get(column), []
        for at, (entry, row) in enumerate(zip(chosen.tolist(), positions.tolist(), strict=True)):
            expected, detail = (
                _entry(each, entry) for each in (evidence.expected, evidence.details)
            )
            texts = {name: own[at] for name, own in quotes.items()}
            value = written[column][at] if column else None
            stated = f"{column} is {texts.pop(column, None) or 'empty'}"
            beside = {name: text for name, text in texts.items() if text}
            cells.append(Cell(row, column, evidence.kind, value, expected, detail, stated, beside))
        sentences = self.sentences(cells, rows)
        for entry, cell, sentence in zip(chosen.tolist(), cells, sentences, strict=True):
            expected = cell.expected
            yield Finding(
                row=cell.row,
                column=evidence.column,
                kind=evidence.kind,
                value=cell.written,
                expected=kind.cell(expected) if kind and isinstance(expected, float) else expected,
                strength=float(evidence.strengths[entry]),
                sentence=sentence,
                oddities=(f"{column}: {evidence.kind}" if column else evidence.kind,),
                columns=names,
                evidence=evidence,
                entry=entry,
            )


def expected_by(
    checks: Iterable[Check],
    rows: Prepared,
    column: str,
    positions: Ints,
    known: Floats | None = None,
) -> Floats:
    """What these cells should be, by the first check that can tell, where it is not `known`."""
    expected = np.full(len(positions), np.nan) if known is None else known.copy()
    for check in checks:
        if len(unknown := np.flatnonzero(np.isnan(expected))):
            expected[unknown] = check.expect(rows, column, positions[unknown])
    return expected


def roughly(cell: Cell, rows: Prepared) -> str:
    """The expected value, with just the digits that tell it from the written one."""
    kind, value = rows.preparation.kinds[cell.column], rows.values[cell.column][cell.row]
    other = cell.expected * 2 if np.isnan(value) else value
    return kind.like(cell.written).roughly(cell.column, cell.expected, other)


def expected_text(finding: Finding, rows: Prepared) -> str:
    """The expected value as precisely as the finding's sentence has it; empty if there is none."""
    if finding.expected is None or isinstance(finding.expected, str):
        return finding.expected or ""
    assert finding.row is not None and finding.column
    value = finding.expected_value
    if (
        exact := rows.preparation.kinds[finding.column].like(finding.value).format(value)
    ) in finding.sentence:
        return exact
    cell = Cell(finding.row, finding.column, finding.kind, finding.value, value, None, "", {})
    return roughly(cell, rows)


def _entry(entries: Any, at: int) -> Any:
    entry = entries.item(at) if isinstance(entries, np.ndarray) else entries
    return None if isinstance(entry, float) and np.isnan(entry) else entry


def _quoted(
    texts: list[str | None], name: str, column: str, positions: Ints, rows: Prepared
) -> list[str]:
    """Values stand bare, and words in quotation marks."""
    cells, kind = rows.table.frame[name].iloc[positions], rows.preparation.kinds.get(name)
    bare = cells.notna().to_numpy() & (cells.dtype.kind in "iufbM")
    if kind and not kind.discrete:
        bare |= ~np.isnan(rows.values[name][positions])
    if kind and name != column:  # a peer that is a gap says nothing
        gaps = np.isnan(rows.values[name][positions])
        texts = [None if gap else text for text, gap in zip(texts, gaps, strict=True)]
    tidy = (" ".join((text or "").split()) for text in texts)
    return [
        text and (_tidy_value if is_value else quoted)(text)
        for text, is_value in zip(tidy, bare, strict=True)
    ]


def _tidy_value(text: str) -> str:
    return number(float(text)) if _LONG_DECIMAL.fullmatch(text) else text.removesuffix(" 00:00:00")
