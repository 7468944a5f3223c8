"""Measure the shape of a cloud of rows, whatever its units, flat directions and gross errors."""

import numpy as np

from outlier_app.arrays import Floats

FLAT = 1e-10  # a direction with at most this share of the largest variance is discarded
GROSS = 1e4  # in typical deviations; squared, it still leaves the other rows half their digits
# Reciprocals of scales down to this size, times the largest values, stay finite.
SMALLEST_SCALE = 1e-200
_ROWS_FOR_A_MEDIAN = 2048


def squared_lengths(X: Floats) -> Floats:
    """Finite for any rows, and the same for a row in any batch."""
    bounded = X.clip(-1e150, 1e150)
    return np.square(bounded, out=bounded).sum(axis=1)


def middle_row(X: Floats) -> Floats:
    """A row near the medians of the columns. Unlike them, it lies in any plane that the rows do."""
    some = _some(X)
    return some[np.abs(some - np.median(some, axis=0)).sum(axis=1).argmin()]


def pull_in(X: Floats) -> Floats:
    """Move gross rows straight toward the middle row, until they are merely very far.

    One row of 1e39 would otherwise round all the others to a single point in a mean or covariance.
    """
    middle = middle_row(X)
    ordered = np.sort(np.abs(_some(X) - middle), axis=0)
    # The median of the deviations that are not zero, so that a sparse column has one too.
    zeros = (ordered == 0).sum(axis=0)
    typical = ordered[(zeros + len(ordered) - 1) // 2, np.arange(X.shape[1])]
    reach = np.where(typical > 0, GROSS * np.maximum(typical, SMALLEST_SCALE), np.inf)
    beyond = (middle + reach < X) | (middle - reach > X)
    if not beyond.any():
        return X
    gross = beyond.any(axis=1)
    gaps = X[gross] - middle
    pulled = X.copy()
    pulled[gross] = middle + gaps / (np.abs(gaps) / reach).max(axis=1, keepdims=True)
    return pulled


def centred(X: Floats) -> tuple[Floats, Floats]:
    """The mean, and the rows about it. Two steps keep the digits under a large common offset."""
    gaps = X - X[0]
    shift = gaps.mean(axis=0)
    gaps -= shift
    return X[0] + shift, gaps


def deviations(gaps: Floats) -> Floats:
    """The columns' standard deviations, from rows about their mean. Never zero."""
    peak = np.maximum(np.abs(gaps).max(axis=0), SMALLEST_SCALE)  # tiny squares would underflow
    ratios = gaps / peak
    variances = np.einsum("ij,ij->j", ratios, ratios) / max(len(gaps) - 1, 1)
    return np.maximum(peak * np.sqrt(variances), SMALLEST_SCALE)


def principal_axes(gaps: Floats) -> tuple[Floats, Floats]:
    """Variances, largest first, and their axes as columns. A wide table gets one axis a row."""
    divisor = max(len(gaps) - 1, 1)
    if len(gaps) < gaps.shape[1]:
        axes, singular, _ = np.linalg.svd(gaps.T, full_matrices=False)
        return singular**2 / divisor, axes
    variances, axes = np.linalg.eigh(gaps.T @ gaps / divisor)
    return variances[::-1].clip(min=0), np.ascontiguousarray(axes[:, ::-1])


def whiten(X: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean, the matrix that gives the rows about it unit covariance, and the matrix back."""
    mean, gaps = centred(X)
    scales = deviations(gaps)
    gaps /= scales
    variances, axes = principal_axes(gaps)
    variances = variances.clip(min=SMALLEST_SCALE)
    kept = variances > FLAT * variances[0]
    axes, lengths = np.ascontiguousarray(axes[:, kept]), np.sqrt(variances[kept])
    return mean, axes / lengths / scales[:, None], (axes * lengths).T * scales


def _some(X: Floats) -> Floats:
    return X[:: 1 + len(X) // _ROWS_FOR_A_MEDIAN]
