import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.comparison.agreement import overlap
from outlier_app.comparison.evaluation import MEASURES
from outlier_app.comparison.leaderboard import Leaderboard, quality_on, standings
from outlier_app.comparison.runs import run_comparison
from outlier_app.comparison.sweep import sweep
from outlier_app.datasets.catalogue import load_dataset
from outlier_app.figures.compare_report import compare_report_html
from outlier_app.settings import Settings


def test_a_sweep_gives_the_numbers_of_a_comparison_at_each_value():
    result = oa.analyze("stars", "lof", top=4)
    found = sweep(result.matrix, result.labels, result.settings, "n_neighbors")
    assert found.index.max() == len(result) - 1  # the slider goes further than the table allows
    expected = oa.compare("stars", [f"lof:n_neighbors={k}" for k in found.index], top=4)
    np.testing.assert_allclose(found["roc_auc"], expected["roc_auc"])
    assert found["roc_auc"].nunique() > 1


def test_without_labels_a_sweep_gives_the_stability_of_the_flags():
    result = oa.analyze("smiley", "knn", top=8)
    found = sweep(result.matrix, None, result.settings, "n_neighbors")
    assert "roc_auc" not in found
    a, b, c = (
        oa.analyze("smiley", "knn", params={"n_neighbors": k}, top=8).flags for k in found.index[:3]
    )
    expected = [overlap(a, b), (overlap(a, b) + overlap(b, c)) / 2]
    assert found["stability"].to_numpy()[:2] == pytest.approx(expected)


def test_a_parameter_that_is_automatic_can_be_swept():
    result = oa.analyze("butterfly", "fuzzy_cmeans", params={"n_init": 1})
    assert len(sweep(result.matrix, result.labels, result.settings, "delta")) > 5


def test_a_sweep_needs_a_slider():
    with pytest.raises(oa.InputError, match="no slider 'depth'"):
        sweep(np.eye(5), None, Settings(detector="lof"), "depth")


def test_the_leaderboard_has_the_numbers_of_compare():
    expected = oa.compare("hbk", ["knn:n_neighbors=3"]).iloc[0]
    found = quality_on("hbk", Settings(detector="knn", params={"n_neighbors": 3}))
    assert found == expected[list(MEASURES)].to_dict()


def test_ties_share_a_rank_and_a_failure_ranks_last():
    board = pd.DataFrame({"one": [1, 1, 0.5], "two": [np.nan, 0.9, 0.2]}, index=["a", "b", "c"])
    assert list(standings(board)["mean_rank"].items()) == [("b", 1.25), ("a", 2.25), ("c", 2.5)]


def test_the_leaderboard_refuses_a_dataset_without_labels():
    with pytest.raises(oa.InputError, match="'smiley' has no known outliers"):
        quality_on("smiley", Settings(detector="knn"))


def test_the_report_says_that_a_leaderboard_is_partial():
    comparison = run_comparison(load_dataset("stars"), [Settings(detector="knn")])
    values, labels = pd.DataFrame({"stars": {"knn": 1.0}}), {"knn": comparison.captions[0]}
    board = Leaderboard(values, labels, "roc_auc", unfinished=("hbk", "glass"))
    report = compare_report_html(comparison, board=board)
    assert "partial: it has 1 of 3 datasets, and lacks hbk and glass." in report
