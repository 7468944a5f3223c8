"""What every built-in detector promises, whatever its method."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from scipy.stats import spearmanr
from sklearn.utils.estimator_checks import check_estimator

from outlier_app import detectors
from outlier_app.errors import InputError
from tests.detectors.registry import KEYS, every_detector, normal, quick, rank

DEGENERATE = {
    "mostly identical": np.r_[np.ones((30, 2)), normal(5)],
    "two points": np.tile([[0.0, 1.0], [3.0, 2.0]], (10, 1)),
    "a line": np.arange(25.0)[:, None] * [1, 2, -3],
    "three rows": normal(3),
    "wider than long": normal(5, 12),
    "one column": normal(30, 1),
    "zeros and ones": (normal(40, 4) > 0.5).astype(float),
    "huge": normal(20) * 1e300,
    "tiny": normal(20) * 1e-300,
    "huge and tiny columns": normal(20, 3) * [1e150, 1, 1e-150],
    "one tiny column varies": np.c_[np.ones(20), normal(20, 1) * 1e-200],
    "the largest floats": np.r_[normal(20), [[1.7e308, -1.7e308]]],
}


def clusters(n_rows=120, seed=0):
    """Three clusters of different sizes and spreads, in four columns."""
    centres = np.array([[0, 0, 0, 0], [7, 7, 0, 3], [0, 7, 7, -3]])
    home = np.random.default_rng(seed).choice(3, n_rows, p=[0.45, 0.3, 0.25])
    return centres[home] + normal(n_rows, 4, seed + 100) * np.array([1, 0.7, 0.5])[home, None]


def new_rows():
    return np.r_[clusters(130, seed=1), normal(20, 4, seed=2) * 30]


@pytest.fixture(scope="module", params=KEYS)
def fitted(request):
    return quick(request.param).fit(clusters())


@pytest.fixture
def sampling(key, monkeypatch):
    """The detector, made to fit on a sample of 400 rows."""
    detector = detectors.get(key)
    monkeypatch.setattr(detector, "info", replace(detector.info, exact_rows=500, sample_rows=400))
    return quick(key)


every_sampling_detector = pytest.mark.parametrize(
    "key", [key for key in KEYS if detectors.get(key).info.exact_rows]
)


@every_detector
def test_passes_every_check_of_scikit_learn(key):
    results = check_estimator(quick(key), on_skip=None, on_fail=None)
    assert {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    } == {}


@every_detector
def test_describes_itself(key):
    detector = detectors.get(key)
    assert detector.summary().endswith(".")
    assert detector.info.thinks and detector.info.fails
    assert detector.info.paper or key == "auto"
    for parameter in detector.parameters().values():
        assert parameter.param.help
        assert parameter.param.slider or not parameter.number


@every_detector
def test_ranks_planted_outliers_on_top(key):
    planted = [[25, -20, 22, 18], [-22, 26, -18, 20], [20, 24, -25, -21]]
    scores = detectors.create(key).fit(np.r_[clusters(), planted]).decision_scores_
    # A forest sees only the order of values, and merges of equal sizes tie.
    leeway = 15 if key in ("rf_proximity", "hierarchical") else 3
    assert max(rank(scores, row) for row in (-3, -2, -1)) <= leeway


@every_detector
def test_stays_finite_and_in_range_on_degenerate_tables(key):
    low, high = detectors.get(key).info.score_range
    for name, X in DEGENERATE.items():
        detector = quick(key).fit(X)
        elsewhere = np.outer([0, 0.3, -1e308, 1e-300], np.ones(X.shape[1]))
        scores = np.r_[detector.decision_scores_, detector.outlier_score(elsewhere)]
        assert np.isfinite(scores).all(), name
        assert low <= scores.min() and scores.max() <= high, name


def test_same_seed_gives_the_same_scores_and_leaves_the_input_alone(fitted):
    X = clusters()
    assert_array_equal(quick(fitted.info.key).fit(X).decision_scores_, fitted.decision_scores_)
    assert_array_equal(X, clusters())


def test_ignores_constant_columns(fitted):
    X = np.insert(clusters(), 1, 5.0, axis=1)
    assert_array_equal(quick(fitted.info.key).fit(X).decision_scores_, fitted.decision_scores_)


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e6)])
def test_ranking_survives_a_shift_or_a_change_of_units(fitted, factor, shift):
    moved = quick(fitted.info.key).fit(clusters() * factor + shift).decision_scores_
    in_old_order = moved[fitted.decision_scores_.argsort()]
    largest_inversion = (np.maximum.accumulate(in_old_order) - in_old_order).max()
    assert largest_inversion <= 1e-3 * np.ptp(moved)


def test_a_rows_score_does_not_depend_on_its_batch(fitted):
    X = new_rows()
    together = fitted.outlier_score(X)
    assert_array_equal([fitted.outlier_score(row[None])[0] for row in X[::7]], together[::7])
    assert_array_equal(fitted.outlier_score(np.asfortranarray(X[::-1])), together[::-1])
    assert_array_equal(fitted.outlier_score(np.tile(X, (9, 1))), np.tile(together, 9))


def test_a_training_row_gets_its_training_score_and_a_near_copy_a_similar_rank(fitted):
    mixed = fitted.outlier_score(np.r_[new_rows(), clusters()[:50]])
    assert_array_equal(mixed[-50:], fitted.decision_scores_[:50])
    # Training rows are looked up, so only near copies reach the detector's own scoring.
    near_copies = fitted.outlier_score(clusters() + 1e-9)
    assert spearmanr(near_copies, fitted.decision_scores_).statistic > 0.4


def test_new_rows_are_on_the_training_scale_and_in_the_declared_range(fitted):
    low, high = np.quantile(fitted.decision_scores_, [0.15, 0.85])
    assert low <= np.median(fitted.outlier_score(clusters(seed=1))) <= high
    scores = np.r_[fitted.decision_scores_, fitted.outlier_score(new_rows())]
    lowest, highest = fitted.info.score_range
    assert lowest <= scores.min() < scores.max() <= highest


def test_a_far_new_row_scores_above_the_cut(fitted):
    assert_array_equal(fitted.predict([[60, 60, 60, 60], [-60, 40, -50, 70]]), -1)


def is_plain(value):
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biuf"
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return isinstance(value, int | float | str)


def assert_state_restores(detector, X):
    state = detector.state()
    assert [name for name, value in state.items() if not is_plain(value)] == []
    restored = quick(detector.info.key).restore(pickle.loads(pickle.dumps(state)))
    assert_array_equal(restored.outlier_score(X), detector.outlier_score(X))
    assert_equal(vars(restored.mechanism(X[0])), vars(detector.mechanism(X[0])))


def test_declares_every_fitted_attribute_and_is_restored_from_them(fitted):
    attributes = {name for name in vars(fitted) if name.endswith("_")}
    assert attributes - fitted.state().keys() == {"decision_scores_", "labels_"}
    assert_state_restores(fitted, np.r_[new_rows(), clusters()])


@pytest.mark.parametrize("X", [np.ones((10, 3)), normal(2)], ids=["constant", "two rows"])
def test_scores_zero_and_can_be_stored_when_there_is_nothing_to_compare(X):
    for key in KEYS:
        detector = quick(key).fit(X)
        assert_array_equal(detector.decision_scores_, 0, key)
        assert_state_restores(detector, X + 1)


def test_gustafson_kessel_can_be_stored_when_it_keeps_the_clusters_round():
    assert_state_restores(quick("fuzzy_gk").fit(normal(40, 300)), normal(5, 300, seed=1))


def test_declares_whether_its_state_holds_training_rows(fitted):
    row_values = clusters().ravel()
    stored = [value for value in fitted.state().values() if isinstance(value, np.ndarray)]
    holds_rows = any(np.isin(row_values, array).mean() > 0.1 for array in stored)
    assert fitted.info.keeps_rows or not holds_rows


def test_mechanism_is_in_the_space_of_the_table(fitted):
    found = fitted.mechanism(clusters()[0])
    for points in (found.neighbours, found.centre, found.reconstruction, fitted.centres()):
        assert points is None or (points.shape[-1] == 4 and np.isfinite(points).all())
    assert found.covariance is None or found.covariance.shape == (4, 4)


@every_detector
def test_refuses_values_beyond_the_declared_bounds(key):
    for name, parameter in detectors.get(key).parameters().items():
        bounds = parameter.param
        invalid = ["nonsense", np.nan, np.inf, None, bounds.gt, bounds.lt]
        invalid += [bounds.ge - 1] if bounds.ge is not None else []
        invalid += [bounds.le * 2] if bounds.le is not None else []
        for value in invalid:
            with pytest.raises(InputError, match=f"^{name} must be"):
                detectors.get(key)(**{name: value}).fit(normal(10))


@every_detector
def test_works_at_both_ends_of_every_control(key):
    for name, parameter in detectors.get(key).parameters().items():
        for value in (*(parameter.param.slider or ()), *parameter.words):
            scores = quick(key, **{name: value}).fit(clusters(40)).decision_scores_
            assert np.isfinite(scores).all(), (name, value)


@pytest.mark.parametrize(
    ("key", "name"),
    [
        (key, name)
        for key in KEYS
        for name in detectors.get(key).parameters()
        if name in ("n_neighbors", "n_clusters", "max_samples") and key != "iforest"
    ],
)
def test_lowers_a_parameter_too_large_for_the_table_and_says_so(key, name):
    detector = quick(key, **{name: 10}).fit(normal(6))
    assert any(name in note and "lowered" in note for note in detector.notes_)


@every_sampling_detector
def test_a_sampled_fit_scores_every_row_and_says_so(sampling):
    X = clusters(1500)
    scores = sampling.fit(X).decision_scores_
    assert any("sample of 400" in note and "1,500" in note for note in sampling.notes_)
    assert_array_equal(sampling.outlier_score(X), scores)
    assert_state_restores(sampling, new_rows())
    assert_array_equal(sampling.fit(X).decision_scores_, scores)


@every_sampling_detector
def test_far_rows_come_first_in_or_out_of_the_sample(sampling):
    # Of a tight group and of scattered rows alike, the sample is likely to hold one or two.
    offsets = normal(10, 4, seed=5)
    scattered = 40 * np.sign(offsets) + 10 * offsets  # in every column, as sod looks at only some
    X = np.r_[clusters(4000), 40 + normal(10, 4, seed=6), scattered]
    for seed in range(2):
        scores = sampling.set_params(random_state=seed).fit(X).decision_scores_
        assert scores[-20:].min() > scores[:-20].max()


@every_sampling_detector
def test_a_column_constant_only_in_the_sample_still_counts(sampling):
    X = np.c_[clusters(4000), np.zeros(4000)]
    X[[1234, 3210], -1] = 100, 101
    scores = sampling.fit(X).decision_scores_
    assert max(rank(scores, 1234), rank(scores, 3210)) == 2
