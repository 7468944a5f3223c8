"""Odd stretches of one column, and how they join into one for a group or for many groups."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from outlier_app.arrays import Floats, Ints

SPIKE, DIP, OUTAGE, STUCK = "spike", "dip", "outage", "stuck"
SHIFT, VARIABILITY = "level shift", "changed variability"
MISSING, REPEATED, STRAY = "missing period", "repeated time", "stray time"
MANY = -1  # in place of a series


@dataclass(frozen=True, eq=False)
class Episode:
    kind: str
    series: int
    rows: Ints
    expected: Floats  # for each row
    strength: float  # 1 at the limit
    start: float
    end: float
    change: float = 0.0  # the size of a shift, or the factor by which the noise changed
    groups: int = 1  # that it hit


def joined(parts: list[Episode]) -> Episode:
    """Under the kind of the strongest part."""
    parts = sorted(parts, key=lambda each: -each.strength * np.sqrt(len(each.rows)))
    rows, first = np.unique(np.concatenate([each.rows for each in parts]), return_index=True)
    return replace(
        parts[0],
        rows=rows,
        expected=np.concatenate([each.expected for each in parts])[first],
        change=float(np.mean([each.change for each in parts if each.kind == parts[0].kind])),
        strength=max(each.strength for each in parts),
        start=min(each.start for each in parts),
        end=max(each.end for each in parts),
    )


def join_neighbours(episodes: Iterable[Episode], step: float) -> list[Episode]:
    """Those of one series that touch, or whose gap is short beside their lengths."""
    runs: list[list[Episode]] = []
    start = end = 0.0
    for each in sorted(episodes, key=lambda each: (each.series, each.start)):
        shorter = min(end - start, each.end - each.start)
        # A burst of noise goes up and down, with ordinary points between.
        swings = bool(runs) and {runs[-1][-1].kind, each.kind} == {SPIKE, DIP}
        near = each.start - end <= (6.1 if swings else 2.1) * step + shorter
        if runs and runs[-1][0].series == each.series and near:
            runs[-1].append(each)
            end = max(end, each.end)
        else:
            runs.append([each])
            start, end = each.start, each.end
    return [joined(run) if len(run) > 1 else run[0] for run in runs]


def join_across_groups(episodes: Iterable[Episode], step: float, groups: int) -> list[Episode]:
    """Those of one kind that begin and end together in many groups."""
    many = min(max(3, min(groups / 4, 10 + groups / 100)), max(groups, 2))
    by_kind, found = defaultdict(list), []
    for each in sorted(episodes, key=lambda each: each.start):
        by_kind[each.kind].append(each)
    for own in by_kind.values():
        starts, ends = np.array([(each.start, each.end) for each in own]).T
        free = np.ones(len(own), bool)
        for at, each in enumerate(own):
            if not free[at]:
                continue
            slack = 1.1 * step + (each.end - each.start) / 3
            near = np.arange(at, np.searchsorted(starts, each.start + slack, side="right"))
            near = near[free[near] & (np.abs(ends[near] - each.end) <= 2 * slack)]
            parts = [own[other] for other in near]
            hit = len({part.series for part in parts}) + max(part.groups for part in parts) - 1
            if hit >= many and len(parts) > 1:
                each = replace(joined(parts), series=MANY, groups=min(hit, groups))
                free[near] = False
            found.append(each)
    return found
