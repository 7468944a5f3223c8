"""Exact nearest neighbours under Euclidean distance.

The tree holds each distinct row once, as a *point*, so duplicates cost no more than one row.
Points are numbered in the order in which they first appear.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.lazy import lazy_property

from .hashing import hash_rows
from .kd_tree import Tree, build_tree, scanned_share, search
from .lanes import NO_ROW, empty_lists, insert
from .products import search_by_products
from .threads import kernel

# The most neighbours, over all rows, worth holding at once; each takes 16 bytes.
MOST_NEIGHBOURS = 25_000_000
_FEWEST_FOR_PRODUCTS = 256  # fewer queries do not repay a float32 copy of the points
_COLUMNS_PER_BOUND = 16
_COLUMNS_PER_CANDIDATE = 4_000
_SCANS_PER_BUILD = 1_000  # building the tree takes as long as so many scans of all its points

Found = tuple[Floats, Ints]  # each query's distances and neighbours

# How many neighbours a shared search finds, and its result for each table.
_shared: ContextVar[tuple[int, dict[object, Found]] | None] = ContextVar("shared", default=None)


@dataclass(frozen=True)
class Index:
    points: Floats
    counts: Ints  # how many rows each point stands for
    first_rows: Ints  # the lowest row of each point
    next_rows: Ints  # for each row, the next one equal to it, or -1
    point_of_row: Ints
    slack: float  # a search may miss a point whose squared distance is smaller by this share

    @lazy_property
    def tree(self) -> Tree:
        return build_tree(self.points)


def build_index(X: Floats, slack: float = 0.0) -> Index:
    X = np.require(X, np.float64, ["C", "W"])
    point_of_row = pd.factorize(hash_rows(X))[0]
    by_point = np.argsort(point_of_row, kind="stable")
    repeats = np.diff(point_of_row[by_point]) == 0
    first_rows, next_rows = by_point[np.append(True, ~repeats)], np.full(len(X), -1)
    next_rows[by_point[:-1][repeats]] = by_point[1:][repeats]
    points = X[first_rows] if repeats.any() else X
    return Index(points, np.bincount(point_of_row), first_rows, next_rows, point_of_row, slack)


def nearest(index: Index, k: int, queries: Floats | None = None) -> Found:
    """Distances, ascending, and numbers of each query's k nearest rows; ties go to the lower row.

    Without `queries`, each indexed row is a query and is not its own neighbour.
    """
    n_rows, own = len(index.point_of_row), queries is None
    if not 1 <= k <= n_rows - own:
        raise ValueError(f"Cannot find {k} neighbours among {n_rows - own} rows.")
    squares, rows = nearest_points(index, k + own, queries)
    if len(index.points) < n_rows:
        squares, rows = _rows_of_points(squares, rows, index.first_rows, index.next_rows, k + own)
    if own:
        squares, rows = _without_self(squares, rows, index.point_of_row)
    return np.sqrt(squares, out=squares), rows


def nearest_points(index: Index, k: int, queries: Floats | None = None) -> Found:
    """Squared distances and numbers of each query's k nearest points, or of all if there are fewer.

    Without `queries`, each point is a query and finds itself too.
    """
    k = int(min(k, len(index.points)))
    if queries is not None:
        queries = np.require(queries, np.float64, ["C", "W"])
        if queries.shape[1:] != index.points.shape[1:]:
            raise ValueError("The queries must have the columns of the indexed rows.")
        return _search(index, k, queries, own=False)
    return _from_shared_search(index, k) or _search(index, k, index.points, own=True)


def search_cost(index: Index, k: int) -> float:
    """About how many multiplications the tree takes to find every point's k nearest."""
    points = index.points
    return scanned_share(index.tree, min(k, len(points)), points) * len(points) * points.size


def _search(index: Index, k: int, queries: Floats, own: bool) -> Found:
    """By the tree or by matrix products, whichever is quicker; the result is the same."""
    if not _products_pay(index, k, queries, own):
        return search(index.tree, k, queries, own)
    squares, found, certain = search_by_products(index.points, k, queries, own, index.slack)
    if not certain.all():
        squares[~certain], found[~certain] = search(index.tree, k, queries[~certain], False)
    return squares, found


def _products_pay(index: Index, k: int, queries: Floats, own: bool) -> bool:
    n_points, width = index.points.shape
    # The time for one pair of rows, in columns that the tree would measure meanwhile.
    cost = (width / 3 + _COLUMNS_PER_BOUND) / (1 + own) + _COLUMNS_PER_CANDIDATE * k / n_points
    if cost >= width or len(queries) < _FEWEST_FOR_PRODUCTS:
        return False
    if own and cost * n_points < width * _SCANS_PER_BUILD:
        return True
    return cost < width * scanned_share(index.tree, k, queries)


@contextmanager
def shared_searches(k_max: int) -> Iterator[None]:
    """Inside the block, fits on the same rows with up to `k_max` neighbours share one search."""
    # One more for the row itself, and one for LOF to see whether the last neighbour is tied.
    token = _shared.set((int(k_max) + 2, {}))
    try:
        yield
    finally:
        _shared.reset(token)


def _from_shared_search(index: Index, k: int) -> Found | None:
    """None outside `shared_searches`, or if the shared search is too narrow or too large."""
    if (shared := _shared.get()) is None:
        return None
    points, results = index.points, shared[1]
    key = hashlib.sha256(points.data).digest(), len(points)
    widest = min(shared[0], len(points))
    room = MOST_NEIGHBOURS - sum(found.size for _, found in results.values())
    if k > widest or (key not in results and widest * len(points) > room):
        return None
    if key not in results:
        results[key] = _search(index, widest, points, own=True)
    squares, found = results[key]
    return squares[:, :k].copy(), found[:, :k].copy()


@kernel()
def _rows_of_points(
    squares: Floats, points: Ints, first_rows: Ints, next_rows: Ints, k: int
) -> Found:
    """Turn lists of nearest points into lists of the k nearest rows."""
    row_squares, rows = np.empty((len(points), k)), np.empty((len(points), k), np.int64)
    best_squares, best = empty_lists(1, k)
    for query in range(len(points)):
        best_squares[:], best[:] = np.inf, NO_ROW
        for place in range(points.shape[1]):
            square, row = squares[query, place], first_rows[points[query, place]]
            while row >= 0 and (square, row) < (best_squares[0, k - 1], best[0, k - 1]):
                insert(best_squares, best, 0, square, row)
                row = next_rows[row]
        for place in range(k):
            row_squares[query, place], rows[query, place] = best_squares[0, place], best[0, place]
    return row_squares, rows


@kernel()
def _without_self(squares: Floats, rows: Ints, point_of_row: Ints) -> Found:
    """Give each row its point's list, less the row itself or else the last entry."""
    shape = len(point_of_row), rows.shape[1] - 1
    other_squares, others = np.empty(shape), np.empty(shape, np.int64)
    for row, point in enumerate(point_of_row):
        skipped = 0
        for place in range(shape[1]):
            skipped |= rows[point, place] == row
            other_squares[row, place] = squares[point, place + skipped]
            others[row, place] = rows[point, place + skipped]
    return other_squares, others
