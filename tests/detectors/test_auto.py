"""What the default detector must catch. The row in question is always the last."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import outlier_app as oa
from outlier_app.datasets.catalogue import load_dataset
from tests.detectors.registry import KEYS

SEEDS = range(5)


def broken_correlation(random, rows, blur, noise_columns):
    x = random.normal(size=rows)
    X = np.column_stack([x, x + blur * random.normal(size=rows)])
    X = np.vstack([X, [0.7, -0.7]])
    return np.column_stack([X, random.normal(size=(rows + 1, noise_columns))])


def beside_a_tight_cluster(random, tight, loose):
    clusters = [random.normal(0, 0.1, (tight, 2)), random.uniform(4, 10, (loose, 2))]
    return np.vstack([*clusters, [-0.7, 0.7]])


def off_a_curve(random):
    x = random.uniform(-2, 2, 600)
    return np.vstack([np.column_stack([x, x**2 + random.normal(0, 0.08, 600)]), [0, 2.2]])


def one_cell_in_a_wide_table(random, columns):
    X = random.normal(size=(400, columns))
    X[-1, -1] = 12
    return X


def rare_category(random, rows):
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    frame["kind"] = [*random.choice(["car", "home", "life"], rows - 1), "boat"]
    return frame


CASES = {
    "exact relation": lambda random: broken_correlation(random, 200, 0, 3),
    "blurred relation": lambda random: broken_correlation(random, 1000, 0.1, 10),
    "equal clusters": lambda random: beside_a_tight_cluster(random, 100, 100),
    "small tight cluster": lambda random: beside_a_tight_cluster(random, 60, 300),
    "more rows than references": lambda random: beside_a_tight_cluster(random, 1200, 600),
    "curve": off_a_curve,
    "40 columns": lambda random: one_cell_in_a_wide_table(random, 40),
    "several groups of columns": lambda random: one_cell_in_a_wide_table(random, 260),
    "rare category": lambda random: rare_category(random, 300),
}


@pytest.mark.parametrize("case", CASES)
def test_catches_what_distance_alone_misses(case):
    results = [oa.analyze(CASES[case](np.random.default_rng(seed)), seed=seed) for seed in SEEDS]
    assert all(result.ranks[-1] == 1 for result in results)
    # The more rows a table has, the more it takes for one to be flagged.
    assert sum(not result.flags[-1] for result in results) <= (len(results[0]) > 1500)


def test_a_point_in_the_hole_of_the_doughnut():
    def rank(sample):
        rings = load_dataset("doughnut", sample).frame.to_numpy(float)
        return oa.analyze(np.vstack([rings, [0, 0]])).ranks[-1]

    # A sparse ring has true stragglers of its own, so the hole cannot always come first.
    ranks = np.array([rank(sample) for sample in range(20)])
    assert ranks[0] == 1
    assert ranks.max() <= 3
    assert (ranks == 1).mean() >= 0.75


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tight_group_of_outliers_does_not_hide_itself(seed):
    random = np.random.default_rng(seed)
    X = np.vstack([random.normal(size=(950, 6)), random.normal(3, 0.05, (50, 6))])
    assert (oa.analyze(X, seed=seed).ranks[950:] <= 55).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_an_outer_cluster_is_not_taken_for_outliers(seed):
    X, _ = make_blobs(1000, 4, centers=5, random_state=seed)
    X[:10] = np.random.default_rng(seed).uniform(-15, 15, (10, 4))
    result = oa.analyze(X)
    distances = cdist(X[:10], X[10:]).min(axis=1)  # some fell beside a cluster
    assert (result.ranks[:10][distances > 5] <= 10).all()
    assert result.flags[:10][distances > 6].all()
    assert result.flags.sum() <= 20


@pytest.mark.parametrize(("key", "known"), [("hbk", 14), ("stars", 4), ("two_densities", 3)])
def test_the_known_outliers_of_bundled_data_lead_and_are_flagged(key, known):
    result = oa.analyze(key)
    assert result.labels[result.order[:known]].all()
    assert known <= result.flags.sum() <= known + 2


def test_a_step_between_counts_is_not_a_gap():
    counts = np.random.default_rng(0).poisson(0.7, (600, 5)).astype(float)
    counts[-1] = 4
    assert oa.analyze(counts).ranks[-1] == 1


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_a_typo_does_not_hide_a_broken_relation(scale):
    X = broken_correlation(np.random.default_rng(0), 200, 0.05, 3)
    X[0, 0] = 1e12
    assert list(oa.analyze(X, scale=scale).order[:2]) == [0, 200]


def test_new_rows_are_on_the_scale_of_the_training_rows():
    old, new = np.random.default_rng(0).normal(size=(2, 800, 3))
    detector = oa.detectors.create("auto").fit(old)
    percentiles = [50, 90]
    assert np.percentile(detector.outlier_score(new), percentiles) == pytest.approx(
        np.percentile(detector.decision_scores_, percentiles), abs=0.25
    )


def test_it_is_the_default_and_says_what_it_did():
    default, named, other = (oa.analyze("stars", *key) for key in ([], ["auto"], ["lof"]))
    assert default.detector.info.key == "auto"
    assert (default.scores == named.scores).all()
    said = [
        sum("automatic detector measured" in note for note in result.notes)
        for result in (default, other)
    ]
    assert said == [1, 0]


def test_only_auto_runs_the_checks_and_has_standardised_scores():
    infos = [oa.detectors.get(key).info for key in KEYS]
    assert [info.key for info in infos if info.runs_checks] == ["auto"]
    assert [info.key for info in infos if info.standardised] == ["auto"]
