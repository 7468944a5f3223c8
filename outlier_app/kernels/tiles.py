"""The steps of k-means and its fuzzy variants on one tile of rows.

A tile is stored column by column, so that inner loops vectorise. Other arrays are cluster x row.
Under the fuzzy rules the last cluster is the noise cluster, whose squared distance is the unit.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from outlier_app.arrays import Floats

from .threads import in_blocks, kernel
from .vector_code import LANES, VectorCode, aligned, intrinsic

TILE = 128
NEAREST, POWER, ENTROPY, POLYNOMIAL = range(4)  # the membership rules
SMALLEST_DISTANCE = 1e-24
TOLERANCE = 1e-9

_PANEL = 16  # columns that stay in the fastest cache while every centre is measured against them
_SUMS, _ROWS_PER_SUM = 5, 8  # as many as fit in registers
_VALUES_PER_TASK = 1 << 18


def to_tiles(X: Floats, origin: Floats, unit: float) -> Floats:
    """`(X - origin) / unit` as tile x column x row. The last tile is padded with zeros."""
    tiles = aligned((-(-len(X) // TILE), X.shape[1], TILE))
    tiles[-1] = 0.0

    def fill(start: int, stop: int) -> None:
        _fill(tiles[start:stop], X[start * TILE : stop * TILE], origin, unit)

    in_blocks(fill, len(tiles), 1 + _VALUES_PER_TASK // tiles[0].size)
    return tiles


@kernel()
def _fill(tiles: Floats, X: Floats, origin: Floats, unit: float) -> None:
    for tile in range(len(tiles)):
        rows = X[tile * TILE : (tile + 1) * TILE]
        for column in range(len(origin)):
            for row in range(len(rows)):
                tiles[tile, column, row] = rows[row, column] - origin[column]
            for row in range(TILE):
                tiles[tile, column, row] /= unit


@kernel()
def copy_row(tiles: Floats, row: int, point: Floats) -> None:
    for column in range(len(point)):
        point[column] = tiles[row // TILE, column, row % TILE]


@kernel()
def measure(tile: Floats, points: Floats, distances: Floats) -> None:
    """Put the squared distances in `distances[point, row]`."""
    for start in range(0, len(tile), _PANEL):
        stop = min(start + _PANEL, len(tile))
        for point in range(len(points)):
            for row in range(0, TILE, LANES):
                _add_squares(tile, start, stop, row, points, point, distances)


@intrinsic
def _add_squares(
    typing: Any, tile: Any, start: Any, stop: Any, row: Any, points: Any, point: Any, distances: Any
) -> Any:
    """Take the distances of `LANES` rows on over the columns from `start` to `stop`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = VectorCode(context, builder, signature, arguments)
        tile, start, stop, row, points, point, distances = code.arguments
        total = code.zeros()
        with builder.if_then(cgutils.is_true(builder, start)):
            builder.store(code.lanes(distances, point, row), total)
        with cgutils.for_range(builder, stop, start) as loop:
            values = code.lanes(tile, loop.index, row)
            gaps = builder.fsub(values, code.repeated(points, point, loop.index))
            code.add_product(total, gaps, gaps)
        result = code.vector_pointer(distances, LANES, point, row)
        builder.store(builder.load(total), result, align=8)
        return context.get_dummy_value()

    index = types.intp
    return types.void(tile, index, index, index, points, index, distances), generate


@kernel(fastmath={"reassoc"})
def add_weighted(tile: Floats, weights: Floats, sums: Floats, totals: Floats) -> None:
    """Add each cluster's weighted rows to its sum, and their weights to its total."""
    for cluster in range(len(sums)):
        total = 0.0
        for row in range(TILE):
            total += weights[cluster, row]
        totals[cluster] += total
    for start in range(0, len(tile), _SUMS):
        for cluster in range(len(sums)):
            products = _weighted_sums(tile, start, weights, cluster)
            for step in range(_SUMS):
                if start + step < len(tile):
                    sums[cluster, np.uint64(start + step)] += products[step]


@intrinsic
def _weighted_sums(typing: Any, tile: Any, start: Any, weights: Any, cluster: Any) -> Any:
    """The weighted sums of `_SUMS` columns from `start`; the last column stands in for any more."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, number = VectorCode(context, builder, signature, arguments), cgutils.intp_t
        tile, start, weights, cluster = code.arguments
        last = builder.sub(builder.extract_value(tile.shape, 0), number(1))
        wanted = [builder.add(start, number(step)) for step in range(_SUMS)]
        columns = [builder.select(builder.icmp_signed("<", at, last), at, last) for at in wanted]
        totals = [code.zeros(_ROWS_PER_SUM) for _ in columns]
        steps = number(0), number(TILE), number(_ROWS_PER_SUM)
        with cgutils.for_range_slice(builder, *steps) as (row, _):
            shares = code.lanes(weights, cluster, row, size=_ROWS_PER_SUM)
            for total, column in zip(totals, columns, strict=True):
                code.add_product(total, shares, code.lanes(tile, column, row, size=_ROWS_PER_SUM))
        sums = [code.sum(builder.load(total)) for total in totals]
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.float64, _SUMS)(tile, types.intp, weights, types.intp), generate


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
