"""Flagged rows, grouped by the way in which they are odd."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from outlier_app.arrays import Ints
from outlier_app.findings import Finding
from outlier_app.phrases import listing

MOST_PATTERNS = 8
COMMON = 0.05  # the share of the rows that makes a combination of oddities a pattern of its own


@dataclass(frozen=True, eq=False)
class Pattern:
    title: str  # "high amount and low days"
    rows: Ints  # positions in the table, in the order of the findings


def group_patterns(findings: Collection[Finding]) -> list[Pattern]:
    """From a finding for each row: the largest pattern first, and last one for the rest."""
    combinations = Counter(frozenset(each.oddities) for each in findings)
    enough = max(2, COMMON * len(findings))
    common = [oddities for oddities, count in combinations.most_common() if count >= enough]
    keys = [_key(each.oddities, common) for each in findings]
    ranked = [key for key, _ in Counter(keys).most_common() if key]
    kept = ranked if len(ranked) < MOST_PATTERNS else ranked[: MOST_PATTERNS - 1]

    rows, titles = defaultdict(list), {frozenset[str](): "odd in other ways"}
    for each, key in zip(findings, keys, strict=True):
        key = key if key in kept else frozenset()
        rows[key].append(each.row)
        titles.setdefault(key, listing([oddity for oddity in each.oddities if oddity in key]))
    return [Pattern(titles[key], np.array(rows[key])) for key in (*kept, frozenset()) if rows[key]]


def _key(oddities: tuple[str, ...], common: list[frozenset[str]]) -> frozenset[str]:
    """The fullest common combination that has the row's main oddity, or else that one alone."""
    main = frozenset(oddities[:1])
    return max((each for each in common if main <= each <= set(oddities)), key=len, default=main)
