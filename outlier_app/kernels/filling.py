"""Estimate a row's gaps from its other values, under a mixture of factor models."""

import numpy as np

from outlier_app.arrays import Floats

from .threads import kernel


@kernel()
def expect_gaps(
    rows: Floats, priors: Floats, means: Floats, loadings: Floats, noises: Floats, grams: Floats
) -> tuple[Floats, Floats]:
    """Each NaN's mean and variance under the component that best explains the rest of its row.

    Component c has covariance L L' + diag(noises[c]) with L = loadings[c]. `grams[c]` is
    I + L' diag(1 / noises[c]) L, and `priors[c]` is -2 ln(weight) + sum(ln(noises[c])).
    """
    columns, rank = loadings.shape[1:]
    expected, variances = rows.copy(), np.zeros(rows.shape)
    lower, solved, loading = np.empty((rank, rank)), np.empty(rank), np.empty(rank)
    for row in range(len(rows)):
        least = np.inf
        for part in range(len(means)):
            cost = priors[part]
            for a in range(rank):
                solved[a] = 0.0
                for b in range(a + 1):
                    lower[a, b] = grams[part, a, b]
            for column in range(columns):
                noise, weights = noises[part, column], loadings[part, column]
                offset = rows[row, column] - means[part, column]
                if np.isnan(offset):
                    cost -= np.log(noise)
                    for a in range(rank):
                        for b in range(a + 1):
                            lower[a, b] -= weights[a] / noise * weights[b]
                else:
                    cost += offset * offset / noise
                    for a in range(rank):
                        solved[a] += offset / noise * weights[a]
            cost += _factorise(lower)
            cost -= _substitute(lower, solved)
            if cost >= least:
                continue
            least = cost
            for column in range(columns):
                if np.isnan(rows[row, column]):
                    for a in range(rank):
                        loading[a] = loadings[part, column, a]
                    variances[row, column] = noises[part, column] + _substitute(lower, loading)
                    expected[row, column] = means[part, column]
                    for a in range(rank):
                        expected[row, column] += loading[a] * solved[a]
    return expected, variances


@kernel()
def _factorise(lower: Floats) -> float:
    """Cholesky in place; returns the log of the determinant."""
    log_root, root = 0.0, 1.0
    for a in range(len(lower)):
        for b in range(a + 1):
            total = lower[a, b]
            for c in range(b):
                total -= lower[a, c] * lower[b, c]
            # The matrix is at least the identity, so a smaller pivot is rounding.
            lower[a, b] = np.sqrt(max(total, 1.0)) if a == b else total / lower[b, b]
        root *= lower[a, a]
        if root > 1e200:  # logarithms are slow, so one is taken only before an overflow
            log_root, root = log_root + np.log(root), 1.0
    return 2 * (log_root + np.log(root))


@kernel()
def _substitute(lower: Floats, vector: Floats) -> float:
    """Solve `lower @ x = vector` in place; returns the squared length of x."""
    length = 0.0
    for a in range(len(lower)):
        for b in range(a):
            vector[a] -= lower[a, b] * vector[b]
        vector[a] /= lower[a, a]
        length += vector[a] * vector[a]
    return length
