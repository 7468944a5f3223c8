"""Detectors that read each row's rarity off one-dimensional histograms."""

import math
from typing import Annotated

import numpy as np

from outlier_app.far_rows import fit_fences, tail_penalty
from outlier_app.kernels.linear import project
from outlier_app.kernels.threads import map_rows

from ._base import Detector, Floats, Info, Ints, Paper, Param

_CELLS_PER_BLOCK = 1 << 16
# In bin widths. Rounding must not decide the bin of a value that lies exactly on an edge.
_EDGE_TOLERANCE = 1e-9


class _Histograms(Detector):
    """Equal bins between each feature's fences, so that a typo cannot stretch them."""

    _stored = """
        lower_fences_:float[feature] upper_fences_:float[feature] deviations_:float[feature]
        starts_:float[feature] widths_:positive[feature] surprises_:float[feature,n_bins+2]
    """
    n_bins: Annotated[int, Param("Bins in each histogram.", ge=2, le=1000, slider=(2, 50))] = 10

    def _features(self, X: Floats) -> Floats:
        return X

    def _fit_counts(self, X: Floats) -> Floats:
        """Each feature's counts, with one more bin at either end for all that lies outside."""
        ascending = self._features(X).T.copy()
        ascending.sort()
        self.lower_fences_, self.upper_fences_, self.deviations_ = fit_fences(ascending)
        self.starts_ = np.maximum(ascending[:, 0], self.lower_fences_)
        ends = np.minimum(ascending[:, -1], self.upper_fences_)
        self.widths_ = np.maximum((ends - self.starts_) / self.n_bins, np.finfo(float).tiny)
        counts = np.zeros((len(ascending), self.n_bins + 2))
        for feature, values in enumerate(ascending):
            counts[feature, 1:-1] = np.bincount(
                self._bins(values, feature), minlength=self.n_bins + 2
            )[1:-1]
        return counts.clip(min=0.5)  # an empty bin is rarer than any other, but not impossible

    def _bins(self, values: Floats, features: int | slice = slice(None)) -> Ints:
        with np.errstate(over="ignore"):
            places = (values - self.starts_[features]) / self.widths_[features]
        places += 1 + _EDGE_TOLERANCE
        bins = places.clip(0, self.n_bins).astype(np.int64)
        bins += places > self.n_bins + 1 + 2 * _EDGE_TOLERANCE  # the last edge is in the last bin
        return bins

    def _score(self, X: Floats) -> Floats:
        return map_rows(self._score_block, max(1, _CELLS_PER_BLOCK // len(self.surprises_)), X)

    def _score_block(self, X: Floats) -> Floats:
        features = self._features(X)
        first_bins = np.arange(0, self.surprises_.size, self.surprises_.shape[1])
        scores = self.surprises_.take(self._bins(features) + first_bins).sum(axis=1)
        fences = self.lower_fences_, self.upper_fences_
        return scores + tail_penalty(features, *fences, self.deviations_)


class HBOS(_Histograms):
    """A row is outlying when its values fall in thinly filled bins of their columns."""

    info = Info(
        key="hbos",
        name="Histograms (HBOS)",
        family="Density",
        paper=Paper(
            "Goldstein and Dengel, 2012",
            "Histogram-based outlier score (HBOS): a fast unsupervised anomaly detection algorithm",
        ),
        thinks="It draws a histogram of every column and compares the height of a row's bin with "
        "the tallest one. Low bins in several columns add up to a high score. The contour is a "
        "chequerboard of those bins.",
        fails="It treats the columns as independent, so it misses a row whose values are each "
        "common but never occur together. Scores jump at the edges of the bins.",
        sample="corners",
        exact_rows=200_000,
        sample_rows=100_000,
    )

    def _fit(self, X: Floats) -> None:
        counts = self._fit_counts(X)
        self.surprises_ = np.log(counts.max(axis=1, keepdims=True) / counts)


class LODA(_Histograms):
    """A row is outlying when it falls in thin bins along many random directions."""

    info = Info(
        key="loda",
        name="Random histograms (LODA)",
        family="Density",
        paper=Paper(
            "Pevný, 2016",
            "Loda: lightweight on-line detector of anomalies",
            doi="10.1007/s10994-015-5521-0",
        ),
        thinks="It looks at the table from many random directions, each mixing a few columns, and "
        "draws a histogram along each. One such view is a poor judge, but a row that is rare in "
        "many of them is rare indeed.",
        fails="A point in a hole is covered by other rows from nearly every direction. Columns "
        "with large values dominate the directions unless the table is scaled.",
        exact_rows=100_000,
    )
    _stored = "directions_:float[column,feature] median_:float[column]"
    n_projections: Annotated[
        int, Param("Random directions.", ge=1, le=500, slider=(1, 300), log=True)
    ] = 100

    def _fit(self, X: Floats) -> None:
        generator = self._generator()
        shape = (X.shape[1], self.n_projections)
        used = generator.random(shape).argsort(axis=0) < math.ceil(math.sqrt(X.shape[1]))
        self.directions_ = generator.standard_normal(shape) * used
        self.median_ = np.median(X, axis=0)
        self.surprises_ = np.log(len(X) / self._fit_counts(X))

    def _features(self, X: Floats) -> Floats:
        return project(X, self.median_, self.directions_)

    def _score(self, X: Floats) -> Floats:
        return super()._score(X) / self.n_projections
