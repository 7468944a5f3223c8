"""The steps of k-means and its fuzzy variants on one tile of rows.

A tile is stored column by column, so that inner loops vectorise. Other arrays are cluster x row.
Under the fuzzy rules the last cluster is the noise cluster, whose squared distance is the unit.
"""

import numpy as np

from outlier_app.arrays import Floats

from .threads import kernel

TILE = 128
NEAREST, POWER, ENTROPY, POLYNOMIAL = range(4)  # the membership rules
SMALLEST_DISTANCE = 1e-24
TOLERANCE = 1e-9


@kernel()
def to_tiles(X: Floats, origin: Floats, unit: float) -> Floats:
    """`(X - origin) / unit` as tile x column x row. The last tile is padded with zeros."""
    tiles = np.zeros(((len(X) + TILE - 1) // TILE, X.shape[1], TILE))
    for row in range(len(X)):
        for column in range(X.shape[1]):
            tiles[row // TILE, column, row % TILE] = (X[row, column] - origin[column]) / unit
    return tiles


@kernel()
def copy_row(tiles: Floats, row: int, point: Floats) -> None:
    for column in range(len(point)):
        point[column] = tiles[row // TILE, column, row % TILE]


@kernel(fastmath={"contract"})
def measure(tile: Floats, points: Floats, distances: Floats) -> None:
    """Put the squared distances in `distances[point, row]`."""
    for point in range(len(points)):
        for row in range(TILE):
            distances[point, row] = 0.0
        for column in range(len(tile)):
            value = points[point, column]
            for row in range(TILE):
                gap = tile[column, row] - value
                distances[point, row] += gap * gap


@kernel(fastmath={"contract", "reassoc"})
def add_weighted(tile: Floats, weights: Floats, sums: Floats, totals: Floats) -> None:
    """Add each cluster's weighted rows to its sum, and their weights to its total."""
    for cluster in range(len(sums)):
        total = 0.0
        for row in range(TILE):
            total += weights[cluster, row]
        totals[cluster] += total
        for column in range(len(tile)):
            total = 0.0
            for row in range(TILE):
                total += weights[cluster, row] * tile[column, row]
            sums[cluster, column] += total


@kernel(fastmath={"contract", "reassoc"})
def update_memberships(
    rule: int, parameter: float, distances: Floats, count: int, memberships: Floats, work: Floats
) -> tuple[int, float]:
    """Return how many memberships moved, and the weighted sum of the squared distances.

    `work` is 4 x cluster x row. Afterwards `work[0]` holds each row's weight in each centre.
    """
    weights, shares, level, total = work[0], work[1], work[2, 0], work[3, 0]
    floor = 0.0 if rule == NEAREST else SMALLEST_DISTANCE
    for row in range(TILE):
        level[row] = np.inf
        total[row] = 0.0
    for cluster in range(len(distances)):
        for row in range(TILE):
            distances[cluster, row] = max(distances[cluster, row], floor)
            level[row] = min(level[row], distances[cluster, row])

    if rule == NEAREST:
        _nearest(distances, level, total, shares, weights)
    elif rule == POWER:
        _power(parameter, distances, level, total, shares, weights)
    elif rule == ENTROPY:
        _entropy(parameter, distances, level, total, shares, weights)
    else:
        _polynomial(parameter, distances, level, total, shares, weights)

    moved, objective = 0, 0.0
    for cluster in range(len(distances)):
        for row in range(count, TILE):  # padding of the last tile
            shares[cluster, row] = weights[cluster, row] = 0.0
        for row in range(TILE):
            moved += abs(shares[cluster, row] - memberships[cluster, row]) >= TOLERANCE
            memberships[cluster, row] = shares[cluster, row]
            objective += weights[cluster, row] * distances[cluster, row]
    return moved, objective


@kernel()
def _nearest(
    distances: Floats, least: Floats, taken: Floats, shares: Floats, weights: Floats
) -> None:
    for cluster in range(len(distances)):
        for row in range(TILE):
            share = (1.0 - taken[row]) * (distances[cluster, row] == least[row])
            taken[row] += share
            shares[cluster, row] = weights[cluster, row] = share


@kernel()
def _power(
    m: float, distances: Floats, least: Floats, total: Floats, shares: Floats, weights: Floats
) -> None:
    # Ratios to the row's least distance are at most 1, so their powers cannot overflow.
    for cluster in range(len(distances)):
        for row in range(TILE):
            shares[cluster, row] = weights[cluster, row] = least[row] / distances[cluster, row]
        if m != 2:
            for row in range(TILE):
                shares[cluster, row] **= 1 / (m - 1)
        for row in range(TILE):
            total[row] += shares[cluster, row]
    # share ** m = share * ratio / total ** (m - 1): one power a row rather than one a cluster.
    factor = least
    for row in range(TILE):
        factor[row] = total[row] = 1 / total[row]
    if m != 2:
        for row in range(TILE):
            factor[row] **= m - 1
    for cluster in range(len(distances)):
        for row in range(TILE):
            shares[cluster, row] *= total[row]
            weights[cluster, row] *= shares[cluster, row] * factor[row]


@kernel()
def _entropy(
    temperature: float,
    distances: Floats,
    least: Floats,
    total: Floats,
    shares: Floats,
    weights: Floats,
) -> None:
    for cluster in range(len(distances)):
        for row in range(TILE):
            shares[cluster, row] = np.exp((least[row] - distances[cluster, row]) / temperature)
            total[row] += shares[cluster, row]
    for cluster in range(len(distances)):
        for row in range(TILE):
            shares[cluster, row] = weights[cluster, row] = shares[cluster, row] / total[row]


@kernel()
def _polynomial(
    beta: float, distances: Floats, level: Floats, total: Floats, shares: Floats, weights: Floats
) -> None:
    # A cluster gets a share where beta * distance < level. Starting from the nearest cluster alone,
    # each pass lowers the level until that set is stable, which spares a sort for every row.
    inverses, size = shares, weights[0]
    for cluster in range(len(distances)):
        for row in range(TILE):
            inverses[cluster, row] = 1 / distances[cluster, row]
    lowered = 1
    while lowered:
        for row in range(TILE):
            size[row], total[row] = 1 - beta, 0.0
        for cluster in range(len(distances)):
            for row in range(TILE):
                inside = level[row] * inverses[cluster, row] > beta
                size[row] += beta * inside
                total[row] += inverses[cluster, row] * inside
        lowered = 0
        for row in range(TILE):
            candidate = size[row] / total[row]
            lowered += candidate < level[row]
            level[row] = min(level[row], candidate)
    for cluster in range(len(distances)):
        for row in range(TILE):
            share = max(0.0, (level[row] * inverses[cluster, row] - beta) / (1 - beta))
            shares[cluster, row] = share
            weights[cluster, row] = ((1 - beta) * share + 2 * beta) * share / (1 + beta)
