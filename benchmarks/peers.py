"""Our detectors beside other libraries: fit and score together, everyone on all cores."""

import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from coniferest.isoforest import IsolationForest as ConiferestForest
from joblib import parallel_config
from pyod.models.feature_bagging import FeatureBagging
from pyod.models.iforest import IForest
from pyod.models.lof import LOF
from pyod.models.sod import SOD
from skfuzzy.cluster import cmeans
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

from outlier_app import analyze, detectors
from outlier_app.arrays import Floats

from .common import CLUSTERS, best_seconds, clusters, format_seconds, print_table
from .scale import LARGE_ROWS, SMALL_ROWS

TREES = 100
NEIGHBOURS = 20
SUBSPACES = 10
PEER_ITERATIONS = 20
WARM_UP_ROWS = 500
WIDE_COLUMNS = 1_000
WIDE_ROWS = 3_000, 10_000
FACTORS = 60
HEADER = "Work", "Table", "Ours", "Peer", "Its time", "Ratio"

Run = Callable[[Floats], object]


@dataclass(frozen=True)
class Race:
    key: str
    params: dict[str, int]
    peers: dict[str, Run]  # other shapes of table use only the first
    rows: int
    wide_rows: int  # for 100 columns
    most_rows: int | None = None  # on `shuttle`, where the peer would take minutes for all
    iterations: int | None = None  # how many the peer makes, in a race that is per iteration

    def ours(self, X: Floats) -> detectors.Detector:
        return detectors.create(self.key, **self.params).fit(X)


def _sklearn_forest(X: Floats) -> object:
    with parallel_config("threading", n_jobs=-1):  # without this it scores on one core
        return IsolationForest(n_estimators=TREES, n_jobs=-1).fit(X).score_samples(X)


def _pyod_forest(X: Floats) -> object:
    with parallel_config("threading", n_jobs=-1):
        return IForest(TREES, n_jobs=-1).fit(X)


def _bagged_lof(X: Floats) -> object:
    lof = LOF(n_neighbors=NEIGHBOURS, n_jobs=-1)
    return FeatureBagging(lof, n_estimators=SUBSPACES, n_jobs=-1, random_state=0).fit(X)


def _cmeans(X: Floats) -> object:
    return cmeans(X.T, CLUSTERS, m=2, error=0, maxiter=PEER_ITERATIONS, seed=0)


def _sklearn_neighbours(k: int, X: Floats) -> object:
    return NearestNeighbors(n_neighbors=k, n_jobs=-1).fit(X).kneighbors()


def _embeddings(rows: int, columns: int, seed: int = 0) -> Floats:
    """Rows of length 1 around a common direction: 60 factors of falling weight, and noise."""
    random = np.random.default_rng(seed)
    factors = random.standard_normal((rows, FACTORS)) / np.sqrt(np.arange(1, FACTORS + 1))
    X = factors @ random.standard_normal((FACTORS, columns)) + random.normal(2, 1, (rows, columns))
    return X / np.linalg.norm(X, axis=1, keepdims=True)


WIDE_TABLES = {"embeddings": _embeddings, "clusters": clusters}
RACES = (
    Race(
        "iforest",
        {"n_trees": TREES},
        {
            "coniferest": lambda X: ConiferestForest(TREES, n_jobs=-1).fit(X).score_samples(X),
            "scikit-learn": _sklearn_forest,
            "PyOD": _pyod_forest,
        },
        rows=1_000_000,
        wide_rows=200_000,
    ),
    Race(
        "lof",
        {"n_neighbors": NEIGHBOURS},
        {"scikit-learn": lambda X: LocalOutlierFactor(NEIGHBOURS, n_jobs=-1).fit(X)},
        rows=100_000,
        wide_rows=30_000,
    ),
    Race(
        "fbod",
        {"n_neighbors": NEIGHBOURS, "n_subspaces": SUBSPACES},
        {"PyOD": _bagged_lof},
        rows=20_000,
        wide_rows=10_000,
        most_rows=20_000,
    ),
    Race(
        "sod",
        {},
        {"PyOD": lambda X: SOD(n_jobs=-1).fit(X)},
        rows=5_000,
        wide_rows=3_000,
        most_rows=3_000,
    ),
    Race(
        "fuzzy_cmeans",
        {"n_clusters": CLUSTERS},
        {"scikit-fuzzy": _cmeans},
        rows=200_000,
        wide_rows=50_000,
        iterations=PEER_ITERATIONS,
    ),
)


