"""Estimate a row's gaps from its other values, under a mixture of factor models."""

from typing import NamedTuple, Self

import numpy as np

from outlier_app.arrays import Floats, Ints

from .threads import kernel

LANDMARK_REACH = 1.5  # in variances: how far an estimate may move to a landmark
_TILE = 40  # rows; a power of two would put their systems on the same lines of the cache


class Mixture(NamedTuple):
    """Component c has covariance L L' + diag(noises[c]), with L = loadings[c].

    Symmetric matrices are packed: the rows of the lower triangle, end to end.
    """

    means: Floats
    loadings: Floats
    noises: Floats
    log_noises: Floats
    priors: Floats  # -2 ln(weight) + sum(ln(noises))
    outers: Floats  # what each column adds to the gram
    grams: Floats  # I + L' diag(1 / noises) L

    @classmethod
    def of(cls, weights: Floats, means: Floats, loadings: Floats, noises: Floats) -> Self:
        a, b = np.tril_indices(loadings.shape[2])
        outers = (loadings / noises[:, :, None]).take(a, axis=2) * loadings.take(b, axis=2)
        priors = np.log(noises).sum(axis=1) - 2 * np.log(weights)
        fields = means, loadings, noises, np.log(noises), priors, outers, (a == b) + outers.sum(1)
        return cls._make(np.require(each, np.float64, ["C", "W"]) for each in fields)


def expect_gaps(rows: Floats, mixture: Mixture, landmarks: Floats, farthest: float) -> Floats:
    """With each NaN at its mean under the component that best explains the rest of its row.

    A mean can be a value that never occurs, such as 0.5 in a column of 0 and 1. Where its variance
    allows, the nearest of the column's `landmarks` is taken instead.
    """
    filled, (columns, rank) = np.array(rows, np.float64, order="C"), mixture.loadings.shape[1:]
    size = mixture.grams.shape[1] + rank
    spaces = (
        np.empty((_TILE, 2, columns), np.uint64),
        np.zeros((2, _TILE), np.int64),
        np.empty(size),
        np.ones((2, size + 1, _TILE)),
        np.empty((rank + 2, columns)),
    )
    _fill(filled, *mixture, np.require(landmarks, np.float64, ["C", "W"]), farthest, *spaces)
    return filled


@kernel()
def _fill(
    rows: Floats,
    means: Floats,
    loadings: Floats,
    noises: Floats,
    log_noises: Floats,
    priors: Floats,
    outers: Floats,
    grams: Floats,
    landmarks: Floats,
    farthest: float,
    places: Ints,
    by_row: Ints,
    system: Floats,
    tiles: Floats,
    by_gap: Floats,
) -> None:
    """A row's system is the gram of its known columns, and below it their weighted offsets.

    The systems of a tile of rows stand side by side, with their costs last, and are solved at once.
    """
    columns, rank = loadings.shape[1:]
    packed, counts, chosen, tile, best = grams.shape[1], by_row[0], by_row[1], tiles[0], tiles[1]
    costs, least, offsets = tile[len(system)], best[len(system)], system[packed:]
    for start in range(0, len(rows), _TILE):
        lanes = _TILE if start + _TILE <= len(rows) else len(rows) - start
        for lane in range(lanes):
            count, row = 0, rows[start + lane]
            for column in range(columns):  # without a branch, which would be mispredicted
                places[lane, 0, count] = places[lane, 1, column - count] = column
                count += row[column] != row[column]
            counts[lane] = count
        for part in range(len(means)):
            for lane in range(lanes):
                cost = priors[part]
                for at in range(packed):
                    system[at] = grams[part, at]
                for gap in range(counts[lane]):
                    column = places[lane, 0, gap]
                    cost -= log_noises[part, column]
                    for at in range(packed):
                        system[at] -= outers[part, column, at]
                for a in range(rank):
                    offsets[a] = 0.0
                for each in range(columns - counts[lane]):
                    column = places[lane, 1, each]
                    offset = rows[start + lane, column] - means[part, column]
                    weight = offset / noises[part, column]
                    cost += offset * weight
                    for a in range(rank):
                        offsets[a] += weight * loadings[part, column, a]
                for at in range(len(system)):
                    tile[at, lane] = system[at]
                costs[lane] = cost
            _factorise(tile, rank, lanes, costs)
            for lane in range(lanes):
                if part == 0 or costs[lane] < least[lane]:
                    chosen[lane] = part
                    for at in range(len(tile)):
                        best[at, lane] = tile[at, lane]
        for lane in range(lanes):
            part = chosen[lane]
            for at in range(len(system)):
                system[at] = best[at, lane]
            component = means[part], loadings[part], noises[part]
            gaps = places[lane, 0, : counts[lane]]
            _fill_row(rows[start + lane], gaps, system, *component, landmarks, farthest, by_gap)


