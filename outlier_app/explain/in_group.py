"""A row that was scored within its group is explained on that group's terms.

The ordinary rows of all groups are moved to the level, spread and relations of the row's own, so a
small group has as many peers as a large one.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.phrases import quoted
from outlier_app.prepare.preparation import Preparation, Prepared

from .background import Background


class Standpoint(NamedTuple):
    """Some rows to explain, and the ordinary rows on the same terms."""

    places: Ints  # among all the rows to explain
    taken: Prepared
    background: Background
    code: int = 0
    whose: str = ""  # completes "similar rows"

    def as_scored(self, points: Floats) -> Floats:
        within = self.taken.preparation.within
        return within.apply(points, np.full(len(points), self.code)) if within else points

    def rows_among(self, peers: Ints) -> Ints:
        """Positions in the table of those peers that are in the group themselves."""
        preparation, background = self.taken.preparation, self.background
        if not len(background.rows):
            return background.rows
        if preparation.within:
            values = dict(zip(preparation.scored, background.values[peers].T, strict=True))
            peers = peers[preparation.group_codes(values) == self.code]
        return background.rows[peers]


def standpoints(background: Background, taken: Prepared) -> Iterator[Standpoint]:
    """One for each group, or one in all."""
    preparation = taken.preparation
    if preparation.within is None:
        yield Standpoint(np.arange(len(taken.matrix)), taken, background)
        return
    codes, ungrouped = taken.group_codes, replace(taken, matrix=taken.ungrouped)
    for code in np.unique(codes).tolist():
        places = np.flatnonzero(codes == code)
        moved = _moved(background, preparation, code)
        yield Standpoint(places, ungrouped.take(places), moved, code, _whose(preparation, code))


def _moved(background: Background, preparation: Preparation, code: int) -> Background:
    assert preparation.within is not None
    matrix, values = preparation.within.restore(background.matrix, code), background.values.copy()
    for place, name in enumerate(preparation.scored):
        if preparation.spans[name].start in preparation.within.columns:
            own = values[:, place]
            # Without these, counts would get fractions, and amounts a sign that none has.
            moved = preparation.to_units(matrix, name).clip(-np.inf if (own < 0).any() else 0)
            own[:] = (moved if (own % 1 > 0).any() else moved.round()) + 0 * own
    return replace(background, matrix=matrix, values=values)


def _whose(preparation: Preparation, code: int) -> str:
    assert preparation.within is not None
    name, groups, spreads = preparation.shape.group, preparation.groups, preparation.within.spreads
    has_its_own = (spreads[code] != spreads[-1]).any()
    return f" of {name} {quoted(groups[code])}" if has_its_own else f" of any {name}"
