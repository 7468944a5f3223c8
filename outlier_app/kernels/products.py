"""Find nearest neighbours by matrix products, for tables on which a tree prunes little.

Products in float32 give a lower bound on each squared distance, and each query lists the points
with the lowest bounds. Those are then measured as the tree measures them, so ties and duplicates
come out the same.
"""

import threading
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils

from outlier_app.arrays import Bools, Floats, Ints, Singles

from .lanes import NO_ROW, empty_lists, insert, lowest_bit
from .spread import LARGEST_VALUE
from .threads import in_blocks, kernel, one_blas_thread
from .vector_code import VectorCode, intrinsic

Lists = tuple[Floats, Ints]

_TILE = 512
_SPARE_CANDIDATES = 16
_MEASURED_TOGETHER = 8  # each step of a sum waits for the last
_ROWS_FOR_A_CENTRE = 64
_LARGEST = 1e15  # sums of its square fit in float32; clipping to it only shortens distances
_ROUNDING = 2.0**-24
_UNDERFLOW = 1e-37  # more than a product of two float32 numbers loses to underflow


class _Rounded(NamedTuple):
    rows: Singles
    lengths: Floats  # squared, less the most that rounding adds to a squared distance


def search_by_products(
    points: Floats, k: int, queries: Floats, own: bool, slack: float = 0.0
) -> tuple[Floats, Ints, Bools]:
    """As `kd_tree.search`, and for each query whether its result is certain.

    It is not where too many points are tied, or nearer together than float32 can tell, unless
    the `slack` covers that.
    """
    sample = points[:: -(-len(points) // _ROWS_FOR_A_CENTRE)]
    centre = np.median(sample, axis=0)
    unit = min(float(np.median(np.abs(sample - centre).max(axis=1))), LARGEST_VALUE) or 1.0
    targets = _rounded(points, centre, unit)
    sources = targets if own else _rounded(queries, centre, unit)
    candidates = _candidates(sources, targets, k + _SPARE_CANDIDATES, own)
    squares, found = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)
    certain = np.empty(len(queries), bool)

    def measure(start: int, stop: int) -> None:
        _measure(points, queries, candidates, unit, slack, start, stop, (squares, found), certain)

    in_blocks(measure, len(queries), _TILE // 2)
    return squares, found, certain


def _rounded(X: Floats, centre: Floats, unit: float) -> _Rounded:
    rows, lengths = np.empty(X.shape, np.float32), np.empty(len(X))
    in_blocks(lambda a, b: _round(X[a:b], centre, unit, rows[a:b], lengths[a:b]), len(X), _TILE)
    # The usual bound for a dot product in any order, with more terms for rounding its inputs.
    error = (X.shape[1] + 8) * _ROUNDING
    share = error / (1 - error) if error < 0.5 else 2.0
    return _Rounded(rows, lengths * (1 - share) - X.shape[1] * _UNDERFLOW)


@kernel(fastmath={"reassoc"})
def _round(X: Floats, centre: Floats, unit: float, rows: Singles, lengths: Floats) -> None:
    for row in range(len(X)):
        total = 0.0
        for column in range(len(centre)):
            value = (X[row, column] - centre[column]) / unit
            rows[row, column] = rounded = np.float32(min(max(value, -_LARGEST), _LARGEST))
            total += np.float64(rounded) * np.float64(rounded)
        lengths[row] = total


def _candidates(sources: _Rounded, targets: _Rounded, count: int, own: bool) -> Lists:
    """For each source, the lowest bounds and their targets. A table's own pairs are taken once."""
    lists = empty_lists(len(sources.rows), count)
    limits = np.full(len(sources.rows), np.inf)
    firsts, seconds = (range(0, len(each.rows), _TILE) for each in (sources, targets))
    locks = {first: threading.RLock() for first in firsts}
    pairs = [
        (first, second) for first in firsts for second in seconds if not own or first <= second
    ]
    # Tasks that run together then seldom wait for the same lists.
    pairs.sort(key=lambda pair: pair[1] - own * pair[0])

    def multiply(start: int, stop: int) -> None:
        for first, second in pairs[start:stop]:
            products = sources.rows[first : first + _TILE] @ targets.rows[second : second + _TILE].T
            both = own and first != second
            with locks[first], locks[second if both else first]:
                _offer(
                    products, sources.lengths, targets.lengths, first, second, both, lists, limits
                )

    with one_blas_thread():
        in_blocks(
            multiply, len(pairs), 1 + len(pairs) // 512, "Finding neighbours" if own else None
        )
    return lists


@kernel()
def _offer(
    products: Singles,
    source_lengths: Floats,
    target_lengths: Floats,
    first: int,
    second: int,
    both: bool,
    lists: Lists,
    limits: Floats,
) -> None:
    """Put a tile's targets on the lists of its sources, and with `both` the other way round too."""
    bounds, listed = lists
    last, n_targets = bounds.shape[1] - 1, products.shape[1]
    lengths = target_lengths[second:]
    theirs = limits[second:] if both else np.full(n_targets, -np.inf)
    for row in range(len(products)):
        source = first + row
        length = source_lengths[source]
        for start in range(0, n_targets, 64):
            limit, hits = limits[source], 0
            for bit in range(min(64, n_targets - start)):
                column = np.uint64(start + bit)
                bound = length + lengths[column] - 2.0 * products[row, column]
                hits |= ((bound < limit) | (bound < theirs[column])) << bit
            while hits:
                place = start + lowest_bit(hits)
                hits &= hits - 1
                bound = length + lengths[place] - 2.0 * products[row, place]
                bound = bound if bound > 0 else 0.0
                if bound < limits[source]:
                    insert(bounds, listed, source, bound, second + place)
                    limits[source] = bounds[source, last]
                if bound < theirs[place]:
                    insert(bounds, listed, second + place, bound, source)
                    theirs[place] = bounds[second + place, last]


@kernel()
def _measure(
    points: Floats,
    queries: Floats,
    candidates: Lists,
    unit: float,
    slack: float,
    start: int,
    stop: int,
    results: Lists,
    certain: Bools,
) -> None:
    """Measure each query's candidates in turn, until the next bound is beyond the k-th nearest."""
    (bounds, listed), (squares, found) = candidates, results
    k, count = squares.shape[1], min(listed.shape[1], len(points))
    best_squares, best = empty_lists(1, k)
    for query in range(start, stop):
        best_squares[:], best[:] = np.inf, NO_ROW
        for place in range(0, count, _MEASURED_TOGETHER):
            if bounds[query, place] * unit * unit > best_squares[0, k - 1]:
                break
            measured = _squares(points, queries, query, listed, place, count)
            for step, square in enumerate(measured):
                if place + step < count:
                    insert(best_squares, best, 0, square, listed[query, place + step])
        certain[query] = bounds[query, -1] * unit * unit > best_squares[0, k - 1] * (1 - slack)
        for place in range(k):
            squares[query, place], found[query, place] = best_squares[0, place], best[0, place]


@intrinsic
def _squares(
    typing: Any, points: Any, queries: Any, query: Any, listed: Any, first: Any, count: Any
) -> Any:
    """To the points from `listed[query, first]` on; the last of `count` stands in for any more."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, number = VectorCode(context, builder, signature, arguments), cgutils.intp_t
        points, queries, query, listed, first, count = code.arguments
        last = builder.sub(count, number(1))
        wanted = [builder.add(first, number(step)) for step in range(_MEASURED_TOGETHER)]
        places = (builder.select(builder.icmp_signed("<", at, last), at, last) for at in wanted)
        sums = [(code.item(listed, query, place), code.zeros(1)) for place in places]
        with cgutils.for_range(builder, code.width(points)) as loop:
            value = code.lanes(queries, query, loop.index, size=1)
            for point, total in sums:
                gap = builder.fsub(value, code.lanes(points, point, loop.index, size=1))
                code.add_product(total, gap, gap)
        squares = [code.sum(builder.load(total)) for _, total in sums]
        return context.make_tuple(builder, signature.return_type, squares)

    index, result = types.intp, types.UniTuple(types.float64, _MEASURED_TOGETHER)
    return result(points, queries, index, listed, index, index), generate
