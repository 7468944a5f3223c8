"""PyOD's detectors here, by name or as objects, and ours in PyOD's ensembles."""

import importlib
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models import sod
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD
from pyod.models.knn import KNN
from pyod.models.lscp import LSCP
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import outlier_app as oa
from outlier_app import cli
from outlier_app.comparison.contenders import read_contender, write_contender
from outlier_app.detectors import adopt, create, for_pyod, get, pyod_keys
from outlier_app.reproduce import command_line
from outlier_app.settings import Settings
from tests.detectors.registry import normal

X = np.r_[normal(60, 3), [[0, 9, 0]]]
NEW = np.r_[normal(3, 3, seed=1) / 4, [[8, 9, 7]]]
BY_BATCH = "CD", "COF", "COPOD", "ECOD", "LMDD", "ROD", "SOD", "SOS"

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def uncompiled_sod(monkeypatch):
    monkeypatch.setattr(sod, "_snn_imp", sod._snn_imp.py_func)  # compiling it takes many seconds


def pyods_own(key):
    name = key.removeprefix("pyod:")
    estimator = getattr(importlib.import_module(f"pyod.models.{name.lower()}"), name)()
    seed = {"random_state": 3} if "random_state" in estimator.get_params() else {}
    return clone(estimator.set_params(**seed))


@pytest.mark.parametrize("key", pyod_keys())
def test_a_name_gives_pyods_own_scores_and_new_rows_do_not_affect_each_other(key):
    detector = pickle.loads(pickle.dumps(adopt(key, {}, 3).fit(X)))
    assert_allclose(detector.decision_scores_, pyods_own(key).fit(X).decision_scores_)
    assert detector.scores_by_batch == (key.removeprefix("pyod:") in BY_BATCH)
    together = detector.outlier_score(NEW)
    assert_allclose(together, [detector.outlier_score([row])[0] for row in NEW])
    assert_allclose(together, detector.outlier_score(np.r_[NEW, NEW * 5])[: len(NEW)])
    assert together.argmax() == 3


@pytest.mark.parametrize("key", pyod_keys())
def test_the_declared_defaults_are_pyods(key):
    declared = {name: each.default for name, each in get(key).parameters().items()}
    assert declared == {name: getattr(pyods_own(key), name) for name in declared}


def test_a_new_row_scores_as_it_would_in_the_table():
    expected = create("pyod:COF").fit(np.r_[X, NEW[3:]]).decision_scores_[-1]
    assert create("pyod:COF").fit(X).outlier_score(NEW)[3] == pytest.approx(expected)


@pytest.mark.parametrize("rows", [X, normal(50_000, 1)], ids=["small", "large"])
@pytest.mark.parametrize("estimator", [COPOD(), make_pipeline(StandardScaler(), ECOD())])
def test_scoring_by_batch_is_noticed_in_any_object(estimator, rows):
    assert adopt(estimator, {}, 0).fit(rows).scores_by_batch


def test_an_ensemble_that_draws_as_it_scores_gives_a_row_one_score():
    rows, new = normal(80, 6), normal(40, 6, seed=1)
    detector = adopt(LSCP([KNN(n_neighbors=k) for k in (1, 5, 30)]), {}, 0).fit(rows)
    assert_array_equal(detector.outlier_score(new), detector.outlier_score(new[::-1])[::-1])
    assert not detector.scores_by_batch


@pytest.mark.parametrize("name", BY_BATCH)
def test_a_reason_names_the_odd_column_whatever_is_explained_beside_it(name):
    result = oa.analyze(pd.DataFrame(X, columns=list("abc")), f"pyod:{name}", top=10)
    alone, first = result.explain(60), result.explain_rows(np.array([60, 1, 2]))[0]
    assert alone.index[0] == "b" and alone["b"] > 0.8
    assert alone.equals(first.shares)
    assert any("it has no contour" in note for note in result.notes)


@pytest.mark.parametrize(("key", "contours"), [("pyod:KNN", 2), ("pyod:ECOD", 0)])
def test_only_scores_from_a_fitted_model_make_a_contour(key, contours):
    traces = oa.analyze(X[:, :2], key).plot().data
    assert [each.type for each in traces].count("contour") == contours


