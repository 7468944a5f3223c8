"""Five detectors that share one k-means fit and differ in how they measure a row's residual."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from ._base import Floats, Info, Paper, Param
from ._kmeans import CentreDetector, nearest_centres
from ._whitening import Ellipse, deviations, principal_axes

_FAMILY = Info(
    key="",
    name="",
    family="Clusters",
    paper=Paper("Lloyd, 1982", "Least squares quantization in PCM", "10.1109/TIT.1982.1056489"),
    sample="corners",
    exact_rows=100_000,
    sample_rows=50_000,
)


class _KMeans(CentreDetector):
    _stored = "radii_:float[cluster]"

    def _fit(self, X: Floats) -> None:
        self.radii_ = self._partition(X, self._generator()).radii()

    def _residuals(self, X: Floats) -> Floats:
        return X - self.centres_[self._clusters(X)]


class KMeansEuclidean(_KMeans):
    """A row is outlying when it is far from the nearest cluster centre."""

    info = replace(
        _FAMILY,
        key="kmeans_euclidean",
        name="K-means, Euclidean",
        thinks="It sums up the table as a few centres, and scores each row by the straight line to "
        "the nearest one. A cluster with very few rows loses its centre, so that an outlier "
        "cannot hide by being a cluster of its own.",
        fails="It takes all clusters to be round and equally wide, so the rim of a loose cluster "
        "outranks a stray beside a tight one. A real but small group is reported as outlying.",
    )

    def _score(self, X: Floats) -> Floats:
        return nearest_centres(X, self.centres_)[1]


class KMeansMahalanobis(CentreDetector):
    """A row is outlying when it is far from its centre, given the shape of that cluster."""

    info = replace(
        _FAMILY,
        key="kmeans_mahalanobis",
        name="K-means, Mahalanobis",
        thinks="It fits an ellipse to each k-means cluster. A step across a narrow cluster then "
        "counts for more than the same step along it.",
        fails="Rows still join the nearest centre in a straight line, so a long cluster may be cut "
        "in two. Outliers that join a cluster widen its ellipse and hide one another.",
        sample="subspace",
    )
    _stored = """
        scales_:float[column] axes_:float[cluster,column,axis] variances_:float[cluster,axis]
        axis_counts_:index[cluster]<=axis
    """
    shrinkage: Annotated[
        float,
        Param(
            "How far each ellipse is drawn toward the spread that all clusters share.",
            gt=0,
            le=1,
            slider=(0.01, 1),
            log=True,
        ),
    ] = 0.1

    def _fit(self, X: Floats) -> None:
        partition = self._partition(X, self._generator())
        labels = partition.labels[partition.kept]
        residuals = X[partition.kept] - self.centres_[labels]
        pooled = deviations(residuals) * np.sqrt(max(len(labels) - 1, 1) / len(labels))
        # In these units the shrinkage target is the identity, so shrinking keeps the axes.
        self.scales_ = np.maximum(pooled, np.sqrt(1e-9) * partition.deviations)
        residuals /= self.scales_
        sizes = partition.sizes()
        self.axis_counts_ = np.minimum(sizes, len(pooled))
        self.axes_ = np.zeros((len(sizes), len(pooled), self.axis_counts_.max()))
        self.variances_ = np.zeros((len(sizes), self.axis_counts_.max()))
        for cluster, count in enumerate(self.axis_counts_):
            found = principal_axes(residuals[labels == cluster])
            self.variances_[cluster, :count], self.axes_[cluster, :, :count] = found

    def _ellipse(self, cluster: int) -> Ellipse:
        count = self.axis_counts_[cluster]
        shrinkage = max(self.shrinkage, np.finfo(float).eps)  # any less is lost in rounding
        variances = (1 - shrinkage) * self.variances_[cluster, :count] + shrinkage
        return Ellipse(self.axes_[cluster, :, :count], variances, shrinkage)

    def _score(self, X: Floats) -> Floats:
        labels = self._clusters(X)
        squares = np.empty(len(X))
        for cluster, centre in enumerate(self.centres_):
            members = labels == cluster
            gaps = (X[members] - centre) / self.scales_
            squares[members] = self._ellipse(cluster).squared_distances(gaps)
        return np.sqrt(squares)

    def _covariance(self, cluster: int) -> Floats:
        return self._ellipse(cluster).covariance() * np.outer(self.scales_, self.scales_)


class KMeansManhattan(_KMeans):
    """A row is outlying when its gaps from the nearest centre add up to much over the columns."""

    info = replace(
        _FAMILY,
        key="kmeans_manhattan",
        name="K-means, Manhattan",
        thinks="It finds the same centres as k-means, then adds up a row's gaps column by column. "
        "Its contours are diamonds: being a little off in many columns weighs more than it does "
        "in a straight line.",
        fails="Turning the data changes the ranking, and one wild value is diluted among many "
        "ordinary columns. Like k-means, it takes all clusters to be equally wide.",
    )

    def _score(self, X: Floats) -> Floats:
        return np.abs(self._residuals(X)).sum(axis=1)


class KMeansMinkowski(_KMeans):
    """Distance to the nearest centre, with a dial from the sum of the gaps to the largest gap."""

    info = replace(
        _FAMILY,
        key="kmeans_minkowski",
        name="K-means, Minkowski",
        thinks="It finds the same centres as k-means, and raises each column's gap to the power p "
        "before adding. As p grows, the contours go from diamonds through circles to squares.",
        fails="No p suits both a single wild value and many small deviations, and none follows a "
        "tilted or curved cluster.",
    )
    p: Annotated[
        float,
        Param(
            "1 adds up the gaps, 2 is the straight line, and a large p sees only the largest gap.",
            ge=1,
            slider=(1, 10),
        ),
    ] = 1.5

    def _score(self, X: Floats) -> Floats:
        gaps = np.abs(self._residuals(X))
        largest = gaps.max(axis=1)
        gaps /= np.where(largest > 0, largest, 1)[:, None]  # so that no power overflows
        return largest * (gaps**self.p).sum(axis=1) ** (1 / self.p)


class KMeansRelative(_KMeans):
    """A row is outlying when it is farther from its centre than is usual in that cluster."""

    info = replace(
        _FAMILY,
        key="kmeans_relative",
        name="K-means, relative distance",
        thinks="It divides a row's distance to its k-means centre by the average distance in that "
        "cluster. Tight and loose clusters are judged each by its own standard, and a typical row "
        "scores about 1.",
        fails="The score jumps at the border between two clusters, and a very tight cluster makes "
        "harmless rows near it look extreme.",
        sample="two_densities",
    )

    def _score(self, X: Floats) -> Floats:
        labels, lengths = nearest_centres(X, self.centres_)
        return lengths / self.radii_[labels]
