"""Small tables on which other tools go wrong: duplicates, extreme values, ties and new rows."""

import re

import numpy as np
import pytest

import outlier_app as oa
from tests.detectors.registry import KEYS, every_detector, normal, rank

G = normal(200)
FAR = np.array([[8.0, 8.0]])

either_scaling = pytest.mark.parametrize("scale", ["standard", "none"])


def assert_last_row_leads(X, key, scale, within=1):
    scores = oa.analyze(X, key, scale=scale).scores
    assert np.isfinite(scores).all()
    if key == "hierarchical":  # its scores depend on sizes alone, and tie heavily
        assert rank(scores, -1) <= 10
    elif key != "rf_proximity":  # trees do not see how far out a training row lies
        assert rank(scores, -1) <= within


@every_detector
@either_scaling
def test_a_pile_of_copies_does_not_outrank_the_far_point(key, scale):
    assert_last_row_leads(np.r_[G, np.zeros((30, 2)), FAR], key, scale)


@every_detector
@either_scaling
def test_a_table_of_mostly_zeros(key, scale):
    assert_last_row_leads(np.r_[np.zeros((70, 2)), G[:30], FAR], key, scale, within=3)


@every_detector
@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1, 1.7e9)])
def test_differences_too_fine_for_float32(key, factor, shift):
    assert_last_row_leads(np.r_[G, FAR] * factor + shift, key, "none")


@every_detector
@either_scaling
@pytest.mark.parametrize("row", [(1e39, 1e39), (0, -1e39)], ids=["both columns", "one column"])
def test_a_value_too_large_for_float32(key, scale, row):
    assert_last_row_leads(np.r_[G, [row]], key, scale)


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
