from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata, spearmanr
from sklearn.base import BaseEstimator
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score

import outlier_app as oa
from outlier_app.comparison.agreement import Agreement
from outlier_app.comparison.contenders import label_contenders, read_contender, write_contender
from outlier_app.comparison.runs import DEFAULT_DETECTORS
from outlier_app.settings import Settings


@pytest.fixture
def claims():
    rng = np.random.default_rng(0)
    fraud = rng.permutation(150) < 12
    values = (rng.normal(size=(150, 3)) * (1 + 2 * fraud[:, None])) * [100, 1, 1]
    return pd.DataFrame(values, columns=["amount", "days", "age"]).assign(fraud=fraud.astype(int))


class Broken(BaseEstimator):
    def fit(self, X):
        raise RuntimeError("out of ideas")

    def score_samples(self, X):
        return X[:, 0]


def test_each_row_has_the_numbers_of_analyze(claims):
    table = oa.compare(claims, ["lof", "iforest"], label="fraud", top=10, seed=3)
    assert list(table.index) == list(table["detector"]) == ["lof", "iforest"]
    for key, row in table.iterrows():
        result = oa.analyze(claims, key, label="fraud", top=10, seed=3)
        hits = claims["fraud"][result.flags].sum()
        assert row["roc_auc"] == pytest.approx(roc_auc_score(claims["fraud"], result.scores))
        assert row["average_precision"] == pytest.approx(
            average_precision_score(claims["fraud"], result.scores)
        )
        assert row["precision_at_n"] == pytest.approx(claims["fraud"][result.order[:12]].mean())
        assert list(row[["hits", "misses", "false_alarms"]]) == [hits, 12 - hits, 10 - hits]
        assert row["seconds"] > 0


def test_labels_never_reach_a_detector(claims):
    entries = ["lof", Settings(detector="knn", scale="none")]
    columns = ["flagged", "rank_agreement", "flag_overlap"]
    labelled = oa.compare(claims, entries, label="fraud")
    unlabelled = oa.compare(claims.drop(columns="fraud"), entries)
    pd.testing.assert_frame_equal(labelled[columns], unlabelled[columns])
    assert "roc_auc" not in unlabelled


def test_without_labels_it_tells_how_far_the_detectors_agree(claims):
    table = oa.compare(claims, ["knn", "hierarchical"], ignore="fraud", top=15)
    a, b = (oa.analyze(claims, key, ignore="fraud", top=15) for key in table.index)
    assert table["rank_agreement"].to_numpy() == pytest.approx(spearmanr(a.scores, b.scores)[0])
    overlap = (a.flags & b.flags).sum() / (a.flags | b.flags).sum()
    assert table["flag_overlap"].to_numpy() == pytest.approx(overlap)


def test_every_way_to_give_a_detector_gets_its_own_name_and_the_same_numbers(claims):
    table = oa.compare(
        claims,
        [
            "lof:n_neighbors=5",
            oa.detectors.create("lof", n_neighbors=5),
            Settings(detector="lof", params={"n_neighbors": 5}),
            "lof:n_neighbors=5:scale=none",
            IsolationForest(n_estimators=20),
        ],
        label="fraud",
    )
    assert list(table.index) == [
        "lof (n_neighbors=5)",
        "lof (n_neighbors=5) #2",
        "lof (n_neighbors=5) #3",
        "lof (n_neighbors=5, scale=none)",
        "IsolationForest",
    ]
    quality = table["roc_auc"].to_numpy()
    assert quality[0] == quality[1] == quality[2] != quality[3]
    assert quality[4] > 0.8


def test_a_failing_detector_says_why_and_the_rest_finish(claims):
    table = oa.compare(claims, [Broken(), "knn"], label="fraud")
    assert "out of ideas" in table.loc["Broken", "error"]
    assert np.isnan(table.loc["Broken", "roc_auc"])
    assert table.loc["knn", "error"] == ""
    assert table.loc["knn", "roc_auc"] > 0.8


