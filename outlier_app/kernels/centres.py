"""Find cluster centres: k-means++ starts, then memberships and centres in turn."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from outlier_app.arrays import Floats, Ints

from .memberships import ENTROPY, NEAREST, update_memberships, workspace
from .threads import in_blocks, kernel
from .tiles import TILE, add_weighted, copy_row, measure

T = TypeVar("T")

_VALUES_WORTH_A_THREAD = 4096


def each_start(fit: Callable[[int], T], starts: int, tiles: Floats, stage: str) -> list[T]:
    """Run every start. They share nothing, so each core takes whole starts."""
    if tiles.size < _VALUES_WORTH_A_THREAD:
        return [fit(start) for start in range(starts)]
    return in_blocks(lambda start, _: fit(start), starts, 1, stage)


def draw_luck(generator: np.random.Generator, starts: int, clusters: int) -> Floats:
    """The random numbers for `seed_centres`, a table for each start."""
    return generator.random((starts, clusters, 2 + int(np.log(clusters))))


@kernel()
def squared_distances(X: Floats, centres: Floats) -> Floats:
    """Row x centre. A row's values do not depend on the rows beside it."""
    distances = np.empty((len(X), len(centres)))
    for row in range(len(X)):
        for centre in range(len(centres)):
            total = 0.0
            for column in range(X.shape[1]):
                gap = X[row, column] - centres[centre, column]
                total += gap * gap
            distances[row, centre] = total
    return distances


@kernel(fastmath={"reassoc"})
def seed_centres(tiles: Floats, rows: int, luck: Floats) -> Floats:
    """Greedy k-means++: each centre is the best of a few rows drawn by squared distance.

    There is one centre for each row of `luck`, or for each distinct row if those are fewer.
    """
    clusters, trials = luck.shape
    centres = np.empty((clusters, tiles.shape[1]))
    candidates = np.empty((trials, tiles.shape[1]))
    distances = np.empty((len(tiles), trials, TILE))
    nearest = np.empty((len(tiles), TILE))
    nearest[:] = np.inf
    drawn = np.empty(trials, np.int64)
    drawn[:] = int(luck[0, 0] * rows)
    for cluster in range(clusters):
        if cluster and not _draw(nearest.reshape(-1)[:rows], luck[cluster], drawn):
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
def _draw(chances: Floats, luck: Floats, drawn: Ints) -> bool:
    """Draw rows in proportion to their chances, unless those are all zero."""
    total = 0.0
    for chance in chances:
        total += chance
    for trial in range(len(luck)):
        target, row, passed = luck[trial] * total, 0, chances[0]
        while passed <= target and row < len(chances) - 1:
            row += 1
            passed += chances[row]
        drawn[trial] = row
    return total > 0


@kernel()
def alternate(
    tiles: Floats, rows: int, centres: Floats, rule: int, softness: float, medoids: bool, most: int
) -> tuple[float, int]:
    """Move `centres` in place until no membership moves; return the objective and the rounds."""
    clusters = len(centres) + (rule != NEAREST)
    memberships = np.zeros((len(tiles), clusters, TILE))
    distances = np.empty((clusters, TILE))
    distances[:] = 1.0  # the noise cluster's distances stay so
    work = workspace(distances)
    for rounds in range(1, most + 1):
        if medoids:
            _snap_to_rows(tiles, rows, centres)
        sums, totals = np.zeros(centres.shape), np.zeros(len(centres))
        moved, objective = 0, 0.0
        for tile in range(len(tiles)):
            count = min(TILE, rows - tile * TILE)
            measure(tiles[tile], centres, distances)
            change = update_memberships(rule, softness, distances, count, memberships[tile], work)
            moved, objective = moved + change[0], objective + change[1]
            add_weighted(tiles[tile], work[0], sums, totals)
        if not moved or rounds == most:
            break
        move_centres(centres, sums, totals)
    if rule == ENTROPY:
        for share in memberships.reshape(-1):
            objective += softness * share * np.log(share) if share > 0 else 0.0
    return objective, rounds


@kernel()
def move_centres(centres: Floats, sums: Floats, totals: Floats) -> None:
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
