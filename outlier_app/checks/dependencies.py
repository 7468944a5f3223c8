"""One column that fixes another, as a city does its state, or a mark its grade."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.category import COMMON_ROWS, Category
from outlier_app.columns.cells import present
from outlier_app.findings import Evidence
from outlier_app.kernels.searching import count_below, padded
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Cell, Check

SAMPLE_ROWS = 100_000
MOST_COLUMNS = 40
BINS = 64  # into which a quantity is cut when it is the key
DISSENT = 0.2  # with more of its rows against it, a key's value fixes nothing
LEAST_LIFT = 20  # the rule must make this many times fewer mistakes than a constant guess


@dataclass(frozen=True)
class Dependency:
    stored = ("key", "column", "edges", "fixed", "counts", "strength")

    key: str
    column: str
    edges: Floats | None  # of the key's bins, if it is a quantity
    fixed: Ints  # for each of the key's values or bins, or -1
    counts: Ints  # of the rows that agree
    strength: float


@dataclass(frozen=True, eq=False)
class Dependencies(Check):
    key = "dependencies"
    stored = ("identifiers", "rules")
    finds = "a category that another column contradicts"

    identifiers: dict[str, Category]  # those that repeat, such as postcodes
    rules: list[Dependency]

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        sample, identifiers = rows.sample(SAMPLE_ROWS), {}
        for name in rows.preparation.names_with("identifier")[:MOST_COLUMNS]:
            cells = rows.cells(name).iloc[sample]
            if cells.nunique() < cells.count() / 3 and (
                fitted := Category.fit(cells, rows.preparation.conventions, "none", False)
            ):
                identifiers[name] = fitted[0].for_checks(cells, fitted[1])[0]
        check = cls(identifiers, [])
        names = [*identifiers, *rows.preparation.plain[:MOST_COLUMNS]]
        targets = [
            name for name in names if (kind := check._category(rows, name)) and len(kind.names) > 1
        ]
        edges = (
            {
                name: None if check._category(rows, name) else _edges(rows.values[name][sample])
                for name in names
            }
            if targets
            else {}
        )
        codes = {name: check._codes(rows, name, edges[name], sample) + 1 for name in edges}
        for column in targets:
            for key in (name for name in names if name != column):
                if rule := _dependency(key, column, edges[key], codes[key], codes[column]):
                    check.rules.append(rule)
        return check

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for rule in self.rules:
            if {rule.key, rule.column} <= set(rows.table.frame.columns):
                keys, own = (
                    self._codes(rows, rule.key, rule.edges),
                    self._codes(rows, rule.column, None),
                )
                keys = np.where(keys < len(rule.fixed), keys, -1)
                expected = np.append(rule.fixed, -1)[keys]
                found = np.flatnonzero((expected >= 0) & (own >= 0) & (own != expected))
                kind = self._category(rows, rule.column)
                assert kind is not None
                names, counts = (
                    np.array(kind.names, object)[expected[found]],
                    rule.counts[keys[found]],
                )
                strengths = rule.strength * (1 + np.log(counts / COMMON_ROWS).clip(0) / 20)
                yield Evidence(
                    "contradiction", rule.column, found, strengths, names, (rule.key,), counts
                )

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        ((key, text),) = cell.beside.items()
        near = "" if self._category(rows, key) else "near "
        return f'{cell.stated}; {cell.detail:,} rows with {key} {near}{text} have "{cell.expected}"'

    def _category(self, rows: Prepared, name: str) -> Category | None:
        kind = self.identifiers.get(name) or rows.preparation.kinds[name]
        return kind if isinstance(kind, Category) else None

    def _codes(
        self, rows: Prepared, name: str, edges: Floats | None, chosen: Ints | slice = slice(None)
    ) -> Ints:
        """-1 for a gap or a rare name."""
        if name in self.identifiers:
            cells = rows.cells(name).iloc[chosen]
            values = self.identifiers[name].read(cells, rows.preparation.conventions)
        else:
            values = rows.preparation.kinds[name].comparable(rows.values[name][chosen])
        if kind := self._category(rows, name):
            return np.where(values < len(kind.names), values, -1).astype(np.int64)
        assert edges is not None
        return count_below(padded([edges]), 0, values) - np.isnan(values)


def _edges(values: Floats) -> Floats:
    """Halfway between neighbouring values, so that none is a training row's."""
    ordered = np.sort(present(values))
    bins = min(BINS, len(ordered) // 8)
    lower = np.unique(ordered[np.arange(1, bins) * len(ordered) // max(bins, 1)])
    lower = lower[lower < ordered[-1]] if len(lower) else lower
    return lower / 2 + ordered[np.searchsorted(ordered, lower, "right")] / 2


def _commonest(keys: Ints, own: Ints) -> tuple[Ints, Ints, Ints]:
    """For each key, its rows, their commonest category, and how many have that.

    The codes given count from 1, with 0 for a gap; those returned count from 0.
    """
    height, width = int(keys.max()) + 1, int(own.max(initial=1)) + 1
    if height * width <= 4 * len(keys):
        table = np.bincount(keys * width + own, minlength=height * width).reshape(-1, width)[1:, 1:]
        table = table[: np.flatnonzero(table.any(axis=1)).max(initial=-1) + 1]
        return table.sum(axis=1), table.argmax(axis=1), table.max(axis=1)
    known = (keys > 0) & (own > 0)
    keys, own = keys[known] - 1, own[known] - 1
    sizes = np.bincount(keys)
    pairs, tallies = np.unique(keys * width + own, return_counts=True)
    # One number that is highest for the commonest category, and among equals for the first.
    best = np.full(len(sizes), width - 1)
    np.maximum.at(best, pairs // width, tallies * width + width - 1 - pairs % width)
    return sizes, width - 1 - best % width, best // width


def _dependency(
    key: str, column: str, edges: Floats | None, keys: Ints, own: Ints
) -> Dependency | None:
    sizes, fixed, counts = _commonest(keys, own)
    if sizes.sum() < 2 * LEAST_LIFT:
        return None
    dissent = sizes - counts
    settled = (counts >= COMMON_ROWS - 1) & (dissent <= DISSENT * sizes)
    settled &= (dissent < COMMON_ROWS) | (dissent < 0.05 * sizes)
    if edges is not None:  # a bin beside a change of category may straddle it
        changes = np.r_[False, fixed[1:] != fixed[:-1], False]
        if changes.sum() > len(sizes) / 5 or (~settled).sum() > changes.sum() + 2:
            return None
        settled &= ~changes[:-1] & ~changes[1:]
    covered = sizes[settled].sum()
    if covered < 0.6 * sizes[sizes >= COMMON_ROWS].sum() or settled.sum() < 2:
        return None
    lift = (covered - np.bincount(fixed[settled], counts[settled]).max()) / (
        dissent[settled].sum() + 1
    )
    if lift < LEAST_LIFT * (1 if edges is None else 3):  # overlapping ranges come close to a rule
        return None
    strength = 1 + min(np.log(lift / LEAST_LIFT) / 5, 0.6)
    return Dependency(key, column, edges, np.where(settled, fixed, -1), counts, float(strength))
