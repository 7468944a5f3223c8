"""`seed` reaches another library's estimator, wherever it keeps its random numbers."""

import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pyod.models.iforest import IForest
from pyod.models.lmdd import LMDD
from pyod.models.lscp import LSCP
from sklearn.base import BaseEstimator
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import make_pipeline, make_union
from sklearn.random_projection import GaussianRandomProjection

from outlier_app.detectors import adopt, for_pyod
from tests.detectors.registry import normal

X, NEW = normal(40, 3), normal(5, 3, seed=1)


class Projecting:
    def fit(self, X):
        self.direction_ = self.draw(X.shape[1])

    def score_samples(self, X):
        return -np.abs(X @ self.direction_)


class KeepsItsSeed(Projecting, BaseEstimator):
    def __init__(self, random_seed=None):
        self.random_seed = random_seed

    def draw(self, size):
        return np.random.default_rng(self.random_seed).random(size)


class KeepsAGenerator(Projecting):
    """As coniferest's forests do."""

    def __init__(self, random_seed=None, make=np.random.default_rng):
        self.rng = make(random_seed)

    def draw(self, size):
        return self.rng.random(size)


class DrawsGlobally(Projecting):
    def draw(self, size):
        return np.random.random(size) + random.random()


def scores(estimator, seed):
    detector = adopt(estimator, {}, seed).fit(X)
    return np.r_[detector.decision_scores_, detector.outlier_score(NEW)]


def forests():
    return LSCP([IForest(n_estimators=3), IForest(n_estimators=3)], n_bins=2, random_state=0)


MAKERS = {
    "random_seed": KeepsItsSeed,
    "a generator": KeepsAGenerator,
    "a class": lambda: KeepsAGenerator,
    "a RandomState": lambda: KeepsAGenerator(make=np.random.RandomState),
    "global generators": DrawsGlobally,
    "seeded in __init__": lambda: LMDD(n_iter=2, dis_measure="var"),
    "a list of members": forests,
    "a nested step": lambda: make_pipeline(
        make_union(GaussianRandomProjection(2)), KernelDensity()
    ),
    "one of ours, nested": lambda: for_pyod("loda"),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_the_seed_decides_the_scores(make):
    assert_array_equal(scores(make(), 5), scores(make(), 5))
    assert not np.array_equal(scores(make(), 5), scores(make(), 6))


@pytest.mark.parametrize("kind", [KeepsItsSeed, KeepsAGenerator])
def test_a_seed_of_its_own_wins(kind):
    assert_array_equal(scores(kind(random_seed=5), 1), scores(kind(), 5))


def test_the_members_of_an_ensemble_get_different_seeds():
    first, second = adopt(forests(), {}, 0).fit(X).estimator_.detector_list
    assert not np.array_equal(first.decision_scores_, second.decision_scores_)


def test_the_callers_global_generators_are_left_as_they_were():
    before = np.random.get_state(), random.getstate()
    scores(DrawsGlobally(), 0)
    np.testing.assert_equal((np.random.get_state(), random.getstate()), before)
