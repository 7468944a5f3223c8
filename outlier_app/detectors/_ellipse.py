"""Distance under a covariance that is stored by its axes, so that it stays small on wide tables."""

from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.kernels.linear import project

from ._whitening import squared_lengths


class Ellipse(NamedTuple):
    """Has `variances` along the orthonormal columns of `axes`, and `rest` in other directions."""

    axes: Floats
    variances: Floats
    rest: float

    def squared_distances(self, gaps: Floats) -> Floats:
        """Of rows given relative to the centre."""
        along = project(gaps, np.zeros(len(self.axes)), self.axes)
        distances = squared_lengths(along / np.sqrt(self.variances))
        if len(self.variances) < len(self.axes):
            across = gaps - project(along, np.zeros(len(self.variances)), self.axes.T)
            distances += squared_lengths(across / np.sqrt(self.rest))
        return distances

    def covariance(self) -> Floats:
        beyond_rest = (self.axes * (self.variances - self.rest)) @ self.axes.T
        return beyond_rest + self.rest * np.eye(len(self.axes))
