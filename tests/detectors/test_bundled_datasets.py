"""Every detector runs on every bundled dataset."""

import numpy as np
import pytest

from outlier_app.datasets.catalogue import DATASETS, load_dataset
from outlier_app.prepare.fitting import prepare
from tests.detectors.registry import every_detector, quick


@pytest.fixture(scope="module", params=list(DATASETS))
def matrix(request):
    return prepare(load_dataset(request.param)).matrix


@every_detector
def test_scores_every_row(key, matrix):
    detector = quick(key).fit(matrix)
    scores = detector.decision_scores_
    assert scores.shape == (len(matrix),)
    assert np.isfinite(scores).all()
    assert np.ptp(scores) > 0
    too_long = len(matrix) > (detector.info.exact_rows or len(matrix))
    assert any("random sample" in note for note in detector.notes_) == too_long