def test_a_comparison_in_which_all_fail_still_gives_the_reasons(claims):
    assert "out of ideas" in oa.compare(claims, Broken(), label="fraud")["error"].item()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("lofty", "no detector 'lofty'"),
        ("lof:n_neighbors=0", "n_neighbors must be"),
        ("lof:k=3", "no parameter 'k'"),
        ("lof:scale=big", "scale must be"),
        (Settings(detector="lof", label="fraud"), "share label"),
    ],
)
def test_a_mistake_in_the_list_is_refused(claims, entry, message):
    with pytest.raises(oa.InputError, match=message):
        oa.compare(claims, ["knn", entry])


def test_an_empty_list_is_refused(claims):
    with pytest.raises(oa.InputError, match="at least one detector"):
        oa.compare(claims, [])


def test_a_bundled_dataset_brings_its_labels():
    table = oa.compare("stars")
    assert list(table.index) == list(DEFAULT_DETECTORS)
    assert table.loc["mcd", "roc_auc"] == 1


def test_notes_name_the_detectors_that_they_concern():
    notes = oa.compare("stars", ["lof:n_neighbors=90", "knn"]).attrs["notes"]
    assert any(note.startswith("lof (n_neighbors=90): n_neighbors was lowered") for note in notes)


@pytest.mark.parametrize("text", ["lof", "sod:alpha=0.5:tie_break=index:scale=robust"])
def test_the_notation_reads_back(text):
    assert write_contender(read_contender(text, Settings())) == text


def ranked(scores, flagged):
    ranks = rankdata(np.negative(scores), method="min").astype(int)
    return SimpleNamespace(ranks=ranks, flags=ranks <= flagged)


def test_consensus_and_disputes_by_hand():
    agreement = Agreement([ranked([9, 8, 7, 3, 2, 1], 2), ranked([9, 7, 1, 3, 2, 8], 2)])
    assert list(agreement.consensus) == [1, 2, 5, 3, 6, 3]
    assert list(agreement.votes) == [2, 1, 0, 0, 0, 1]
    assert list(agreement.spread) == [0, 1, 3, 0, 0, 4]
    assert list(agreement.disputed_order[:3]) == [5, 1, 2]


def test_a_detector_that_ties_all_rows_has_no_correlation_and_no_say():
    agreement = Agreement([ranked([1, 3, 2], 1), ranked([5, 5, 5], 0)])
    assert np.isnan(agreement.rank_correlation[0, 1])
    assert list(agreement.consensus_order) == [1, 2, 0]


@pytest.mark.parametrize("detectors", [["auto", "knn"], ["knn", "auto"]])
def test_each_contender_gets_the_preparation_that_it_gets_alone(detectors):
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[:8, 0] = -999
    expected = [oa.analyze(X, detector).flags.sum() for detector in detectors]
    assert oa.compare(X, detectors)["flagged"].tolist() == expected
    assert min(expected) < 8 <= max(expected)


def test_flagging_nothing_earns_no_overlap():
    table = oa.compare("ionosphere", ["lof", "knn"])
    assert table["flagged"].tolist() == [0, 0]
    assert table["flag_overlap"].isna().all()
    assert not any("chance" in note for note in table.attrs["notes"])
    table = oa.compare("random", ["lof", "knn", "lof:scale=none"])
    assert table["flagged"].tolist() == [0, 0, 1]
    assert table["flag_overlap"].tolist() == [0, 0, 0]


def test_a_label_starts_with_what_differs_and_gives_a_default_that_does():
    entries = ["iforest:n_trees=50", "iforest:n_trees=50:max_samples=9", "lof", "lof:scale=none"]
    contenders = [read_contender(entry, Settings()) for entry in [*entries, "knn", "lofty:k=1"]]
    assert list(map(str, label_contenders(contenders))) == [
        "iforest (max_samples=256, n_trees=50)",
        "iforest (max_samples=9, n_trees=50)",
        "lof (scale=standard)",
        "lof (scale=none)",
        "knn",
        "lofty (k=1)",
    ]
