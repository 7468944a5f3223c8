"""Corrects a contour's grid so that each row lies on its own side of the cut line.

The grid holds the scores of new rows, and a table's own rows are scored otherwise: none is its own
neighbour, and some are flagged for a reason other than their place. A grid is also too coarse to
part two close rows. Places here are measured in steps of the grid, and shades are those of `tone`.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.ndimage import label
from scipy.spatial import KDTree

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels.threads import one_blas_thread

CUT = 0.5
# Between a row's shade and the cut, so that one can see which side of the line the row is on.
MARGIN, WIDEST_MARGIN = 0.012, 0.08
RESIDUAL_WIDTHS = (9.0, 6.0, 4.0, 3.0, 2.0, 1.5)
WRONG_SIDE_WIDTHS = (4.0, 3.0, 2.5, 2.0, 2.0, 1.5, 1.5, 1.5, 1.2, 1.2, 1.0, 1.0, 0.8, 0.8)
NEIGHBOURS, REACH, LEAST_REACH = 3, 1.5, 1.5  # in distances to that neighbour; in steps
MOST_POINTS, PINS_AT_ONCE = 80_000, 40  # of the grid; a pin may add a tick to both axes


@dataclass(frozen=True)
class Grid:
    x: Floats
    y: Floats
    shades: Floats  # a row for each y

    @classmethod
    def even(cls, shades: Floats, steps: int) -> Self:
        """Shades at evenly spaced points, interpolated to `steps` along each axis."""
        y, x = (np.linspace(0, steps - 1, count) for count in shades.shape)
        return cls(x, y, shades).resampled(np.arange(float(steps)), np.arange(float(steps)))

    def resampled(self, x: Floats, y: Floats) -> Self:
        (left, across), (below, up) = _located(self.x, x), _located(self.y, y)
        lines = self.shades[:, left] * (1 - across) + self.shades[:, left + 1] * across
        return type(self)(x, y, lines[below] * (1 - up[:, None]) + lines[below + 1] * up[:, None])

    def corners(self, places: Floats) -> tuple[Ints, Floats]:
        """The four points round each place, as flat indices, and their bilinear weights."""
        (left, across), (below, up) = _located(self.x, places[0]), _located(self.y, places[1])
        offsets = np.array([0, 1, len(self.x), len(self.x) + 1])
        weights = [(1 - across) * (1 - up), across * (1 - up), (1 - across) * up, across * up]
        return below * len(self.x) + left + offsets[:, None], np.array(weights)


@one_blas_thread()
def corrected(grid: Grid, places: Floats, shades: Floats, flags: Bools) -> Grid:
    """`grid` is even, `places` has a column for each row, and `shades` are the rows' own.

    Barnes's successive corrections: residuals are spread with ever narrower Gaussian weights. The
    wide passes follow the rows' own shades; the narrow ones move only what is on the wrong side.
    """
    corners, weights = grid.corners(places)
    surface, sides = grid.shades.copy(), _sides(flags)

    def at_rows() -> Floats:
        return (surface.ravel()[corners] * weights).sum(axis=0)

    def spread(values: Floats, width: float) -> Floats:
        sums = np.bincount(corners.ravel(), (weights * values).ravel(), surface.size)
        nearness = _nearness(len(surface), width)
        return nearness @ sums.reshape(surface.shape) @ nearness

    def correction(residuals: Floats, counted: Bools, width: float) -> Floats:
        # The weighted mean where rows are many, fading to nothing away from them.
        total = spread(counted.astype(float), width)
        return spread(residuals, width) / np.sqrt(np.sqrt(0.5 + np.square(total * total)))

    # The steeper the surface must rise to a row, the closer the line would run to its marker.
    margins = MARGIN + ((CUT - at_rows()) * sides).clip(0, WIDEST_MARGIN)
    # A row speaks for the plane about as far as its neighbours, or a tight cluster would flood it.
    gaps = KDTree(places.T).query(places.T, [NEIGHBOURS + 1])[0][:, 0]
    reaches = (REACH * gaps).clip(LEAST_REACH)
    for width in RESIDUAL_WIDTHS:
        residuals = (shades - at_rows()) * (width <= reaches)
        surface += correction(residuals, np.ones_like(flags), width)
    for width in WRONG_SIDE_WIDTHS:
        lacking = margins - (at_rows() - CUT) * sides
        if (wrong := (lacking > margins / 2) & (width <= reaches)).any():
            surface += correction(lacking * sides * wrong, wrong, width)
    for side in (-1, 1):  # an island with no row, where the grid had none, is an overshoot
        islands, _ = label((surface - CUT) * side > 0)
        with_rows = islands.ravel()[corners[:, sides == side]]
        real = np.union1d(with_rows, islands[(grid.shades - CUT) * side > 0])
        surface = np.where((islands > 0) & ~np.isin(islands, real), 2 * CUT - surface, surface)
    return Grid(grid.x, grid.y, surface)


def pinned(grid: Grid, places: Floats, flags: Bools) -> Grid | None:
    """Make a grid point of each row whose cell is not wholly on its side, the worst first.

    None if the flagged rows are so mixed with the others that no grid of this size parts them.
    """
    sides, pins = _sides(flags), np.zeros_like(flags)
    while True:
        corners, weights = grid.corners(places)
        clearance = (grid.shades.ravel()[corners] - CUT) * sides
        unsure = np.flatnonzero(((clearance <= 0) & (weights > 0)).any(axis=0) & ~pins)
        own = (clearance * weights).sum(axis=0)[unsure]
        if not len(unsure) or grid.shades.size > MOST_POINTS:
            return None if (own < -MARGIN).any() else grid
        pins[unsure[own.argsort()[:PINS_AT_ONCE]]] = True
        x, y = places[:, pins]
        grid = grid.resampled(np.union1d(grid.x, x), np.union1d(grid.y, y))
        for side in (-1, 1):  # of two rows at one place, the flagged one shows
            on_it = sides[pins] == side
            at = np.searchsorted(grid.y, y[on_it]), np.searchsorted(grid.x, x[on_it])
            grid.shades[at] = CUT + side * np.maximum((grid.shades[at] - CUT) * side, MARGIN / 2)


@cache
def _nearness(steps: int, width: float) -> Floats:
    """Gaussian weights between ticks. On a small grid, two products are quicker than a filter."""
    apart = np.subtract.outer(np.arange(steps), np.arange(steps)) / width
    return np.exp(-0.5 * (apart**2).clip(max=100))


def _sides(flags: Bools) -> Ints:
    return np.where(flags, 1, -1)


def _located(ticks: Floats, places: Floats) -> tuple[Ints, Floats]:
    """The tick before each place, and the share of the way from it to the next."""
    before = (np.searchsorted(ticks, places, side="right") - 1).clip(0, len(ticks) - 2)
    return before, (places - ticks[before]) / (ticks[before + 1] - ticks[before])
