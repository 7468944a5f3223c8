"""The local outlier factor, with tied neighbours included and duplicates counted as weights."""

import numpy as np

from outlier_app.arrays import Floats, Ints

from .neighbours import Index, nearest_points
from .neighbours_lanes import LANES, first_lane, near_point
from .neighbours_tree import Tree
from .threads import in_blocks, kernel

# Distances this close to the k-th, relatively, are tied with it.
TIE_TOLERANCE = 1e-9
# Distances between distinct rows can underflow to 0; this keeps ratios of them finite.
_SHORTEST_REACH = 1e-160
_QUERIES_PER_TASK = 8192


def fit_densities(index: Index, k: int) -> Floats:
    """Three lines with an entry for each point: its k-distance, inverse mean reach and factor."""
    around = _Neighbourhoods(index, k, None)
    k_distances = np.sqrt(around.k_squares)
    if (piled := index.counts > 1).any():
        spread = np.sqrt(index.points[index.point_of_row].var(axis=0, ddof=1).sum())
        floor = min(np.median(np.sqrt(around.squares[:, 1])), spread)
        k_distances[piled] = np.maximum(k_distances[piled], floor)
    reaches, _ = around.means(k_distances, np.zeros(len(k_distances)))
    densities = 1 / reaches
    _, neighbour_densities = around.means(k_distances, densities)
    return np.stack([k_distances, densities, reaches * neighbour_densities])


def outlier_factors(index: Index, k: int, fitted: Floats, queries: Floats) -> Floats:
    """The factors of new rows; one that lies on a point gets that point's."""
    k_distances, densities, factors = np.ascontiguousarray(fitted)
    around = _Neighbourhoods(index, k, queries)
    reaches, neighbour_densities = around.means(k_distances, densities)
    on_point = around.squares[:, 0] == 0
    return np.where(on_point, factors[around.found[:, 0]], reaches * neighbour_densities)


class _Neighbourhoods:
    """The rows within each query's k-distance. Without queries, the points' own."""

    def __init__(self, index: Index, k: int, queries: Floats | None) -> None:
        self.index, self.own = index, queries is None
        self.queries = index.points if queries is None else np.ascontiguousarray(queries)
        # The spare neighbour shows whether ties go on past the end of the list.
        self.squares, self.found = nearest_points(index, k + self.own + 1, queries)
        self.k_squares = _square_of_rank(self.squares, self.found, index.counts, k + self.own)

    def means(self, k_distances: Floats, values: Floats) -> tuple[Floats, Floats]:
        """Over each neighbourhood: the mean reachability distance, and the mean of `values`."""
        limits = self.k_squares * (1 + TIE_TOLERANCE) ** 2
        means = np.empty((2, len(limits)))
        lists, per_point = (self.squares, self.found), (self.index.counts, k_distances, values)

        def work(start: int, stop: int) -> None:
            tree, queries = self.index.tree, self.queries
            _average(tree, queries, self.own, limits, lists, per_point, start, stop, means)

        in_blocks(work, len(limits), _QUERIES_PER_TASK)
        return np.maximum(means[0], _SHORTEST_REACH), means[1]


@kernel()
def _square_of_rank(squares: Floats, found: Ints, counts: Ints, rank: int) -> Floats:
    """The squared distance to each query's `rank`-th nearest row."""
    result = np.empty(len(squares))
    for query in range(len(squares)):
        place, rows = 0, counts[found[query, 0]]
        while rows < rank:
            place += 1
            rows += counts[found[query, place]]
        result[query] = squares[query, place]
    return result


@kernel()
def _average(
    tree: Tree,
    queries: Floats,
    own: bool,
    limits: Floats,
    lists: tuple[Floats, Ints],
    per_point: tuple[Ints, Floats, Floats],
    start: int,
    stop: int,
    means: Floats,
) -> None:
    (nearest_squares, nearest), (counts, k_distances, values) = lists, per_point
    # Ties can make a neighbourhood as large as the table, so only one is held at a time.
    squares, members = np.empty(len(counts)), np.empty(len(counts), np.int64)
    for query in range(start, stop):
        size = 0
        while size < nearest.shape[1] and nearest_squares[query, size] <= limits[query]:
            squares[size], members[size] = nearest_squares[query, size], nearest[query, size]
            size += 1
        if size == nearest.shape[1]:
            size = _points_within(tree, queries, query, limits[query], squares, members)
        rows, reach, value = 0, 0.0, 0.0
        for place in range(size):
            point = members[place]
            weight = counts[point] - (own and point == query)
            rows += weight
            reach += weight * max(k_distances[point], np.sqrt(squares[place]))
            value += weight * values[point]
        means[0, query], means[1, query] = reach / rows, value / rows


@kernel()
def _points_within(
    tree: Tree, queries: Floats, query: int, limit: float, squares: Floats, members: Ints
) -> int:
    """List the points within a squared distance of one query, and count them."""
    blocks, points, lows, highs, _, _, rights, leaves = tree
    scanned, pending = np.empty(LANES), [0]
    size = 0
    while pending:
        node = pending.pop()
        to_box = 0.0
        for column in range(queries.shape[1]):
            value = queries[query, column]
            to_box += max(lows[node, column] - value, value - highs[node, column], 0.0) ** 2
        if to_box > limit:
            continue
        if rights[node]:
            pending.append(rights[node])
            pending.append(node + 1)
            continue
        hits = near_point(blocks, leaves[node], queries, query, limit, scanned)
        while hits:
            hit = first_lane(hits)
            hits &= hits - 1
            squares[size], members[size] = scanned[hit], points[leaves[node] * LANES + hit]
            size += 1
    return size
