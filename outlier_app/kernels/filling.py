"""Estimate a row's gaps from its other values, under a mixture of factor models."""

from typing import NamedTuple, Self

import numpy as np

from outlier_app.arrays import Floats, Ints

from .threads import kernel

LANDMARK_REACH = 1.5  # in variances: how far an estimate may move to a landmark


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
    spaces = (
        np.empty((2, columns), np.uint64),
        np.empty(mixture.grams.shape),
        np.empty((len(mixture.grams), rank)),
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
    lowers: Floats,
    solutions: Floats,
    by_gap: Floats,
) -> None:
    columns, rank = loadings.shape[1:]
    gaps, known, expected, variances = places[0], places[1], by_gap[rank], by_gap[rank + 1]
    for row in range(len(rows)):
        count = 0
        for column in range(columns):  # without a branch, which would be mispredicted
            gaps[count] = known[column - count] = column
            count += rows[row, column] != rows[row, column]
        best, least = 0, np.inf
        for part in range(len(means) if count else 0):
            cost, lower, solved = priors[part], lowers[part], solutions[part]
            for at in range(len(lower)):
                lower[at] = grams[part, at]
            for gap in range(count):
                column = gaps[gap]
                cost -= log_noises[part, column]
                for at in range(len(lower)):
                    lower[at] -= outers[part, column, at]
            for a in range(rank):
                solved[a] = 0.0
            for each in range(columns - count):
                column = known[each]
                offset = rows[row, column] - means[part, column]
                weight = offset / noises[part, column]
                cost += offset * weight
                for a in range(rank):
                    solved[a] += weight * loadings[part, column, a]
            cost += _factorise(lower, solved)
            if cost < least:
                best, least = part, cost
        for gap in range(count):
            expected[gap], variances[gap] = means[best, gaps[gap]], noises[best, gaps[gap]]
            for a in range(rank):
                by_gap[a, gap] = loadings[best, gaps[gap], a]
        # Forward substitution for the loadings of all gaps at once.
        for a in range(rank):
            own, start = by_gap[a], a * (a + 1) // 2
            for b in range(a):
                factor = lowers[best, start + b]
                for gap in range(count):
                    own[gap] -= factor * by_gap[b, gap]
            pivot, solution = lowers[best, start + a], solutions[best, a]
            for gap in range(count):
                own[gap] /= pivot
                expected[gap] += own[gap] * solution
                variances[gap] += own[gap] * own[gap]
        for gap in range(count):
            column, mean = gaps[gap], expected[gap]
            mean = farthest if mean > farthest else -farthest if mean < -farthest else mean
            place = 0
            for at in range(1, landmarks.shape[1]):
                place += landmarks[column, at - 1] + landmarks[column, at] < 2 * mean
            nearest = landmarks[column, place]
            allowed = (nearest - mean) * (nearest - mean) <= LANDMARK_REACH * variances[gap]
            rows[row, column] = nearest if allowed else mean


@kernel()
def _factorise(lower: Floats, vector: Floats) -> float:
    """Cholesky, and the solution x of `lower @ x = vector`, both in place.

    Returns the log of the determinant less the squared length of x.
    """
    log_root, root, length = 0.0, 1.0, 0.0
    for a in range(len(vector)):
        own = lower[a * (a + 1) // 2 :]
        for b in range(a + 1):
            total, other = own[b], lower[b * (b + 1) // 2 :]
            for c in range(b):
                total -= own[c] * other[c]
            # The matrix is at least the identity, so a smaller pivot is rounding.
            own[b] = np.sqrt(total if total > 1 else 1.0) if a == b else total / other[b]
        for b in range(a):
            vector[a] -= own[b] * vector[b]
        vector[a] /= own[a]
        length += vector[a] * vector[a]
        root *= own[a]
        if root > 1e200:  # logarithms are slow, so one is taken only before an overflow
            log_root, root = log_root + np.log(root), 1.0
    return 2 * (log_root + np.log(root)) - length
