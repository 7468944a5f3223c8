"""What the tests that run over every built-in detector share."""

import numpy as np
import pytest

from outlier_app import detectors

KEYS = [key for key in detectors.keys() if detectors.built_in(key)]  # noqa: SIM118

every_detector = pytest.mark.parametrize("key", KEYS)

_LESS_WORK = {
    "n_init": 1,
    "n_trees": 30,
    "n_estimators": 20,
    "n_subspaces": 4,
    "weight_decay": 0.01,
}


def quick(key, **params):
    """The detector with fewer trees, starts and steps, for checks that hold at any setting."""
    own = detectors.get(key).parameters()
    less_work = {name: value for name, value in _LESS_WORK.items() if name in own}
    return detectors.create(key, **(less_work | params))


def normal(n_rows, n_columns=2, seed=0):
    return np.random.default_rng(seed).normal(size=(n_rows, n_columns))


def rank(scores, row):
    """1 for the most outlying row. A tie counts against the row."""
    return int((scores >= scores[row]).sum())
