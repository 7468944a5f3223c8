"""kde, ecod, hbos, loda and inne against the libraries that define them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pyod.models.ecod import ECOD
from pyod.models.hbos import HBOS
from pyod.models.inne import INNE
from pyod.models.loda import LODA
from scipy.stats import spearmanr
from sklearn.neighbors import KernelDensity

from outlier_app.detectors import create
from tests.detectors.registry import normal, rank

X = normal(300, 4) * [1, 2, 1, 3] + [0, 5, -5, 0]


def correlation(first, second):
    return spearmanr(first, second).statistic


def test_kde_gives_new_rows_scikit_learns_density():
    new = normal(100, 4, seed=1) * 3
    # With one leaf the library sums every term, and is exact for far rows too.
    expected = -KernelDensity(bandwidth=0.8, leaf_size=len(X)).fit(X).score_samples(new)
    assert_allclose(create("kde", bandwidth=0.8).fit(X).outlier_score(new), expected, rtol=1e-7)


def test_kde_leaves_out_a_training_rows_own_hill_but_not_its_twins():
    rows = np.array([[0.0], [0.0], [1.0]])
    hill = np.exp(-0.5)
    densities = np.array([1 + hill, 1 + hill, 2 * hill]) / 3 / np.sqrt(2 * np.pi)
    assert_allclose(create("kde", bandwidth=1).fit(rows).decision_scores_, -np.log(densities))


def test_kde_bandwidth_is_not_inflated_by_a_typo():
    clean, spoilt = create("kde").fit(X), create("kde").fit(np.r_[X, [[1e9, 0, 0, 0]]])
    assert spoilt.bandwidth_ == pytest.approx(clean.bandwidth_, rel=0.02)


@pytest.mark.parametrize("rows", [X, np.round(X)], ids=["distinct", "tied"])
def test_ecod_equals_pyod_inside_the_fences(rows):
    assert_allclose(create("ecod").fit(rows).decision_scores_, ECOD().fit(rows).decision_scores_)


def test_hbos_equals_pyod_inside_the_fences():
    ours = create("hbos", n_bins=12).fit(X).decision_scores_
    theirs = HBOS(n_bins=12, alpha=1e-12).fit(X).decision_scores_ * np.log(2)
    assert_allclose(ours - ours.mean(), theirs - theirs.mean(), atol=1e-6)


def test_hbos_bins_are_not_stretched_by_a_typo():
    clean = create("hbos", n_bins=30).fit(X).decision_scores_
    spoilt = create("hbos", n_bins=30).fit(np.r_[X, [[1e9] * 4]]).decision_scores_
    assert correlation(clean, spoilt[:-1]) > 0.85


def test_hbos_bins_whole_numbers_alike_in_any_unit():
    rows = np.random.default_rng(0).binomial(10, 0.5, (300, 2)).clip(3, 8).astype(float)
    scores = create("hbos").fit(rows).decision_scores_
    assert_allclose(create("hbos").fit(rows * 0.1 + 0.7).decision_scores_, scores)


@pytest.mark.parametrize(("key", "theirs"), [("loda", LODA), ("inne", INNE)])
def test_is_about_as_close_to_pyod_as_pyod_is_to_itself(key, theirs):
    first, second = (theirs(random_state=seed).fit(X).decision_scores_ for seed in (1, 2))
    ours = create(key).fit(X).decision_scores_
    assert 1 - correlation(ours, first) < 2 * (1 - correlation(second, first))


def test_inne_equals_pyod_when_every_row_is_drawn():
    rows, new = X[:20], X[20:]
    ours = create("inne", max_samples=20).fit(rows)
    near = new[np.linalg.norm(new - ours.median_, axis=1) < ours.reach_]
    expected = INNE(max_samples=20, n_estimators=1).fit(rows).decision_function(near)
    assert_allclose(ours.outlier_score(near), expected, atol=1e-9)


@pytest.mark.parametrize("key", ["kde", "ecod", "hbos", "loda", "inne"])
def test_a_farther_row_scores_higher(key):
    detector = create(key).fit(X)
    scores = detector.outlier_score(np.outer([20, 40, 1e3, 1e9, 1e39], [1, 0, 0, 0]))
    assert (np.diff(scores) > 0).all()
    assert scores[0] > detector.decision_scores_.max()


@pytest.mark.parametrize("key", ["ecod", "hbos", "loda"])
def test_one_far_value_outranks_chance_rarity_in_many_columns(key):
    rows = normal(5000, 10)
    rows[0, 0] = 15
    assert rank(create(key).fit(rows).decision_scores_, 0) == 1
