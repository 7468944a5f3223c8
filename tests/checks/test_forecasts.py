"""Columns that are judged side by side get what each would get alone."""

import numpy as np
import pytest
from scipy.stats import t as student

from outlier_app.predict.features import folds_of
from outlier_app.predict.linear import Regression, Regressions
from outlier_app.predict.rows import MOST_PREDICTING_COLUMNS, RowModel
from outlier_app.predict.tails import Tails


@pytest.fixture(scope="module")
def fitted():
    """Wider than a predictor may use, with the related columns last."""
    random, rows = np.random.default_rng(0), 600
    kind, x = random.integers(5, size=rows), random.uniform(0, 6, rows)
    noise = random.normal(size=(MOST_PREDICTING_COLUMNS + 8, rows))
    related = [x, np.sin(x) * 3 + x + noise[0] * x / 20, np.exp(x / 2 + kind + noise[1] / 9), kind]
    values = np.array([*noise[2:], *related]).round(3).T
    values[random.random(values.shape) < 0.02] = np.nan
    discrete = np.arange(values.shape[1]) == values.shape[1] - 1
    return RowModel.fit(values, discrete, ~discrete), values


def test_a_forecast_does_not_depend_on_the_other_predictors(fitted):
    model, values = fitted
    rows = model.layout.features(values, folds_of(values))
    together = model.forecast(rows)
    assert any(len(each.spread_trees.leaves) for each in model.predictors)
    for at, each in enumerate(model.predictors):
        own, alone = together.take(slice(None), at), each.forecast(rows, model.layout)
        cells = values[:, each.column]
        assert own.expected() == pytest.approx(alone.expected())
        assert own.log_density(cells) == pytest.approx(alone.log_density(cells), nan_ok=True)


def test_a_predictor_names_its_peers_by_their_places_in_the_whole_table(fitted):
    model, values = fitted
    x, curve, skewed, kind = range(values.shape[1] - 4, values.shape[1])
    by_column = {each.column: each for each in model.predictors}
    assert model.peers(by_column[curve], curve) == [x]
    assert [each.column for each in by_column[skewed].effects] == [kind]


def test_a_row_is_judged_alike_in_any_batch(fitted):
    model, values = fitted
    whole = model.judge(values, folds := folds_of(values)).surprise
    for row in range(12):
        assert (model.judge(values[[row]], folds[[row]]).surprise == whole[row]).all()


def test_a_gap_leaves_the_regression_on_the_other_features():
    random = np.random.default_rng(0)
    table = random.normal(size=(500, 3)) + random.normal(size=(500, 1))
    target = table @ [1, 2, 3] + random.normal(size=500)
    short, long = (Regression.fit(table, np.array(x), target) for x in ([2], [0, 1, 2]))
    row, known = np.array([[0.5, np.nan, -0.5]]), [0, 2]
    slopes = np.linalg.solve(long.covariance[known][:, known], long.covariance[known, -1])
    expected = [
        short.means[-1] + short.slopes()[0] * (-0.5 - short.means[0]),
        long.means[-1] + slopes @ (row[0, known] - long.means[known]),
    ]
    predicted, doubt = Regressions([short, long]).predict(row)
    assert predicted[0] == pytest.approx(expected)
    assert doubt[0, 0] == 0 < doubt[0, 1]


def test_each_side_of_the_tails_is_half_a_students_t():
    misses, tails = np.array([-30, -0.5, 2, 400]), Tails(np.array([1, 3.0]), np.array([2, 8.0]))
    scales, degrees = np.repeat([tails.scales, tails.degrees], 2, axis=1)
    assert tails.log_density(misses) == pytest.approx(
        student.logpdf(misses / scales, degrees) - np.log(2)
    )
