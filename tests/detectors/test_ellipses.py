"""What is particular to the detectors that fit one ellipse: mahalanobis, mcd, em and pca."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from outlier_app import detectors
from outlier_app.detectors import create
from outlier_app.kernels.linear import project


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def line(columns, blur=0.0):
    return np.outer(np.linspace(-1, 1, 100), np.arange(1, columns + 1)) + blur * noise(100, columns)


def test_a_projected_row_is_the_same_in_any_batch():
    X, centre, W = noise(500, 130), noise(130), noise(130, 90, seed=1)
    together = project(X, centre, W)
    np.testing.assert_allclose(together, (X - centre) @ W, atol=1e-10)
    np.testing.assert_array_equal(project(X[499:], centre, W), together[499:])


@pytest.mark.parametrize("key", ["mahalanobis", "mcd", "em"])
def test_units_and_a_redundant_column_change_nothing(key):
    X = np.random.default_rng(0).standard_t(3, size=(200, 3))
    changed = np.column_stack([X * [1e-9, 1, 1e9], X[:, 0] + X[:, 1]])
    np.testing.assert_allclose(
        create(key).fit(changed).decision_scores_,
        create(key).fit(X).decision_scores_,
        rtol=1e-6,
        atol=1e-6,
    )


@pytest.mark.parametrize("key", ["mahalanobis", "mcd"])
def test_the_score_is_the_distance_under_the_ellipse_shown(key):
    X = noise(100, 2) @ [[1, 0.8], [0, 1]] * [1e-3, 1e4] + 5
    detector = create(key).fit(X)
    shown = detector.mechanism(X[0])
    gaps = X - shown.centre
    squares = (gaps @ np.linalg.inv(shown.covariance) * gaps).sum(axis=1)
    np.testing.assert_allclose(detector.decision_scores_**2, squares, rtol=1e-6)


@pytest.mark.parametrize("key", ["mahalanobis", "mcd", "em"])
def test_too_few_rows_for_the_columns_tie_and_say_so(key):
    detector = create(key).fit(noise(10, 40))
    assert np.ptp(detector.decision_scores_) == 0
    assert "more rows than columns" in detector.notes_[-1]


@pytest.mark.parametrize("gross", [1e6, 1e39])
@pytest.mark.parametrize("key", ["mcd", "em"])
def test_a_gross_row_hides_no_other_outlier(key, gross):
    X = np.vstack([noise(200, 5), [8, -8, 0, 0, 0], np.full(5, gross)])
    assert np.argsort(-create(key).fit(X).decision_scores_)[:2].tolist() == [201, 200]


@pytest.mark.parametrize("key", ["mcd", "em"])
def test_a_sum_that_is_wrong_only_outside_the_sample_is_found(key):
    X = np.random.default_rng(0).standard_t(3, size=(4 * detectors.get(key).info.exact_rows, 2))
    X = np.column_stack([X, X.sum(axis=1)])
    X[5, 2] += 1
    detector = create(key).fit(X)
    assert "sample" in detector.notes_[0]
    assert detector.decision_scores_.argmax() == 5


def test_mcd_puts_rows_off_an_exact_fit_far_above_those_on_it():
    scores = create("mcd").fit(np.vstack([line(2), noise(20, 2)])).decision_scores_
    assert scores[100:].min() > 100 * scores[:100].max()


def test_em_recovers_the_share_and_size_of_the_errors():
    X = noise(5000, 3)
    X[:500] *= 5
    detector = create("em").fit(X)
    assert detector.weight_ == pytest.approx(0.1, abs=0.01)
    assert detector.inflation_ == pytest.approx(24, rel=0.1)


@pytest.mark.parametrize("blur", [0, 0.005])
@pytest.mark.parametrize("columns", [2, 5, 200])
def test_pca_ranks_first_a_point_just_off_a_line(columns, blur):
    X = line(columns, blur)
    X[50, 0] += 0.2
    assert create("pca").fit(X).decision_scores_.argmax() == 50


@pytest.mark.parametrize("columns", [2, 5, 200])
def test_pca_also_sees_a_point_far_along_the_line(columns):
    X = line(columns)
    X[50, 0] += 0.2
    X[10] *= 20
    detector = create("pca").fit(X)
    assert np.argsort(-detector.decision_scores_)[:2].tolist() == [50, 10]
    assert detector.outlier_score(X[[10]] * 10)[0] > detector.decision_scores_.max()


def test_pca_agrees_with_the_probabilistic_model_of_scikit_learn():
    X = noise(300, 6) @ noise(6, 6, seed=1)
    detector, peer = create("pca", n_components=2).fit(X), PCA(2).fit(X)
    squares = 2 * (peer.score_samples([peer.mean_]) - peer.score_samples(X))
    np.testing.assert_allclose(detector.decision_scores_**2, squares)
    rebuilt = peer.inverse_transform(peer.transform(X[:1]))[0]
    np.testing.assert_allclose(detector.mechanism(X[0]).reconstruction, rebuilt)


def test_pca_finds_a_far_row_among_more_columns_than_rows():
    X = noise(60, 300)
    X[7] += 3
    assert create("pca").fit(X).decision_scores_.argmax() == 7
