"""What is particular to the detectors that fit cluster centres."""

import numpy as np
import pytest
import skfuzzy
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.mixture import GaussianMixture

from outlier_app.detectors import create
from outlier_app.kernels.tiles import (
    POLYNOMIAL,
    TILE,
    add_weighted,
    measure,
    to_tiles,
    update_memberships,
)
from tests.detectors.reference_files import CHECKS, table

KEYS = [key for key in CHECKS if key.startswith(("kmeans", "fuzzy"))] + ["fuzzy_classic", "gmm"]
BLOBS = table("blobs")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def three_clusters(rows=300):
    return noise(rows, 2) @ [[1, 0.5], [0, 1]] + np.tile([[0, 0], [12, 0], [0, 12]], (rows // 3, 1))


@pytest.mark.parametrize("key", KEYS)
def test_each_row_is_shown_with_the_centre_of_its_cluster(key):
    X = three_clusters()
    detector = create(key).fit(X)
    labels = detector.clusters(X)
    assert len(set(labels)) == 3
    assert (labels == np.tile(labels[:3], 100)).all()
    for row in range(3):
        shown = detector.mechanism(X[row])
        np.testing.assert_array_equal(shown.centre, detector.centres()[labels[row]])
        np.testing.assert_allclose(shown.centre, X[row::3].mean(axis=0), atol=0.5)
        assert np.linalg.eigvalsh(shown.covariance).min() > 0


@pytest.mark.parametrize(
    ("key", "clusters"), [("kmeans_relative", 3), ("kmeans_mahalanobis", 3), ("fuzzy_gk", 1)]
)
def test_the_score_is_the_distance_under_the_ellipse_shown(key, clusters):
    detector = create(key, n_clusters=clusters).fit(BLOBS)
    for row, score in zip(BLOBS[:10], detector.decision_scores_, strict=False):
        shown = detector.mechanism(row)
        gap = row - shown.centre
        assert gap @ np.linalg.solve(shown.covariance, gap) == pytest.approx(score**2)


@pytest.mark.parametrize("key", KEYS)
def test_a_gross_row_hides_no_other_outlier(key):
    X = np.vstack([noise(200, 2), [8, 0], [1e39, 1e39]])
    assert np.argsort(-create(key).fit(X).decision_scores_)[:2].tolist() == [201, 200]


@pytest.mark.parametrize("key", KEYS)
def test_a_far_row_is_first_among_more_columns_than_rows(key):
    X = noise(60, 300)
    X[7] += 3
    assert create(key).fit(X).decision_scores_.argmax() == 7


def test_a_far_row_keeps_its_own_centre_only_when_tiny_clusters_are_allowed():
    X = np.vstack([BLOBS, [1000, 1000]])
    assert create("kmeans_euclidean", min_cluster_size=1).fit(X).decision_scores_[-1] < 1e-9
    assert create("kmeans_euclidean").fit(X).centres().max() < 20


def test_the_smallest_cluster_size_counts_rows_of_the_table_not_of_the_sample():
    X = noise(150_000, 1)
    X[:15_000] += 100
    detector = create("kmeans_euclidean", n_clusters=2, n_init=1, min_cluster_size=10_000).fit(X)
    assert "sample" in detector.notes_[0]
    assert detector.centres().max() == pytest.approx(100, abs=0.1)


def test_clusters_are_lowered_to_one_fewer_than_the_distinct_rows():
    detector = create("kmeans_euclidean", n_clusters=8).fit(np.repeat(noise(3, 2), 50, axis=0))
    assert len(detector.centres()) == 2
    assert "n_clusters was lowered from 8 to 2" in detector.notes_[0]


@pytest.mark.parametrize(("p", "metric"), [(1, "cityblock"), (2, "euclidean"), (1e9, "chebyshev")])
def test_minkowski_runs_from_manhattan_to_the_largest_gap(p, metric):
    detector = create("kmeans_minkowski", p=p).fit(BLOBS)
    expected = cdist(BLOBS, detector.centres(), metric)[range(150), detector.clusters(BLOBS)]
    np.testing.assert_allclose(detector.decision_scores_, expected, rtol=1e-8)


def test_kmeans_mahalanobis_follows_its_formula_with_more_columns_than_rows():
    X, new = noise(10, 30), noise(5, 30, seed=1)
    shrunk = 0.9 * np.cov(X.T) + 0.1 * np.diag(X.var(axis=0))
    expected = cdist(new, [X.mean(axis=0)], "mahalanobis", VI=np.linalg.inv(shrunk))[:, 0]
    scores = create("kmeans_mahalanobis", n_clusters=1).fit(X).outlier_score(new)
    np.testing.assert_allclose(scores, expected)


@pytest.mark.parametrize("m", [1.2, 2, 3])
def test_cmeans_centres_are_the_weighted_means_and_scores_give_the_noise_share(m):
    detector = create("fuzzy_cmeans", m=m, delta=4).fit(BLOBS)
    squares = np.column_stack([cdist(BLOBS, detector.centres(), "sqeuclidean"), np.full(150, 16)])
    shares = squares ** (-1 / (m - 1))
    shares /= shares.sum(axis=1, keepdims=True)
    weights = shares[:, :-1].T ** m
    means = weights @ BLOBS / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(detector.centres(), means, atol=1e-6)
    np.testing.assert_allclose(1 / (1 + detector.decision_scores_ ** (-2 / (m - 1))), shares[:, -1])


@pytest.mark.parametrize("beta", [0.01, 0.5, 0.99])
def test_polynomial_memberships_equal_those_found_by_sorting(beta):
    distances = np.exp(noise(9, TILE))
    sizes = 1 + beta * np.arange(9)[:, None]
    level = (sizes / np.cumsum(1 / np.sort(distances, axis=0), axis=0)).min(axis=0)
    memberships = np.zeros_like(distances)
    update_memberships(POLYNOMIAL, beta, distances, TILE, memberships, np.zeros((4, 9, TILE)))
    expected = np.maximum(0, (level / distances - beta) / (1 - beta))
    np.testing.assert_allclose(memberships, expected, atol=1e-12)


@pytest.mark.parametrize("key", ["fuzzy_cmeans", "fuzzy_entropy", "fuzzy_medoids", "fuzzy_gk"])
def test_starts_that_share_their_passes_end_as_they_do_alone(key, monkeypatch):
    X = noise(400, 21) + 4 * (np.arange(400) % 3)[:, None]
    alone = create(key, n_init=4).fit(X)
    monkeypatch.setattr("outlier_app.kernels.centres._VALUES_IN_CACHE", 0)
    monkeypatch.setattr("outlier_app.kernels.centres.CORES", 1)
    together = create(key, n_init=4).fit(X)
    assert together.n_iter_ == alone.n_iter_
    np.testing.assert_array_equal(together.centres_, alone.centres_)


@pytest.mark.parametrize("columns", [1, 5, 16, 17, 38])
def test_a_tile_of_any_width_is_measured_and_summed(columns):
    X, points, weights = noise(TILE, columns), noise(3, columns) + 1, noise(3, TILE)
    (tile,) = to_tiles(X, np.zeros(columns), 1.0)
    distances, sums, totals = np.ones((3, TILE)), np.zeros((3, columns)), np.zeros(3)
    measure(tile, points, distances)
    add_weighted(tile, weights, sums, totals)
    np.testing.assert_allclose(distances, ((X - points[:, None]) ** 2).sum(axis=2))
    np.testing.assert_allclose(np.c_[sums, totals], weights @ np.c_[X, np.ones(TILE)])


def test_delta_and_temperature_are_in_the_units_of_the_data():
    plain = create("fuzzy_entropy", delta=3, temperature=2).fit(BLOBS)
    huge = create("fuzzy_entropy", delta=3e50, temperature=2e100).fit(BLOBS * 1e50)
    np.testing.assert_allclose(huge.decision_scores_, plain.decision_scores_, rtol=1e-6)


def test_medoids_are_different_rows_of_the_table():
    centres = create("fuzzy_medoids", m=8, min_cluster_size=1).fit(BLOBS).centres()
    assert len({tuple(centre) for centre in centres} & {tuple(row) for row in BLOBS}) == 3


def test_a_flat_gustafson_kessel_cluster_stops_at_the_largest_condition():
    X = np.outer(np.linspace(0, 1, 50), [1, 2])
    shown = create("fuzzy_gk", n_clusters=1, max_condition=50).fit(X).mechanism(X[0])
    assert np.linalg.cond(shown.covariance) == pytest.approx(50)


@pytest.mark.parametrize("m", [1.5, 2])
def test_fuzzy_classic_agrees_with_scikit_fuzzy_from_a_random_start(m):
    start = np.random.default_rng(0).random((3, len(BLOBS)))
    _, shares, _, distances, *_ = skfuzzy.cmeans(BLOBS.T, 3, m, 1e-10, 1000, init=start)
    scores = create("fuzzy_classic", m=m).fit(BLOBS).decision_scores_
    np.testing.assert_allclose(scores, (shares * distances).sum(axis=0), rtol=1e-4)


def test_gmm_agrees_with_scikit_learn():
    X, new = three_clusters() * [30, 50], noise(20, 2) * 500
    expected = -GaussianMixture(3, n_init=5, random_state=0).fit(X).score_samples(new)
    np.testing.assert_allclose(create("gmm").fit(X).outlier_score(new), expected, rtol=1e-3)


def test_gmm_ranks_overlapping_clusters_as_scikit_learn_does():
    X = noise(600, 2) + np.tile([[0, 0], [3, 0], [0, 3]], (200, 1))
    expected = -GaussianMixture(3, random_state=0).fit(X).score_samples(X)
    assert spearmanr(create("gmm").fit(X).decision_scores_, expected).statistic > 0.99


@pytest.mark.parametrize("seed", range(10))
def test_gmm_gives_a_lone_row_no_ellipse_of_its_own(seed):
    X = np.vstack([noise(200, 2, seed=seed), [8, 0]])
    assert create("gmm").fit(X).decision_scores_.argmax() == 200


def test_gustafson_kessel_says_when_it_keeps_the_clusters_round():
    X = noise(40, 300)
    detector = create("fuzzy_gk").fit(X)
    assert "kept round" in detector.notes_[0]
    assert (detector.decision_scores_ == create("fuzzy_cmeans").fit(X).decision_scores_).all()
