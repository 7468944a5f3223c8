"""Which row of the last run is which row of this one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Ints
from outlier_app.columns.cells import sample_of

from .hashes import Hashes, RowHashes, numbered

SAMPLE_ROWS = 2_000
DISTINCT = 0.9  # the share of the rows that the other columns must tell apart
BY_CHANCE = 0.01  # the accepted risk that a new row passes for a changed one


@dataclass(frozen=True, eq=False)
class Pairing:
    places: Ints  # of each earlier row in the table; -1 if it is gone
    rows: int  # in the table
    changed: Ints  # positions in the table

    @cached_property
    def added(self) -> Ints:
        return np.flatnonzero(_unclaimed(self.places, self.rows))

    @property
    def removed(self) -> int:
        return int(np.count_nonzero(self.places < 0))


def pair_rows(earlier: RowHashes, now: RowHashes, key_counts_rows: bool) -> Pairing:
    """Each step takes only rows that the surer steps before it left over."""
    pairs = _Pairs(earlier, now)
    inexact = np.flatnonzero(pairs.places < 0)
    if key_counts_rows:
        trusted = pairs.are_most
        renumbered = pairs.add_without(now.key[0]) > 1
        pairs.add_by_key(if_alike=renumbered or not trusted)
        pairs.names = [name for name in pairs.names if name not in now.key]
    else:
        pairs.add_by_key()
    compared, candidates = pairs.names, [name for name in pairs.names if name not in now.key]
    by_key = not key_counts_rows and now.keys_beside(earlier) is not None
    if not pairs.are_most and not by_key:
        pairs.add_without_rewritten(candidates)
    if pairs.are_most:
        pairs.add_near(candidates, by_key)
    own = inexact[pairs.places[inexact] >= 0]
    places = pairs.places[own]
    changed = earlier.content(compared, own) != now.content(compared, places)
    return Pairing(pairs.places, len(now), places[changed])


def unique_pairs(first: Hashes, second: Hashes) -> tuple[Ints, Ints]:
    """The places on each side of the values, other than 0, that come once on both."""
    once = [np.flatnonzero(~pd.Index(x).duplicated(keep=False) & (x != 0)) for x in (first, second)]
    found = pd.Index(second[once[1]]).get_indexer(first[once[0]])
    return once[0][found >= 0], once[1][found[found >= 0]]


def are_alike(first: RowHashes, own: Ints, second: RowHashes, others: Ints) -> Bools:
    """Whether the rows agree in half of their cells, besides the key."""
    names = [name for name in first.shared_with(second) if name not in second.key]
    agreeing = (first.cells[name][own] == second.cells[name][others] for name in names)
    return 2 * sum(agreeing, np.zeros(len(own), int)) >= len(names)


def _unclaimed(places: Ints, rows: int) -> Bools:
    free = np.ones(rows, bool)
    free[places[places >= 0]] = False
    return free


def _among(values: Hashes, others: Hashes) -> Bools:
    return pd.Index(values).isin(others)


class _Pairs:
    """It starts with the identical rows, and pairs several alike in their order."""

    def __init__(self, earlier: RowHashes, now: RowHashes) -> None:
        self.earlier, self.now, self.names = earlier, now, now.shared_with(earlier)
        self.places = now.numbered(self.names)[0].get_indexer(earlier.numbered(self.names)[0])

    @property
    def are_most(self) -> bool:
        """If not, the table is a new period's, and a resemblance between two rows means little."""
        return 2 * int(np.count_nonzero(self.places >= 0)) >= min(len(self.earlier), len(self.now))

    def add_by_key(self, if_alike: bool = False) -> None:
        if keys := self.now.keys_beside(self.earlier):
            gone, come = self._left_over()
            at_gone, at_come = unique_pairs(keys[1][gone], keys[0][come])
            gone, come = gone[at_gone], come[at_come]
            kept = are_alike(self.earlier, gone, self.now, come) if if_alike else slice(None)
            self.places[gone[kept]] = come[kept]

    def add_without(self, name: str) -> int:
        """Pair the rows that are identical but for a column that says nothing about them."""
        rest = [each for each in self.names if each != name]
        gone, come = self._left_over()
        if not len(gone) or not len(come) or self._repeated(rest).mean() > 2 * (1 - DISTINCT):
            return 0
        index = numbered(self.now.content(rest, come))[0]
        found = index.get_indexer(numbered(self.earlier.content(rest, gone))[0])
        self.places[gone[found >= 0]] = come[found[found >= 0]]
        return int(np.count_nonzero(found >= 0))

    def add_without_rewritten(self, candidates: Sequence[str]) -> None:
        """One column may differ in every row, such as the time of the export."""
        gone, come = self._left_over()
        for name, own, others in self._without_each(candidates, sample_of(gone, SAMPLE_ROWS), come):
            found = len(pd.unique(others[_among(others, own)])) / len(own) * len(gone)
            if 2 * found >= min(len(gone), len(come)) and self.add_without(name):
                self.names = [each for each in self.names if each != name]
                return

    def add_near(self, candidates: Sequence[str], by_key: bool) -> None:
        """Pair rows that differ in one cell, if their other cells are theirs alone."""
        gone, come = self._left_over()
        if by_key and (keys := self.now.keys_beside(self.earlier)):  # repeated or empty keys
            own, others = keys[1][gone], keys[0][come]
            gone, come = gone[_among(own, others)], come[_among(others, own)]
        candidates = [name for name in candidates if name in self.names]
        for name, own, others in self._without_each(candidates, gone, come):
            at_gone, at_come = unique_pairs(own, others)
            first, second = gone[at_gone], come[at_come]
            free = (self.places[first] < 0) & _unclaimed(self.places, len(self.now))[second]
            if free.any():
                repeated = self._repeated([each for each in self.names if each != name])
                if repeated.mean() * (len(come) - len(second)) / len(self.now) < BY_CHANCE:
                    sure = free & (by_key | ~repeated[second])
                    self.places[first[sure]] = second[sure]

    def _left_over(self) -> tuple[Ints, Ints]:
        free = _unclaimed(self.places, len(self.now))
        return np.flatnonzero(self.places < 0), np.flatnonzero(free)

    def _repeated(self, names: Sequence[str]) -> Bools:
        return pd.Index(self.now.content(names)).duplicated(keep=False)

    def _without_each(
        self, candidates: Sequence[str], gone: Ints, come: Ints
    ) -> Iterator[tuple[str, Hashes, Hashes]]:
        """The content of these rows, with each column left out in turn."""
        if len(gone) and len(come) and len(self.names) > 1:
            own, others = self.earlier.content(self.names, gone), self.now.content(self.names, come)
            for name in candidates:
                left_out = self.earlier.content([name], gone), self.now.content([name], come)
                yield name, own - left_out[0], others - left_out[1]