@kernel()
def _fill_row(
    row: Floats,
    gaps: Ints,
    system: Floats,
    means: Floats,
    loadings: Floats,
    noises: Floats,
    landmarks: Floats,
    farthest: float,
    by_gap: Floats,
) -> None:
    """From its factorised system. `gaps` is overwritten."""
    rank = loadings.shape[1]
    factors, nearest, variances = system[len(system) - rank :], by_gap[rank], by_gap[rank + 1]
    for a in range(rank - 1, -1, -1):  # back substitution
        lower = system[a * (a + 1) // 2 :]
        factors[a] /= lower[a]
        for b in range(a):
            factors[b] -= lower[b] * factors[a]
    # A gap's variance is at least its noise. Only where that is not enough is the rest needed.
    count = 0
    for column in gaps:
        mean = means[column]
        for a in range(rank):
            mean += loadings[column, a] * factors[a]
        mean = farthest if mean > farthest else -farthest if mean < -farthest else mean
        place = 0
        for at in range(landmarks.shape[1] - 1):
            place += landmarks[column, at] + landmarks[column, at + 1] < 2 * mean
        row[column] = landmark = landmarks[column, place]
        if (landmark - mean) * (landmark - mean) > LANDMARK_REACH * noises[column]:
            row[column], gaps[count] = mean, column
            nearest[count], variances[count] = landmark, noises[column]
            for a in range(rank):
                by_gap[a, count] = loadings[column, a]
            count += 1
    for a in range(rank if count else 0):  # forward substitution, for all those gaps at once
        own, lower = by_gap[a], system[a * (a + 1) // 2 :]
        for b in range(a):
            factor = lower[b]
            for gap in range(count):
                own[gap] -= factor * by_gap[b, gap]
        pivot = lower[a]
        for gap in range(count):
            own[gap] /= pivot
            variances[gap] += own[gap] * own[gap]
    for gap in range(count):
        move = nearest[gap] - row[gaps[gap]]
        if move * move <= LANDMARK_REACH * variances[gap]:
            row[gaps[gap]] = nearest[gap]


@kernel()
def _factorise(tile: Floats, rank: int, lanes: int, costs: Floats) -> None:
    """Cholesky in place, which as one more row also solves for the offsets.

    Each cost gains the log of the determinant, and loses the squared length of the solution.
    """
    for a in range(rank + 1):
        first = a * (a + 1) // 2
        for b in range(a + 1 if a < rank else rank):
            own, other = tile[first + b], b * (b + 1) // 2
            for c in range(b):
                left, right = tile[first + c], tile[other + c]
                for lane in range(lanes):
                    own[lane] -= left[lane] * right[lane]
            pivots = tile[other + b]
            if a == b:  # the matrix is at least the identity, so a smaller pivot is rounding
                for lane in range(lanes):
                    own[lane] = np.sqrt(own[lane] if own[lane] > 1 else 1.0)
            else:
                for lane in range(lanes):
                    own[lane] /= pivots[lane]
    for lane in range(lanes):
        root = 1.0
        for a in range(rank):
            solution = tile[rank * (rank + 1) // 2 + a, lane]
            costs[lane] -= solution * solution
            root *= tile[a * (a + 3) // 2, lane]
            if root > 1e200 or a == rank - 1:  # logarithms are slow, so few are taken
                costs[lane] += 2 * np.log(root)
                root = 1.0
