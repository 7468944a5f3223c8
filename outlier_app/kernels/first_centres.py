"""Greedy k-means++: each centre is the best of a few rows drawn by squared distance."""

import numpy as np

from outlier_app.arrays import Floats, Ints

from .threads import kernel
from .tiles import TILE, copy_row, measure


def initial_draws(generator: np.random.Generator, starts: int, clusters: int) -> Floats:
    """Uniform numbers for `seed_centres`: start x cluster x trial."""
    return generator.random((starts, clusters, 2 + int(np.log(clusters))))


def seed_centres(tiles: Floats, rows: int, draws: Floats) -> list[Floats]:
    """For each start, a centre for each cluster, or for each distinct row if those are fewer."""
    nearest = np.full((len(draws), len(tiles) * TILE), np.inf)
    nearest[:, rows:] = 0.0  # the padding is never drawn
    centres, counts = _seed(tiles, rows, draws, nearest.reshape(len(draws), len(tiles), TILE))
    return [each[:count] for each, count in zip(centres, counts, strict=True)]


@kernel(fastmath={"reassoc"})
def _seed(tiles: Floats, rows: int, draws: Floats, nearest: Floats) -> tuple[Floats, Ints]:
    """One pass over the tiles for each cluster serves all the starts.

    `nearest` holds the rows' squared distances from the centres before the latest one.
    """
    (starts, clusters, trials), width = draws.shape, tiles.shape[1]
    centres, counts = np.empty((starts, clusters, width)), np.zeros(starts, np.int64)
    points = np.empty((starts, 1 + trials, width))  # the latest centre, and the candidates
    costs, distances = np.empty((starts, 1 + trials, len(tiles))), np.empty((1 + trials, TILE))
    for start in range(starts):
        copy_row(tiles, int(draws[start, 0, 0] * rows), points[start, 0])
    for cluster in range(clusters):
        n_points = 1 + trials if cluster else 1
        for tile in range(len(tiles)):
            for start in range(starts):
                _update(tiles[tile], points[start, :n_points], nearest[start, tile], distances)
                for point in range(n_points):
                    cost = 0.0
                    for row in range(TILE):
                        cost += min(nearest[start, tile, row], distances[point, row])
                    costs[start, point, tile] = cost
        for start in range(starts):
            if cluster and _total(costs[start, 0]) == 0:  # every row is a centre already
                continue
            best = min(cluster, 1)
            for point in range(2, n_points):
                if _total(costs[start, point]) < _total(costs[start, best]):
                    best = point
            for column in range(width):
                centres[start, cluster, column] = points[start, best, column]
                points[start, 0, column] = points[start, best, column]
            counts[start] += 1
            for trial in range(trials * (cluster + 1 < clusters)):
                weights = costs[start, best]
                tile, rest = _reach(weights, draws[start, cluster + 1, trial] * _total(weights))
                _update(tiles[tile], points[start, :1], nearest[start, tile], distances)
                row = tile * TILE + _reach(nearest[start, tile], rest)[0]
                copy_row(tiles, row, points[start, 1 + trial])
    return centres, counts


@kernel()
def _update(tile: Floats, points: Floats, nearest: Floats, distances: Floats) -> None:
    """Measure the points, and count the first as a centre."""
    measure(tile, points, distances)
    for row in range(TILE):
        nearest[row] = min(nearest[row], distances[0, row])


@kernel(fastmath=False)
def _total(weights: Floats) -> float:
    total = 0.0
    for weight in weights:
        total += weight
    return total


@kernel(fastmath=False)
def _reach(weights: Floats, target: float) -> tuple[int, float]:
    """The place at which the weights add up to more than the target, and what is left for it.

    Rounding never leads to a place without weight, unless all are so.
    """
    found, rest, before = 0, 0.0, 0.0
    for place in range(len(weights)):
        if weights[place] > 0 and before <= target:
            found, rest = place, target - before
        before += weights[place]
    return found, rest
