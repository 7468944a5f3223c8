"""Approximate nearest neighbours, in a time that grows little faster than the rows.

A few rounds of k-means divide the points into cells, and each point is measured against those in
the cells of its nearest centres: an inverted file index.
"""

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Floats, Ints, Singles, batches

from .lanes import NO_ROW, empty_lists, fill_block, insert, lowest_bit, near_point
from .neighbours import build_index, nearest
from .threads import in_blocks, kernel
from .vector_code import LANES, aligned

Numbers = NDArray[np.int32]

POINTS_PER_CELL = 512
PROBES = 16
_TRAINING_POINTS_PER_CELL = 32
_ROUNDS = 2
_MOST_BLOCKS_PER_CELL = 256  # where all distances are alike, one cell can take nearly every point
_QUERIES_PER_TASK = 2048
_QUERIES_PER_BATCH = 100_000


def approximate_nearest(points: Floats, k: int, stage: str) -> tuple[Ints, Singles, Numbers]:
    """An order of the points, and each one's squared distances to about its k nearest others.

    The lists, and the numbers in them, follow that order, in which neighbours lie close together.
    """
    probes = _nearest_cells(points)
    order = probes[:, 0].argsort(kind="stable")
    probes = probes[order]
    cell_starts = np.searchsorted(probes[:, 0], np.arange(probes.max() + 2))
    place_in_cell = np.arange(len(points)) - cell_starts[probes[:, 0]]
    block_starts = np.append(np.flatnonzero(place_in_cell % LANES == 0), len(points))
    first_blocks = np.searchsorted(block_starts, cell_starts)
    blocks = aligned((len(block_starts) - 1, points.shape[1], LANES))
    _fill_blocks(blocks, points, order, block_starts)
    squares, found = np.empty((len(points), k), np.float32), np.empty((len(points), k), np.int32)

    def search(start: int, stop: int) -> Ints:
        # Cell by cell, to stay in the cache; but a point's own cell first, which rules out most.
        cells = probes[start:stop].T.ravel()
        later = stop - start + cells[stop - start :].argsort(kind="stable")
        turns = np.append(np.arange(stop - start), later)
        queries, lists = points[order[start:stop]], empty_lists(stop - start, k)
        lines = turns % len(queries)
        _scan(queries, start, blocks, block_starts, first_blocks, cells[turns], lines, k, *lists)
        squares[start:stop], found[start:stop] = (each[:, :k] for each in lists)
        return start + np.flatnonzero(lists[1][:, k - 1] == NO_ROW)

    short = np.concatenate(in_blocks(search, len(points), _QUERIES_PER_TASK, stage))
    if len(short):  # their cells held fewer than k others
        distances, rows = nearest(build_index(points[order]), k + 1, points[order[short]])
        squares[short], found[short] = distances[:, 1:] ** 2, rows[:, 1:]
    return order, squares, found


def _nearest_cells(points: Floats) -> NDArray[np.uint16]:
    count = -(-len(points) // POINTS_PER_CELL)
    size = min(len(points), count * _TRAINING_POINTS_PER_CELL)
    training = points[np.random.default_rng(0).choice(len(points), size, replace=False)]
    centres = training[:count]
    for _ in range(_ROUNDS):
        cells = nearest(build_index(centres), 1, training)[1][:, 0]
        sums, sizes = np.zeros_like(centres), np.bincount(cells, minlength=len(centres))
        np.add.at(sums, cells, training)
        centres = sums[sizes > 0] / sizes[sizes > 0, None]
    index, probes = build_index(centres), min(PROBES, len(centres))
    parts = batches(len(points), _QUERIES_PER_BATCH)
    return np.concatenate([nearest(index, probes, points[at])[1].astype(np.uint16) for at in parts])


@kernel()
def _fill_blocks(blocks: Floats, points: Floats, order: Ints, starts: Ints) -> None:
    for block in range(len(blocks)):
        fill_block(blocks[block], points, order[starts[block] : starts[block + 1]])


@kernel()
def _scan(
    queries: Floats,
    first_query: int,
    blocks: Floats,
    block_starts: Ints,
    first_blocks: Ints,
    cells: NDArray[np.uint16],
    lines: Ints,
    k: int,
    squares: Floats,
    found: Ints,
) -> None:
    """Offer the points of each of the `cells` to the query whose line stands beside it."""
    packet, scanned = aligned((queries.shape[1], LANES)), aligned((LANES, LANES))
    limits, start = np.empty(LANES), 0
    while start < len(cells):
        cell, size = cells[start], 1
        while size < LANES and start + size < len(cells) and cells[start + size] == cell:
            size += 1
        members = lines[start : start + size]
        fill_block(packet, queries, members)
        for lane in range(size):
            limits[lane] = squares[members[lane], k - 1]
        first = first_blocks[cell]
        for block in range(first, min(first_blocks[cell + 1], first + _MOST_BLOCKS_PER_CELL)):
            for lane in range(size):
                hits = near_point(blocks, block, packet, lane, limits, scanned)
                while hits:
                    hit, line = lowest_bit(hits), members[lane]
                    hits &= hits - 1
                    if block_starts[block] + hit != first_query + line:
                        insert(squares, found, line, scanned[lane, hit], block_starts[block] + hit)
                        limits[lane] = squares[line, k - 1]
        start += size
