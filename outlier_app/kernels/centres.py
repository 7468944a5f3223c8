"""Find cluster centres: k-means++ starts, then memberships and centres in turn."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from outlier_app.arrays import Floats, Ints

from .threads import in_blocks, kernel
from .tiles import (
    ENTROPY,
    NEAREST,
    POWER,
    TILE,
    add_weighted,
    copy_row,
    measure,
    update_memberships,
)

T = TypeVar("T")

_MIN_VALUES_FOR_THREADS = 4096


def each_start(fit: Callable[[int], T], starts: int, tiles: Floats, stage: str) -> list[T]:
    """Run every start. They share nothing, so each core takes whole starts."""
    if tiles.size < _MIN_VALUES_FOR_THREADS:
        return [fit(start) for start in range(starts)]
    return in_blocks(lambda start, _: fit(start), starts, 1, stage)


def initial_draws(generator: np.random.Generator, starts: int, clusters: int) -> Floats:
    """Uniform numbers for `seed_centres`: start x cluster x trial."""
    return generator.random((starts, clusters, 2 + int(np.log(clusters))))


@kernel(fastmath={"reassoc"})
def seed_centres(tiles: Floats, rows: int, draws: Floats) -> Floats:
    """Greedy k-means++: each centre is the best of a few rows drawn by squared distance.

    There is one centre for each row of `draws`, or for each distinct row if those are fewer.
    """
    clusters, trials = draws.shape
    centres = np.empty((clusters, tiles.shape[1]))
    candidates = np.empty((trials, tiles.shape[1]))
    distances = np.empty((len(tiles), trials, TILE))
    nearest = np.full((len(tiles), TILE), np.inf)
    drawn = np.full(trials, int(draws[0, 0] * rows))
    for cluster in range(clusters):
        if cluster and not _draw(nearest.reshape(-1)[:rows], draws[cluster], drawn):
            return centres[:cluster]
        for trial in range(trials):
            copy_row(tiles, drawn[trial], candidates[trial])
        costs = np.zeros(trials)
        for tile in range(len(tiles)):
            count = min(TILE, rows - tile * TILE)
            measure(tiles[tile], candidates, distances[tile])
            for trial in range(trials):
                cost = 0.0
                for row in range(count):
                    cost += min(nearest[tile, row], distances[tile, trial, row])
                costs[trial] += cost
        best = 0
        for trial in range(trials):
            best = trial if costs[trial] < costs[best] else best
        copy_row(tiles, drawn[best], centres[cluster])
        for tile in range(len(tiles)):
            for row in range(min(TILE, rows - tile * TILE)):
                nearest[tile, row] = min(nearest[tile, row], distances[tile, best, row])
    return centres


@kernel(fastmath=False)
def _draw(weights: Floats, draws: Floats, drawn: Ints) -> bool:
    """Draw rows in proportion to their weights, unless those are all zero."""
    total = 0.0
    for weight in weights:
        total += weight
    for trial in range(len(draws)):
        target, row, cumulative = draws[trial] * total, 0, weights[0]
        while cumulative <= target and row < len(weights) - 1:
            row += 1
            cumulative += weights[row]
        drawn[trial] = row
    return total > 0


@kernel()
def alternate(
    tiles: Floats, rows: int, centres: Floats, rule: int, parameter: float, snap: bool, most: int
) -> tuple[float, int]:
    """Move `centres` in place until no membership moves; return the objective and the rounds."""
    clusters = len(centres) + (rule != NEAREST)
    memberships = np.zeros((len(tiles), clusters, TILE))
    distances = np.ones((clusters, TILE))  # the noise cluster keeps this distance
    work = np.zeros((4, clusters, TILE))
    for rounds in range(1, most + 1):
        if snap:  # for medoids
            _snap_to_rows(tiles, rows, centres)
        sums, totals = np.zeros(centres.shape), np.zeros(len(centres))
        moved, objective = 0, 0.0
        for tile in range(len(tiles)):
            count = min(TILE, rows - tile * TILE)
            measure(tiles[tile], centres, distances)
            change = update_memberships(rule, parameter, distances, count, memberships[tile], work)
            moved, objective = moved + change[0], objective + change[1]
            add_weighted(tiles[tile], work[0], sums, totals)
        if not moved or rounds == most:
            break
        _move_centres(centres, sums, totals)
    if rule == ENTROPY:
        for share in memberships.reshape(-1):
            objective += parameter * share * np.log(share) if share > 0 else 0.0
    return objective, rounds


@kernel()
def _move_centres(centres: Floats, sums: Floats, totals: Floats) -> None:
    """To the weighted means. A centre without weight stays where it is."""
    for cluster in range(len(centres)):
        if totals[cluster] > 0:
            for column in range(centres.shape[1]):
                centres[cluster, column] = sums[cluster, column] / totals[cluster]


@kernel()
def _snap_to_rows(tiles: Floats, rows: int, centres: Floats) -> None:
    """Replace each centre in turn by its nearest row that differs from the earlier ones."""
    distances = np.empty((len(centres), TILE))
    for cluster in range(len(centres)):
        best, least = 0, np.inf
        for tile in range(len(tiles)):
            count = min(TILE, rows - tile * TILE)
            measure(tiles[tile], centres[: cluster + 1], distances)
            for row in range(count):
                if distances[cluster, row] < least:
                    free = True
                    for earlier in range(cluster):
                        free &= distances[earlier, row] > 0
                    if free:
                        best, least = tile * TILE + row, distances[cluster, row]
        copy_row(tiles, best, centres[cluster])


@kernel()
def alternate_with_shapes(
    tiles: Floats, rows: int, centres: Floats, shapes: Floats, m: float, max_ratio: float, most: int
) -> tuple[float, int]:
    """Gustafson-Kessel: `alternate`, which also updates `shapes` in place.

    A row's distance from a cluster is the length of `shapes[cluster] @ (row - centre)`.
    """
    clusters, columns = centres.shape
    memberships = np.zeros((len(tiles), clusters + 1, TILE))
    distances = np.ones((clusters + 1, TILE))  # the noise cluster keeps this distance
    work = np.zeros((4, clusters + 1, TILE))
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
        _move_centres(centres, sums, totals)
        for cluster in range(clusters):
            _recentre(scatters[cluster], totals[cluster], previous[cluster], centres[cluster])
            _reshape(scatters[cluster], max_ratio, shapes[cluster])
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
def _reshape(scatter: Floats, max_ratio: float, shape: Floats) -> None:
    """The inverse square root of the scatter, with a capped condition number and volume 1."""
    variances, axes = np.linalg.eigh(scatter)
    largest, mean_log = variances[-1], 0.0
    for axis in range(len(shape)):
        variances[axis] = max(variances[axis] / largest, 1 / max_ratio) if largest > 0 else 1.0
        mean_log += np.log(variances[axis]) / len(shape)
    for axis in range(len(shape)):
        stretch = np.sqrt(np.exp(mean_log) / variances[axis])
        for column in range(len(shape)):
            shape[axis, column] = stretch * axes[column, axis]
