"""Covariances that stay accurate with any units, flat directions and gross errors."""

from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.kernels.linear import project
from outlier_app.kernels.spread import usual_sizes

FLAT = 1e-10  # a direction with at most this share of the largest variance is discarded
GROSS = 1e4  # its square still leaves the other rows half of their digits in a sum
# Reciprocals of scales down to this size, times the largest values, stay finite.
SMALLEST_SCALE = 1e-200
_ROWS_FOR_A_MEDIAN = 2048


class Ellipse(NamedTuple):
    """A low-rank covariance: `variances` along the columns of `axes`, and `rest` elsewhere."""

    axes: Floats
    variances: Floats
    rest: float

    def squared_distances(self, gaps: Floats) -> Floats:
        """`gaps` are rows minus the centre."""
        along = project(gaps, np.zeros(len(self.axes)), self.axes)
        distances = squared_lengths(along / np.sqrt(self.variances))
        if len(self.variances) < len(self.axes):
            across = gaps - project(along, np.zeros(len(self.variances)), self.axes.T)
            distances += squared_lengths(across / np.sqrt(self.rest))
        return distances

    def covariance(self) -> Floats:
        beyond_rest = (self.axes * (self.variances - self.rest)) @ self.axes.T
        return beyond_rest + self.rest * np.eye(len(self.axes))


def squared_lengths(X: Floats) -> Floats:
    """Finite for any rows, and the same for a row in any batch."""
    bounded = X.clip(-1e150, 1e150)
    return np.square(bounded, out=bounded).sum(axis=1)


def middle_row(X: Floats) -> Floats:
    """A row near the medians of the columns. Unlike them, it lies in any plane that the rows do."""
    rows = _subsample(X)
    return rows[np.abs(rows - np.median(rows, axis=0)).sum(axis=1).argmin()]


def pull_in(X: Floats) -> Floats:
    """Move gross errors toward the middle row, to at most `GROSS` typical deviations from it.

    One row of 1e39 would otherwise round all the others to a single point in a mean or covariance.
    """
    middle = middle_row(X)
    limit = GROSS * np.maximum(usual_sizes(_subsample(X) - middle, 0.5, np.inf), SMALLEST_SCALE)
    beyond = (middle + limit < X) | (middle - limit > X)
    if not beyond.any():
        return X
    gross = beyond.any(axis=1)
    gaps = X[gross] - middle
    pulled = X.copy()
    pulled[gross] = middle + gaps / (np.abs(gaps) / limit).max(axis=1, keepdims=True)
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
    """Variances, largest first, and their axes as columns. A wide table gets one axis per row."""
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


def _subsample(X: Floats) -> Floats:
    return X[:: 1 + len(X) // _ROWS_FOR_A_MEDIAN]
