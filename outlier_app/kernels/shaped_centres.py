"""Gustafson-Kessel rounds: fuzzy c-means in which each cluster measures with its own ellipse."""

import numpy as np

from outlier_app.arrays import Floats

from .centres import move_centres
from .memberships import POWER, update_memberships, workspace
from .threads import kernel
from .tiles import TILE, add_weighted


@kernel()
def alternate_with_shapes(
    tiles: Floats,
    rows: int,
    centres: Floats,
    shapes: Floats,
    m: float,
    max_condition: float,
    most: int,
) -> tuple[float, int]:
    """Update `centres` and `shapes` in place; return the objective and the rounds.

    A row's distance from a cluster is the length of `shapes[cluster] @ (row - centre)`.
    """
    clusters, columns = centres.shape
    memberships = np.zeros((len(tiles), clusters + 1, TILE))
    distances = np.empty((clusters + 1, TILE))
    distances[:] = 1.0  # the noise cluster's distances stay so
    work = workspace(distances)
    gaps, product = np.zeros((columns, TILE)), np.zeros((columns, TILE))
    for rounds in range(1, most + 1):
        sums, totals = np.zeros(centres.shape), np.zeros(clusters)
        scatters = np.zeros(shapes.shape)
        moved, objective = 0, 0.0
        for tile in range(len(tiles)):
            count = min(TILE, rows - tile * TILE)
            for cluster in range(clusters):
                _subtract(tiles[tile], centres[cluster], gaps)
                _squared_lengths(np.dot(shapes[cluster], gaps), distances[cluster])
            change = update_memberships(POWER, m, distances, count, memberships[tile], work)
            moved, objective = moved + change[0], objective + change[1]
            add_weighted(tiles[tile], work[0], sums, totals)
            for cluster in range(clusters):
                _subtract(tiles[tile], centres[cluster], gaps)
                _add_scatter(gaps, work[0, cluster], product, scatters[cluster])
        if not moved or rounds == most:
            break
        previous = centres.copy()
        move_centres(centres, sums, totals)
        for cluster in range(clusters):
            _recentre(scatters[cluster], totals[cluster], previous[cluster], centres[cluster])
            _reshape(scatters[cluster], max_condition, shapes[cluster])
    return objective, rounds


@kernel()
def _subtract(tile: Floats, centre: Floats, gaps: Floats) -> None:
    for column in range(len(tile)):
        value = centre[column]
        for row in range(TILE):
            gaps[column, row] = tile[column, row] - value


@kernel()
def _squared_lengths(tile: Floats, lengths: Floats) -> None:
    lengths[:] = 0.0
    for column in range(len(tile)):
        for row in range(TILE):
            lengths[row] += tile[column, row] * tile[column, row]


@kernel()
def _add_scatter(gaps: Floats, weights: Floats, work: Floats, scatter: Floats) -> None:
    for column in range(len(gaps)):
        for row in range(TILE):
            work[column, row] = gaps[column, row] * weights[row]
    products = np.dot(work, gaps.T)
    for first in range(len(gaps)):
        for second in range(len(gaps)):
            scatter[first, second] += products[first, second]


@kernel()
def _recentre(scatter: Floats, total: float, old: Floats, mean: Floats) -> None:
    """Turn a scatter about `old` into one about the weighted mean, without a second pass."""
    for first in range(len(old)):
        for second in range(len(old)):
            shift = (mean[first] - old[first]) * (mean[second] - old[second])
            scatter[first, second] -= total * shift


@kernel()
def _reshape(scatter: Floats, max_condition: float, shape: Floats) -> None:
    """The inverse square root of the scatter, with its flatness capped and its volume set to 1."""
    variances, axes = np.linalg.eigh(scatter)
    largest, mean_log = variances[-1], 0.0
    for axis in range(len(shape)):
        variances[axis] = max(variances[axis] / largest, 1 / max_condition) if largest > 0 else 1.0
        mean_log += np.log(variances[axis]) / len(shape)
    for axis in range(len(shape)):
        stretch = np.sqrt(np.exp(mean_log) / variances[axis])
        for column in range(len(shape)):
            shape[axis, column] = stretch * axes[column, axis]
