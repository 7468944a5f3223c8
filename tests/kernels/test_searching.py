"""Sorting and searching, beside NumPy's own."""

import numpy as np
import pytest

from outlier_app.arrays import stable_order
from outlier_app.kernels.searching import count_below


@pytest.mark.parametrize("size", [0, 1, 7, 8, 200])
def test_count_below_is_searchsorted(size):
    random = np.random.default_rng(size)
    ordered = np.sort(random.integers(50, size=size)) * 1.0
    values = np.r_[random.integers(-2, 104, 600) / 2, np.inf, -np.inf]
    assert (count_below(ordered, values) == np.searchsorted(ordered, values)).all()
    assert count_below(ordered, np.array([np.nan])).tolist() == [0]


@pytest.mark.parametrize("size", [0, 1, 64, 5000])
def test_equal_keys_keep_their_order(size):
    keys = np.random.default_rng(0).choice([-np.inf, -0.0, 0.0, 1.5, 2.0, np.inf], size)
    assert stable_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
