"""The fit that the fuzzy detectors share: k centres, and a noise cluster equally far from all."""

from typing import Annotated, Literal

import numpy as np

from outlier_app.kernels.centres import Start, alternate, each_start
from outlier_app.kernels.first_centres import initial_draws, seed_centres
from outlier_app.kernels.pairwise import squared_distances
from outlier_app.kernels.spread import LARGEST_VALUE
from outlier_app.kernels.tiles import SMALLEST_DISTANCE, to_tiles

from ._base import Bools, Floats, Param
from ._kmeans import MOST_ROUNDS, CentreDetector, Partition, large_clusters
from ._whitening import middle_row

Fuzziness = Annotated[
    float,
    Param(
        "Fuzziness: near 1 a row belongs to one cluster; higher, it is shared more evenly.",
        gt=1,
        le=10,
        slider=(1.1, 4),
    ),
]


class NoiseClustering(CentreDetector):
    """Scores are 1 where a row belongs half to the noise cluster.

    `n_iter_` counts the rounds of all starts together; a round is one pass over the rows.
    """

    _stored = "delta_:positive n_iter_:index"
    _medoids = False
    delta: Annotated[
        float | Literal["auto"],
        Param(
            'Distance at which a row counts as noise. "auto" is 3 times the median distance to a '
            "centre.",
            gt=0,
            slider=(0.05, 20),
            log=True,
        ),
    ] = "auto"

    def _rule(self) -> tuple[int, float]:
        """The membership rule and its parameter."""
        raise NotImplementedError

    def _fit(self, X: Floats) -> None:
        generator = self._generator()
        partition = self._partition(X, generator)
        self.delta_ = self._noise_distance(partition)
        origin = middle_row(X)
        tiles = to_tiles(X, origin, self.delta_)
        kept = tiles if partition.kept.all() else to_tiles(X[partition.kept], origin, self.delta_)
        draws = initial_draws(generator, self._plan_starts(X), len(self.centres_))

        def fit(first: int, stop: int) -> list[Start]:
            seeds = [] if first else [(partition.centres - origin) / self.delta_]
            seeds += seed_centres(kept, int(partition.kept.sum()), draws[max(first, 1) : stop])
            return self._converge(tiles, len(X), seeds)

        starts = each_start(fit, len(draws), tiles, "Sharing rows among clusters")
        self.n_iter_ = sum(start.rounds for start in starts)
        best = min(starts, key=lambda start: start.objective)
        self._store(best._replace(centres=origin + self.delta_ * best.centres), X)
        if partition.smallest_cluster > 1:
            labels = self._clusters(X)
            self._keep(large_clusters(labels, len(self.centres_), partition.smallest_cluster))

    def _noise_distance(self, partition: Partition) -> float:
        if self.delta == "auto":
            usual = partition.first_usable(np.median(partition.lengths), partition.lengths.mean())
            delta = 3 * (usual or partition.spread)
        else:
            delta = self.delta / self.unit_
        return min(max(delta, 1 / LARGEST_VALUE), LARGEST_VALUE)

    def _plan_starts(self, X: Floats) -> int:
        return self.n_init

    def _converge(self, tiles: Floats, rows: int, seeds: list[Floats]) -> list[Start]:
        return alternate(tiles, rows, seeds, *self._rule(), self._medoids, MOST_ROUNDS)

    def _store(self, start: Start, X: Floats) -> None:
        """Store the best start, whose centres are back in the table's units."""
        self.centres_ = start.centres

    def _keep(self, clusters: Bools) -> None:
        self.centres_ = self.centres_[clusters]

    def _distances(self, X: Floats) -> Floats:
        """Squared, row x centre, in units of delta."""
        return (squared_distances(X, self.centres_) / self.delta_**2).clip(min=SMALLEST_DISTANCE)

    def _covariance(self, cluster: int) -> Floats:
        return self.delta_**2 * np.eye(self.centres_.shape[1])


def relative_memberships(distances: Floats, m: float) -> tuple[Floats, Floats]:
    """Each row's least squared distance, and its c-means memberships relative to the largest."""
    least = distances.min(axis=1)
    return least, (least[:, None] / distances) ** (1 / (m - 1))
