"""hierarchical, rf_proximity, autoencoder and ocsvm: what the reference scores do not cover."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import is_valid_linkage
from scipy.stats import spearmanr
from sklearn.svm import OneClassSVM

from outlier_app.detectors import _effort, create
from outlier_app.kernels.elementwise import tanh
from tests.detectors.reference_files import table
from tests.detectors.registry import normal

LINE = np.array([[0.0], [1], [3], [10], [11]])


def test_hierarchical_by_hand():
    detector = create("hierarchical").fit(LINE)
    # 3 joins {0, 1}, at (2 * 3 + 2 * 2 - 1) / 3; then {10, 11} joins those three.
    assert_allclose(detector.decision_scores_, [0, 0, 1 / 3, 1 / 5, 1 / 5])
    assert is_valid_linkage(detector.linkage_)
    assert_allclose(detector.linkage_[:3, 2], [1, 1, 3])


def test_hierarchical_new_rows_by_hand():
    scores = create("hierarchical").fit(LINE).outlier_score([[0.2], [3.2], [8], [-3.5]])
    # Two share the fate of their nearest row, one joins {10, 11}, and one joins {0, 1, 3}.
    assert_allclose(scores, [0, 1 / 3, 1 / 3, 2 / 4])


def test_hierarchical_gives_duplicates_nothing_for_merging_with_each_other():
    rows = np.r_[np.zeros((9, 1)), [[5.0]]]
    detector = create("hierarchical").fit(rows)
    assert_allclose(detector.decision_scores_, [0] * 9 + [0.8])
    assert_allclose(detector.outlier_score([[0.1]]), [0.8])


@pytest.mark.parametrize("key", ["hierarchical", "rf_proximity"])
def test_a_far_new_row_outranks_every_training_row_in_any_direction(key):
    detector = create(key).fit(normal(200))
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = np.c_[np.cos(angles), np.sin(angles)]
    near, far = detector.outlier_score(8 * ring), detector.outlier_score(80 * ring)
    assert detector.decision_scores_.max() < near.min() <= near.max() < far.min()


@pytest.mark.parametrize("key", ["hierarchical", "rf_proximity"])
def test_a_new_row_between_two_clusters_scores_high(key):
    detector = create(key).fit(np.r_[normal(100) - 10, normal(100, seed=1) + 10])
    assert detector.outlier_score([[6, -6]])[0] > np.quantile(detector.decision_scores_, 0.8)


def test_rf_proximity_scores_a_near_copy_about_as_it_does_the_training_row():
    X = table("blobs")
    detector = create("rf_proximity").fit(X)
    assert spearmanr(detector.outlier_score(X + 1e-9), detector.decision_scores_).statistic > 0.8


def test_rf_proximity_ranks_a_few_equal_outliers_above_rows_that_share_a_usual_value():
    X = np.c_[np.zeros(500), normal(500)]
    X[:2, 0] = 1
    X[-10:] = 0, 9, 9
    scores = create("rf_proximity").fit(X).decision_scores_
    assert scores[-1] > np.quantile(scores, 0.75)


def test_autoencoder_scores_the_error_of_the_reconstruction_it_shows():
    X = np.c_[table("blobs"), np.full(150, 7.0)]
    detector = create("autoencoder", n_hidden=1).fit(X)
    copy = detector.mechanism(X[12]).reconstruction
    assert copy[2] == 7
    assert np.mean((copy - X[12])[:2] ** 2) == pytest.approx(detector.decision_scores_[12])


def test_autoencoder_says_when_a_large_table_cuts_its_training_short(monkeypatch):
    assert create("autoencoder", n_hidden=1).fit(normal(50, 3)).notes_ == []
    monkeypatch.setattr(_effort, "MULTIPLICATIONS", 1)
    assert "stopped after 30 steps" in create("autoencoder").fit(normal(50, 3)).notes_[0]


def test_the_vectorised_tanh_is_accurate_at_every_size():
    values = normal(50, 400) * np.logspace(-300, 300, 400)
    assert_allclose(tanh(values), np.tanh(values), rtol=1e-14)


def test_ocsvm_gives_new_rows_minus_scikit_learns_decision_value():
    X, new = table("blobs"), normal(50) * 5
    machine = OneClassSVM(nu=0.2, gamma=1 / X.var(axis=0, ddof=1).sum(), tol=1e-9).fit(X)
    scores = create("ocsvm", nu=0.2).fit(X).outlier_score(new)
    assert_allclose(scores, -machine.decision_function(new), atol=1e-4)


@pytest.mark.parametrize("nu", [1e-300, 1e-9, 1 - 1e-16])
def test_ocsvm_works_at_the_edges_of_nu(nu):
    assert np.isfinite(create("ocsvm", nu=nu).fit(normal(30)).decision_scores_).all()
