"""What the detectors that model the table as a single ellipse have in common."""

from typing import NamedTuple

import numpy as np

from outlier_app.kernels.linear import project

from ._base import Detector, Floats, Mechanism
from ._whitening import pull_in, squared_lengths, whiten

SMALLEST_VARIANCE = 1e-12  # in whitened units: rows off an exact fit get large, finite scores


class Normal(NamedTuple):
    """A normal distribution, or a stack of them: `(x - mean) @ whitening` has unit covariance."""

    mean: Floats
    whitening: Floats
    log_determinant: Floats

    @classmethod
    def of(cls, mean: Floats, covariance: Floats) -> "Normal":
        variances, axes = np.linalg.eigh(covariance)
        variances = np.maximum(variances, SMALLEST_VARIANCE)
        return cls(mean, axes / np.sqrt(variances)[..., None, :], np.log(variances).sum(axis=-1))

    def squared_distances(self, columns: Floats) -> Floats:
        """`columns` is column x row. Not for scores: the last bit depends on the batch."""
        whitened = self.whitening.mT @ (columns - self.mean[..., None])
        return np.square(whitened, out=whitened).sum(axis=-2)


class OneEllipse(Detector):
    """Scores by the distance under an ellipse: by default, that of the sample covariance."""

    _stored = "mean_:float[column] whitening_:float[column,axis?]"

    def _fit(self, X: Floats) -> Floats | None:
        self.mean_, self.whitening_, _ = whiten(X)
        return self._ties_if_too_wide(X)

    def _squared_distances(self, X: Floats) -> Floats:
        return squared_lengths(project(X, self.mean_, self.whitening_))

    def _score(self, X: Floats) -> Floats:
        return np.sqrt(self._squared_distances(X))

    def _ties_if_too_wide(self, X: Floats) -> Floats | None:
        """Equal training scores where the rows span a simplex: rounding must not rank them."""
        if self.whitening_.shape[1] < len(X) - 1:
            return None
        self.notes_.append(
            f"{self.info.name} needs more rows than columns: here all rows are equally far from "
            "the centre. Try PCA or a neighbour method."
        )
        return np.full(len(X), np.median(self._score(X)))

    def _centres(self) -> Floats:
        return self.mean_[None]

    def _mechanism(self, row: Floats) -> Mechanism:
        scales = np.abs(self.whitening_).max(axis=1)
        scales[scales == 0] = 1
        colouring = np.linalg.pinv(self.whitening_ / scales[:, None]) / scales
        return Mechanism(centre=self.mean_, covariance=colouring.T @ colouring)


class RobustEllipse(OneEllipse):
    """Fits its ellipse to whitened rows, after `pull_in` has limited the gross errors."""

    def _fit_normal(self, columns: Floats) -> Normal:
        """Fit the whitened table, given as column x row."""
        raise NotImplementedError

    def _training_rows(self, X: Floats) -> Floats:
        # Whitened before sampling: a direction that is flat only in the sample must still count.
        pulled = pull_in(X)
        self._basis = whiten(pulled)
        return super()._training_rows(pulled)

    def _fit(self, X: Floats) -> Floats | None:
        mean, whitening, colouring = self._basis
        normal = self._fit_normal(whitening.T @ (X - mean).T)
        self.mean_ = mean + normal.mean @ colouring
        self.whitening_ = whitening @ normal.whitening
        return self._ties_if_too_wide(X)
