"""Creating detectors by key, and bringing one's own: as an object, or as a plug-in."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn.cluster import KMeans
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KernelDensity, LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

import outlier_app as oa
from outlier_app.detectors import adopt, built_in, create
from tests.detectors.registry import normal

X = np.r_[normal(80), [[8, 8]]]
NEW = [[0.1, 0.1], [-9, 9]]


@pytest.mark.parametrize(
    "estimator",
    [
        LocalOutlierFactor(),
        LocalOutlierFactor(novelty=True),
        IsolationForest(n_estimators=30),
        OneClassSVM(),
        EllipticEnvelope,
        GaussianMixture(),
        KernelDensity(),
        KNN(),
        IForest(n_estimators=30),
        make_pipeline(StandardScaler(copy=False), LocalOutlierFactor()),
        make_pipeline(StandardScaler(), KNN()),
        make_pipeline(StandardScaler(), create("knn")),
    ],
    ids=lambda estimator: "".join(repr(estimator).split())[:60],
)
def test_outliers_score_high_and_the_users_object_is_untouched(estimator):
    before = pickle.dumps(estimator)
    detector = pickle.loads(pickle.dumps(adopt(estimator, {}, 0).fit(X)))
    assert detector.decision_scores_.argmax() == 80
    assert_array_equal(detector.outlier_score(X), detector.decision_scores_)
    assert_array_equal(detector.predict(NEW), [1, -1])
    assert pickle.dumps(estimator) == before


def test_training_scores_are_the_librarys_own():
    lof = oa.analyze(X, LocalOutlierFactor(), params={"n_neighbors": 7}, scale="none").scores
    assert_allclose(lof, -LocalOutlierFactor(7).fit(X).negative_outlier_factor_)
    assert_allclose(oa.analyze(X, KNN(), scale="none").scores, KNN().fit(X).decision_scores_)


@pytest.mark.parametrize(
    "make",
    [
        lambda **seed: IsolationForest(n_estimators=10, **seed),
        lambda **seed: make_pipeline(IForest(n_estimators=10, **seed)),
        lambda **seed: create("iforest", **seed),
    ],
)
def test_the_seed_applies_unless_the_detector_has_its_own(make):
    def scores(detector, seed):
        return adopt(detector, {}, seed).fit(X).decision_scores_

    assert_array_equal(scores(make(), 5), scores(make(random_state=5), 1))
    assert not np.array_equal(scores(make(), 5), scores(make(), 6))


def test_a_density_of_zero_becomes_the_highest_finite_score():
    detector = adopt(KernelDensity(kernel="tophat"), {}, 0).fit(X)
    assert detector.decision_scores_.max() < detector.outlier_score(NEW)[1] < np.inf


@pytest.mark.parametrize("thing", [KMeans(), LogisticRegression(), StandardScaler(), 3, None])
def test_refuses_what_is_no_detector(thing):
    with pytest.raises(oa.InputError, match=f"^{type(thing).__name__} is not an outlier detector"):
        adopt(thing, {}, 0)


class Silent(KernelDensity):
    def score_samples(self, X):
        return np.full(len(X), np.nan)


@pytest.mark.parametrize(
    ("estimator", "params", "message"),
    [
        (GaussianMixture(500), {}, "^GaussianMixture failed: .*n_components"),
        (OneClassSVM(), {"depth": 3}, "^OneClassSVM failed: .*'depth'"),
        (Silent(), {}, "^Silent gave no score for 81 of 81 rows"),
    ],
)
def test_a_failure_is_one_line_that_names_the_detector(estimator, params, message):
    with pytest.raises(oa.InputError, match=message) as raised:
        adopt(estimator, params, 0).fit(X)
    assert "\n" not in str(raised.value)


def test_one_of_ours_is_copied_with_the_new_parameters():
    original = create("knn", n_neighbors=3)
    assert adopt(original, {"n_neighbors": "4"}, 0).fit(X).n_neighbors == 4
    assert vars(original) == vars(create("knn", n_neighbors=3))


def test_only_our_own_detectors_are_built_in():
    assert built_in("lof") and built_in(create("lof"))
    assert not any(map(built_in, ["unheard_of", KNN(), adopt(KNN(), {}, 0)]))


@pytest.mark.parametrize(
    ("key", "params", "message"),
    [
        ("lfo", {}, "no detector 'lfo'. Choose from: .*lof"),
        ("hbos", {"bins": 3}, "hbos has no parameter 'bins'. Its parameters are: n_bins"),
        ("hbos", {"n_bins": "2.5"}, "n_bins must be a whole number, at least 2"),
        ("hbos", {"random_state": "-1"}, "random_state must be a whole number"),
    ],
)
def test_create_says_what_is_wrong(key, params, message):
    with pytest.raises(oa.InputError, match=message):
        create(key, **params)


PLUG_IN = '''
from sklearn.neighbors import LocalOutlierFactor
from outlier_app.detectors import Detector, Info

class Size(Detector):
    """Large rows are outlying."""
    info = Info(key="size", name="Size", family="Your own")
    def _fit(self, X): pass
    def _score(self, X): return abs(X).sum(axis=1)

narrow = LocalOutlierFactor(5)
'''
ENTRY_POINTS = """
[outlier_app.detectors]
size = extra:Size
narrow = extra:narrow
envelope = sklearn.covariance:EllipticEnvelope
missing = no_such_module:Detector
useless = sklearn.cluster:KMeans
lof = extra:narrow
"""
USE_PLUG_INS = """
import multiprocessing
import numpy as np
from outlier_app import detectors

def fit(key):
    X = np.r_[np.random.default_rng(0).normal(size=(50, 2)), [[8, 8]]]
    return detectors.create(key).fit(X)

if __name__ == "__main__":
    added = [key for key in detectors.keys() if not detectors.built_in(key)]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        for fitted in pool.map(fit, added):
            print(fitted.info.key, fitted.decision_scores_.argmax(), *fitted.predict([[9, -9]]))
"""


def test_plug_ins_work_in_a_spawned_process_and_broken_ones_are_left_out(tmp_path):
    metadata = tmp_path / "extra-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: extra\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)
    (tmp_path / "extra.py").write_text(PLUG_IN)
    (tmp_path / "use.py").write_text(USE_PLUG_INS)
    run = subprocess.run([sys.executable, tmp_path / "use.py"], capture_output=True, text=True)
    assert sorted(run.stdout.splitlines()) == ["envelope 50 -1", "narrow 50 -1", "size 50 -1"], run
    for name in ("missing", "useless", "lof"):
        assert f"plug-in {name!r} was left out" in run.stderr
