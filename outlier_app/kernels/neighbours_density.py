"""The local outlier factor, with tied neighbours included and duplicates counted as weights."""

from functools import partial
from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Floats, Ints

from .kd_tree import Tree, sort_by_leaf
from .lanes import fill_block, lowest_bit, near_box, near_point
from .neighbours import Index, nearest_points
from .threads import in_blocks, kernel
from .vector_code import LANES

# Distances this close to the k-th, relatively, are tied with it.
TIE_TOLERANCE = 1e-9
# Distances between distinct rows can underflow to 0; this keeps ratios of them finite.
_SHORTEST_REACH = 1e-160
_QUERIES_PER_TASK = 2048

_Sums = tuple[float, float, float]  # of rows, of reachability distances and of values


def fit_densities(index: Index, k: int) -> Floats:
    """3 x point: the k-distance, local reachability density and local outlier factor."""
    around = _Neighbourhoods(index, k, None)
    k_distances = np.sqrt(around.k_squares)
    if (duplicated := index.counts > 1).any():
        spread = np.sqrt(index.points[index.point_of_row].var(axis=0, ddof=1).sum())
        floor = min(np.median(np.sqrt(around.squares[:, 1])), spread)
        k_distances[duplicated] = np.maximum(k_distances[duplicated], floor)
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
        self.limits = self.k_squares * (1 + TIE_TOLERANCE) ** 2
        # Ties can make a neighbourhood as large as the table, so those that overflow their lists
        # are never stored: they are summed straight from the tree.
        self.overflowing = np.flatnonzero(self.squares[:, -1] <= self.limits)
        if len(self.overflowing):
            order, _ = sort_by_leaf(index.tree, self.queries[self.overflowing])
            self.overflowing = self.overflowing[order]

    def means(self, k_distances: Floats, values: Floats) -> tuple[Floats, Floats]:
        """Over each neighbourhood: the mean reachability distance, and the mean of `values`."""
        terms = _Terms(self.index.counts, k_distances, values, self.own)
        sums = np.zeros((len(self.limits), 3))

        def add_from_tree(start: int, stop: int) -> None:
            chosen = self.overflowing[start:stop]
            sums[chosen] = 0
            _add_from_tree(sums, terms, self.limits, self.index.tree, self.queries, chosen)

        add_listed = partial(_add_listed, sums, terms, self.limits, self.squares, self.found)
        in_blocks(add_listed, len(sums), 8 * _QUERIES_PER_TASK)
        if len(self.overflowing):
            in_blocks(add_from_tree, len(self.overflowing), _QUERIES_PER_TASK)
        rows, reaches, totals = sums.T
        return np.maximum(reaches / rows, _SHORTEST_REACH), totals / rows


class _Terms(NamedTuple):
    """What each point adds to the sums of a neighbourhood that it is in."""

    counts: Ints
    k_distances: Floats
    values: Floats
    own: bool  # whether query i is point i, which then counts one row fewer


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


@kernel(inline="always")
def _plus(sums: _Sums, terms: _Terms, query: int, point: int, square: float) -> _Sums:
    place = np.uint64(point)
    rows = terms.counts[place] - (terms.own & (point == query))
    reach = max(terms.k_distances[place], np.sqrt(square))
    return sums[0] + rows, sums[1] + rows * reach, sums[2] + rows * terms.values[place]


@kernel()
def _add_listed(
    sums: Floats, terms: _Terms, limits: Floats, squares: Floats, found: Ints, start: int, stop: int
) -> None:
    for query in range(start, stop):
        total = 0.0, 0.0, 0.0
        for place in range(found.shape[1]):
            if squares[query, place] <= limits[query]:
                total = _plus(total, terms, query, found[query, place], squares[query, place])
        sums[query, 0], sums[query, 1], sums[query, 2] = total


@kernel()
def _add_from_tree(
    sums: Floats, terms: _Terms, limits: Floats, tree: Tree, queries: Floats, chosen: Ints
) -> None:
    """Leaves are taken in one fixed order, so a query's sums do not depend on its packet."""
    blocks, points, lows, highs, _, _, rights, leaves = tree
    packet, packet_limits = np.empty((queries.shape[1], LANES)), np.zeros(LANES)
    scanned, pending = np.empty((LANES, LANES)), np.empty(len(rights), np.int64)
    for start in range(0, len(chosen), LANES):
        members = chosen[start : start + LANES]
        fill_block(packet, queries, members)
        for lane, query in enumerate(members):
            packet_limits[lane] = limits[query]
        pending[0], depth = 0, 1
        while depth:
            depth -= 1
            node = pending[depth]
            waiting = near_box(packet, lows, highs, node, packet_limits)
            if waiting and rights[node]:
                pending[depth], pending[depth + 1] = rights[node], node + 1
                depth += 2
                continue
            leaf = leaves[node]
            while waiting:
                lane = lowest_bit(waiting)
                waiting &= waiting - 1
                hits = near_point(blocks, leaf, packet, lane, packet_limits, scanned)
                query = members[lane]
                total = sums[query, 0], sums[query, 1], sums[query, 2]
                while hits:
                    hit = lowest_bit(hits)
                    hits &= hits - 1
                    point = points[leaf * LANES + hit]
                    total = _plus(total, terms, query, point, scanned[lane, hit])
                sums[query, 0], sums[query, 1], sums[query, 2] = total
