"""A table beside its review: the key, the last run's rows, and the rows that the review stores."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Ints
from outlier_app.columns.cells import sample_of
from outlier_app.errors import InputError
from outlier_app.phrases import listing, quoted
from outlier_app.read.earlier import exported_columns
from outlier_app.settings import AUTOMATIC
from outlier_app.store.reviews import (
    CELL_HASH,
    KEY_HASH,
    Layout,
    Records,
    ReviewFile,
    Run,
    StoredRow,
    now,
)
from outlier_app.table import Table

from .hashes import RowHashes, column_hashes, digest_of, with_copies
from .keys import Key, choose_key, counts_rows
from .pairing import Pairing, are_alike, pair_rows

KEPT_RUNS = 12  # that the size of this table is compared with
SAMPLE_ROWS = 2_000
RENAMED = 0.8  # the share of a column's values that must be in the one that took its place
MOST_RENAMED = 20


class OtherTable(InputError):
    """The review is that of another table."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Match:
    """It keeps the last run as it was found, so "new" means the same for as long as it is used."""

    file: ReviewFile
    table: Table
    key: Key
    hashes: RowHashes
    settings: Mapping[str, Any]  # as stored
    runs: Sequence[Run]  # the latest first
    earlier: RowHashes | None  # the last run's rows, under today's column names
    profile: dict[str, Any] | None  # the last run's
    renamed: Mapping[str, str]  # today's name for each earlier one that differs
    visited: str = ""  # when a page matched it: see `resumed`

    @classmethod
    def of(cls, file: ReviewFile, table: Table, key: Any = AUTOMATIC) -> Self:
        """Raises `OtherTable` if the two have too little in common."""
        with file.reading() as records:
            settings, runs = records.settings(), records.runs(KEPT_RUNS)
            last, profile = records.last_hashes(), records.last_profile()
        keys = last.pop(None, None)
        if not (names := own_columns(table)):
            raise InputError(f"{table.name} has no columns to review.")
        renamed = _renamed(table, names, last, settings.get("renamed", {}))
        stored = settings.get("key", {"columns": [], "named": False})
        earlier_key = Key(_under(renamed, stored["columns"]), stored["named"])
        chosen = choose_key(table, names, key, earlier_key)
        earlier = None
        if runs:
            cells = dict(zip(_under(renamed, last), last.values(), strict=True))
            earlier = RowHashes(cells, _under(renamed, runs[0].layout.key), keys)
        match = cls(
            file=file,
            table=table,
            key=chosen,
            hashes=RowHashes.of(table, names, chosen.columns),
            settings=settings,
            runs=runs,
            earlier=earlier,
            profile=profile,
            renamed=renamed,
        )
        match._check_same_table()
        return match

    @classmethod
    def apart(cls, file: ReviewFile, table: Table) -> Self:
        """For a drawing or a bundled dataset, which has verdicts, but no key and no last run."""
        return cls(
            file=file,
            table=table,
            key=Key(),
            hashes=RowHashes.of(table, own_columns(table), ()),
            settings={},
            runs=(),
            earlier=None,
            profile=None,
            renamed={},
            visited=datetime.min.isoformat(),
        )

    def resumed(self) -> Self:
        """For a page, where what came with these rows is new however often they are opened."""
        resumed = copy(self)  # with its pairing
        vars(resumed)["visited"] = now()
        return resumed

    def with_key(self, given: Any) -> Self:
        """Against the same last run, which the file may no longer hold."""
        names = list(self.hashes.cells)
        key = choose_key(self.table, names, given, self.key)
        return replace(self, key=key, hashes=RowHashes.of(self.table, names, key.columns))

    @property
    def opening(self) -> Run | None:
        """On a page, the run that first had these very rows."""
        alike = (run for run in reversed(self.runs) if run.digest == self.digest)
        return next(alike, None) if self.visited else None

    @property
    def since(self) -> str | None:
        """When the run was that this one is set against."""
        if self.opening:
            return self.opening.summary["since"]
        return self.runs[0].made if self.runs else None

    @property
    def seen_until(self) -> int:
        """The last run whose flags count as seen."""
        if self.opening:
            return self.opening.number - 1
        return self.runs[0].number if self.runs else 0

    def is_recent(self, made: str) -> bool:
        """On a page, whether a decision was made since these rows were first shown."""
        return bool(self.visited) and made >= (self.opening.made if self.opening else self.visited)

    @cached_property
    def has_copy(self) -> Bools:
        """For each row, whether another is the same but for its key."""
        names = [name for name in self.hashes.cells if name not in self.key.columns]
        return pd.Index(self.hashes.content(names)).duplicated(keep=False)

    @cached_property
    def pairing(self) -> Pairing:
        if self.earlier is None:
            return Pairing(np.zeros(0, np.int64), len(self.table), np.zeros(0, np.int64))
        return pair_rows(self.earlier, self.hashes, counts_rows(self.table, self.key))

    @cached_property
    def digest(self) -> str:
        """Of the rows in any order, and of the currencies and units that their hashes leave out."""
        units = sorted(note.text for note in self.table.notes if note.kind == "unit")
        return digest_of([sorted(self.hashes.cells), self.hashes.total, units])

    @property
    def is_rerun(self) -> bool:
        """Whether the last run had these very rows."""
        return bool(self.runs) and self.runs[0].digest == self.digest

    def names(self, earlier: Iterable[str]) -> tuple[str, ...]:
        return _under(self.renamed, earlier)

    def key_texts(self, rows: Sequence[int]) -> list[str | None]:
        cells = (self.table.written(name, np.array(rows, int)) for name in self.key.columns)
        texts = [", ".join(filter(None, own)) or None for own in zip(*cells, strict=True)]
        return texts if self.key.columns else [None] * len(rows)

    def locate(self, stored: Mapping[int, StoredRow]) -> dict[int, int]:
        """The position of each stored row that the table has."""
        by_layout: dict[Layout, dict[int, StoredRow]] = defaultdict(dict)
        for number, row in stored.items():
            by_layout[row.layout][number] = row
        found: dict[int, int] = {}
        for layout, own in by_layout.items():
            places = self._places(layout, list(own.values())).tolist()
            found |= {number: at for number, at in zip(own, places, strict=True) if at >= 0}
        return found

    def store_rows(self, records: Records, rows: Collection[int], all: bool) -> dict[int, int]:
        """The number of each of these rows in the file, where they are stored as they now are.

        So are `all` the others that it holds, if asked.
        """
        stored = records.rows()
        numbers = {row: number for number, row in reversed(self.locate(stored).items())}
        wanted = [*numbers, *(row for row in rows if row not in numbers)] if all else [*rows]
        for row, today in zip(wanted, self._as_stored(wanted), strict=True):
            if row not in numbers or stored[numbers[row]] != today:
                numbers[row] = records.keep_row(numbers.get(row), today)
        return numbers

    def _as_stored(self, rows: list[int]) -> list[StoredRow]:
        hashes = self.hashes
        copies = hashes.numbered(hashes.cells)[1][rows].tolist()
        keys = [
            hashes.keys[row].tobytes() if hashes.keys is not None and self._own_key[row] else None
            for row in rows
        ]
        parts = zip(hashes.packed(rows), copies, keys, self.key_texts(rows), strict=True)
        return [StoredRow(hashes.layout, *own) for own in parts]

    @cached_property
    def _own_key(self) -> Bools:
        return ~pd.Index(self.hashes.keys).duplicated(keep=False) & (self.hashes.keys != 0)

    def _places(self, layout: Layout, rows: list[StoredRow]) -> Ints:
        """As it is; or by way of the last run; or, if that run lacked the row, by its key."""
        cells = np.frombuffer(b"".join(row.cells for row in rows), CELL_HASH).reshape(len(rows), -1)
        keys = np.frombuffer(b"".join(row.key_hash or bytes(8) for row in rows), KEY_HASH)
        columns = dict(zip(self.names(layout.columns), cells.T, strict=True))
        stored = RowHashes(columns, self.names(layout.key), keys if layout.key else None)
        copies = np.array([row.copy for row in rows])

        def identical_in(others: RowHashes, left_out: Collection[str] = ()) -> Ints:
            names = [name for name in stored.shared_with(others) if name not in left_out]
            if 2 * len(names) < len(columns):
                return np.full(len(rows), -1)
            return others.numbered(names)[0].get_indexer(with_copies(stored.content(names), copies))

        places, settled = identical_in(self.hashes), np.zeros(len(rows), bool)
        if self.earlier is not None:
            before = identical_in(self.earlier)
            settled = (before >= 0) & ((places < 0) | (columns.keys() != self.hashes.cells.keys()))
            places[settled] = self.pairing.places[before[settled]]
        if (lost := np.flatnonzero((places < 0) & ~settled)).size:
            if counts_rows(self.table, self.key):
                places[lost] = identical_in(self.hashes, self.key.columns)[lost]
            self._place_by_key(stored, lost[(keys[lost] != 0) & (places[lost] < 0)], places)
        return places

    def _place_by_key(self, stored: RowHashes, lost: Ints, places: Ints) -> None:
        if len(lost) and (keys := self.hashes.keys_beside(stored)):
            rows = np.flatnonzero(pd.Index(keys[0]).isin(keys[1][lost]))
            rows = rows[~pd.Index(keys[0][rows]).duplicated(keep=False)]
            found = pd.Index(keys[0][rows]).get_indexer(keys[1][lost])
            lost, rows = lost[found >= 0], rows[found[found >= 0]]
            doubtful = counts_rows(self.table, self.key)
            kept = are_alike(stored, lost, self.hashes, rows) if doubtful else slice(None)
            places[lost[kept]] = rows[kept]

    def _check_same_table(self) -> None:
        if self.earlier is None:
            return
        earlier, today = self.earlier.cells.keys(), self.hashes.cells.keys()
        shared = len(earlier & today)
        if 2 * shared > len(earlier | today):
            return
        if not shared or 2 * (len(self.pairing.added) + len(self.pairing.changed)) > len(
            self.table
        ):
            raise OtherTable(
                f"{self.file.path} is the review of another table, which has the columns "
                f"{listing(list(map(quoted, earlier)))}. Give {self.table.name} its own."
            )


