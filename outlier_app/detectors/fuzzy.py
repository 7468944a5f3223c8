"""Five fuzzy clusterings with a noise cluster (Davé, 1991), which takes the rows far from all."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np

from outlier_app.kernels.centres import Start, alternate_with_shapes
from outlier_app.kernels.linear import project
from outlier_app.kernels.pairwise import squared_distances
from outlier_app.kernels.tiles import ENTROPY, POLYNOMIAL, POWER, SMALLEST_DISTANCE

from ._base import Bools, Floats, Info, Ints, Paper, Param
from ._effort import MOST_SHAPED_COLUMNS, affordable, covariance_cost
from ._fuzzy import Fuzziness, NoiseClustering, relative_memberships
from ._kmeans import MOST_ROUNDS
from ._whitening import squared_lengths

_USUAL_ROUNDS = 100


class FuzzyCMeans(NoiseClustering):
    """Rows belong partly to every cluster; an outlier belongs mostly to none of them."""

    info = Info(
        key="fuzzy_cmeans",
        name="Fuzzy c-means",
        family="Fuzzy clusters",
        paper=Paper(
            "Bezdek, 1981",
            "Pattern recognition with fuzzy objective function algorithms",
            "10.1007/978-1-4757-0450-1",
        ),
        thinks="Each row is shared among the centres, the nearer the more, and with a noise "
        "cluster that is equally far from every row. Far rows go to the noise and so barely pull "
        "on the centres. Above a score of 1, a row is more than half noise.",
        fails="Clusters are taken to be round and equally wide. With many columns the centres "
        "drift together, and the score becomes the distance from the middle of the table.",
        sample="butterfly",
        exact_rows=200_000,
        sample_rows=50_000,
    )
    m: Fuzziness = 2.0

    def _rule(self) -> tuple[int, float]:
        return POWER, float(self.m)

    def _score(self, X: Floats) -> Floats:
        least, shares = relative_memberships(self._distances(X), self.m)
        return np.sqrt(least * shares.sum(axis=1) ** (1 - self.m))


class FuzzyEntropy(NoiseClustering):
    """Fuzzy clusters whose pull fades quickly with distance; an outlier is beyond them all."""

    info = Info(
        key="fuzzy_entropy",
        name="Fuzzy k-means, entropy",
        family="Fuzzy clusters",
        paper=Paper("Li and Mukaidono, 1995", "A maximum-entropy approach to fuzzy clustering"),
        thinks="A row's share in a cluster falls off like a bell curve, whose width is set by the "
        "temperature. Cold, it is k-means with a noise cluster; warm, the borders blur. Above a "
        "score of 1, a row is more than half noise.",
        fails="When the temperature is high for the data, the centres merge into one. Clusters "
        "are taken to be round and equally wide.",
        sample="butterfly",
        exact_rows=50_000,
        sample_rows=20_000,
    )
    temperature: Annotated[
        float | Literal["auto"],
        Param(
            'How blurred the borders are, in squared units. "auto" is (delta / 3) squared.',
            gt=0,
            slider=(0.01, 10),
            log=True,
        ),
    ] = "auto"

    def _rule(self) -> tuple[int, float]:
        if self.temperature == "auto":
            return ENTROPY, 1 / 9
        length = self.delta_ * self.unit_
        relative = self.temperature / length / length
        return ENTROPY, min(max(relative, SMALLEST_DISTANCE), 1 / SMALLEST_DISTANCE)

    def _score(self, X: Floats) -> Floats:
        distances, temperature = self._distances(X), self._rule()[1]
        least = distances.min(axis=1)
        # expm1 and log1p keep the digits that a high temperature would round away.
        shortfall = np.expm1((least[:, None] - distances) / temperature).mean(axis=1)
        energy = least - temperature * np.log1p(shortfall)
        return np.sqrt(energy / (1 + temperature * np.log(len(self.centres_))))


class FuzzyGustafsonKessel(FuzzyCMeans):
    """Fuzzy clusters that each learn their own ellipse; an outlier fits none of them."""

    info = Info(
        key="fuzzy_gk",
        name="Fuzzy Gustafson-Kessel",
        family="Fuzzy clusters",
        paper=Paper(
            "Gustafson and Kessel, 1979",
            "Fuzzy clustering with a fuzzy covariance matrix",
            "10.1109/CDC.1978.268028",
        ),
        thinks="It is fuzzy c-means in which every cluster stretches and turns to follow its rows, "
        "keeping its volume. A row just beside a thin streak is then far from it. Above a score "
        "of 1, a row is more than half noise.",
        fails="All clusters have the same volume, and with few rows an ellipse can thin into a "
        "needle that happens to pass through an outlier.",
        sample="subspace",
        exact_rows=10_000,
    )
    _stored = "shaped_:flag whitenings_:float[cluster,column,column]"
    max_condition: Annotated[
        float,
        Param(
            "Limit on a cluster's largest variance over its smallest; 1 keeps it round.",
            ge=1,
            le=1e15,
            slider=(1, 1e6),
            log=True,
        ),
    ] = 1e4

    @classmethod
    def _specs(cls, values: Mapping[str, Any]) -> dict[str, str]:
        specs = super()._specs(values)
        if not values.get("shaped_"):
            specs.pop("whitenings_", None)
        return specs

    def _plan_starts(self, X: Floats) -> int:
        self.shaped_ = X.shape[1] <= MOST_SHAPED_COLUMNS
        if not self.shaped_:
            self.notes_.append(
                f"With over {MOST_SHAPED_COLUMNS} columns the clusters were kept round, as in "
                "fuzzy c-means."
            )
            return self.n_init
        cost = len(self.centres_) * covariance_cost(*X.shape)
        starts = self._cap("n_init", affordable(cost * _USUAL_ROUNDS, self.n_init))
        self._most_rounds = affordable(cost * starts, MOST_ROUNDS, least=10)
        return starts

    def _converge(self, tiles: Floats, rows: int, seeds: list[Floats]) -> list[Start]:
        if not self.shaped_:
            return super()._converge(tiles, rows, seeds)
        params = float(self.m), float(self.max_condition), self._most_rounds

        def fit(centres: Floats) -> Start:
            shapes = np.tile(np.eye(centres.shape[1]), (len(centres), 1, 1))
            result = alternate_with_shapes(tiles, rows, centres, shapes, *params)
            return Start(*result, centres, shapes)

        return list(map(fit, seeds))

    def _store(self, start: Start, X: Floats) -> None:
        super()._store(start, X)
        if start.shapes is not None:
            self.whitenings_ = np.ascontiguousarray(start.shapes.mT)
            if start.rounds == self._most_rounds < MOST_ROUNDS:
                self.notes_.append(
                    f"On a table this size the fit stops after {start.rounds} rounds."
                )

    def _keep(self, clusters: Bools) -> None:
        super()._keep(clusters)
        if self.shaped_:
            self.whitenings_ = self.whitenings_[clusters]

    def _distances(self, X: Floats) -> Floats:
        if not self.shaped_:
            return super()._distances(X)
        distances = [
            squared_lengths(project(X, centre, whitening / self.delta_))
            for centre, whitening in zip(self.centres_, self.whitenings_, strict=True)
        ]
        return np.column_stack(distances).clip(min=SMALLEST_DISTANCE)

    def _clusters(self, X: Floats) -> Ints:
        return self._distances(X).argmin(axis=1)

    def _covariance(self, cluster: int) -> Floats:
        if not self.shaped_:
            return super()._covariance(cluster)
        colouring = np.linalg.inv(self.whitenings_[cluster])
        return self.delta_**2 * (colouring.T @ colouring)


class FuzzyMedoids(FuzzyCMeans):
    """Fuzzy clusters around real rows; an outlier is far from all of those examples."""

    info = Info(
        key="fuzzy_medoids",
        name="Fuzzy k-medoids",
        family="Fuzzy clusters",
        paper=Paper(
            "Krishnapuram, Joshi, Nasraoui and Yi, 2001",
            "Low-complexity fuzzy relational clustering algorithms for web mining",
            "10.1109/91.940971",
        ),
        thinks="It is fuzzy c-means in which every centre must be a row of the table, so each "
        "cluster has a real example to show. Above a score of 1, a row is more than half noise.",
        fails="Where no row lies near the middle of a cluster, as in a ring, the centre sits on "
        "one side and the other side looks outlying. Centres move in jumps and get stuck easily.",
        sample="eyes",
        exact_rows=100_000,
        sample_rows=50_000,
        keeps_rows=True,
    )
    _medoids = True
    m: Fuzziness = 1.5

    def _store(self, start: Start, X: Floats) -> None:
        # The change of units has rounded the medoids; these are the rows themselves.
        self.centres_ = X[squared_distances(X, start.centres).argmin(axis=0)]


class FuzzyPolynomial(NoiseClustering):
    """Fuzzy clusters with a crisp core, shared only at the borders; an outlier is outside all."""

    info = Info(
        key="fuzzy_polynomial",
        name="Fuzzy k-means, polynomial",
        family="Fuzzy clusters",
        paper=Paper("Klawonn and Höppner, 2003", "What is fuzzy about fuzzy clustering?"),
        thinks="A row is shared only among clusters that are nearly as close as its nearest, and "
        "has no pull at all on the others. So a large cluster does not attract the centre of a "
        "small one. Above a score of 1, a row is more than half noise.",
        fails="Clusters are taken to be round and equally wide, and a high beta brings back the "
        "dependence of k-means on its start.",
        sample="butterfly",
        exact_rows=50_000,
    )
    beta: Annotated[
        float,
        Param(
            "Near 0 it acts like fuzzy c-means, near 1 like k-means.",
            gt=0,
            lt=1,
            slider=(0.05, 0.95),
        ),
    ] = 0.5

    def _rule(self) -> tuple[int, float]:
        return POLYNOMIAL, float(self.beta)

    def _score(self, X: Floats) -> Floats:
        distances = self._distances(X)
        ordered = np.sort(np.column_stack([distances, np.ones(len(X))]), axis=1)
        sizes = 1 + self.beta * np.arange(ordered.shape[1])
        level = (sizes / np.cumsum(1 / ordered, axis=1)).min(axis=1)
        return np.sqrt(2 * np.maximum(level, self.beta * distances.min(axis=1)) / (1 + self.beta))
