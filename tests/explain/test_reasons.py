import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import outlier_app as oa
from outlier_app.explain.patterns import group_patterns
from outlier_app.model import Model
from tests.prepare.awkward_columns import awkward_frame


def noise(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns))
    return pd.DataFrame(values).add_prefix("c")


def why(result, row):
    return result.explain_rows(np.array([row]))[0]


def off_the_line(seed, columns=5):
    frame = noise(201, columns, seed).rename(columns={"c0": "x", "c1": "y"})
    frame["y"] = frame["x"] + frame["y"] / 20
    frame.loc[200, ["x", "y"]] = 0.7, -0.7
    return frame


def moved_columns_come_first(detector, columns):
    random = np.random.default_rng(columns)
    data = random.normal(size=(300, 3)) @ random.normal(size=(3, columns))
    data += random.normal(size=data.shape) / 3 + 4 * random.integers(2, size=(300, 1))
    moved = random.integers(columns, size=20)
    data[np.arange(20), moved] = (data.mean(0) + 7 * data.std(0) * (-1) ** np.arange(columns))[
        moved
    ]
    explanations = oa.analyze(data, detector=detector, top=20).explain_rows(np.arange(20))
    first = np.array([each.shares.index[0] for each in explanations])
    return first == [f"x{column + 1}" for column in moved]


@pytest.mark.parametrize("detector", oa.detectors.keys())
def test_a_column_moved_far_out_comes_first(detector):
    assert np.mean([moved_columns_come_first(detector, columns) for columns in (5, 10, 30)]) >= 0.9


def test_auto_says_what_one_half_of_a_broken_correlation_should_be():
    sentence = why(oa.analyze(off_the_line(0)), 200).sentence
    assert re.match(
        r"y is -0.7; with x 0.7, expect about 0.[67]|x is 0.7; with y -0.7, expect about -0.[67]",
        sentence,
    )


@pytest.mark.parametrize("detector", [key for key in oa.detectors.keys() if key != "auto"])  # noqa: SIM118
def test_the_reason_names_both_halves_of_a_broken_correlation(detector):
    explanation = why(oa.analyze(off_the_line(0), detector=detector), 200)
    assert "x is 0.7; rows with similar y have -0." in explanation.sentence
    assert "y is -0.7; rows with similar x have 0." in explanation.sentence


@pytest.mark.parametrize("detector", ["auto", "mahalanobis", "mcd", "em", "kmeans_mahalanobis"])
@pytest.mark.parametrize("seed", range(3))
def test_a_broken_correlation_leads_where_the_detector_sees_it(detector, seed):
    shares = oa.analyze(off_the_line(seed), detector=detector).explain(200)
    assert set(shares.index[:2]) == {"x", "y"}


@pytest.mark.parametrize("detector", ["auto", "knn", "lof"])
def test_a_broken_curve_leads_too(detector):
    frame = noise(600, 4)
    frame["c1"] = frame["c0"] ** 2 + frame["c1"] / 10
    frame.loc[0] = 0, 4, 1, -1
    assert set(oa.analyze(frame, detector=detector).explain(0).index[:2]) == {"c0", "c1"}


def test_a_broken_correlation_is_found_among_many_columns():
    shares = oa.analyze(off_the_line(0, columns=40), detector="mahalanobis").explain(200)
    assert set(shares.index[:2]) == {"x", "y"}


@pytest.mark.parametrize("detector", ["ocsvm", "iforest", "inne", "rf_proximity", "mahalanobis"])
def test_two_far_columns_both_lead_even_if_either_saturates_the_score(detector):
    frame = noise(300, 6)
    frame["c1"] = frame["c0"] + frame["c1"] / 20
    frame.loc[0] = 0, 0, 0, 60, -60, 0
    assert set(oa.analyze(frame, detector=detector).explain(0).index[:2]) == {"c3", "c4"}


def test_shares_follow_the_detector_and_not_the_z_scores():
    frame = noise(300, 2) * [1000, 1]
    frame.loc[0] = 5000, 50
    assert oa.analyze(frame, detector="knn", scale="none").explain(0)["c0"] > 0.9
    assert oa.analyze(frame, detector="knn").explain(0)["c1"] > 0.9


