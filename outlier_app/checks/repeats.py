"""A key that comes twice, or a row that repeats another more closely than chance would.

This check is about other rows by nature: it compares the rows that are scored together.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Ints
from outlier_app.columns.cells import present
from outlier_app.findings import Evidence, Finding
from outlier_app.kernels.hashing import hash_column
from outlier_app.phrases import counted, listing
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Cell, Check

FEWEST_ROWS = 20
UNIQUE = 0.97  # the share of different values that makes an identifier a key
MOST_COPIES = 3  # more are a habit of the table, such as rows of zeros
MOST_COLUMNS = 40
BY_CHANCE = 0.1  # repeats are flagged if chance would give less than this share of them
HEAD_ROWS = 20_000  # that show how often two cells agree

_Repeats = tuple[Ints, Ints, Ints]


@dataclass(frozen=True, eq=False)
class Repeats(Check):
    key = "repeats"
    stored = ("keys", "compared", "flags_rows", "training_rows")
    finds = "repeating another row"

    keys: list[str]
    compared: list[str]  # the other columns, in all of which a repeated row agrees
    flags_rows: bool
    training_rows: int
    in_training: dict[str | None, _Repeats] = field(default_factory=dict)  # by key, or of rows

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings | None = None) -> Self:
        if (size := len(rows.matrix)) < FEWEST_ROWS:
            return cls([], [], False, size)
        columns = (each for each in rows.preparation.columns if each.name in rows.table.frame)
        roles = {each.name: each.role for each in columns}
        identifiers = [name for name, role in roles.items() if role == "identifier"]
        found: dict[str | None, _Repeats] = {}
        for name in identifiers:
            cells = rows.cells(name)
            if _is_key(cells.dropna(), len((own := _repeated_cells(cells))[0])):
                found[name] = own
        keys = list(filter(None, found))
        compared = [
            name
            for name, role in roles.items()
            if role not in ("label", "ignored") and name not in keys
        ]
        # In a series, a row that repeats another also repeats its time, which `stamps` reports.
        if len(compared) < 3 or rows.preparation.shape.measures:
            return cls(keys, [], False, size, found)
        whole = _row_hashes(rows, compared)
        copies = (own := repeats_in(whole))[2]
        most = BY_CHANCE * max(len(copies), 1)
        flags_rows = (
            np.sum(copies > MOST_COPIES) <= len(copies) / 4
            and _equal_amounts(rows, len(copies)) < most
            and all(x < most for x in _repeats_by_chance(rows, compared, whole, len(copies)))
        )
        return cls(
            keys, compared, bool(flags_rows), size, found | {None: own} if flags_rows else found
        )

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        return self._confirmed(rows)._evidence(rows, {})

    def find_in_training(self, rows: Prepared) -> Iterator[Evidence]:
        return self._evidence(rows, self.in_training)

    def _evidence(self, rows: Prepared, known: Mapping[str | None, _Repeats]) -> Iterator[Evidence]:
        for name in filter(rows.table.frame.__contains__, self.keys):
            later, first, _ = known.get(name) or _repeated_cells(rows.cells(name))
            strengths = np.full(len(later), 1.6)
            yield Evidence("repeated key", name, later, strengths, details=first, twins=first)
        if self.flags_rows:
            later, first = self._repeated_rows(rows, MOST_COPIES, known.get(None))
            strengths = np.full(len(later), 1.01)
            yield Evidence("repeated row", None, later, strengths, details=first, twins=first)

    def remarks(self, rows: Prepared) -> Iterator[Finding]:
        if not self.flags_rows and (count := len(self._repeated_rows(rows, len(rows.matrix))[0])):
            text = (
                f"The table has {counted(count, 'repeat')} of earlier rows, which are not flagged: "
                "rows that are nearly the same are common too, so chance may explain them."
            )
            yield Finding(row=None, kind="repeated rows", strength=0, sentence=text)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        if cell.column:
            twin = rows.table.row_name(cell.detail)
            return f"{cell.stated}, as in {twin}; nearly all other rows have their own"
        keys = [name for name in self.keys if name in rows.table.frame]
        return (
            f"the row repeats {rows.table.row_name(cell.detail)}"
            + f", whatever its {listing(keys)}" * bool(keys)
        )

    def _confirmed(self, rows: Prepared) -> Self:
        """Chance repeats grow with the square of the rows, so a larger table must show the rule."""
        if len(rows.matrix) <= 2 * self.training_rows or not (self.keys or self.flags_rows):
            return self
        own = self.fit(rows)
        keys = [name for name in self.keys if name in own.keys]
        flags_rows = self.flags_rows and own.flags_rows and own.compared == self.compared
        return replace(self, keys=keys, flags_rows=flags_rows)

    def _repeated_rows(
        self, rows: Prepared, most_copies: int, known: _Repeats | None = None
    ) -> tuple[Ints, Ints]:
        if not self.compared or not set(self.compared) <= set(rows.table.frame.columns):
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        later, first, copies = known or repeats_in(_row_hashes(rows, self.compared))
        filled = sum(~np.isnan(values[later]) for values in rows.values.values())
        kept = (copies <= most_copies) & (filled > len(rows.values) / 2)
        return later[kept], first[kept]


def _hashes(cells: pd.Series, place: int) -> np.ndarray:
    has_bits = isinstance(cells.dtype, np.dtype) and cells.dtype.str[1:3] in ("i8", "f8", "M8")
    codes = cells.to_numpy() if has_bits else pd.factorize(cells)[0]
    hash_column(codes.view(np.uint64), place, hashes := np.empty(len(cells), np.uint64))
    return hashes


def _repeated_cells(cells: pd.Series) -> _Repeats:
    filled = np.flatnonzero(cells.notna())
    later, first, copies = repeats_in(_hashes(cells, 0)[filled])
    return filled[later], filled[first], copies


def _row_hashes(rows: Prepared, names: list[str]) -> np.ndarray:
    """The sum of its cells' hashes names a row; a minus leaves a column out."""
    whole = np.zeros(len(rows.table.frame), np.uint64)
    for at, name in enumerate(names):
        whole += _hashes(rows.table.frame[name], at)
    return whole


