import math
from typing import Any

import numpy as np

from outlier_app.kernels.linear import project

from ._base import Floats, Info, Ints, Paper
from ._effort import MOST_SHAPED_COLUMNS
from ._kmeans import MOST_ROUNDS, CentreDetector, Partition, large_clusters
from ._whitening import centred, deviations, squared_lengths

_SMALLEST_SHARE = 1e-4  # of a column's deviation over all rows, where the kept rows do not vary


class GMM(CentreDetector):
    """A row is outlying when it is improbable under a mixture of bell-shaped clusters."""

    info = Info(
        key="gmm",
        name="Gaussian mixture",
        family="Statistical",
        paper=Paper(
            "Dempster, Laird and Rubin, 1977",
            "Maximum likelihood from incomplete data via the EM algorithm",
            "10.1111/j.2517-6161.1977.tb01600.x",
        ),
        thinks="It describes the table as a few ellipses, each with its own size, tilt and share "
        "of the rows, and scores a row by minus the logarithm of their summed density. Tiny "
        "k-means clusters are left out of the fit, so that an outlier gets no ellipse of its own.",
        fails="With more ellipses than clusters, one may spread over the outliers and explain them "
        "away; with fewer, the gaps between clusters look ordinary. Curves fit badly.",
        sample="two_densities",
        score_range=(-math.inf, math.inf),
        exact_rows=20_000,
    )
    _stored = """
        whitenings_:float[cluster,column,column]|float[cluster,column] log_peaks_:float[cluster]
    """

    def _fit(self, X: Floats) -> None:
        partition = self._partition(X, self._generator())
        mean, gaps = centred(X[partition.kept])
        # scikit-learn adds a fixed amount to each variance, which suits standardised columns.
        scales = np.maximum(deviations(gaps), _SMALLEST_SHARE * partition.deviations)
        mixture = self._mixture_from(partition, gaps / scales, (self.centres_ - mean) / scales)
        self.centres_ = np.ascontiguousarray(mean + mixture.means_ * scales)
        # A matrix for each cluster, or only its diagonal.
        factors = mixture.precisions_cholesky_
        self.whitenings_ = factors / (scales[:, None] if factors.ndim == 3 else scales)
        diagonals = self.whitenings_.diagonal(0, 1, 2) if factors.ndim == 3 else self.whitenings_
        log_volumes = X.shape[1] / 2 * math.log(2 * math.pi) - np.log(diagonals).sum(axis=1)
        self.log_peaks_ = np.log(mixture.weights_) - log_volumes
        # An ellipse can still shrink around a lone kept row, and make it the likeliest of all.
        large = large_clusters(self._clusters(X), len(self.centres_), partition.smallest_cluster)
        self.centres_, self.whitenings_ = self.centres_[large], self.whitenings_[large]
        self.log_peaks_ = self.log_peaks_[large] - np.log(mixture.weights_[large].sum())

    def _mixture_from(self, partition: Partition, rows: Floats, means: Floats) -> Any:
        from sklearn.mixture import GaussianMixture  # slow to import

        clusters, columns = means.shape
        tilted = columns <= MOST_SHAPED_COLUMNS and len(rows) > clusters * columns
        if not tilted:
            self.notes_.append(
                f"{columns:,} columns are too many to learn tilted clusters from {len(rows):,} "
                "rows: the mixture's ellipses follow the axes."
            )
        residuals = rows - means[partition.labels[partition.kept]]
        precision = 1 / (np.square(residuals).mean(axis=0) + 1e-6)
        sizes = partition.sizes().clip(min=1)
        return GaussianMixture(
            clusters,
            covariance_type="full" if tilted else "diag",
            weights_init=sizes / sizes.sum(),
            means_init=means,
            precisions_init=np.array([np.diag(precision) if tilted else precision] * clusters),
            max_iter=MOST_ROUNDS,
        ).fit(rows if len(rows) > 1 else np.vstack([rows, rows]))  # it refuses a single row

    def _log_densities(self, X: Floats) -> Floats:
        squares = [
            squared_lengths(project(X, centre, W) if W.ndim == 2 else (X - centre) * W)
            for centre, W in zip(self.centres_, self.whitenings_, strict=True)
        ]
        return self.log_peaks_ - np.column_stack(squares) / 2

    def _score(self, X: Floats) -> Floats:
        return -np.logaddexp.reduce(self._log_densities(X), axis=1)

    def _clusters(self, X: Floats) -> Ints:
        return self._log_densities(X).argmax(axis=1)

    def _covariance(self, cluster: int) -> Floats:
        W = self.whitenings_[cluster]
        colouring = np.linalg.inv(W) if W.ndim == 2 else np.diag(1 / W)
        return colouring.T @ colouring
