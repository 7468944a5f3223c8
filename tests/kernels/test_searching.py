"""Sorting and searching, beside NumPy's own."""

import numpy as np
import pytest

from outlier_app.arrays import stable_order
from outlier_app.kernels.searching import count_below, padded


@pytest.mark.parametrize("size", [0, 1, 7, 8, 200])
def test_count_below_is_searchsorted(size):
    random = np.random.default_rng(size)
    ordered = np.sort(random.integers(50, size=size)) * 1.0
    values = np.r_[random.integers(-2, 104, 600) / 2, np.inf, -np.inf]
    assert (count_below(padded([ordered]), 0, values) == np.searchsorted(ordered, values)).all()
    assert count_below(padded([ordered]), 0, np.array([np.nan])).tolist() == [0]


@pytest.mark.parametrize("order", "CF")
def test_each_column_is_looked_up_in_its_own_list(order):
    random = np.random.default_rng(0)
    lists, which = (
        [np.sort(random.normal(size=size)) for size in (0, 5, 64)],
        np.array([2, 0, 1, 2]),
    )
    values = random.normal(size=(300, 4)).copy(order)
    expected = [np.searchsorted(lists[at], own) for at, own in zip(which, values.T, strict=True)]
    assert (expected == count_below(padded(lists), which, values).T).all()


@pytest.mark.parametrize("size", [0, 1, 64, 5000])
def test_equal_keys_keep_their_order(size):
    keys = np.random.default_rng(0).choice([-np.inf, -0.0, 0.0, 1.5, 2.0, np.inf], size)
    assert stable_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
