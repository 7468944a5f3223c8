import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from outlier_app.comparison.evaluation import CURVE_POINTS, evaluate


@pytest.mark.parametrize("seed", range(8))
def test_measures_match_scikit_learn_with_and_without_ties(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(200) < rng.integers(1, 80)
    scores = (rng.normal(size=200) + labels).round(seed % 4 * 2)
    found = evaluate(scores, labels)
    assert found.roc_auc == pytest.approx(roc_auc_score(labels, scores))
    assert found.average_precision == pytest.approx(average_precision_score(labels, scores))


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([9, 8, 3, 2, 1], 1),
        ([9, 1, 8, 2, 3], 1 / 2),
        ([9, 5, 5, 5, 1], (1 + 1 / 3) / 2),  # the second place is shared by three rows
        ([4, 4, 4, 4, 4], 2 / 5),
    ],
)
def test_precision_at_n_by_hand(scores, expected):
    labels = np.array([True, True, False, False, False])
    assert evaluate(np.array(scores, float), labels).precision_at_n == pytest.approx(expected)


@pytest.mark.parametrize("labels", [None, np.zeros(5, bool), np.ones(5, bool)])
def test_nothing_is_measured_without_both_kinds_of_row(labels):
    assert evaluate(np.arange(5.0), labels) is None


def test_long_curves_are_thinned_but_keep_their_areas():
    rng = np.random.default_rng(0)
    labels = rng.random(50_000) < 0.01
    found = evaluate(rng.normal(size=50_000) + 2 * labels, labels)
    assert len(found.recall) <= CURVE_POINTS
    area = np.trapezoid(found.recall, found.false_alarm_rate)
    assert area == pytest.approx(found.roc_auc, abs=0.005)
    area = np.trapezoid(found.precision, found.recall)
    assert area == pytest.approx(found.average_precision, abs=0.01)