def test_an_applied_model_scores_a_row_alike_in_any_table():
    model = oa.Model.of(oa.analyze(X, "pyod:COPOD"))
    assert_allclose(model.apply(NEW).scores[:2], model.apply(NEW[:2]).scores)


def test_work_past_a_limit_is_refused():
    with pytest.raises(oa.InputError, match="PyOD SOS takes up to 3,000 rows"):
        create("pyod:SOS").fit(normal(3001))
    with pytest.raises(oa.InputError, match="PyOD ROD takes up to 3 rows"):
        create("pyod:ROD").fit(normal(50, 100))
    with pytest.raises(oa.InputError, match="it takes up to 1,000 new rows"):
        create("pyod:ECOD").fit(normal(2000)).outlier_score(normal(1001, seed=1))


@pytest.mark.parametrize("key", ["pyod:copod", "pyod:", "pyod:base.BaseDetector", "pyod:XGBOD"])
def test_only_the_listed_names_are_known(key):
    with pytest.raises(oa.InputError, match=r"no detector .* Choose from: pyod:ABOD, "):
        get(key)


def test_pyod_is_not_imported_until_it_is_fitted():
    code = (
        "import sys; from outlier_app import detectors as d;"
        "[d.create(key).summary() for key in d.pyod_keys()]; assert 'pyod' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_colon_in_a_key_starts_no_parameter():
    entry = "pyod:KNN:n_neighbors=3:scale=none"
    read = read_contender(entry, Settings())
    assert (read.detector, read.params, read.scale) == ("pyod:KNN", {"n_neighbors": "3"}, "none")
    assert write_contender(read) == entry


def test_the_terminal_takes_the_names(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(X, columns=list("abc")).to_csv("x.csv", index=False)

    def run(command):
        return cli.run(command.split()), *capsys.readouterr()

    assert run("score x.csv -d pyod:KNN --set n_neighbors=3 --scale none -o out.csv")[0] == 0
    expected = KNN(n_neighbors=3).fit(X).decision_scores_
    assert_allclose(pd.read_csv("out.csv")["outlier_score"], expected, rtol=1e-5)
    table = run("compare x.csv -d pyod:COPOD -d pyod:KNN:n_neighbors=3 -d lof:n_neighbors=5")[1]
    assert "pyod:COPOD" in table and "pyod:KNN (n_neighbors=3)" in table
    assert "\npyod:COPOD " in run("list detectors")[1]
    status, _, error = run("score x.csv -d pyod:COPOD --save x.model")
    assert status == 2 and "Only built-in detectors can be saved, and PyOD COPOD is not" in error
    assert not (tmp_path / "x.model").exists()


def test_the_shown_command_has_the_name():
    result = oa.analyze("stars", "pyod:KNN", params={"method": "mean"})
    assert "-d pyod:KNN --set method=mean" in command_line(result)


def test_the_adapter_ranks_the_right_way_in_an_ensemble():
    ensemble = LSCP([for_pyod("knn", n_neighbors=5), for_pyod(create("lof"))], random_state=0)
    assert clone(ensemble).fit(X).decision_scores_.argmax() == 60
    assert_array_equal(ensemble.fit(X).predict(NEW), [0, 0, 0, 1])
    assert oa.analyze(X, ensemble).scores.argmax() == 60


def test_the_adapter_has_the_detectors_scores_and_parameters():
    adapter = clone(for_pyod("knn", contamination=0.01)).set_params(detector__n_neighbors=3).fit(X)
    own = create("knn", n_neighbors=3).fit(X)
    assert_array_equal(adapter.decision_function(NEW), own.outlier_score(NEW))
    assert_array_equal(np.flatnonzero(adapter.labels_), [60])


def test_an_ensemble_is_refused_a_detector_without_the_adapter():
    with pytest.raises(oa.InputError, match=r"backwards.*for_pyod\(detector\)"):
        LSCP([KNN(), create("lof")]).fit(X)
    fitted = LSCP([KNN(), KNN()]).fit(X)
    fitted.detector_list[1] = create("lof").fit(X)
    with pytest.raises(oa.InputError, match="backwards"):
        fitted.decision_function(NEW)
