"""t-SNE: a layout in the plane that keeps each row near its neighbours."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from outlier_app.arrays import Floats, Ints, Singles
from outlier_app.kernels.attraction import Graph, affinities, descend
from outlier_app.kernels.neighbours import build_index, nearest
from outlier_app.kernels.probing import approximate_nearest
from outlier_app.kernels.repulsion import repulsion
from outlier_app.kernels.threads import in_blocks, map_rows

PERPLEXITY = 30
EXACT_ROWS = 150_000
# Beyond those rows the neighbours are approximate, and fewer, to save time and memory.
LONG_PERPLEXITY, LONG_NEIGHBOURS = 20, 30

_STEPS, _EXAGGERATED_STEPS = 500, 150
_FIRST_EXAGGERATION = 12
_STEPS_PER_LAYOUT = 20
_ROWS_PER_TASK = 4096
_RADIUS = 50
_SLACK = 0.01  # any of the tied neighbours will do, and to choose among them is slow


def perplexity_for(rows: int) -> int:
    return min(PERPLEXITY, (rows - 1) // 3) if rows <= EXACT_ROWS else LONG_PERPLEXITY


def layouts(rows: Floats, seed: int) -> Iterator[tuple[float, Floats]]:
    """The share of the work done and the layout so far, for distinct rows on principal axes.

    All layouts have one size, so that a zoom stays on its rows while the map unfolds.
    """
    order, graph = _neighbour_graph(rows)
    jitter = np.random.default_rng(seed).normal(0, 0.01, (len(rows), 2))
    start = (rows[order, :2] - rows[:, :2].mean(axis=0)) / (rows[:, 0].std() or 1.0) + jitter
    places = order.argsort()
    for step, points in enumerate(_descent(graph, (start / 100).astype(np.float32)), 1):
        if step % _STEPS_PER_LAYOUT == 0:
            layout = points.take(places, axis=0).astype(np.float64)
            yield step / _STEPS, layout * (_RADIUS / np.sqrt(2 * np.square(layout).mean()))


def _neighbour_graph(rows: Floats) -> tuple[Ints, Graph]:
    """The order in which the graph numbers the rows, and the graph."""
    count, perplexity = len(rows), perplexity_for(len(rows))
    if count <= EXACT_ROWS:
        distances, found = nearest(build_index(rows, _SLACK), 3 * perplexity)
        order, squares = np.arange(count), np.square(distances, dtype=np.float32)
        others = found.astype(np.int32)
    else:
        stage = "Finding neighbours for t-SNE"
        order, squares, others = approximate_nearest(rows, LONG_NEIGHBOURS, stage)
    shares = map_rows(lambda part: affinities(part, perplexity) / 2, _ROWS_PER_TASK, squares)
    del squares
    starts = np.arange(count + 1, dtype=np.int32) * others.shape[1]
    one_way = sparse.csr_array((shares.ravel(), others.ravel(), starts), (count, count))
    both = one_way + one_way.T
    return order, Graph(both.indptr.view(np.uint32), both.indices.view(np.uint32), both.data)


def _descent(graph: Graph, points: Singles) -> Iterator[Singles]:
    forces, velocity, moved = (np.zeros_like(points) for _ in range(3))
    gains = np.ones_like(points)
    for step in range(_STEPS):
        # Easing the exaggeration off, rather than ending it, tears fewer clusters apart.
        exaggeration = _FIRST_EXAGGERATION ** max(0.0, 1 - step / _EXAGGERATED_STEPS)
        push = len(points) / repulsion(points, forces) / exaggeration
        rate = 1.0 if step < _EXAGGERATED_STEPS else 2.0
        work = partial(descend, graph, points, forces, push, rate, velocity, gains, moved)
        in_blocks(work, len(points), _ROWS_PER_TASK)
        points, moved = moved, points
        yield points
