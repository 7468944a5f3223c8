"""What a job loads, and that loading less changes nothing for users. Each needs a new process."""

import gc
import subprocess
import sys

from outlier_app.importing import import_quickly, when_imported

JOB = """
import sys
from outlier_app.cli import run

assert run(["score", "orders.csv", "-o", "out.csv"]) == 0
print(*sys.modules)
"""

ESTIMATOR = """
import pickle, sys
import numpy as np
import outlier_app as oa

result = oa.analyze("stars")
detector = pickle.loads(pickle.dumps(result.detector))
assert "sklearn" not in sys.modules and "pydantic" not in sys.modules
{first_use}
from sklearn.base import BaseEstimator, clone, is_outlier_detector

assert isinstance(detector, BaseEstimator) and is_outlier_detector(detector)
assert (clone(detector).fit(result.matrix).decision_scores_ == detector.decision_scores_).all()
np.testing.assert_equal(detector.n_features_in_, 2)
"""


def python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_scoring_a_csv_loads_no_library_that_it_does_not_use(tmp_path):
    lines = (f"{row * 7 % 23},{'abc'[row % 3]},{row * row % 31}.5\n" for row in range(60))
    (tmp_path / "orders.csv").write_text("units,kind,price\n" + "".join(lines))
    loaded = set(python(JOB, tmp_path).split())
    assert "numba" in loaded
    assert not loaded & {"sklearn", "scipy.stats", "pydantic", "plotly", "numpy.f2py.rules"}


def test_a_detector_is_an_estimator_once_scikit_learn_is_imported(tmp_path):
    python(ESTIMATOR.format(first_use=""), tmp_path)


def test_a_detector_has_an_estimators_methods_before_that(tmp_path):
    use = "assert repr(detector.set_params(contamination=0.2)) == 'Auto(contamination=0.2)'"
    python(ESTIMATOR.format(first_use=use), tmp_path)


def test_an_action_follows_the_import_and_the_collector_comes_back(tmp_path, monkeypatch):
    (tmp_path / "watched.py").write_text("import gc\nCOLLECTING = gc.isenabled()\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    seen = []
    when_imported("watched", lambda module: seen.append(module.COLLECTING))
    assert seen == []
    import_quickly("watched")
    when_imported("watched", lambda module: seen.append("again"))
    del sys.modules["watched"]
    assert seen == [False, "again"] and gc.isenabled()
