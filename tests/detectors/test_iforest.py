"""The isolation forest against trees worked on paper, and against scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import IsolationForest

from outlier_app.detectors import create
from outlier_app.far_rows import LARGE_TABLE
from outlier_app.kernels.isolation import Forest, total_path_lengths


def c(rows):
    return 2 * (np.log(rows - 1) + 0.5772156649) - 2 * (rows - 1) / rows


def path_lengths(X, sample_size, **params):
    return -np.log2(create("iforest", **params).fit(X).decision_scores_) * c(sample_size)


def test_one_cut_parts_two_piles_and_growth_stops():
    X = np.repeat([[0.0, 0.0], [1.0, 5.0]], [7, 2], axis=0)
    assert_allclose(path_lengths(X, 9), [1 + c(7)] * 7 + [1 + 1] * 2)


def test_cuts_are_uniform_between_the_extremes():
    # The first cut leaves 0 alone a quarter of the time, and otherwise 4; 1 always needs two.
    lengths = path_lengths(np.array([[0.0], [1.0], [4.0]]), 3, n_trees=20_000)
    assert lengths == pytest.approx([1.75, 2, 1.25], abs=0.015)


def test_growth_stops_at_the_depth_limit():
    # Each cut takes off the largest row, all but surely; three cuts leave five rows together.
    X = 1e9 ** np.arange(-4.0, 4.0)[:, None]
    assert_allclose(path_lengths(X, 8), [3 + c(5)] * 5 + [3, 2, 1])


def test_a_column_that_is_constant_in_a_node_is_not_cut():
    # Whichever column is first takes off one row, and only the other column varies after that.
    X = np.array([[0, 0]] * 6 + [[1, 0], [0, 1]], float)
    assert_allclose(path_lengths(X, 8)[:6], 2 + c(6))


def test_neighbouring_floats_are_parted():
    X = np.array([[1.0]] * 4 + [[np.nextafter(1, 2)]])
    assert_allclose(path_lengths(X, 5), [1 + c(4)] * 4 + [1])


@pytest.mark.parametrize("max_samples", [2, 50, 256])
def test_is_as_close_to_scikit_learn_as_that_is_to_itself(max_samples):
    X = np.random.default_rng(0).lognormal(size=(600, 3))
    peer, again = (
        -IsolationForest(n_estimators=300, max_samples=max_samples, random_state=seed)
        .fit(X)
        .score_samples(X)
        for seed in (0, 1)
    )
    ours = create("iforest", n_trees=5000, max_samples=max_samples).fit(X).decision_scores_
    assert np.abs(ours - peer).mean() <= np.abs(again - peer).mean() + 1e-12


@pytest.mark.parametrize("rows", [1, 9, 10, 121, 500])
def test_rows_go_right_only_above_a_cut_of_either_sign(rows):
    random = np.random.default_rng(rows)
    values = [-1e70, -1.5, -5e-324, -0.0, 0.0, 5e-324, 1.5, np.nextafter(1.5, 2)]
    X, cuts = random.choice(values, (rows, 3)), random.choice([*values, np.inf], (7, 16))
    columns, lengths = random.integers(3, size=(7, 16)), random.integers(99, size=(7, 16))
    trees, nodes = np.arange(7), np.ones((rows, 7), int)
    for _ in range(4):
        nodes = 2 * nodes + (np.take_along_axis(X, columns[trees, nodes], 1) > cuts[trees, nodes])
    totals = total_path_lengths(X, Forest.of(columns, cuts, lengths))
    assert_array_equal(totals, lengths[trees, nodes - 16].sum(axis=1))


def test_a_score_does_not_depend_on_where_the_row_falls_in_a_block():
    X = np.random.default_rng(0).normal(size=(5000, 3))
    forest = create("iforest").fit(X)
    assert_array_equal(forest.outlier_score(X[37:4200]), forest.decision_scores_[37:4200])


def test_only_a_chosen_sample_size_is_lowered_with_a_note():
    X = np.random.default_rng(0).normal(size=(40, 2))
    default, chosen = create("iforest").fit(X), create("iforest", max_samples=10**9).fit(X)
    assert default.notes_ == []
    assert "max_samples was lowered from 1,000,000,000 to 40" in chosen.notes_[0]
    assert_array_equal(chosen.decision_scores_, default.decision_scores_)


def test_far_rows_that_no_tree_saw_top_a_large_table():
    random = np.random.default_rng(0)
    X = random.normal(size=(LARGE_TABLE + 1, 6))
    X[:500] = random.uniform(-15, 15, size=(500, 6))
    far = np.arange(1000, 1020)
    X[far, far % 6] = 500
    scores = create("iforest", n_trees=50).fit(X).decision_scores_
    assert scores[far].min() > np.delete(scores, far).max()


@pytest.mark.parametrize(("rows", "shortened"), [(LARGE_TABLE, 1), (LARGE_TABLE + 1, 4)])
def test_only_rows_far_outside_a_large_table_get_shorter_paths(rows, shortened):
    X = np.random.default_rng(0).integers(11, size=(rows, 2)).astype(float)
    X[:, 1] = np.arange(rows) == 0  # too rare to have a range
    forest = create("iforest", n_trees=20).fit(X)
    edge, near, far, rare = np.log(forest.outlier_score([[10, 0], [15, 0], [45, 0], [10, 1]]))
    assert near == edge
    assert far == pytest.approx(edge / shortened)
    assert rare == pytest.approx(edge, rel=0.1)


def test_a_table_is_scored_in_place_as_its_bounded_copy_is():
    X = np.random.default_rng(0).normal(size=(60_000, 3))
    X[::100, 0], X[50::100, 0], X[7, 1] = 1.7e308, -1.7e308, 1e200
    given = X.copy()
    in_place, copied = (create("iforest", n_trees=20).fit(x) for x in (X, np.asfortranarray(X)))
    assert np.array_equal(X, given)
    assert np.array_equal(in_place.decision_scores_, copied.decision_scores_)
    assert np.array_equal(in_place.cuts_, copied.cuts_)
