"""The k-means fit on which every detector with centres builds."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from outlier_app.kernels.centres import Start, alternate, each_start
from outlier_app.kernels.first_centres import initial_draws, seed_centres
from outlier_app.kernels.hashing import hash_rows
from outlier_app.kernels.pairwise import squared_distances
from outlier_app.kernels.tiles import NEAREST, to_tiles

from ._base import Bools, Detector, Floats, Ints, Mechanism, Param
from ._whitening import centred, deviations, middle_row, pull_in

MOST_FITS = 4
MOST_ROUNDS = 1000
NEGLIGIBLE = 1e-12  # as a share of the table's spread


@dataclass
class Partition:
    """Each row's nearest centre. `kept` leaves out the rows of tiny clusters."""

    X: Floats
    centres: Floats
    kept: Bools
    smallest_cluster: int

    def __post_init__(self) -> None:
        self.labels, self.lengths = nearest_centres(self.X, self.centres)
        self._diameter = 2 * self.lengths.max() + np.ptp(self.centres, axis=0).sum()

    @cached_property
    def deviations(self) -> Floats:
        """The columns' standard deviations over all rows."""
        return deviations(centred(pull_in(self.X))[1])

    @cached_property
    def spread(self) -> float:
        return math.hypot(*self.deviations)

    def first_usable(self, *lengths: float) -> float | None:
        """The first of these lengths that is not negligible."""
        # The spread takes several passes over the table, so try this upper bound on it first.
        if lengths[0] > NEGLIGIBLE * self._diameter:
            return float(lengths[0])
        return next((float(each) for each in lengths if each > NEGLIGIBLE * self.spread), None)

    def sizes(self) -> Ints:
        return np.bincount(self.labels[self.kept], minlength=len(self.centres))

    def radii(self) -> Floats:
        """The mean distance of each cluster's kept rows from its centre. Never zero."""
        labels, lengths = self.labels[self.kept], self.lengths[self.kept]
        means = np.bincount(labels, lengths, len(self.centres)) / self.sizes().clip(min=1)
        overall = lengths.mean()
        return np.array([self.first_usable(mean, overall) or 1.0 for mean in means])


class CentreDetector(Detector):
    """Starts from k-means without its tiny clusters, so that a far row gets no centre."""

    _stored = "centres_:float[cluster,column]"
    n_clusters: Annotated[int, Param("Clusters to look for.", ge=1, le=200, slider=(1, 12))] = 3
    n_init: Annotated[
        int, Param("Random starts; the best fit is kept.", ge=1, le=1000, slider=(1, 50))
    ] = 10
    min_cluster_size: Annotated[
        int | Literal["auto"],
        Param(
            'A cluster with fewer rows gets no centre. "auto" is a third of an even share.',
            ge=1,
            slider=(1, 50),
        ),
    ] = "auto"

    def _centres(self) -> Floats:
        return self.centres_

    def _clusters(self, X: Floats) -> Ints:
        return nearest_centres(X, self.centres_)[0]

    def _mechanism(self, row: Floats) -> Mechanism:
        cluster = int(self._clusters(row[None])[0])
        return Mechanism(centre=self.centres_[cluster], covariance=self._covariance(cluster))

    def _covariance(self, cluster: int) -> Floats:
        """The ellipse to show for a cluster: by default, a circle of radius `radii_[cluster]`."""
        return self.radii_[cluster] ** 2 * np.eye(self.centres_.shape[1])

    def _training_rows(self, X: Floats) -> Floats:
        self._table_rows = len(X)
        return super()._training_rows(X)

    def _partition(self, X: Floats, generator: np.random.Generator) -> Partition:
        distinct = len(np.unique(hash_rows(X[: 4 * (self.n_clusters + 1)])))
        if distinct <= self.n_clusters:  # the first rows nearly always suffice
            distinct = len(np.unique(hash_rows(X)))
        clusters = self._cap("n_clusters", max(1, min(distinct - 1, len(X) // 2)))
        smallest = self._smallest_cluster(len(X), clusters)
        kept = np.ones(len(X), dtype=bool)
        for _ in range(MOST_FITS):
            rows = X if kept.all() else X[kept]
            centres = _best_centres(rows, initial_draws(generator, self.n_init, clusters))
            labels = nearest_centres(rows, centres)[0]
            large = large_clusters(labels, len(centres), smallest)
            kept[np.flatnonzero(kept)] = large[labels]
            if large[labels].all():
                break
        self.centres_ = centres[large]
        return Partition(X, self.centres_, kept, smallest)

    def _smallest_cluster(self, rows: int, clusters: int) -> int:
        if self.min_cluster_size == "auto":
            return max(2, math.ceil(rows / (3 * clusters)))
        # The size is meant for the whole table, so it shrinks with the sample.
        return math.ceil(self._cap("min_cluster_size", self._table_rows) * rows / self._table_rows)


def nearest_centres(X: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each row's nearest centre, and its distance from it."""
    distances = squared_distances(X, centres)
    labels = distances.argmin(axis=1)
    return labels, np.sqrt(distances[np.arange(len(X)), labels])


def large_clusters(labels: Ints, clusters: int, smallest: int) -> Bools:
    """Which clusters have enough rows. The largest always has."""
    sizes = np.bincount(labels, minlength=clusters)
    large = sizes >= smallest
    large[sizes.argmax()] = True
    return large


def _best_centres(X: Floats, draws: Floats) -> Floats:
    origin = middle_row(X)
    tiles = to_tiles(X, origin, 1.0)

    def fit(first: int, stop: int) -> list[Start]:
        seeds = seed_centres(tiles, len(X), draws[first:stop])
        return alternate(tiles, len(X), seeds, NEAREST, 0.0, False, MOST_ROUNDS)

    starts = each_start(fit, len(draws), tiles, "Finding clusters")
    return min(starts, key=lambda start: start.objective).centres + origin
