"""What the preparation is for: the right rows come first, whatever the columns hold."""

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa

G = np.random.default_rng(0).normal(size=(200, 2))
KINDS_OF_DETECTOR = ("auto", "knn", "lof", "iforest", "mahalanobis")
# A row's distance does not count for the first, and the second ties heavily.
PLACES = {"rf_proximity": None, "hierarchical": 10}
RANKING_DETECTORS = [key for key in oa.detectors.keys() if PLACES.get(key, 1)]  # noqa: SIM118


def points(*rows):
    return pd.DataFrame(np.vstack(rows), columns=["x", "y"])


@pytest.mark.parametrize("detector", ["auto", "lof", "knn", "kmeans_euclidean"])
def test_a_typo_does_not_hide_the_next_outlier(detector):
    result = oa.analyze(points(G, [8, 0], [1e6, 0]), detector=detector)
    assert result.order[:2].tolist() == [201, 200]


@pytest.mark.parametrize("detector", RANKING_DETECTORS)
def test_an_id_is_left_out_said_so_and_kept(detector):
    frame = points(G[:100], [8, 8], G[100:]).assign(id=np.arange(201) * 10)
    result = oa.analyze(frame, detector=detector, scale="none", top=1)
    assert result.ranks[100] <= PLACES.get(detector, 1)
    assert any("id (identifier)" in note for note in result.notes)
    assert result.to_frame()["id"].equals(frame["id"])


def test_auto_leaves_a_missing_value_code_out_unasked():
    frame = points(G, [8, 0])
    frame.loc[:5, "x"] = -999
    result = oa.analyze(frame)
    assert np.flatnonzero(result.flags).tolist() == [200]
    assert any(note.startswith("x is -999 in 6 rows") for note in result.notes)


@pytest.mark.parametrize("detector", ["lof", "knn", "kmeans_euclidean", "mcd"])
def test_a_missing_value_code_is_suspected_and_then_applied(detector):
    frame = points(G, [8, 0])
    frame.loc[:5, "x"] = -999
    assert any("--missing -999" in note for note in oa.analyze(frame, detector=detector).notes)
    result = oa.analyze(frame, detector=detector, missing=["-999"])
    assert result.order[0] == 200
    assert not any("--missing" in note for note in result.notes)


@pytest.mark.parametrize("detector", KINDS_OF_DETECTOR)
@pytest.mark.parametrize("scale", ["standard", "minmax", "none"])
def test_a_rare_category_makes_an_outlier_and_a_variant_spelling_does_not(detector, scale):
    frame = points(G * 1000).assign(region=["north", "south", "east", "west"] * 50)
    frame.loc[[0, 1], ["x", "y"]] = [[10, 20], [-20, 10]]
    frame.loc[[0, 1], "region"] = ["moon", " SOUTH "]
    ranks = oa.analyze(frame, detector=detector, scale=scale).ranks
    assert ranks[0] <= 3
    assert ranks[1] > 30


@pytest.mark.parametrize("detector", ["auto", "knn", "iforest", "mahalanobis"])
@pytest.mark.parametrize("law", ["even", "long tail"])
def test_thousands_of_categories_do_not_swamp_the_numbers(detector, law):
    random = np.random.default_rng(0)
    weights = np.ones(5000) if law == "even" else 1 / np.arange(1, 5001)
    shops = random.choice(5000, 12_001, p=weights / weights.sum())
    frame = points(random.normal(size=(12_000, 2)), [7, 7]).assign(shop=[f"s{n}" for n in shops])
    result = oa.analyze(frame, detector=detector)
    assert (result.preparation.scored, result.matrix.shape[1]) == (["x", "y", "shop"], 3)
    assert result.ranks[-1] == 1


@pytest.mark.parametrize("detector", ["auto", "knn", "lof", "mahalanobis"])
def test_a_value_can_be_odd_for_its_group_alone(detector):
    grades = np.arange(200) % 3
    frame = pd.DataFrame({"pay": G[:, 0] + 12 * grades, "grade": np.take(["a", "b", "c"], grades)})
    frame.loc[0, "pay"] = 12
    assert oa.analyze(frame, detector=detector).ranks[0] == 1


@pytest.mark.parametrize("odd", ["1970-01-01 10:00", "2024-03-10 10:00", "2024-03-12 03:00"])
def test_a_far_date_a_rare_weekday_and_a_rare_hour_are_outliers(odd):
    office_hours = pd.to_timedelta(9 + np.arange(200) % 8, "h")
    frame = points(G).assign(when=pd.bdate_range("2024-01-01", periods=200) + office_hours)
    frame.loc[50, "when"] = pd.Timestamp(odd)
    assert oa.analyze(frame, detector="knn").ranks[50] == 1


def shaped(shape, random, rows=400):
    noise = random.normal(size=(rows, 3))
    along = random.uniform(-2, 2, rows)
    return {
        "line": np.column_stack([along, along + noise[:, 0] / 30]),
        "arc": np.column_stack([along, along**2 + noise[:, 0] / 20]),
        "corners": noise[:, :2] + 20 * random.integers(2, size=(rows, 2)),
        "total": np.column_stack([noise, noise.sum(axis=1)]),
        "wide": noise @ random.normal(size=(3, 80)) + random.normal(size=(rows, 80)) / 10,
    }[shape]


@pytest.mark.parametrize("detector", ["auto", "knn", "mahalanobis"])
@pytest.mark.parametrize("shape", ["line", "arc", "corners", "total", "wide"])
def test_a_gap_alone_makes_no_outlier(detector, shape):
    random = np.random.default_rng(1)
    whole = shaped(shape, random)
    ordinary = np.flatnonzero(oa.analyze(whole, detector=detector).ranks > 100)[:30]
    gapped = whole.copy()
    gapped[ordinary, random.integers(whole.shape[1], size=30)] = [np.nan, np.inf, -np.inf] * 10
    result = oa.analyze(gapped, detector=detector)
    assert not result.flags[ordinary].any()
    # A rightly filled row can land in a thin stretch of the data, as any row can.
    assert (result.ranks[ordinary] <= 10).sum() <= 1


def test_gaps_are_filled_when_no_row_is_whole():
    along = np.random.default_rng(0).normal(size=300)
    whole = along[:, None] * [1, 2, -3] + np.random.default_rng(1).normal(size=(300, 3)) / 50
    gapped = np.where(np.arange(300)[:, None] % 3 == np.arange(3), np.nan, whole)
    filled = oa.analyze(gapped, detector="knn", scale="none").matrix
    assert np.abs(filled - whole).mean() < 0.05


def test_a_gap_in_a_category_takes_the_group_that_fits():
    frame = points(G).assign(x=G[:, 0] + [0, 20] * 100, grade=["a", "b"] * 100)
    frame.loc[[0, 1], "grade"] = None
    matrix = oa.analyze(frame, detector="knn").matrix[:, 2:]
    assert matrix[:2].tolist() == matrix[2:4].tolist()
    assert matrix[0].tolist() != matrix[1].tolist()