def print_peers(keys: Sequence[str], size: float) -> None:
    def lines() -> Iterator[Sequence[object]]:
        for race in _chosen(keys):
            rows = round(race.rows * size)
            X = clusters(rows)
            ours = _our_seconds(race, X)
            for peer in race.peers:
                theirs = _peer_seconds(race, peer, X)
                yield _line(race, f"{rows:,} x 10", ours, peer, theirs)

    print_table("Against the peers", HEADER, lines())


def print_shapes(keys: Sequence[str], size: float) -> None:
    shuttle = analyze("shuttle", detector="mahalanobis").matrix

    def lines() -> Iterator[Sequence[object]]:
        for race in _chosen(keys):
            peer = next(iter(race.peers))
            part = shuttle[: race.most_rows]
            for name, X in (
                ("", clusters(round(race.rows * size), 2)),
                ("", clusters(round(race.wide_rows * size), 100)),
                ("`shuttle`, ", part[: round(len(part) * size)]),
            ):
                table = f"{name}{len(X):,} x {X.shape[1]}"
                yield _line(race, table, _our_seconds(race, X), peer, _peer_seconds(race, peer, X))

    print_table("Other shapes of table", HEADER, lines())


def print_wide(keys: Sequence[str], size: float) -> None:
    def lines() -> Iterator[Sequence[object]]:
        for race in _chosen({"lof"} & set(keys)):
            peer = next(iter(race.peers))
            for (name, make), rows in product(WIDE_TABLES.items(), WIDE_ROWS):
                X = make(round(rows * size), WIDE_COLUMNS)
                table = f"{name}, {len(X):,} x {WIDE_COLUMNS:,}"
                yield _line(race, table, _our_seconds(race, X), peer, _peer_seconds(race, peer, X))

    print_table("Wide tables", HEADER, lines())


def print_long(keys: Sequence[str], size: float) -> None:
    """At their defaults; scikit-learn gets a tenth of the rows."""
    X = clusters(round(LARGE_ROWS * size))
    tenth = clusters(round(SMALL_ROWS * size))
    k = detectors.get("lof").parameters()["n_neighbors"].default
    peers: dict[str, tuple[str, Run, Floats]] = {
        "lof": ("scikit-learn", LocalOutlierFactor(k, n_jobs=-1).fit, tenth),
        "knn": ("scikit-learn", partial(_sklearn_neighbours, k), tenth),
        "fbod": ("`auto`", detectors.create("auto").fit, X),
    }

    def warm_seconds(run: Run, rows: Floats) -> float:
        run(rows[: 10 * WARM_UP_ROWS])
        return best_seconds(lambda: run(rows))

    def line(key: str) -> Sequence[object]:
        detector, (peer, run, rows) = detectors.create(key), peers[key]
        detector.fit(X[:WARM_UP_ROWS]).outlier_score(tenth[:WARM_UP_ROWS] + 1)
        ours, theirs = warm_seconds(detector.fit, X), warm_seconds(run, rows)
        work = f"`{key}`, {'sampled' if detector.sampled_ else 'exact'}"
        times = format_seconds(ours), f"{peer}, {len(rows):,} rows", format_seconds(theirs)
        return work, f"{len(X):,} x {X.shape[1]}", *times, f"{theirs / ours:.2f}x"

    print_table("Neighbours on a long table", HEADER, (line(key) for key in peers if key in keys))


def _chosen(keys: Collection[str]) -> list[Race]:
    return [race for race in RACES if race.key in keys]


def _our_seconds(race: Race, X: Floats) -> float:
    fitted = race.ours(X)  # also loads the compiled kernels
    if fitted.sampled_:
        raise ValueError(f"{race.key} is not exact on {len(X):,} rows, so the race is unfair.")
    return best_seconds(lambda: race.ours(X)) / (fitted.n_iter_ if race.iterations else 1)


def _peer_seconds(race: Race, peer: str, X: Floats) -> float:
    run = race.peers[peer]
    with warnings.catch_warnings(action="ignore"):  # about the duplicates in `shuttle`
        run(X[:WARM_UP_ROWS])
        return best_seconds(lambda: run(X)) / (race.iterations or 1)


def _line(race: Race, table: str, ours: float, peer: str, theirs: float) -> Sequence[object]:
    settings = [f"{name}={value}" for name, value in race.params.items()]
    work = ", ".join([f"`{race.key}`", *settings, *["per iteration"] * bool(race.iterations)])
    ratio = theirs / ours
    return work, table, format_seconds(ours), peer, format_seconds(theirs), f"{ratio:.1f}x"
