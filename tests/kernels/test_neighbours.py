"""The neighbour search against sorting all distances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from outlier_app import detectors
from outlier_app.kernels import neighbours
from outlier_app.kernels.neighbours import build_index, nearest, shared_searches
from tests.kernels.awkward_tables import NAMES, new_rows, table


def assert_first_of_sorted(result, distances, k):
    rows = np.argsort(distances, kind="stable")[:, :k]
    assert_array_equal(result[1], rows)
    assert_allclose(result[0], np.take_along_axis(distances, rows, axis=1), rtol=1e-14)


@pytest.mark.parametrize("name", NAMES)
def test_finds_the_nearest_other_rows_lower_row_first(name):
    X = table(name)
    distances = cdist(X, X)
    np.fill_diagonal(distances, np.inf)
    index = build_index(X)
    for k in (1, 4, 7, 40, len(X) - 1):
        assert_first_of_sorted(nearest(index, k), distances, k)


@pytest.mark.parametrize("name", NAMES)
def test_finds_the_nearest_rows_of_queries(name):
    X = table(name)
    queries = np.vstack([new_rows(X), X[:40]])
    index = build_index(X)
    for k in (1, 9, len(X)):
        assert_first_of_sorted(nearest(index, k, queries), cdist(queries, X), k)


@pytest.mark.parametrize("rows", [1, 2, 31, 32, 33, 64, 65])
def test_any_number_of_rows_fills_the_leaves(rows):
    X = np.random.default_rng(rows).normal(size=(rows, 2))
    assert_first_of_sorted(nearest(build_index(X), rows, X), cdist(X, X), rows)


def test_agrees_with_scipy_when_the_work_is_split_among_threads(monkeypatch):
    monkeypatch.setattr("outlier_app.kernels.kd_tree._LEAVES_PER_TASK", 8)
    X, queries = np.random.default_rng(0).normal(size=(2, 9000, 5))
    index, tree = build_index(X), KDTree(X)
    assert_array_equal(nearest(index, 6)[1], tree.query(X, 7)[1][:, 1:])
    assert_array_equal(nearest(index, 6, queries)[1], tree.query(queries, 6)[1])


def test_tells_apart_distances_that_are_equal_in_float32():
    X = np.array([[0.0], [1 + 2e-13], [-1 - 1e-13], [1.0]])
    assert nearest(build_index(X), 3)[1][0].tolist() == [3, 2, 1]


def test_distances_that_overflow_still_name_rows():
    X = np.array([[0.0], [1.0], [1e200], [-1e200]])
    assert nearest(build_index(X), 2)[1].tolist() == [[1, 2], [0, 2], [0, 1], [0, 1]]


def test_a_pile_of_duplicates_is_one_point():
    index = build_index(np.vstack([np.zeros((50_000, 2)), [[3, 4]]]))
    distances, rows = nearest(index, 2)
    assert len(index.points) == 2
    assert rows[[0, 1, -2, -1]].tolist() == [[1, 2], [0, 2], [0, 1], [0, 1]]
    assert distances[-2:].tolist() == [[0, 0], [5, 5]]


def test_takes_arrays_of_any_layout_and_type():
    X = table("large grid")
    other = np.asfortranarray(X, np.int32)
    assert_array_equal(nearest(build_index(other), 5, other), nearest(build_index(X), 5, X))


def test_refuses_impossible_searches():
    index = build_index(np.eye(3))
    with pytest.raises(ValueError, match="3 neighbours among 2 rows"):
        nearest(index, 3)
    with pytest.raises(ValueError, match="columns"):
        nearest(index, 1, np.zeros((1, 2)))


@pytest.fixture
def searches(monkeypatch):
    """The number of neighbours asked for in each search that is really made."""
    made, search = [], neighbours.search

    def counted(tree, k, queries, own):
        made.append(k)
        return search(tree, k, queries, own)

    monkeypatch.setattr(neighbours, "search", counted)
    return made


@pytest.mark.parametrize("name", ["normal", "large grid", "piles"])
def test_one_search_serves_a_sweep_of_three_detectors_and_changes_no_score(name, searches):
    def sweep():
        return [
            detectors.create(key, n_neighbors=k).fit(table(name)).decision_scores_
            for key in ("knn", "lof", "sod")
            for k in (3, 12, 30)
        ]

    with shared_searches(30):
        shared = sweep()
    assert len(searches) == 1
    assert_array_equal(shared, sweep())
    assert len(searches) == 1 + 9


def test_a_shared_search_is_not_used_for_other_rows_or_more_neighbours():
    X = table("normal")
    requests = [(X, 5), (X[::-1], 5), (X.reshape(-1, 2), 5), (X, 20)]
    with shared_searches(5):
        shared = [nearest(build_index(rows), k) for rows, k in requests]
    for result, (rows, k) in zip(shared, requests, strict=True):
        assert_array_equal(result, nearest(build_index(rows), k))
