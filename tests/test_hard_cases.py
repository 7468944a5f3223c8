"""Small tables on which other tools go wrong: duplicates, extreme values, ties and new rows."""

import re

import numpy as np
import pytest

import outlier_app as oa
from tests.detectors.registry import KEYS, every_detector, normal, rank

G = normal(200)
FAR = np.array([[8.0, 8.0]])

# Each table, its scaling, and the worst rank that its last row may have.
FAR_ROW_CASES = {
    "many copies of one row": (np.r_[G, np.zeros((30, 2)), FAR], "standard", 1),
    "mostly zeros": (np.r_[np.zeros((70, 2)), G[:30], FAR], "standard", 3),
    "too small for float32": (np.r_[G, FAR] * 1e-9, "none", 1),
    "too far from zero for float32": (np.r_[G, FAR] + 1.7e9, "none", 1),
    "a row too large for float32": (np.r_[G, [[1e39, 1e39]]], "standard", 1),
    "a value too large for float32": (np.r_[G, [[0, -1e39]]], "none", 1),
}


@every_detector
@pytest.mark.parametrize("case", FAR_ROW_CASES)
def test_the_far_row_ranks_on_top(key, case):
    X, scale, worst = FAR_ROW_CASES[case]
    # hierarchical ties heavily, and rf_proximity sees only that the row is at an edge.
    worst = {"hierarchical": 10, "rf_proximity": len(X) // 4}.get(key, worst)
    scores = oa.analyze(X, key, scale=scale).scores
    assert np.isfinite(scores).all()
    assert rank(scores, -1) <= worst


@pytest.mark.parametrize("key", ["auto", "lof", "knn", "kmeans_euclidean"])
def test_a_typo_does_not_hide_the_real_outlier(key):
    scores = oa.analyze(np.r_[G, [[8, 0], [1e6, 0]]], key).scores
    assert (rank(scores, -1), rank(scores, -2)) == (1, 2)


@pytest.fixture(scope="module", params=KEYS)
def fitted_on_g(request):
    return oa.analyze(G, request.param, scale="none", top="10%")


def test_the_far_point_scores_the_same_alone_and_among_copies(fitted_on_g):
    alone = fitted_on_g.detector.outlier_score(FAR)
    among_copies = fitted_on_g.detector.outlier_score(np.repeat(FAR, 201, axis=0))
    assert (among_copies == alone).all()


def test_shifted_new_rows_are_above_the_cut(fitted_on_g):
    detector, cut = fitted_on_g.detector, fitted_on_g.cut.threshold
    assert np.isfinite(detector.outlier_score([[0.1, -0.2]])).all()
    assert (detector.outlier_score(normal(50, seed=1) + 100) > cut).all()


@every_detector
def test_tied_rows_are_treated_alike_and_the_counts_are_noted(key):
    result = oa.analyze(np.r_[np.zeros(85), np.full(15, 10.0)][:, None], key, top="10%")
    assert len(set(result.flags[:85])) == len(set(result.flags[85:])) == 1
    flagged = int(result.flags.sum())
    counts = {"10", str(flagged)} if flagged else {"10"}
    assert any(counts <= set(re.findall(r"\d+", note)) for note in result.notes), result.notes
