import math
from typing import Annotated, Literal

import numpy as np

from outlier_app.far_rows import fit_reach, nonzero_distances, remoteness
from outlier_app.kernels.pairwise import log_kernel_sums

from ._base import Detector, Floats, Info, Paper, Param


class KDE(Detector):
    """A row is outlying where the smoothed density of the other rows is low."""

    info = Info(
        key="kde",
        name="Kernel density (KDE)",
        family="Density",
        paper=Paper(
            "Parzen, 1962",
            "On estimation of a probability density function and mode",
            doi="10.1214/aoms/1177704472",
        ),
        thinks="It puts a small bell-shaped hill on every row and adds the hills up. A row's "
        "score is how low that landscape is where it stands, not counting its own hill. The "
        "bandwidth is the width of the hills.",
        fails="One bandwidth has to serve the whole table: it blurs a tight cluster and breaks up "
        "a loose one. With many columns, only the nearest row still matters.",
        sample="smiley",
        score_range=(-math.inf, math.inf),
        exact_rows=10_000,
        sample_rows=3_000,
        keeps_rows=True,
    )
    _stored = """
        median_:float[column] reach_:positive bandwidth_:positive points_:point[point,column]
    """
    bandwidth: Annotated[
        float | Literal["auto"],
        Param(
            'Standard deviation of each hill, in the units of the scaled table. "auto" follows '
            "Scott's rule.",
            gt=0,
            le=1e100,
            slider=(0.02, 5),
            log=True,
        ),
    ] = "auto"

    def _fit(self, X: Floats) -> None:
        n_rows, n_columns = X.shape
        self.median_, self.reach_ = fit_reach(X)
        # The median distance stands in for the standard deviation, which one typo would inflate.
        spread = np.median(nonzero_distances(X, self.median_)) / math.sqrt(n_columns)
        if self.bandwidth == "auto":
            self.bandwidth_ = float(spread * n_rows ** (-1 / (n_columns + 4)))
        else:
            self.bandwidth_ = max(self.bandwidth / self.unit_, np.finfo(float).tiny)
        # A sampled row stands for hundreds, so a far one would overstate the density around it.
        self.points_ = X[remoteness(X, self.median_, self.reach_) < 1] if self.sampled_ else X

    def _score(self, X: Floats) -> Floats:
        n_points, n_columns = self.points_.shape
        weights = np.full(n_points, 1 / n_points)
        width = math.sqrt(2) * self.bandwidth_
        log_volume = n_columns * math.log(math.sqrt(math.pi) * width)
        return log_volume - log_kernel_sums(X, self.points_, weights, width, leave_out=True)
