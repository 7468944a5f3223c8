"""kNN, LOF, feature bagging and SOD against their definitions and cases worked on paper."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import LocalOutlierFactor

from outlier_app.detectors import _neighbours, create
from outlier_app.kernels.neighbours import build_index, nearest
from outlier_app.kernels.neighbours_shared import reverse_lists
from tests.detectors import neighbour_definitions as defined
from tests.kernels.awkward_tables import NAMES, new_rows, table


def all_scores(detector, X):
    return np.concatenate([detector.fit(X).decision_scores_, detector.outlier_score(new_rows(X))])


def column(*values):
    return np.array(values, float)[:, None]


def as_set(points):
    return set(map(tuple, points))


@pytest.mark.parametrize("k", [1, 10, 45])
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("key", ["knn", "lof"])
def test_knn_and_lof_follow_their_definitions(key, name, k):
    X = table(name)
    expected = getattr(defined, key)(X, new_rows(X), k)
    assert_allclose(all_scores(create(key, n_neighbors=k), X), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("k", "size", "tie_break", "no_subspace"),
    [
        (1, 1, "distance", "all"),
        (3, 3, "index", "zero"),
        (20, 10, "distance", "zero"),
        (20, 10, "index", "all"),
    ],
)
@pytest.mark.parametrize("name", NAMES)
def test_sod_follows_its_definition(name, tie_break, no_subspace, k, size):
    X = table(name)
    # No variance on a grid equals this share of the mean, so rounding decides nothing.
    options = {"alpha": 0.8012345, "tie_break": tie_break, "no_subspace": no_subspace}
    scores = all_scores(create("sod", n_neighbors=k, n_reference=size, **options), X)
    assert_allclose(scores, defined.sod(X, new_rows(X), k, size, **options), rtol=1e-9, atol=1e-12)


def test_lof_equals_scikit_learn_where_nothing_ties():
    X = table("normal")
    peer = LocalOutlierFactor(n_neighbors=10, novelty=True).fit(X)
    expected = -np.concatenate([peer.negative_outlier_factor_, peer.score_samples(new_rows(X))])
    assert_allclose(all_scores(create("lof"), X), expected, rtol=1e-8)


def test_lof_counts_both_of_two_tied_neighbours():
    # k-distances 2, 2, 1, 1, which are also the mean reaches. Row 2 has both 0 and 4 at distance 2.
    scores = create("lof", n_neighbors=1).fit(column(0, 2, 4, 5)).decision_scores_
    assert_allclose(scores, [1, (2 / 2 + 2 / 1) / 2, 1, 1])


def test_lof_takes_ties_that_rounding_has_broken_for_ties():
    X = table("large grid")
    assert_allclose(
        create("lof").fit(X * 0.1 + 0.7).decision_scores_, create("lof").fit(X).decision_scores_
    )


def test_lof_gives_a_pile_the_usual_gap():
    # The gaps between distinct rows are 1, 1, 2, so the pile's k-distance rises from 0 to 1.
    scores = create("lof", n_neighbors=1).fit(column(0, 0, 1, 3)).decision_scores_
    assert_allclose(scores, [1, 1, 1, 2])


def test_lof_of_a_row_so_far_that_every_other_ties():
    X = np.vstack([table("normal"), np.full(4, 1e39)])
    assert_allclose(create("lof").fit(X).decision_scores_, defined.lof(X, X[:0], 10))


@pytest.mark.parametrize("key", ["knn", "lof", "fbod", "sod"])
def test_distinct_rows_whose_distance_underflows_score_finitely(key):
    specks = np.arange(30)[:, None] * [1e-200, 1e-200]
    X = np.vstack([specks, np.random.default_rng(0).normal(size=(60, 2)), [1e70, 1e70]])
    scores = all_scores(create(key), X)
    assert np.isfinite(scores).all()


def test_sod_measures_only_the_column_in_which_the_references_agree():
    X = np.array([[0, 0], [0, 1], [0, 2], [0, 3], [4, 10]], float)
    assert create("sod", n_neighbors=4, n_reference=4).fit(X).decision_scores_[-1] == 4


def test_sod_lists_only_the_first_rows_of_a_pile():
    index = build_index(np.vstack([np.zeros((20_000, 2)), [[1, 1]]]))
    _, listed = reverse_lists(nearest(index, 5)[1], index.first_rows, index.next_rows)
    assert set(listed) == {*range(11), 20_000}


@pytest.mark.parametrize("name", ["one column", "large grid", "piles", "normal"])
def test_fbod_with_few_columns_averages_every_subset_by_size(name):
    X = table(name)
    width = X.shape[1]

    def lof_in(columns):
        lof = create("lof").fit(X[:, columns])
        return lof.outlier_score(np.vstack([X, new_rows(X)])[:, columns])

    by_size = [
        np.mean([lof_in(columns) for columns in combinations(range(width), size)], axis=0)
        for size in (range(width // 2, width) if width > 1 else [1])
    ]
    assert_allclose(all_scores(create("fbod"), X), np.mean(by_size, axis=0))


def test_fbod_draws_subsets_of_half_to_all_but_one_of_the_columns():
    X = table("wide")[:, :9]
    fbod = create("fbod", n_subspaces=100).fit(X)
    assert set(fbod.subspaces_.sum(axis=1)) == {4, 5, 6, 7, 8}
    assert fbod.subspaces_.mean(axis=0) == pytest.approx(6 / 9, abs=0.15)
    factors = [defined.lof(X[:, columns], X[:0, columns], 10) for columns in fbod.subspaces_]
    assert_allclose(fbod.decision_scores_, np.mean(factors, axis=0))


def test_fbod_gives_a_row_that_is_new_only_in_one_column_its_training_factor_in_the_other():
    X = table("normal")[:, :2]
    row = np.array([[X[7, 0], 0.123]])
    first = create("lof").fit(X[:, :1]).decision_scores_[7]
    second = create("lof").fit(X[:, 1:]).outlier_score(row[:, 1:])
    assert_allclose(create("fbod").fit(X).outlier_score(row), (first + second) / 2)


@pytest.mark.parametrize("key", ["knn", "lof", "fbod", "sod"])
def test_neighbours_are_lowered_to_what_memory_allows_and_scored_in_batches(key, monkeypatch):
    X = table("normal")
    many = np.random.default_rng(0).normal(size=(700, 4))
    expected = create(key, n_neighbors=12).fit(X).outlier_score(many)
    monkeypatch.setattr(_neighbours, "MOST_NEIGHBOURS", 12 * len(X))
    detector = create(key, n_neighbors=200).fit(X)
    assert "n_neighbors was lowered from 200 to 12" in detector.notes_[0]
    assert_array_equal(detector.outlier_score(many), expected)


@pytest.mark.parametrize("key", ["knn", "lof"])
def test_a_long_table_is_exact_where_the_tree_prunes_well(key, monkeypatch):
    random = np.random.default_rng(0)
    spread = random.normal(size=(4000, 12))
    flat = spread[:, :2] @ random.normal(size=(2, 12))
    expected = create(key).fit(flat).decision_scores_
    monkeypatch.setattr(_neighbours, "ALWAYS_EXACT_ROWS", 1000)
    monkeypatch.setattr(_neighbours, "MOST_MULTIPLICATIONS", len(flat) * flat.size / 5)
    detector = create(key)
    detector.info = replace(detector.info, sample_rows=500)
    assert_array_equal(detector.fit(flat).decision_scores_, expected)
    assert detector.notes_ == []
    assert "exact up to 1,000 rows" in detector.fit(spread).notes_[0]
    assert len(detector.rows_) == 500


@pytest.mark.parametrize(("limit", "most"), [("MOST_VALUES", 1199), ("MOST_NEIGHBOURS", 2999)])
def test_a_long_table_too_large_to_keep_is_sampled_with_all_its_neighbours(
    limit, most, monkeypatch
):
    monkeypatch.setattr(_neighbours, "ALWAYS_EXACT_ROWS", 200)
    monkeypatch.setattr(_neighbours, limit, most)
    detector = create("lof")
    detector.info = replace(detector.info, sample_rows=100)
    detector.fit(table("normal"))
    assert (len(detector.rows_), detector.n_neighbors_) == (100, 10)


def test_knn_shows_the_neighbours_of_a_training_row_and_of_a_new_one():
    knn = create("knn", n_neighbors=2).fit(column(0, 1, 3, 7, 15))
    assert knn.mechanism([3]).neighbours.ravel().tolist() == [1, 0]
    assert knn.mechanism([12]).neighbours.ravel().tolist() == [15, 7]


def test_lof_shows_tied_neighbours_too():
    lof = create("lof", n_neighbors=1).fit(column(0, 2, 4, 5))
    assert lof.mechanism([2]).neighbours.ravel().tolist() == [0, 4]


def test_sod_shows_the_reference_set_that_gave_the_score():
    X = table("normal")
    sod = create("sod", alpha=10).fit(X)  # every column counts
    for row in (X[0], X[123], new_rows(X)[0]):
        references = sod.mechanism(row).neighbours
        assert len(as_set(references) - {tuple(row)}) == 10
        distance = np.linalg.norm(row - references.mean(axis=0))
        assert_allclose(sod.outlier_score([row]), distance / X.shape[1])
