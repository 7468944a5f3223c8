"""Category columns: how rare a row's category is and, where it matters, which one it is.

A category that is unrelated to the other columns says nothing about a row except by being rare, so
it takes a single matrix column however many names it has. One that goes with other columns also
gets indicators, which let a detector see a value that is odd for its group.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import betainc

from outlier_app.arrays import Floats, Ints
from outlier_app.kernels.threads import one_blas_thread
from outlier_app.notes import Note
from outlier_app.phrases import counted, listing, quoted
from outlier_app.settings import Scale

from .cells import (
    PLAIN,
    TEXT_SAMPLE,
    Conventions,
    as_categories,
    category_key,
    present,
    sample_of,
    spelling,
)
from .kind import Clause, ColumnKind, Histogram

BARS = 8
COMMON_ROWS = 5  # a name that fewer rows have may point to a person
RARE_SHARE = 0.05  # the rare categories of a column hold less than this share of rows together
RARE_RATIO = 10  # and each is this many times smaller than the smallest ordinary one
RAREST = 10.0  # in standard deviations
GROUP_DISTANCE = 2.0  # between rows that differ in an ordinary category alone, likewise
MOST_GROUPS = 20
MOST_INDICATORS = 100  # in a whole table
RELATION_ROWS = 3_000
RELATION_COLUMNS = 300
RELATED = 0.2  # the share of another column's variance that the groups must explain


def rarities(counts: Ints) -> Floats:
    """For each count, how far out such a category puts a row; exactly 0 unless it is rare."""
    ordered = np.sort(counts)
    shares = np.cumsum(ordered) / ordered.sum()
    # In a long tail of small categories, being small is ordinary.
    tail = min(RARE_SHARE, 2 / np.count_nonzero(counts))
    smallest_ordinary = ordered[np.searchsorted(shares, tail)]
    as_rare = shares[np.searchsorted(ordered, counts, side="right") - 1].clip(1 / ordered.sum())
    # The z-score of an indicator for "this rare or rarer", damped and levelled off.
    distance = RAREST * np.tanh(0.7 / np.sqrt(as_rare) / RAREST)
    return np.where(counts.clip(1) * RARE_RATIO <= smallest_ordinary, distance, 0.0)


@dataclass(frozen=True, kw_only=True)
class Category(ColumnKind):
    """Its values are positions in `names`; one past the end stands for any unseen category."""

    key = "category"
    stored = ("names", "counts", "unit", "grouped", "binary")
    default_for = ("text", "repeated names")
    discrete = True

    names: list[str]  # commonest first
    counts: list[int]  # also of the rare names that `for_checks` leaves out
    grouped: bool = False
    binary: bool = False  # encoded as one standardised indicator

    @classmethod
    def fit(
        cls, series: pd.Series, conventions: Conventions, scale: Scale, log: bool
    ) -> tuple[Self, Floats] | None:
        codes, names = as_categories(series, conventions)
        if not names:
            return None
        counts = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
        order = sorted(range(len(names)), key=lambda at: (-counts[at], names[at].casefold()))
        places = np.append(np.argsort(order), np.nan)
        return cls(names=[names[at] for at in order], counts=counts[order].tolist()), places[codes]

    @classmethod
    def relate(
        cls, own: Mapping[str, Self], values: Mapping[str, Floats], unit: float
    ) -> dict[str, Self]:
        grouped = _worth_grouping(own, values)
        return {
            name: replace(own[name], unit=unit, grouped=name in grouped and not own[name].binary)
            for name in own
        }

    @classmethod
    def notes(cls, own: Mapping[str, Self], scale: Scale) -> Iterator[Note]:
        sizes = listing([f"{name} ({len(kind.counts):,})" for name, kind in own.items()])
        text = f"Scored as categories, whatever their case or spacing: {sizes}. "
        yield Note("categories", text + "A rare category counts against its row.", tuple(own))
        if grouped := tuple(name for name, kind in own.items() if kind.grouped):
            which = listing(grouped, joiner="or")
            yield Note(
                "groups", f"Rows count as more alike when they share their {which}.", grouped
            )

    @classmethod
    def histogram(cls, series: pd.Series, log: bool = False) -> Histogram:
        """A bar for each of the commonest names, and one for all others."""
        # Naming a million different cells is slow, and a sample shows which ones are common.
        sample = series.iloc[sample_of(np.arange(len(series)), TEXT_SAMPLE)]
        if sample.nunique() < TEXT_SAMPLE / 10:
            sample = series
        if (fitted := cls.fit(sample, PLAIN, "none", False)) is None:
            return Histogram(np.zeros(0, np.int64), lambda _: None)
        kind, values = fitted
        counts = np.bincount(present(values).clip(max=BARS).astype(np.int64))

        def bar_of(cell: pd.Series) -> int | None:
            return next(
                (min(int(at), len(counts) - 1) for at in present(kind.read(cell, PLAIN))), None
            )

        return Histogram(counts * len(series) // len(sample), bar_of)

    @cached_property
    def rarity(self) -> Floats:
        return rarities(np.array([*self.counts, 0]))

    @cached_property
    def groups(self) -> int:
        """The number of ordinary categories, which come first in `names`."""
        return int(np.count_nonzero(self.rarity[:-1] == 0))

    @property
    def width(self) -> int:
        return 1 + self.groups * self.grouped

    def for_checks(self, series: pd.Series, values: Floats) -> tuple[Self, Floats]:
        """Rare names count as unseen from the start, so that no model needs to hold them."""
        least = COMMON_ROWS if sum(self.counts) >= 100 else 3
        names = self.names[: sum(count >= least for count in self.counts)]
        kind = replace(self, names=names, binary=len(self.counts) == 2)
        return kind, np.minimum(values, len(names))

    def comparable(self, values: Floats) -> Floats:
        """Rare names share one value, but are no one category."""
        return np.where(values < len(self.names), values, np.nan)

    def cell(self, value: float) -> str:
        return self.names[int(value)]

    def format(self, value: float) -> str:
        return quoted(self.cell(value))

    def read(self, series: pd.Series, conventions: Conventions) -> Floats:
        codes, names = as_categories(series, conventions)
        places = [self._places.get(category_key(name), len(self.names)) for name in names]
        return np.array([*places, np.nan])[codes]

    def encode(self, values: Floats, out: Floats) -> None:
        if self.binary:
            share = self.counts[1] / sum(self.counts)
            out[:, 0] = self.unit * (np.minimum(values, 1) - share) / np.sqrt(share * (1 - share))
            return
        gaps = np.isnan(values)
        out[:, 0] = self.unit * self.rarity[np.where(gaps, 0, values).astype(np.int64)]
        if self.grouped:
            out[:, 1:] = self._indicators(values)
            out[gaps, 1:] = np.nan

    def settle(self, values: Floats, filled: Floats) -> None:
        """A row whose indicators were estimated goes wholly to its likeliest group."""
        if self.grouped:
            gaps = np.isnan(values)
            filled[gaps, 1:] = self._indicators(filled[gaps, 1:].argmax(axis=1))

    def excess(self, values: Floats) -> Floats:
        # Without a rare training row the detector saw a constant column, and ignores it.
        surprising = self.rarity[-1] > 0 and self.counts[-1] > 1
        surprising &= len(self.names) == len(self.counts)
        return ((values == len(self.names)) & surprising).astype(np.float64)

    def beyond(self, value: float, cell: Any) -> str:
        return f"{quoted(spelling(cell))}, which no training row had"

    def clause(self, name: str, value: float, cell: Any, peers: Floats, who: str) -> Clause:
        stated, place = f"{name} is {quoted(spelling(cell))}", int(value)
        if place == len(self.names) < len(self.counts):
            return Clause(
                f"{stated}, which few rows have", f"rare {name}", bool(self.rarity[place])
            )
        if place == len(self.names):
            return Clause(f"{name} is {self.beyond(value, cell)}", f"new {name}")
        peers = peers[peers < len(self.names)]
        if (rare := bool(self.rarity[place])) or not len(peers):
            share = f"{self.counts[place]:,} of {counted(sum(self.counts), 'row')}"
            return Clause(f"{stated}, as in {'only ' * rare}{share}", f"rare {name}", rare)
        places, counts = np.unique(peers.astype(np.int64), return_counts=True)
        usual = places[np.argsort(-counts, kind="stable")][: np.sum(counts >= len(peers) / 5)]
        names = listing([quoted(self.names[at]) for at in usual], joiner="or") or "various others"
        return Clause(f"{stated}; {who} have {names}", f"unusual {name}", place not in usual)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {category_key(name): place for place, name in enumerate(self.names)}

    def _indicators(self, values: np.ndarray) -> Floats:
        height = self.unit * GROUP_DISTANCE / np.sqrt(2)
        return (values[:, None] == np.arange(self.groups)) * height


def _worth_grouping(own: Mapping[str, Category], values: Mapping[str, Floats]) -> list[str]:
    """The category columns whose groups go with some other column: all, if there is no other."""
    members: dict[str, Floats] = {}
    room = RELATION_COLUMNS
    for name, kind in own.items():
        if 2 <= kind.groups <= min(MOST_GROUPS, room):
            sample = sample_of(values[name], RELATION_ROWS)
            members[name] = (sample[:, None] == np.arange(kind.groups)).astype(np.float64)
            room -= kind.groups
    if not members:
        return []
    quantities = [each for name, each in values.items() if name not in own]
    ranks = [_ranks(sample_of(each, RELATION_ROWS)) for each in quantities[:RELATION_COLUMNS]]
    columns = np.column_stack([*members.values(), *ranks])
    chosen, room, start = [], MOST_INDICATORS, 0
    for name, groups in members.items():
        others = np.delete(columns, slice(start, start + groups.shape[1]), axis=1)
        start += groups.shape[1]
        if groups.shape[1] <= room and (not quantities or _explains(groups, others)):
            chosen.append(name)
            room -= groups.shape[1]
    return chosen


def _ranks(values: Floats) -> Floats:
    known = np.sort(present(values))
    ranks = np.searchsorted(known, values) + np.searchsorted(known, values, side="right")
    return np.where(np.isnan(values), len(known), ranks).astype(np.float64)


@one_blas_thread()
def _explains(groups: Floats, others: Floats) -> bool:
    """One-way analysis of variance of each other column, corrected for their number."""
    inside = groups.any(axis=1)
    groups, others = groups[inside], others[inside]
    rows, count = groups.shape
    if rows <= count:
        return False
    others = others - others.mean(axis=0)
    between = ((groups.T @ others) ** 2 / groups.sum(axis=0).clip(1)[:, None]).sum(axis=0)
    explained = min(1.0, (between / (others**2).sum(axis=0).clip(1e-9)).max())
    chance = betainc((rows - count) / 2, (count - 1) / 2, 1 - explained) * others.shape[1]
    return bool(explained >= RELATED and chance < 0.001)
