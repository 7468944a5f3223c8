"""Rows stored column by column in small tiles, so that inner loops run on vector instructions."""

import numpy as np

from outlier_app.arrays import Floats

from .threads import kernel

TILE = 128


@kernel()
def to_tiles(X: Floats, origin: Floats, unit: float) -> Floats:
    """`(X - origin) / unit` as tile x column x row. Zeros fill up the last tile."""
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