def own_columns(table: Table) -> list[str]:
    added = exported_columns(table)
    return [name for name in table.frame.columns if name not in added]


def _under(renamed: Mapping[str, str], names: Iterable[Any]) -> tuple[str, ...]:
    return tuple(renamed.get(name, name) for name in names)


def _renamed(
    table: Table, names: Sequence[str], last: Mapping[Any, np.ndarray], known: Mapping[str, str]
) -> dict[str, str]:
    """A column that is gone was renamed if a new one has its values, and no other."""
    gone = [name for name in last if name not in names]
    fresh = [name for name in names if name not in last][:MOST_RENAMED] if gone else []
    come = {name: pd.Index(column_hashes(table, name).astype(CELL_HASH)) for name in fresh}
    found = {}
    for old in gone[:MOST_RENAMED]:
        values = pd.Index(sample_of(last[old], SAMPLE_ROWS)).unique()
        alike = [
            new
            for new, own in come.items()
            if values.isin(own[own.isin(values)]).mean() >= RENAMED
            and own.isin(last[old]).mean() > 1 - RENAMED
            # Many columns hold just yes and no.
            and (len(values) > 3 or names.index(new) == list(last).index(old))
        ]
        if len(alike) == 1:
            found[old] = alike[0]
            del come[alike[0]]
    earlier = {old: found.get(new, new) for old, new in known.items()}
    return {old: new for old, new in (earlier | found).items() if old not in names}
