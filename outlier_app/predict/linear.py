"""A robust regression on a few chosen features, which also predicts rows that have gaps.

It carries a relation beyond the range of the training rows, which trees cannot.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints

from .scale import LARGEST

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
        if (gaps := np.isnan(data).any(axis=0)).any():
            data = data.take(np.flatnonzero(~gaps), axis=1)
        leverage = ((FAR / np.abs(data[:-1]).max(axis=0, initial=FAR)) ** 2) ** 2
        weights = leverage / (1 + (data[-1] / 3) ** 2) ** 2
        for _ in range(REWEIGHTINGS if len(features) else 1):
            weights /= weights.sum()
            means = data @ weights
            centred = data - means[:, None]
            covariance = (centred * weights) @ centred.T
            sizes = np.abs(centred[-1] - _solve(covariance) @ centred[:-1])
            middle = np.partition(sizes, half := len(sizes) // 2)[half] / NORMAL_MEDIAN
            limit = BISQUARE * max(middle, 0.1 * sizes.clip(0, 1).sum() / len(sizes), 1e-12)
            weights = leverage * (1 - (sizes / limit).clip(0, 1) ** 2) ** 2
        if not len(features):
            means = np.array([np.median(data)])
        seen = data[:-1].take(np.flatnonzero(weights > 0), axis=1)
        seen.sort()
        trim = seen.shape[1] // 100
        return cls(features, means, covariance, seen[:, trim].copy(), seen[:, -1 - trim].copy())

    def slopes(self) -> Floats:
        return _solve(self.covariance)


class Regressions:
    """Side by side, along the last axis. The shorter ones get features that explain nothing."""

    def __init__(self, regressions: Sequence[Regression]) -> None:
        most = max((len(each.features) for each in regressions), default=0)
        self._features = np.zeros((most, len(regressions)), np.int64)
        self._means, self._lows, self._highs = np.zeros((3, most, len(regressions)))
        self._intercepts = np.array([each.means[-1] for each in regressions])
        self._covariances = np.zeros((len(regressions), most + 1, most + 1))
        for at, each in enumerate(regressions):
            own = slice(most - len(each.features), None)
            self._features[own, at], self._means[own, at] = each.features, each.means[:-1]
            self._lows[own, at], self._highs[own, at] = each.lows, each.highs
            self._covariances[at, own, own] = each.covariance
        self._slopes = _solve(self._covariances).T.copy()

    def predict(self, table: Floats) -> tuple[Floats, Floats]:
        """The predictions, and the variance that gaps and extrapolation add to their errors."""
        shape = len(self._intercepts), len(table)
        predicted, beyond, patterns = np.zeros(shape).T, np.zeros(shape).T, None
        if (gaps := np.isnan(table)).any():
            table = np.fmax(table, -LARGEST)  # any number will do, as a gap has no slope
            bits = (gaps[:, own] * np.int16(1 << at) for at, own in enumerate(self._features))
            patterns = sum(bits) + (np.arange(shape[0]) << len(self._features))
        # Sums, unlike BLAS products, do not depend on the rows beside them.
        for at, features in enumerate(self._features):
            slopes = self._slopes[at] if patterns is None else self._by_gaps[0][at][patterns]
            data = table[:, features]
            beyond += (data - data.clip(self._lows[at], self._highs[at])) * slopes
            data -= self._means[at]
            data *= slopes
            predicted += data
        predicted += self._intercepts
        doubt = (EXTRAPOLATION * beyond) ** 2
        return predicted, doubt if patterns is None else doubt + 2 * self._by_gaps[1][patterns]

    @cached_property
    def _by_gaps(self) -> tuple[Floats, Floats]:
        """The slopes, and the explained variance that is lost, for each pattern of gaps."""
        count = len(self._features)
        known = 1 - (np.arange(1 << count)[:, None] >> np.arange(count + 1) & 1)
        slopes = _solve(self._covariances[:, None] * known[:, None] * known[:, :, None])
        explained = (slopes * self._covariances[:, None, :-1, -1]).sum(axis=2)
        lost = (explained[:, :1] - explained).clip(0).ravel()
        return slopes.reshape(len(lost), count).T.copy(), lost


def _solve(covariances: Floats) -> Floats:
    """The slopes. A feature without variance has none."""
    inner = covariances[..., :-1, :-1]
    systems = inner + np.eye(inner.shape[-1]) * (1e-10 * inner + 1e-14)
    return np.asarray(np.linalg.solve(systems, covariances[..., :-1, -1:])[..., 0], np.float64)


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
