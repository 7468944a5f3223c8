"""The detectors against scores computed elsewhere, and their behaviour on the same tables."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from outlier_app import detectors
from tests.detectors.reference_files import CHECKS, FITS, assert_matches, expected_scores, table

KEYS = list(CHECKS)
KMEANS = [key for key in KEYS if key.startswith("kmeans")]
FUZZY = [key for key in KEYS if key.startswith("fuzzy")]
SEEDS = range(3)
OUTLIERS = {  # counting from 1
    "stars": {11, 20, 30, 34},
    "hbk": set(range(1, 15)),
    "blobs": {13, 45, 56, 91, 116, 121, 130, 137},
    "subspace": {3, 38, 58, 140, 165, 168},
}


def scores_of(key, X, **params):
    return detectors.create(key, **params).fit(X).decision_scores_


def fewest_found(key, name, top):
    """Known outliers among the top rows, with default parameters, for the worst seed."""
    rankings = (np.argsort(-scores_of(key, table(name), random_state=seed)) for seed in SEEDS)
    return min(len(OUTLIERS[name] & set(ranking[:top] + 1)) for ranking in rankings)


def blobs_with_a_far_row():
    return np.vstack([table("blobs"), [1000, 1000]])


@pytest.mark.parametrize(
    ("key", "name"), [(key, name) for key in KEYS for name in CHECKS[key]["inputs"]]
)
def test_scores_match_the_reference(key, name):
    check = CHECKS[key]
    scores, expected = scores_of(key, table(name), **check["params"]), expected_scores(name, key)
    if check["check"] == "rtol":
        assert_matches(scores, expected, check["value"])
    else:
        assert spearmanr(scores, expected).statistic >= check["value"]


@pytest.mark.parametrize(
    ("name", "model"), [(name, model) for name in FITS for model in FITS[name] if model != "em"]
)
def test_centres_match_the_reference(name, model):
    key = "kmeans_euclidean" if model == "kmeans" else model
    centres = detectors.create(key, **CHECKS[key]["params"]).fit(table(name)).centres()
    expected = np.array(FITS[name][model]["centres"])
    assert_matches(centres[centres[:, 0].argsort()], expected, CHECKS[key]["value"])


@pytest.mark.parametrize("name", CHECKS["em"]["inputs"])
def test_em_shows_the_reference_ellipse(name):
    X, expected = table(name), FITS[name]["em"]
    shown = detectors.create("em").fit(X).mechanism(X[0])
    assert_matches(shown.centre, expected["centre"], CHECKS["em"]["value"])
    assert_matches(shown.covariance, expected["covariance"], CHECKS["em"]["value"])


@pytest.mark.parametrize("key", KEYS)
def test_planted_rows_of_blobs_are_in_the_top_fifteen(key):
    least = {"mahalanobis": 6, "em": 6, "sod": 6, "rf_proximity": 6, "mcd": 2}.get(key, 8)
    assert fewest_found(key, "blobs", 15) >= least


@pytest.mark.parametrize("key", [key for key in KEYS if key != "rf_proximity"])
def test_a_far_row_added_to_blobs_is_first(key):
    for seed in SEEDS:
        scores = scores_of(key, blobs_with_a_far_row(), random_state=seed)
        assert scores[-1] > scores[:-1].max()


def test_a_far_row_leaves_the_other_kmeans_scores_as_they_were():
    scores = scores_of("kmeans_euclidean", blobs_with_a_far_row())
    assert_matches(scores[:-1], expected_scores("blobs", "kmeans_euclidean"), 1e-6)


@pytest.mark.parametrize(
    ("key", "least"),
    [("sod", 6), ("kmeans_mahalanobis", 6), ("fuzzy_gk", 6), ("fbod", 5), ("iforest", 4)],
)
def test_planted_rows_of_subspace_are_in_the_top_ten(key, least):
    assert fewest_found(key, "subspace", 10) >= least


def test_plain_distance_misses_planted_rows_of_subspace():
    assert fewest_found("kmeans_euclidean", "subspace", 10) < 4


@pytest.mark.parametrize(
    "key", ["hierarchical", *KMEANS, *FUZZY, "mahalanobis", "mcd", "em", "lof", "fbod"]
)
def test_the_giant_stars_are_in_the_top_five(key):
    assert fewest_found(key, "stars", 5) == 4


def test_mcd_unmasks_the_fourteen_rows_of_hbk():
    assert fewest_found("mcd", "hbk", 14) == 14


def test_shuffling_the_rows_only_shuffles_the_scores_of_sod():
    X = table("subspace")
    order = np.random.default_rng(0).permutation(len(X))
    np.testing.assert_allclose(scores_of("sod", X[order]), scores_of("sod", X)[order], rtol=1e-9)
