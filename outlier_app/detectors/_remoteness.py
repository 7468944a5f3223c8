"""A measure of distance from the data, for detectors whose own score has a ceiling."""

import numpy as np

from outlier_app.arrays import Floats

from ._base import Detector

_REACH_QUANTILE = 0.99
_LARGEST_REMOTENESS = 1e100


class RemotenessAware(Detector):
    """Knows how far from their median the training rows reach.

    A few far rows do not move that reach, so they cannot hide each other, as they do from a
    nearest-neighbour distance when a sample happens to hold one of them.
    """

    def _fit_reach(self, X: Floats) -> Floats:
        """Returns the distances from the median, without the zeros."""
        self.median_ = np.median(X, axis=0)
        distances = self._distances_from_median(X)
        distances = distances[distances > 0] if distances.any() else np.ones(1)
        self.reach_ = float(np.quantile(distances, _REACH_QUANTILE, method="lower"))
        return distances

    def _remoteness(self, X: Floats) -> Floats:
        """0 within the reach, 1 at one and a half times the reach, and rising from there."""
        remoteness = 2 * (self._distances_from_median(X) / self.reach_ - 1)
        return remoteness.clip(0, _LARGEST_REMOTENESS)

    def _distances_from_median(self, X: Floats) -> Floats:
        return np.linalg.norm(X - self.median_, axis=1)
