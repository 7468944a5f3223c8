"""What the categories of a column, however many, add to a value."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints, stable_order
from outlier_app.prepare.pooling import Estimates, Pooled, explained_share, group_codes

from .profile import COMMON_ROWS
from .scale import typical_size

MOST_EFFECTS = 4


@dataclass(frozen=True)
class Effects:
    """What each category of a column adds. The last entry is for rare ones and gaps."""

    stored = ("column", "known", "shifts", "variances", "spreads")

    column: int
    known: Bools  # whether enough rows had the category
    shifts: Floats
    variances: Floats
    spreads: Floats | None = None  # of the table's groups, each of which has its own

    @classmethod
    def fit(cls, column: int, codes: Floats, residuals: Floats) -> Self:
        """Medians, shrunk towards zero in small categories."""
        last = int(np.nanmax(codes, initial=0)) + 1
        groups = group_codes(codes, last)
        counts = np.bincount(groups, minlength=last + 1)
        order = np.argsort(residuals)
        ordered = residuals[order[stable_order(groups[order])]]
        starts, top = np.cumsum(counts) - counts, len(ordered) - 1
        lower, upper = (
            (starts + (counts - 1) // 2).clip(0, top),
            (starts + counts // 2).clip(0, top),
        )
        medians = (ordered[lower] + ordered[upper]) / 2
        counts[counts < COMMON_ROWS] = counts[last] = 0
        known = counts[groups] > 0
        if not known.any():
            return cls(column, np.zeros(1, bool), np.zeros(1), np.zeros(1))
        noise = 2.5 * typical_size((residuals - medians[groups])[known]) ** 2 / counts.clip(1)
        between = max(np.average(medians.clip(-8, 8) ** 2 - noise, weights=counts > 0), 1e-12)
        trust = (counts > 0) * between / (between + noise)
        return cls(
            column, counts > 0, trust * medians, (1 - trust) * between * np.where(counts, 1, 4)
        )

    def places(self, values: Floats) -> Ints:
        return group_codes(values[:, self.column], len(self.shifts) - 1)


class StackedEffects:
    """One for each of some owners, with their entries end to end."""

    def __init__(self, by_owner: Mapping[int, Effects]) -> None:
        own = list(by_owner.values())
        self.owners = np.array(list(by_owner), np.int64)
        self._columns = np.array([each.column for each in own], np.int64)
        sizes = np.array([len(each.shifts) for each in own], np.int64)
        self._starts, self._lasts = np.cumsum(sizes) - sizes, sizes - 1
        self.shifts, self.variances, self.spreads = np.ones((3, sizes.sum()))
        for start, each in zip(self._starts.tolist(), own, strict=True):
            entries = slice(start, start + len(each.shifts))
            self.shifts[entries], self.variances[entries] = each.shifts, each.variances
            if each.spreads is not None:
                self.spreads[entries] = each.spreads

    def places(self, values: Floats) -> Ints:
        return group_codes(values[:, self._columns], self._lasts) + self._starts


def within_groups(
    effects: list[Effects], group: int, names: Floats, residuals: Floats, local: Floats | float = 1
) -> tuple[list[Effects], Floats] | None:
    """The effects with those of the groups first, and by how much each row's spread is widened.

    `names` are the values of the column `group`. `residuals` are what `effects` leave; `local` is
    how their spread varies for other reasons.
    """
    for each in effects:
        if each.column == group:
            residuals = residuals + each.shifts[group_codes(names, len(each.shifts) - 1)]
    groups = int(np.nanmax(names, initial=0)) + 1
    codes = group_codes(names, groups)
    if (levels := Pooled.of(own := Estimates.of(codes, residuals, groups))) is None:
        return None
    misses = (residuals - np.append(own.levels, np.nan)[codes]) / local
    if (sizes := Pooled.of(Estimates.of(codes, misses, groups))) is None:
        return None
    known, spreads = np.append(~np.isnan(own.levels), False), sizes.spreads * sizes.widenings
    first = Effects(group, known, levels.levels, levels.variances, spreads)
    return [first, *(each for each in effects if each.column != group)], sizes.widenings[codes]


def fit_effects(values: Floats, columns: Ints, residuals: Floats) -> list[Effects]:
    """Of the columns that explain most, each fitted to what the earlier ones leave."""
    effects: list[Effects] = []
    left = list(columns)
    while left and len(effects) < MOST_EFFECTS:
        clipped = residuals.clip(-(cap := 4 * typical_size(residuals)), cap)
        shares = [explained_share(values[:, column], clipped) for column in left]
        if max(shares) < max(0.02, 8 / len(residuals)):
            break
        column = int(left.pop(int(np.argmax(shares))))
        effects.append(each := Effects.fit(column, values[:, column], residuals))
        places = each.places(values)
        residuals = (residuals - each.shifts[places]) * each.known[places]
    return effects
