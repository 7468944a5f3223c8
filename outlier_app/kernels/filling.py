"""Estimate a row's gaps from its other values, under a mixture of factor models.

Each row takes a linear system: the covariance of its known columns, or in a table with more columns
than factors, the factors' gram over those columns, which gives the same by Woodbury's identity.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numba import types
from numba.core import cgutils

from outlier_app.arrays import Floats, Ints

from .threads import kernel
from .vector_code import LANES, VectorCode, aligned, intrinsic

LANDMARK_REACH = 1.5  # in variances: how far an estimate may move to a landmark
_WIDTH = LANES + 8  # of a tile: a power of two would put a system on few lines of the cache


class Mixture(NamedTuple):
    """Component c has covariance L L' + diag(noises[c]), with L = loadings[c].

    Symmetric matrices are packed: the rows of the lower triangle, end to end.
    """

    by_factors: bool
    means: Floats
    terms: Floats  # L, or else the covariance
    noises: Floats
    variances: Floats  # from which a gap's is worked out
    priors: Floats  # -2 ln(weight), and by factors also sum(ln(noises))
    log_noises: Floats
    outers: Floats  # what each column adds to the gram
    grams: Floats  # I + L' diag(1 / noises) L

    @classmethod
    def of(cls, weights: Floats, means: Floats, loadings: Floats, noises: Floats) -> Self:
        columns, rank = loadings.shape[1:]
        terms, variances, priors = loadings, noises, -2 * np.log(weights)
        if by_factors := rank < columns:
            priors = priors + np.log(noises).sum(axis=1)
        else:
            terms = loadings @ loadings.mT + noises[:, None] * np.eye(columns)
            variances = terms.diagonal(axis1=1, axis2=2)
        a, b = np.tril_indices(rank * by_factors)
        outers = (loadings / noises[:, :, None]).take(a, axis=2) * loadings.take(b, axis=2)
        grams = (a == b) + outers.sum(axis=1)
        fields = means, terms, noises, variances, priors, np.log(noises), outers, grams
        return cls._make([by_factors, *(np.require(x, np.float64, ["C", "W"]) for x in fields)])


def expect_gaps(rows: Floats, mixture: Mixture, landmarks: Floats, farthest: float) -> Floats:
    """With each NaN at its mean under the component that best explains the rest of its row.

    A mean can be a value that never occurs, such as 0.5 in a column of 0 and 1. Where its variance
    allows, the nearest of the column's `landmarks` is taken instead.
    """
    filled, (columns, rank) = np.array(rows, np.float64, order="C"), mixture.terms.shape[1:]
    known = columns - np.isnan(filled.reshape(len(rows), columns)).sum(axis=1)
    sizes = np.full(len(rows), rank) if mixture.by_factors else known
    order, size = np.argsort(sizes), rank * (rank + 3) // 2
    (tiles := aligned((2, size + 1, _WIDTH))).fill(1)
    spaces = (
        np.empty((LANES, 2, columns), np.uint64),
        np.zeros(LANES, np.uint64),
        np.empty(size),
        tiles,
        np.empty((rank + 2, columns)),
    )
    floor = 1.0 if mixture.by_factors else float(mixture.noises.min())
    ends = np.require(landmarks, np.float64, ["C", "W"]), farthest
    _fill(filled, order, known[order], sizes[order], *mixture, floor, *ends, *spaces)
    return filled


@kernel()
def _fill(
    rows: Floats,
    order: Ints,
    known: Ints,
    sizes: Ints,
    by_factors: bool,
    means: Floats,
    terms: Floats,
    noises: Floats,
    variances: Floats,
    priors: Floats,
    log_noises: Floats,
    outers: Floats,
    grams: Floats,
    floor: float,
    landmarks: Floats,
    farthest: float,
    places: Ints,
    chosen: Ints,
    system: Floats,
    tiles: Floats,
    by_gap: Floats,
) -> None:
    """A row's system is a packed matrix, and below it the offsets of its known values.

    Systems of one size stand side by side in a tile, with their costs last, and are solved at once.
    """
    columns, tile, best, start = rows.shape[1], tiles[0], tiles[1], 0
    costs, least, sign = tile[len(system)], best[len(system)], 1.0 if by_factors else -1.0
    while start < len(rows):
        lanes, size = 0, sizes[start]
        packed, offsets = size * (size + 1) // 2, system[size * (size + 1) // 2 :]
        while lanes < LANES and start + lanes < len(rows) and sizes[start + lanes] == size:
            count, row = 0, order[start + lanes]
            for column in range(columns):  # without a branch, which would be mispredicted
                places[lanes, 0, count] = places[lanes, 1, column - count] = column
                count += rows[row, column] != rows[row, column]
            lanes += 1
        for part in range(len(means)):
            for lane in range(lanes):
                cost, row, entry = priors[part], order[start + lane], np.uint64(0)
                if by_factors:
                    for at in range(packed + size):
                        system[at] = grams[part, at] if at < packed else 0.0
                    for gap in range(columns - known[start + lane]):
                        own = places[lane, 0, gap]
                        cost -= log_noises[part, own]
                        for at in range(packed):
                            system[at] -= outers[part, own, at]
                for each in range(known[start + lane]):
                    own = places[lane, 1, each]
                    offset = rows[row, own] - means[part, own]
                    if by_factors:
                        weight = offset / noises[part, own]
                        cost += offset * weight
                        for a in range(size):
                            offsets[a] += weight * terms[part, own, a]
                    else:
                        tile[packed + each, lane] = offset
                        for a in range(each + 1):
                            tile[entry, lane] = terms[part, own, places[lane, 1, a]]
                            entry += np.uint64(1)
                for at in range(packed + size if by_factors else 0):
                    tile[at, lane] = system[at]
                costs[lane] = cost
            _factorise(tile, size, lanes, floor, sign, costs)
            for lane in range(lanes):
                if part == 0 or costs[lane] < least[lane]:
                    chosen[lane], least[lane] = part, costs[lane]
                    for at in range(packed + size):
                        best[at, lane] = tile[at, lane]
        for lane in range(lanes):
            for at in range(packed + size):
                system[at] = best[at, lane]
            for a in range(size if by_factors else 0):
                places[lane, 1, a] = a
            gaps, used = places[lane, 0, : columns - known[start + lane]], places[lane, 1, :size]
            own = chosen[lane]
            component = means[own], terms[own], noises[own], variances[own], sign
            ends = landmarks, farthest, by_gap
            _fill_row(rows[order[start + lane]], gaps, used, system, *component, *ends)
        start += lanes


@kernel()
def _fill_row(
    row: Floats,
    gaps: Ints,
    used: Ints,
    system: Floats,
    means: Floats,
    terms: Floats,
    noises: Floats,
    bases: Floats,
    sign: float,
    landmarks: Floats,
    farthest: float,
    by_gap: Floats,
) -> None:
    """From its factorised system, which is over the `used` terms. `gaps` is overwritten."""
    rank = len(used)
    factors, nearest, variances = system[rank * (rank + 1) // 2 :], by_gap[rank], by_gap[rank + 1]
    for a in range(rank - 1, -1, -1):  # back substitution
        lower = system[a * (a + 1) // 2 :]
        factors[a] *= lower[a]
        for b in range(a):
            factors[b] -= lower[b] * factors[a]
    # A gap's variance is at least its noise. Only where that is not enough is the rest needed.
    count = 0
    for column in gaps:
        mean = means[column]
        for a in range(rank):
            mean += terms[column, used[a]] * factors[a]
        mean = farthest if mean > farthest else -farthest if mean < -farthest else mean
        place = 0
        for at in range(landmarks.shape[1] - 1):
            place += landmarks[column, at] + landmarks[column, at + 1] < 2 * mean
        row[column] = landmark = landmarks[column, place]
        if (landmark - mean) * (landmark - mean) > LANDMARK_REACH * noises[column]:
            row[column], gaps[count] = mean, column
            nearest[count], variances[count] = landmark, bases[column]
            for a in range(rank):
                by_gap[a, count] = terms[column, used[a]]
            count += 1
    for a in range(rank if count else 0):  # forward substitution, for all those gaps at once
        own, lower = by_gap[a], system[a * (a + 1) // 2 :]
        for b in range(a):
            factor = lower[b]
            for gap in range(count):
                own[gap] -= factor * by_gap[b, gap]
        pivot = lower[a]
        for gap in range(count):
            own[gap] *= pivot
            variances[gap] += sign * own[gap] * own[gap]
    for gap in range(count):
        move = nearest[gap] - row[gaps[gap]]
        if move * move <= LANDMARK_REACH * variances[gap]:
            row[gaps[gap]] = nearest[gap]


@kernel()
def _factorise(
    tile: Floats, rank: int, lanes: int, floor: float, sign: float, costs: Floats
) -> None:
    """Cholesky in place, which as one more row also solves for the offsets.

    The diagonal holds reciprocals.
    Each cost gains the log of the determinant, and loses `sign` times the solution's square.
    """
    for a in range(rank + 1):
        first = a * (a + 1) // 2
        for b in range(a + 1 if a < rank else rank):
            _eliminate(tile, first, b * (b + 1) // 2, b)
            if a == b:  # a pivot below the floor is rounding
                for lane in range(LANES):
                    square = tile[first + b, lane]
                    tile[first + b, lane] = 1 / np.sqrt(square if square > floor else floor)
    for lane in range(lanes):
        root = 1.0
        for a in range(rank):
            solution = tile[rank * (rank + 1) // 2 + a, lane]
            costs[lane] -= sign * solution * solution
            root *= tile[a * (a + 3) // 2, lane]
            if not 1e-200 < root < 1e200 or a == rank - 1:  # logarithms are slow, so few are taken
                costs[lane] -= 2 * np.log(root)
                root = 1.0


@intrinsic
def _eliminate(typing: Any, tile: Any, first: Any, other: Any, column: Any) -> Any:
    """One entry of the factor, in the row that begins at `first`, by the row at `other`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = VectorCode(context, builder, signature, arguments)
        tile, first, other, column = code.arguments
        total = code.zeros()
        with cgutils.for_range(builder, column) as loop:
            pair = (code.lanes(tile, builder.add(row, loop.index)) for row in (first, other))
            code.add_product(total, *pair)
        entry = builder.add(first, column)
        left = builder.fsub(code.lanes(tile, entry), builder.load(total))
        divided = builder.fmul(left, code.lanes(tile, builder.add(other, column)))
        found = builder.select(builder.icmp_signed("==", first, other), left, divided)
        builder.store(found, code.vector_pointer(tile, LANES, entry), align=8)
        return context.get_dummy_value()

    return types.void(tile, types.intp, types.intp, types.intp), generate