@pytest.fixture(scope="module")
def claims():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "amount": random.integers(1100, 1900, 400).astype(float),
            "days": random.normal(20, 3, 400).round(),
            "region": random.choice(["North", "South"], 400),
            "date": pd.bdate_range("2023-01-02", periods=400),
        }
    )
    frame.loc[[0, 4], "amount"] = 9000
    frame.loc[1, "region"] = "Moon"
    frame.loc[[2, 3], "date"] = pd.to_datetime(["1970-01-01", "2023-06-04"])
    frame.loc[4, "days"] = np.nan
    return oa.analyze(frame, detector="knn", top=5, scale="robust")


@pytest.mark.parametrize(
    ("row", "sentence"),
    [
        (0, r"amount is 9,000; similar rows have 1,\d{3} to 1,\d{3}"),
        (1, r'region is "Moon", as in only 1 of 400 rows'),
        (2, r"date is 1970-01-01; similar rows have 202\d-\d\d-\d\d to 202\d-\d\d-\d\d"),
        (3, r"date is 2023-06-04, a Sunday, which few rows are"),
        (4, r"amount is 9,000; similar rows have 1,\d{3} to 1,\d{3}"),
    ],
)
def test_the_sentence_is_in_the_users_names_and_units(claims, row, sentence):
    assert re.fullmatch(sentence, claims.to_frame()["outlier_reason"][row])


def test_a_gap_has_no_share(claims):
    assert claims.explain(4)["days"] == 0


def test_similar_rows_are_ordinary_and_near(claims):
    similar = why(claims, 10).similar_rows
    distances = np.linalg.norm(claims.matrix - claims.matrix[10], axis=1)
    assert len(similar) == 5
    assert 10 not in similar
    assert not claims.flags[similar].any()
    assert distances[similar].max() < np.quantile(distances, 0.05)


def test_a_row_is_explained_alike_alone_and_among_others(claims):
    for each in claims.explanations:
        assert claims.explain(each.row).equals(each.shares)


def test_a_hole_is_described_by_both_its_sides():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    ring = np.vstack([np.column_stack([np.cos(angles), np.sin(angles)]), [0, 0]])
    sentence = why(oa.analyze(ring, detector="knn", top=1), 200).sentence
    assert re.match(r"x\d is 0; .* have -[-\d. to]+ or [\d. to]+", sentence)


def test_a_saved_model_explains_without_holding_a_training_row():
    frame = noise(300, 3).assign(fee=5.0)
    result = oa.analyze(frame, detector="iforest", scale="none")
    model = Model.from_bytes(Model.of(result).to_bytes())
    for stored in (model.background.matrix, model.background.values):
        assert not np.isin(stored[:, :3], frame.to_numpy()).any()
    applied = model.apply(pd.DataFrame([[0, 90, 0, 5], [0, 0, 0, 7]], columns=frame.columns))
    assert [applied.explain(row).index[0] for row in (0, 1)] == ["c1", "fee"]


def test_four_hundred_flags_read_as_a_handful_of_patterns():
    frame = noise(4000, 5)
    frame.loc[:199, "c0"] += 12
    frame.loc[200:319, "c1"] -= 12
    frame.loc[320:399, ["c2", "c3"]] += 12
    result = oa.analyze(frame, detector="mcd", top=400)
    patterns = group_patterns(result.explanations)
    assert sorted(np.concatenate([each.rows for each in patterns])) == list(range(400))
    assert len(patterns) <= 5
    assert [set(each.title.split(" and ")) for each in patterns[:3]] == [
        {"high c0"},
        {"low c1"},
        {"high c2", "high c3"},
    ]


@pytest.mark.parametrize("seed", range(24))
# scikit-learn's check for finite input sums the values, which reach both ends of float64 here.
@pytest.mark.filterwarnings("ignore:invalid value encountered in reduce")
@pytest.mark.filterwarnings("error:overflow")
def test_any_row_of_any_table_has_shares_and_a_sentence(seed):
    frame = awkward_frame(seed)
    result = oa.analyze(frame, detector="knn", scale=("standard", "none")[seed % 2], top=1)
    for scored in (result, Model.of(result).apply(frame)):
        for each in scored.explain_rows(np.arange(3)):
            assert sorted(each.shares.index) == sorted(result.preparation.scored)
            assert each.shares.is_monotonic_decreasing
            assert each.shares.min() >= 0
            assert_allclose(each.shares.sum(), 1)
            assert not re.search(r"\b(nan|inf)\b", each.sentence)
