"""Categories that are misspelt, or that do not belong to a closed set."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.category import Category
from outlier_app.columns.cells import as_categories, category_key
from outlier_app.findings import Evidence
from outlier_app.phrases import listing, quoted
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Cell, Check

MOST_NAMES = 2_000  # the commonest, with which rare ones are compared
LENGTHS = (5, 8)  # names below these lengths are short and middling; the rest are long
# How often a true name is one edit from another: by length, and last if it has digits.
NEAR_BY_CHANCE = np.array([0.3, 0.05, 0.01, 0.5])
SMALL_ROWS = 15  # a category below this size suggests that there are rarer ones
CROWDED = 0.35
TIMES_AS_COMMON = 20
STRANGERS = 0.002  # the largest share of rows with rare names that a closed set may have


@dataclass(frozen=True)
class Vocabulary:
    stored = ("strengths", "is_closed", "variants")

    strengths: Floats  # of a near match, for each length
    is_closed: bool
    variants: dict[str, str]  # misspellings that are frequent themselves, and what they stand for


@dataclass(frozen=True, eq=False)
class Spelling(Check):
    key = "spelling"
    stored = ("vocabularies",)
    finds = "a misspelt or stray category"

    vocabularies: dict[str, Vocabulary]

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        kinds = rows.preparation.kinds.items()
        named = {name: kind for name, kind in kinds if isinstance(kind, Category) and kind.names}
        group = rows.preparation.shape.group
        return cls(
            {
                name: _vocabulary(kind, *_rare_cells(rows, name, kind)[1:], name == group)
                for name, kind in named.items()
            }
        )

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for name, vocabulary in self.vocabularies.items():
            kind = rows.preparation.kinds[name]
            assert isinstance(kind, Category)
            positions, codes, names = _rare_cells(rows, name, kind)
            meant = _nearest(names, kind.names)
            near, strengths = meant[codes] >= 0, vocabulary.strengths[_length_classes(names)][codes]
            yield Evidence(
                "misspelt", name, positions[near], strengths[near], meant[codes][near] * 1.0
            )
            strays = positions[~near]
            yield Evidence(
                "rare category",
                name,
                strays,
                np.full(len(strays), 1.02 if vocabulary.is_closed else 0.1),
            )
            for variant, right in vocabulary.variants.items():
                found = np.flatnonzero(rows.values[name] == kind.names.index(variant))
                expected = np.full(len(found), float(kind.names.index(right)))
                yield Evidence("misspelt", name, found, np.full(len(found), 1.2), expected)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        kind = rows.preparation.kinds[cell.column]
        assert isinstance(kind, Category)
        if cell.expected is None:
            usual = listing([quoted(name) for name in kind.names], most=4, joiner="or")
            return f"{cell.stated}; nearly all other rows have {usual}"
        meant, count = kind.format(cell.expected), kind.counts[int(cell.expected)]
        return f"{cell.stated}: it may be a typo for {meant}, which {count:,} rows have"


def _rare_cells(rows: Prepared, name: str, kind: Category) -> tuple[Ints, Ints, list[str]]:
    """The positions of the cells with a rare name, each one's place in a list, and the list."""
    positions = np.flatnonzero(rows.values[name] == len(kind.names))
    return positions, *as_categories(rows.table.frame[name].iloc[positions])


def _vocabulary(kind: Category, codes: Ints, rare: list[str], of_groups: bool) -> Vocabulary:
    """A near match is a typo by as much as near matches outnumber those of true names."""
    common, counts = kind.names[:MOST_NAMES], np.array(kind.counts[: len(kind.names)])
    near, variants = _nearest(rare, common) >= 0, {}
    adjacent = _distances(common, common) == 1
    lesser = adjacent & (counts[:MOST_NAMES, None] * TIMES_AS_COMMON <= counts[:MOST_NAMES])
    has_rivals = adjacent.sum(axis=0) > 1 + lesser.sum(axis=0)
    for at, other in zip(*np.nonzero(lesser & ~has_rivals), strict=True):
        if len(common[at]) >= LENGTHS[0] and _differ_in_letters(common[at], common[other]):
            variants[common[at]] = common[other]
    small = np.sum(counts < SMALL_ROWS)
    classes, own = _length_classes(rare), _length_classes(common)
    crowding = (np.bincount(own, adjacent.any(axis=1), 4) + 4 * NEAR_BY_CHANCE) / (
        np.bincount(own, minlength=4) + 4
    )
    # True rare names that are far from all others imply some that are near one.
    far, shares = (
        np.bincount(classes[~near], minlength=4),
        (np.bincount(own, minlength=4) + 0.1) / len(own),
    )
    by_chance = (far / (1.1 - crowding) + (0.5 * small + 0.1) * shares.clip(max=1)) * crowding
    odds = np.maximum(np.bincount(classes[near], minlength=4) - by_chance, 0.7) / by_chance
    strengths = (0.9 + np.log(odds) / 3).clip(0.1, 3)
    # Where true names are an edit apart too, only lone cells among large categories are typos.
    lone = counts.min() >= 2 * SMALL_ROWS and len(codes) < 1.5 * len(rare)
    strengths[(crowding > CROWDED) & (not lone)] = 0.3
    is_closed = not small and np.sum(~near[codes]) <= max(2, STRANGERS * counts.sum())
    if of_groups:  # "Shop 41" beside "Shop 4" is a small or new group
        strengths[crowding > CROWDED] = strengths[-1] = 0.1
    return Vocabulary(strengths, bool(is_closed) and not of_groups, variants)


def _differ_in_letters(first: str, second: str) -> bool:
    """Unlike "Team A" and "Team B", or "Room 11" and "Room 12"."""
    words = set(first.casefold().split()) ^ set(second.casefold().split())
    return all(len(word) >= LENGTHS[0] - 1 and word.isalpha() for word in words)


def _length_classes(names: list[str]) -> Ints:
    lengths = np.searchsorted(LENGTHS, [len(name) for name in names], side="right")
    return np.where([any(map(str.isdigit, name)) for name in names], 3, lengths)


def _distances(names: list[str], others: list[str]) -> np.ndarray:
    """Edits, of which exchanging two neighbouring letters is one; at most 2."""
    return cdist(
        names, others, scorer=OSA.distance, processor=category_key, score_cutoff=1, dtype=np.uint8
    )


def _nearest(names: list[str], common: list[str]) -> Ints:
    """For each name, the commonest name within an edit of it, or -1."""
    nearest = np.full(len(names), -1)
    for start in range(0, len(names), 5_000):
        distances = _distances(part := names[start : start + 5_000], common[:MOST_NAMES])
        lengths = np.array([len(name) for name in part])
        close = distances.min(axis=1) <= (lengths > 1)
        nearest[start : start + len(part)] = np.where(close, distances.argmin(axis=1), -1)
    return nearest
