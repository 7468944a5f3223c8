import numpy as np
import pytest

from outlier_app.kernels import boosting
from outlier_app.kernels.boosting import FOLDS, GAP_BIN, Forest, boost

UNORDERED = np.array([False, False, True, False])


def table(rows=900):
    random = np.random.default_rng(0)
    bins = random.integers(GAP_BIN + 1, size=(rows, 4)).astype(np.uint8)
    bins[:, 2] %= 6
    targets = (bins[:, 1] > 20) * 2.0 + np.isin(bins[:, 2], [1, 4]) + random.normal(0, 0.1, rows)
    return bins, random.integers(FOLDS, size=rows), targets - targets.mean()


def test_a_stump_is_the_least_squares_split_of_the_other_folds(monkeypatch):
    monkeypatch.setattr(boosting, "HUBER", 100.0)
    bins, folds, targets = table()
    (splits, masks, leaves), _, gains = boost(
        bins, UNORDERED, np.array([3, 1]), folds, targets, False, 1, 1, 8
    )
    lessened = 0
    for fold in range(FOLDS):
        low, own = bins[folds != fold, 1] <= 20, targets[folds != fold]
        assert (splits[0, fold, 1], masks[0, fold, 1]) == (1, 2**21 - 1)
        sides = own[~low], own[low]
        means = [boosting.LEARNING_RATE * x.sum() / (len(x) + boosting.RIDGE) for x in sides]
        assert leaves[0, fold] == pytest.approx(means, rel=1e-8)
        lessened += own.var() * len(own) - sum(x.var() * len(x) for x in sides)
    assert gains == pytest.approx([0, lessened, 0, 0], rel=1e-8)


def test_a_forest_repeats_each_ensembles_held_out_predictions():
    bins, folds, targets = table()
    deep, first, _ = boost(bins, UNORDERED, np.arange(4), folds, targets, False, 40, 4, 8)
    sizes = np.abs(targets) / np.abs(targets).mean()
    shallow, second, _ = boost(bins, UNORDERED, np.arange(4), folds, sizes, True, 14, 3, 30)
    predicted = np.zeros((len(bins), 3), order="F")
    Forest.of({2: deep, 0: shallow}).add_to(predicted, bins, folds)
    assert np.std(targets - first) < 0.15 and second.any()
    assert pytest.approx(np.array([second, 0 * first, first])) == predicted.T
