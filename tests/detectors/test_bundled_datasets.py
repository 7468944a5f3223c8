"""The detectors on real tables."""

from functools import cache

import numpy as np
import pytest

import outlier_app as oa
from outlier_app.datasets.catalogue import DATASETS
from tests.detectors.registry import every_detector, quick

# Very few rows, a regular grid, long tails, sparse columns, many ties, and many columns.
SHAPES = "corners", "butterfly", "animals", "glass", "breast_cancer", "digits"


@cache
def matrix(name):
    return oa.analyze(name, "pca").matrix


def assert_scores_every_row(detector, X):
    scores = detector.fit(X).decision_scores_
    assert scores.shape == (len(X),)
    assert np.isfinite(scores).all()
    assert np.ptp(scores) > 0
    too_long = len(X) > (detector.info.exact_rows or len(X))
    assert any("random sample" in note for note in detector.notes_) == too_long


@every_detector
def test_scores_each_shape_of_table(key):
    for name in SHAPES:
        assert_scores_every_row(quick(key), matrix(name)[:, :24])


@pytest.mark.parametrize("name", DATASETS)
def test_the_default_scores_every_dataset(name):
    assert_scores_every_row(quick("auto"), matrix(name))


@pytest.mark.parametrize("key", ["fbod", "rf_proximity", "fuzzy_gk", "em", "kde", "lof"])
def test_scores_a_long_table_with_heavy_tails_and_ties(key):
    assert_scores_every_row(quick(key), matrix("shuttle"))
