"""The rules that share each row of a tile among the clusters.

Arrays are cluster x row. Under the fuzzy rules the last cluster is the noise cluster, and squared
distances are in units of the squared distance to it.
"""

import numpy as np

from outlier_app.arrays import Floats

from .threads import kernel
from .tiles import TILE

NEAREST, POWER, ENTROPY, POLYNOMIAL = range(4)

SMALLEST_DISTANCE = 1e-24
TOLERANCE = 1e-9


@kernel(fastmath={"contract", "reassoc"})
def update_memberships(
    rule: int, softness: float, distances: Floats, count: int, memberships: Floats, work: Floats
) -> tuple[int, float]:
    """Return how many memberships moved, and the weighted sum of the squared distances.

    `softness` is the rule's parameter. `work` comes from `workspace`; afterwards `work[0]` holds
    the weight of each row in each centre.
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
        _power(softness, distances, level, total, shares, weights)
    elif rule == ENTROPY:
        _entropy(softness, distances, level, total, shares, weights)
    else:
        _polynomial(softness, distances, level, total, shares, weights)

    moved, objective = 0, 0.0
    for cluster in range(len(distances)):
        for row in range(count, TILE):  # these only fill up the last tile
            shares[cluster, row] = weights[cluster, row] = 0.0
        for row in range(TILE):
            moved += abs(shares[cluster, row] - memberships[cluster, row]) >= TOLERANCE
            memberships[cluster, row] = shares[cluster, row]
            objective += weights[cluster, row] * distances[cluster, row]
    return moved, objective


@kernel()
def workspace(distances: Floats) -> Floats:
    return np.zeros((4, distances.shape[0], distances.shape[1]))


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
    m: float,
    distances: Floats,
    least: Floats,
    total: Floats,
    shares: Floats,
    weights: Floats,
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
    beta: float,
    distances: Floats,
    level: Floats,
    total: Floats,
    shares: Floats,
    weights: Floats,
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