def repeats_in(names: np.ndarray) -> _Repeats:
    """The rows whose name came before, where it came first, and how often it comes."""
    # Sorting is quicker than a hash table of all names, and leaves only those that repeat.
    ordered = np.sort(names)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    rows = np.flatnonzero(pd.Series(names, copy=False).isin(repeated))
    codes = pd.factorize(names[rows])[0]
    is_new = codes > np.maximum.accumulate(np.r_[-1, codes])[:-1]
    later = np.flatnonzero(~is_new)
    return rows[later], rows[is_new][codes[later]], np.bincount(codes)[codes[later]]


def _repeats_by_chance(
    rows: Prepared, names: list[str], whole: np.ndarray, repeats: int
) -> Iterator[float]:
    """From independent columns, and from the rows that agree in all columns but one."""
    columns = [rows.table.frame[name] for name in names]
    counts = [np.unique(_hashes(x.iloc[:HEAD_ROWS], 0), return_counts=True)[1] for x in columns]
    matches = np.array([((each * (each - 1.0)).sum() + 1) / each.sum() ** 2 for each in counts])
    yield len(whole) ** 2 / 2 * matches.prod()
    for at in np.argsort(-matches)[:MOST_COLUMNS].tolist() if repeats else ():
        if matches[at] < 0.95:
            others = np.sort(whole - _hashes(columns[at], at))
            near = np.count_nonzero(others[1:] == others[:-1]) - repeats
            yield near * matches[at] / (1 - matches[at])


def _equal_amounts(rows: Prepared, repeats: int) -> float:
    """Where an amount fixes the rest of its row, equal ones are as likely as adjacent ones."""
    for name in rows.preparation.numeric[:MOST_COLUMNS] if repeats else ():
        steps = np.diff(np.sort(present(rows.values[name])))
        if steps.any() and np.sum(steps == 0) < 2 * repeats:
            return np.sum(np.isclose(steps, steps[steps > 0].min(), atol=0)[steps > 0]) / 2 - 0.5
    return 0.0


def _is_key(cells: pd.Series, repeats: int) -> bool:
    """Nearly unique, and a code, whose few repeats chance does not explain."""
    if len(cells) < FEWEST_ROWS or repeats > max(2, (1 - UNIQUE) * len(cells)):
        return False
    texts = cells.iloc[:: -(-len(cells) // 1000)].astype("str")
    if texts.str.contains(r"\d|@").mean() < 0.9:  # names, which people do share
        return False
    if not repeats and len(cells) > 5_000:
        return True
    # Chance gives one equal pair for nine that differ in their last digit alone.
    codes = cells.drop_duplicates().astype("str").str.removesuffix(".0")
    sizes = codes.str.replace(r"\d(\D*)$", r"\1", regex=True).value_counts()
    by_chance = (sizes * (sizes - 1)).sum() / 18
    if by_chance > 0.4 * len(codes):  # a counter, which leaves no number out
        return True
    return not (by_chance > 0.1 and by_chance / 5 - 1 < repeats < 3 * by_chance + 2)
