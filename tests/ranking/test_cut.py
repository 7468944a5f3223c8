from dataclasses import replace

import numpy as np
import pytest

import outlier_app as oa
from outlier_app.ranking.cut import choose_cut
from outlier_app.top import parse_top
from tests.detectors.registry import KEYS


def flagged(scores, top, *context):
    return int((scores > choose_cut(scores, top, *context).threshold).sum())


def says_nothing_stands_out(notes):
    return any(note.startswith("Nothing stands out") for note in notes)


@pytest.mark.parametrize(
    ("top", "count"),
    [
        ("5%", 10),
        (" 2.5 % ", 5),
        (0.05, 10),
        ("0.05", 10),
        (20, 20),
        ("20", 20),
        (np.int64(1), 1),
        (0, 0),
        ("0%", 0),
        ("0.001%", 1),
        ("100%", 200),
        (200, 200),
    ],
)
def test_counts_and_shares(top, count):
    scores = np.random.default_rng(0).normal(size=200)
    cut = choose_cut(scores, top)
    assert (scores > cut.threshold).sum() == count
    assert cut.threshold not in scores
    assert not cut.notes


@pytest.mark.parametrize("top", ["", "many", "-1", -0.1, "101%", 2.5, "nan", "1e999", None, True])
def test_anything_else_is_refused(top):
    with pytest.raises(oa.InputError, match="top must be"):
        parse_top(top)


@pytest.mark.parametrize("top", ["auto", "5%", "0.25%", "100%", "20"])
def test_a_top_prints_as_it_is_typed(top):
    assert str(parse_top(top)) == top


@pytest.mark.parametrize(
    ("tens", "top", "asked", "count"),
    [(15, "10%", 10, 15), (15, 1, 1, 15), (2, "10%", 10, 2), (0, 10, 10, 0), (15, 500, 500, 100)],
)
def test_ties_are_treated_alike_with_a_note(tens, top, asked, count):
    scores = np.repeat([0.0, 10.0], [100 - tens, tens])
    assert flagged(scores, top) == count
    assert f"top {asked} and flagged {count}" in choose_cut(scores, top).notes[0]


def test_neighbouring_floats_are_parted():
    assert flagged(np.array([0.0, 1.0, np.nextafter(1.0, 2)]), 1) == 1


def test_one_typo_does_not_lift_the_cut_for_new_rows():
    scores = np.append(np.linspace(0, 1, 99), 1e6)
    assert 1 < choose_cut(scores, "auto").threshold < 2


@pytest.mark.parametrize("draw", ["normal", "uniform"])
def test_noise_gets_at_most_one_percent(draw):
    tables = [getattr(np.random.default_rng(seed), draw)(size=(1000, 5)) for seed in range(12)]
    results = [oa.analyze(X) for X in tables]
    counts = np.array([result.flags.sum() for result in results])
    assert counts.max() <= 10
    assert (counts == 0).mean() >= 0.5
    assert [says_nothing_stands_out(result.notes) for result in results] == list(counts == 0)


@pytest.mark.parametrize("neighbours", [50, 59])
def test_a_local_outlier_factor_near_1_is_not_flagged_unless_asked_for(neighbours):
    result = oa.analyze("smiley", "lof", params={"n_neighbors": neighbours})
    assert not result.flags.any()
    assert says_nothing_stands_out(result.notes)
    assert result.with_top(5).flags.any()


def test_lof_flags_the_giants_and_not_the_row_that_follows_them():
    result = oa.analyze("stars", "lof", params={"n_neighbors": 40})
    assert np.array_equal(result.flags, result.labels)


@pytest.mark.parametrize("clump", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_ten_planted_rows_are_flagged_and_few_more(seed, clump):
    random = np.random.default_rng(seed)
    X = random.normal(size=(1000, 5))
    if clump:
        X[:10, 0] = 8
    else:
        X[:10] *= 8 / np.linalg.norm(X[:10], axis=1, keepdims=True)
    flags = oa.analyze(X).flags
    assert flags[:10].all()
    assert flags[10:].sum() <= 10


@pytest.mark.parametrize("rows", [20, 100, 200, 500])
@pytest.mark.parametrize("slopes", [[1], [1, 2]])
def test_nothing_stands_out_on_an_even_line(rows, slopes):
    result = oa.analyze(np.outer(np.arange(rows), slopes))
    assert not result.flags.any()
    assert says_nothing_stands_out(result.notes)


# rf_proximity ignores how far out a row lies.
@pytest.mark.parametrize("key", [key for key in KEYS if key != "rf_proximity"])
def test_a_far_row_is_flagged_and_few_others(key):
    X = np.vstack([np.random.default_rng(0).normal(size=(200, 2)), [8, 8]])
    flags = oa.analyze(X, key).flags
    assert flags[-1]
    assert flags.sum() <= 4


def test_the_cut_takes_the_scale_of_the_scores_from_the_declaration(monkeypatch):
    scores = np.append(np.random.default_rng(0).normal(size=500), [15, 16, 17]) / 100
    knn = oa.detectors.create("knn")
    assert flagged(scores, "auto", knn) == 3
    monkeypatch.setattr(knn, "info", replace(knn.info, standardised=True))
    assert flagged(scores, "auto", knn) == 0


def test_a_far_row_is_flagged_with_its_tie_however_flat_the_scores():
    X = np.vstack([np.random.default_rng(0).normal(size=(198, 2)), [0, 0], [9, 0]])
    scores = np.append(np.linspace(0, 0.99, 198), [1, 1])
    assert flagged(scores, "auto") == 0
    assert flagged(scores, "auto", None, X) == 2


@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1e-30, 0), (1e100, 0), (1, -1e4)])
def test_the_automatic_cut_ignores_the_units_of_the_scores(factor, shift):
    scores = np.append(np.random.default_rng(0).normal(size=500), [15, 16, 17])
    assert flagged(scores * factor + shift, "auto") == 3


def test_scores_that_are_equal_or_differ_by_rounding_get_no_flags():
    scores = np.ones(100)
    assert flagged(scores, "auto") == 0
    scores[:3] += 1e-15
    assert flagged(scores, "auto") == 0
    scores[:3] = 2
    assert flagged(scores, "auto") == 3
