"""A robust regression on a few chosen features, which also predicts rows that have gaps.

It carries a relation beyond the range of the training rows, which trees cannot.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints

MOST_FEATURES = 6
REWEIGHTINGS = 5
BISQUARE = 6.0  # a residual of this many robust standard deviations has no weight
FAR = 6.0  # in standard deviations; a feature beyond is given less weight
EXTRAPOLATION = 0.15  # the doubt in a prediction, as a share of how far it extrapolates
NORMAL_MEDIAN = 0.6745  # the median size of a standard normal value


@dataclass(frozen=True)
class Regression:
    """`means` and `covariance` are of the features, and last of the target."""

    stored = ("features", "means", "covariance", "lows", "highs")

    features: Ints
    means: Floats
    covariance: Floats
    lows: Floats  # the range in which the relation was seen
    highs: Floats

    @classmethod
    def fit(cls, table: Floats, features: Ints, target: Floats) -> Self:
        """Iteratively reweighted least squares, with Tukey's bisquare."""
        data = np.vstack([table.T[features], target])
        data = data.compress(~np.isnan(data).any(axis=0), axis=1).T  # columns stay contiguous
        leverage = (FAR / np.abs(data[:, :-1]).max(axis=1, initial=FAR)) ** 4
        weights = leverage / (1 + (data[:, -1] / 3) ** 2) ** 2
        for _ in range(REWEIGHTINGS if len(features) else 1):
            means = weights @ data / weights.sum()
            centred = data - means
            covariance = (centred.T * weights) @ centred / weights.sum()
            slopes = _solve(covariance, np.zeros((1, len(features)), np.int64))[0]
            sizes = np.abs(centred[:, -1] - centred[:, :-1] @ slopes)
            middle = np.partition(sizes, half := len(sizes) // 2)[half] / NORMAL_MEDIAN
            limit = BISQUARE * max(middle, 0.1 * sizes.clip(max=1).mean(), 1e-12)
            weights = leverage * (1 - np.minimum(sizes / limit, 1) ** 2) ** 2
        if not len(features):
            means = np.array([np.median(data)])
        seen = np.sort(data[weights > 0, :-1], axis=0)
        trim = len(seen) // 100
        return cls(features, means, covariance, seen[trim], seen[-1 - trim])

    def predict(self, table: Floats) -> tuple[Floats, Floats]:
        """The predictions, and the variance that gaps and extrapolation add to their errors."""
        data, means = table.T[self.features], self.means[:-1, None]
        gaps, patterns = np.isnan(data), np.zeros(1, np.int64)
        if gaps.any():
            data, patterns = np.where(gaps, means, data), (1 << np.arange(len(data))) @ gaps
        slopes, lost = (each[..., patterns] for each in self._by_gaps)
        beyond = data - data.clip(self.lows[:, None], self.highs[:, None])
        # Sums, unlike BLAS products, do not depend on the rows beside them.
        predicted = self.means[-1] + ((data - means) * slopes).sum(axis=0)
        return predicted, (EXTRAPOLATION * (beyond * slopes).sum(axis=0)) ** 2 + 2 * lost

    def slopes(self) -> Floats:
        return self._by_gaps[0][:, 0]

    @cached_property
    def _by_gaps(self) -> tuple[Floats, Floats]:
        """The slopes, and the explained variance that is lost, for each pattern of gaps."""
        count = len(self.features)
        slopes = _solve(self.covariance, np.arange(1 << count)[:, None] >> np.arange(count) & 1)
        explained = slopes @ self.covariance[:-1, -1]
        return slopes.T, (explained[0] - explained).clip(0)


def _solve(covariance: Floats, gaps: Ints) -> Floats:
    """The slopes for each row of `gaps`; a feature that is a gap has none."""
    known, inner = 1 - gaps, covariance[:-1, :-1]
    ridge = np.eye(len(inner)) * (1e-10 * np.diag(inner) + 1e-14)
    systems = inner * known[:, None] * known[:, :, None] + ridge
    slopes = np.linalg.solve(systems, (known * covariance[:-1, -1])[..., None])
    return np.asarray(slopes[..., 0], np.float64)


def select_features(correlations: Floats, target: int, allowed: Bools, rows: int) -> Ints:
    """Forward selection, for as long as a feature explains more than chance would."""
    chosen: list[int] = []
    with_target, variances = correlations[target].copy(), np.diag(correlations).copy()
    basis = np.zeros((0, len(correlations)))
    least = max(0.01, (6 + 2 * np.log(1 + allowed.sum())) / max(rows, 30))
    while len(chosen) < min(MOST_FEATURES, rows // 8):
        gains = np.where(allowed & (variances > 1e-4), with_target**2 / variances.clip(1e-4), 0)
        if gains[best := int(gains.argmax())] <= least * max(variances[target], 1e-9):
            break
        direction = (correlations[best] - basis[:, best] @ basis) / np.sqrt(variances[best])
        with_target -= direction[target] * direction
        variances -= direction**2
        basis = np.vstack([basis, direction])
        chosen.append(best)
    return np.array(chosen, np.int64)
