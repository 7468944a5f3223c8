"""Scores that compare each row with every one of a fixed set of points.

Rows are taken a tile at a time and the inner loops run across the tile. They vectorise without
reordering any sum, so a row's result does not depend on its batch.
"""

import math
from collections.abc import Callable

import numpy as np

from outlier_app.arrays import Floats, Ints

from .elementwise import exp_minus_one
from .threads import kernel, map_rows

_TILE = 64
_TERMS_PER_BLOCK = 1 << 23
_LARGEST_EXPONENT = 1e150


def _on_all_cores(work: Callable[..., Floats]) -> Callable[..., Floats]:
    def run(X: Floats, points: Floats, *rest: object, **named: object) -> Floats:
        block = _TILE * max(1, _TERMS_PER_BLOCK // (_TILE * points.size))
        return map_rows(lambda rows: work(rows, points, *rest, **named), block, X)

    return run


@kernel()
def _squared_distances(tile: Floats, points: Floats, squares: Floats) -> None:
    n_rows, n_columns = tile.shape
    columns = np.empty((n_columns, n_rows))
    for row in range(n_rows):
        for column in range(n_columns):
            columns[column, row] = tile[row, column]
    for point in range(len(points)):
        for row in range(n_rows):
            squares[point, row] = 0.0
        for column in range(n_columns):
            value = points[point, column]
            for row in range(n_rows):
                squares[point, row] += (columns[column, row] - value) ** 2


@_on_all_cores
@kernel()
def squared_distances(X: Floats, points: Floats) -> Floats:
    """Row x point."""
    result = np.empty((len(X), len(points)))
    squares = np.empty((len(points), _TILE))
    for start in range(0, len(X), _TILE):
        tile, lines = X[start : start + _TILE], result[start : start + _TILE]
        _squared_distances(tile, points, squares)
        for row in range(len(tile)):
            for point in range(len(points)):
                lines[row, point] = squares[point, row]
    return result


@_on_all_cores
@kernel()
def log_kernel_sums(
    X: Floats, points: Floats, weights: Floats, width: float, leave_out: bool
) -> Floats:
    """For each row x, the log of the sum of `weight * exp(-|x - point|² / width²)`.

    With `leave_out`, a row that equals some of the points ignores one of them.
    """
    result = np.empty(len(X))
    squares = np.empty((len(points), _TILE))
    rate = min(1 / width / width, 1e300)
    for start in range(0, len(X), _TILE):
        tile = X[start : start + _TILE]
        _squared_distances(tile, points, squares)
        nearest = np.full(_TILE, np.inf)
        for point in range(len(points)):
            for row in range(len(tile)):
                nearest[row] = min(nearest[row], squares[point, row])
        for row in range(len(tile)):
            if leave_out and nearest[row] == 0:
                squares[squares[:, row].argmin(), row] = np.inf
                nearest[row] = squares[:, row].min()
        # Terms are taken relative to the largest, so that a far row's sum does not round to 0.
        sums = np.zeros(_TILE)
        for point in range(len(points)):
            weight = weights[point]
            for row in range(len(tile)):
                exponent = (nearest[row] - squares[point, row]) * rate
                sums[row] += weight * (1 + exp_minus_one(exponent))
        for row in range(len(tile)):
            result[start + row] = math.log(sums[row]) - min(nearest[row] * rate, _LARGEST_EXPONENT)
    return result


@_on_all_cores
@kernel()
def sphere_scores(
    X: Floats, points: Floats, centres: Ints, radii: Floats, scores: Floats
) -> Floats:
    """The mean, over sets of spheres, of the score of the last one that holds a row, or else 1.

    The last three arguments have a row per set: positions in `points`, squared radii and scores.
    """
    result = np.zeros(len(X))
    squares = np.empty((len(points), _TILE))
    found = np.empty(_TILE)
    for start in range(0, len(X), _TILE):
        tile = X[start : start + _TILE]
        _squared_distances(tile, points, squares)
        for group in range(len(centres)):
            found[:] = 1.0
            for sphere in range(centres.shape[1]):
                distances = squares[centres[group, sphere]]
                radius, score = radii[group, sphere], scores[group, sphere]
                for row in range(len(tile)):
                    found[row] = score if distances[row] <= radius else found[row]
            for row in range(len(tile)):
                result[start + row] += found[row]
    return result / len(centres)
