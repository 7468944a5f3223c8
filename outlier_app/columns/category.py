"""Category columns: how rare a row's category is and, where it matters, which one it is.

A category that is unrelated to the other columns says nothing about a row except by being rare, so
it takes a single matrix column however many names it has. One that goes with other columns also
gets indicators, which let a detector see a value that is odd for its group.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import betainc

from outlier_app.arrays import Floats, Ints
from outlier_app.phrases import quoted

from .cells import Conventions, as_categories, category_key, present, sample_of, spelling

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


@dataclass(frozen=True)
class CategoryEncoder:
    """Its values are positions in `names`; one past the end stands for any unseen category."""

    role: ClassVar[str] = "category"

    names: list[str]  # commonest first
    counts: list[int]
    unit: float
    grouped: bool = False

    @classmethod
    def fit(cls, codes: Ints, names: list[str], unit: float) -> tuple[Self, Floats]:
        """The encoder, and the column's values under it."""
        counts = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
        order = np.array(
            sorted(range(len(names)), key=lambda at: (-counts[at], names[at].casefold()))
        )
        places = np.append(np.argsort(order), np.nan)
        return cls([names[place] for place in order], counts[order].tolist(), unit), places[codes]

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)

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

    def read(self, series: pd.Series, conventions: Conventions) -> Floats:
        codes, names = as_categories(series, conventions)
        places = [self._places.get(category_key(name), len(self.names)) for name in names]
        return np.array([*places, np.nan])[codes]

    def encode(self, values: Floats, out: Floats) -> None:
        gaps = np.isnan(values)
        out[:, 0] = self.unit * self.rarity[np.where(gaps, 0, values).astype(np.int64)]
        if self.grouped:
            out[:, 1:] = self._indicators(values)
            out[gaps, 1:] = np.nan

    def settle(self, filled: Floats) -> Floats:
        """Rows whose indicators were estimated, each put wholly in its likeliest group."""
        return np.column_stack([filled[:, 0], self._indicators(filled[:, 1:].argmax(axis=1))])

    def excess(self, values: Floats) -> Floats:
        # Without a rare training row the detector saw a constant column, and ignores it.
        surprising = self.rarity[-1] > 0 and self.counts[-1] > 1
        return ((values == len(self.names)) & surprising).astype(np.float64)

    def beyond(self, cell: Any) -> str:
        return f"{quoted(spelling(cell))}, which no training row had"

    @cached_property
    def _places(self) -> dict[str, int]:
        return {category_key(name): place for place, name in enumerate(self.names)}

    def _indicators(self, values: np.ndarray) -> Floats:
        height = self.unit * GROUP_DISTANCE / np.sqrt(2)
        return (values[:, None] == np.arange(self.groups)) * height


def worth_grouping(
    categories: Mapping[str, tuple[CategoryEncoder, Floats]], quantities: list[Floats]
) -> list[str]:
    """The category columns whose groups go with some other column: all, if there is no other."""
    members: dict[str, Floats] = {}
    room = RELATION_COLUMNS
    for name, (encoder, values) in categories.items():
        if 2 <= encoder.groups <= min(MOST_GROUPS, room):
            sample = sample_of(values, RELATION_ROWS)
            members[name] = (sample[:, None] == np.arange(encoder.groups)).astype(np.float64)
            room -= encoder.groups
    if not members:
        return []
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
