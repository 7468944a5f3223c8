"""Find cluster centres from several starts: memberships and centres in turn."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Floats, Ints

from .threads import CORES, in_blocks, kernel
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
from .vector_code import aligned

_MIN_VALUES_FOR_THREADS = 4096
_VALUES_IN_CACHE = 1 << 20
_MOST_STARTS_TOGETHER = 5


class Start(NamedTuple):
    """The result of one random start."""

    objective: float
    rounds: int
    centres: Floats
    shapes: Floats | None = None


def each_start(
    fit: Callable[[int, int], list[Start]], starts: int, tiles: Floats, stage: str
) -> list[Start]:
    """Call `fit(first, stop)` for groups of starts, on all cores. No start affects another.

    The starts of a group share each pass over the tiles: a large table is slow to read.
    """
    if tiles.size < _MIN_VALUES_FOR_THREADS:
        return fit(0, starts)
    together = min(-(-starts // CORES), _MOST_STARTS_TOGETHER)
    groups = in_blocks(fit, starts, together if tiles.size > _VALUES_IN_CACHE else 1, stage)
    return [start for group in groups for start in group]


def alternate(
    tiles: Floats,
    rows: int,
    starts: Sequence[Floats],
    rule: int,
    parameter: float,
    snap: bool,
    most: int,
) -> list[Start]:
    """From each set of centres, alternate memberships and centres until no membership moves."""
    centres, ends = np.concatenate(starts), np.cumsum([0, *map(len, starts)])
    objectives, rounds = _alternate(tiles, rows, centres, ends, rule, parameter, snap, most)
    return list(map(Start, objectives.tolist(), rounds.tolist(), np.split(centres, ends[1:-1])))


@kernel()
def _alternate(
    tiles: Floats,
    rows: int,
    centres: Floats,
    ends: Ints,
    rule: int,
    parameter: float,
    snap: bool,
    most: int,
) -> tuple[Floats, Ints]:
    """Move `centres` in place; those of a start lie between two `ends`."""
    starts, clusters = len(ends) - 1, 0
    for place in range(starts):
        clusters = max(clusters, ends[place + 1] - ends[place] + 1)
    scratch, previous = aligned((6, clusters, TILE)), centres.copy()
    scratch[:] = 0.0
    objectives, rounds = np.zeros(starts), np.zeros(starts, np.int64)
    running, moved = np.arange(starts), np.zeros(starts, np.bool_)
    while len(running):
        sums, totals = np.zeros(centres.shape), np.zeros(len(centres))
        for start in running:
            if snap:  # for medoids
                _snap_to_rows(tiles, rows, centres[ends[start] : ends[start + 1]])
            moved[start], objectives[start] = rounds[start] == 0, 0.0
        for number in range(len(tiles)):
            tile, count = tiles[number], min(TILE, rows - number * TILE)
            for start in running:
                own = slice(ends[start], ends[start + 1])
                # The last round's memberships are worked out again, only until one has moved.
                compare = rule != NEAREST and not moved[start]
                if compare:
                    _share(tile, count, previous[own], rule, parameter, scratch)
                changes, objective = _share(tile, count, centres[own], rule, parameter, scratch)
                moved[start] |= compare and changes > 0
                objectives[start] += objective
                add_weighted(tile, scratch[0], sums[own], totals[own])
        left = 0
        for start in running:
            own = slice(ends[start], ends[start + 1])
            _copy(centres[own], previous[own])
            _move_centres(centres[own], sums[own], totals[own])
            if rule == NEAREST:  # the same labels give exactly the same means
                moved[start] |= _differ(centres[own], previous[own])
            rounds[start] += 1
            if moved[start] and rounds[start] < most:
                running[left], left = start, left + 1
                continue
            _copy(previous[own], centres[own])
            if rule == ENTROPY:
                entropy = _entropy(tiles, rows, centres[own], rule, parameter, scratch)
                objectives[start] -= parameter * entropy
        running = running[:left]
    return objectives, rounds


@kernel()
def _share(
    tile: Floats, count: int, centres: Floats, rule: int, parameter: float, scratch: Floats
) -> tuple[int, float]:
    """`update_memberships` under these centres: `scratch` holds its work, then the memberships."""
    distances = scratch[5, : len(centres) + (rule != NEAREST)]
    distances[-1] = 1.0  # the distance of the noise cluster
    measure(tile, centres, distances)
    return update_memberships(rule, parameter, distances, count, scratch[4], scratch)


@kernel()
def _entropy(
    tiles: Floats, rows: int, centres: Floats, rule: int, parameter: float, scratch: Floats
) -> float:
    total = 0.0
    for tile in range(len(tiles)):
        _share(tiles[tile], min(TILE, rows - tile * TILE), centres, rule, parameter, scratch)
        for cluster in range(len(centres) + 1):
            for share in scratch[4, cluster]:
                total -= share * np.log(share) if share > 0 else 0.0
    return total


@kernel()
def _copy(centres: Floats, target: Floats) -> None:
    """Numba takes seconds to compile an assignment of one array to another."""
    for cluster in range(len(centres)):
        for column in range(centres.shape[1]):
            target[cluster, column] = centres[cluster, column]


@kernel()
def _differ(centres: Floats, others: Floats) -> bool:
    differ = False
    for cluster in range(len(centres)):
        for column in range(centres.shape[1]):
            differ |= centres[cluster, column] != others[cluster, column]
    return differ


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
