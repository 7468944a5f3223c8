"""The search by matrix products against the tree, whose results it must repeat to the last bit."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from outlier_app import detectors
from outlier_app.kernels import neighbours, products
from outlier_app.kernels.kd_tree import build_tree, search
from outlier_app.kernels.products import search_by_products
from tests.kernels.awkward_tables import NAMES, new_rows, table


def normal(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns))


def certain_share(X, k, queries=None):
    """Of the queries; the results of those are checked."""
    own = queries is None
    queries = X if own else queries
    *results, certain = search_by_products(X, k, queries, own)
    for ours, expected in zip(results, search(build_tree(X), k, queries, own), strict=True):
        assert_array_equal(ours[certain], expected[certain])
    return certain.mean()


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(products, "_TILE", 66)


@pytest.mark.parametrize("name", NAMES)
def test_awkward_tables_score_the_same_by_either_search(name, small_tiles, monkeypatch):
    X = table(name)

    def scores(by_products):
        monkeypatch.setattr(neighbours, "_products_pay", lambda *_: by_products)
        fitted = [detectors.create(key).fit(X) for key in ("knn", "lof", "sod")]
        return [np.r_[each.decision_scores_, each.outlier_score(new_rows(X))] for each in fitted]

    assert_array_equal(scores(True), scores(False))


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-39, 0), (1e39, 0), (1, 1e9)])
def test_is_certain_of_ordinary_rows_in_any_unit(scale, shift, small_tiles):
    X = normal(300, 200) * scale + shift
    assert certain_share(X, 12) == 1
    assert certain_share(X[:200], 12, X[200:]) == 1


def test_a_far_row_leaves_the_others_certain():
    X = normal(300, 200)
    X[0, 5], X[1] = 1e70, -1e30
    assert certain_share(X, 12) >= 298 / 300


@pytest.mark.parametrize("apart", [1, 30, 100, 300, 1e4])
def test_is_never_certain_of_what_float32_got_wrong(apart):
    X = normal(400, 50)
    X[::3] += apart
    assert certain_share(X, 5) >= 0.66


def test_products_are_chosen_only_where_the_tree_prunes_little():
    def chosen(X):
        return neighbours._products_pay(neighbours.build_index(X), 11, X, True)

    assert chosen(normal(9000, 64))
    assert not chosen(normal(9000, 2) @ normal(2, 64))
    assert not chosen(normal(9000, 10))


def test_with_slack_any_of_many_tied_rows_will_do():
    X = np.unique(np.random.default_rng(0).random((600, 60)) < 0.04, axis=0).astype(float)
    assert certain_share(X, 12) < 0.7
    squares, _, certain = search_by_products(X, 12, X, True, slack=0.01)
    assert certain.all()
    assert_array_equal(squares, np.sort(np.square(X[:, None] - X).sum(axis=2))[:, :12])
