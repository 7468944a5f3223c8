"""A named detector, asked to score rows within their groups."""

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.figures.plane import columns_plane
from outlier_app.model import Model

from .grouped_tables import shops

ROW = 1500


@pytest.fixture(scope="module")
def machines():
    """Groups of 1,200 to 40 rows. The planted row has the whole table's most ordinary values."""
    random = np.random.default_rng(0)
    groups = {"big": (1200, 100, 30), "wide": (300, 100, 60), "fine": (40, 70, 2)}
    table = pd.concat(
        pd.DataFrame(random.normal(level, spread, (rows, 2)), columns=["load", "heat"]).assign(
            machine=name
        )
        for name, (rows, level, spread) in groups.items()
    ).reset_index(drop=True)
    table.loc[ROW, ["load", "heat"]] = 100, 70
    return table.round(2)


@pytest.mark.parametrize("detector", ["knn", "lof", "iforest", "mahalanobis", "gmm"])
def test_a_row_that_is_odd_only_in_its_group_comes_first(machines, detector):
    table = machines.assign(heat=machines["heat"].mask(machines.index == ROW, 100))
    assert oa.analyze(table, detector=detector, group="machine").ranks[ROW] == 1


def test_a_named_detector_recognises_no_group(machines):
    result = oa.analyze(machines, detector="knn")
    assert result.ranks[ROW] > 20
    assert (result.scores == oa.analyze(machines, detector="knn", group=None).scores).all()


def test_scores_compare_across_groups(machines):
    scores = oa.analyze(machines, detector="mahalanobis", group="machine").scores
    medians = pd.Series(scores).groupby(machines["machine"]).median()
    assert medians.max() < 1.5 * medians.min()


def test_the_reason_speaks_of_the_rows_own_group(machines):
    result = oa.analyze(machines, detector="knn", group="machine", top=600)
    stated, peers = result.reasons[ROW].sentence.split("; ")
    low, high = map(float, peers.removeprefix('similar rows of machine "fine" have ').split(" to "))

    assert stated == "load is 100"
    assert 63 < low < high < 77
    assert result.explain(ROW).index[0] == "load"
    assert set(machines["machine"].iloc[result.explanations[0].similar_rows]) <= {"fine"}
    last = int(result.order[590])  # past the rows that get a full reason
    assert "most rows;" not in result.reasons[last].sentence
    assert any("most rows of machine" in each.sentence for each in result.reasons.values())


@pytest.mark.parametrize("detector", ["knn", "iforest", "ecod", "pca"])
def test_each_group_has_its_own_relation_between_the_columns(detector):
    random = np.random.default_rng(1)
    price, slopes = random.normal(size=900), np.repeat([1, -1, 1], [600, 200, 100])
    sold = slopes * price + random.normal(0, 0.15, 900)
    price[700], sold[700] = 1.1, 1.1  # as in the other two
    table = pd.DataFrame({"shop": np.repeat(list("ABC"), [600, 200, 100]), "price": price})

    result = oa.analyze(table.assign(sold=sold), detector=detector, group="shop", top=1)

    assert result.ranks[700] == 1
    assert 'rows of shop "B" with similar' in result.reasons[700].sentence


def test_small_and_new_groups_borrow_and_are_not_odd_for_it():
    table, levels, _ = shops(rows=2000, groups=150)
    result = oa.analyze(table, detector="knn", group="shop", log="amount", top="2%")
    small = table.groupby("shop")["amount"].transform("size").to_numpy() < 6
    assert result.flags[small].mean() <= 0.03

    new = pd.DataFrame({"shop": "opened", "amount": np.median(levels), "weight": [20, 45]})
    assert Model.of(result).apply(new).flags.tolist() == [False, True]


def test_a_saved_model_gives_the_same_scores_and_reasons_of_the_group(machines):
    table = machines.assign(heat=machines["heat"].mask(machines.index % 50 == 7))
    result = oa.analyze(table, detector="mahalanobis", group="machine")
    applied = Model.from_bytes(Model.of(result).to_bytes()).apply(table)

    assert applied.scores == pytest.approx(result.scores)
    assert 'of machine "fine"' in applied.reasons[ROW].sentence
    assert not result.flags[1507]
    # The gap is drawn among its own group's rows.
    assert 63 < columns_plane(result.prepared, ["load", "heat"]).axes[1].values[1507] < 77


def test_a_new_value_far_outside_its_groups_range_is_flagged_by_trees_too(machines):
    model = Model.of(oa.analyze(machines.drop(ROW), detector="iforest", group="machine"))
    new = pd.DataFrame({"machine": ["fine", "wide"], "load": 150.0, "heat": 70.0})
    result = model.apply(new)
    assert result.flags.tolist() == [True, False]
    assert 'machine "fine"' in result.reasons[0].sentence


def test_compare_plot_and_report(machines, tmp_path):
    labelled = machines.assign(fault=machines.index == ROW)
    table = oa.compare(labelled, detectors=["knn", "gmm"], group="machine", label="fault")
    assert table["roc_auc"].tolist() == [1, 1]
    for detector in ("auto", "kmeans_euclidean"):
        result = oa.analyze(machines, detector=detector, group="machine")
        assert result.plot().data
        result.report(tmp_path / "report.html")
