"""What the base class and the registry do for every detector."""

import doctest
import importlib
import pkgutil
import subprocess
import sys

import numpy as np
import pytest

import outlier_app as oa
from outlier_app.detectors import Detector, Info, _base, create
from tests.detectors.registry import KEYS, normal


class Position(Detector):
    """Scores a training row by its position, and any new row -1."""

    def _fit(self, X):
        self.new_score_ = -1.0
        return np.arange(len(X), dtype=float)

    def _score(self, X):
        return np.full(len(X), self.new_score_)


# Set outside the class, so that other tests do not find it in the registry.
Position.info = Info(key="position", name="Position", family="Your own", exact_rows=5)
ROWS = [[0.0, 1], [2, 3], [-0.0, 1], [3, 2], [2, 3]]


def test_identical_rows_get_the_mean_of_their_scores():
    assert Position().fit(ROWS).decision_scores_.tolist() == [1, 2.5, 1, 3, 2.5]


def test_only_a_row_equal_to_a_training_row_gets_its_training_score():
    rows = [[3, 2], [3, np.nextafter(2, 3)], [0, 3], [2, 3], [1, 0]]
    assert Position().fit(ROWS).outlier_score(rows).tolist() == [3, -1, -1, 2.5, -1]


def test_sampling_starts_one_row_above_the_exact_size():
    assert Position().fit(normal(5)).notes_ == []
    sampled = Position().fit(normal(6))
    assert "sample of 5" in sampled.notes_[0]
    assert sorted(sampled.decision_scores_) == [-1, 0, 1, 2, 3, 4]


def test_a_users_detector_is_restored_without_declaring_its_attributes():
    restored = Position().restore(Position().fit(ROWS).state())
    assert restored.outlier_score([[3, 2], [9, 9]]).tolist() == [3, -1]


def test_only_declared_attributes_are_stored_and_accepted():
    lof = create("lof").fit(normal(30))
    lof.extra_ = 1
    state = lof.state()
    assert "extra_" not in state
    for name in ("extra_", "n_neighbors", "_score"):
        with pytest.raises(ValueError, match=f": {name}$"):
            create("lof").restore(state | {name: 1})
    for name in state:
        with pytest.raises(ValueError, match=f": {name}$"):
            create("lof").restore({other: state[other] for other in state.keys() - {name}})


def test_every_detector_in_the_package_is_found_by_its_key():
    for module in pkgutil.iter_modules(oa.detectors.__path__):
        importlib.import_module(f"outlier_app.detectors.{module.name}")
    built_in = {key for key, each in _base.REGISTRY.items() if _base.is_built_in(each)}
    assert built_in == set(KEYS)


IMPORTS = """
import sys
import outlier_app as oa

class Mine(oa.detectors.Detector):
    info = oa.detectors.Info(key="hbos", name="Mine", family="Your own")

print(oa.analyze("stars", "hbos").detector.info.name)
names = (name.rpartition(".")[2] for name in sys.modules if "outlier_app.detectors." in name)
print(*(name for name in names if not name.startswith("_")))
print(*oa.detectors.keys())
"""


def test_analyze_imports_only_the_detector_it_needs():
    run = subprocess.run([sys.executable, "-c", IMPORTS], capture_output=True, text=True)
    assert run.stdout.splitlines() == ["Histograms (HBOS)", "histograms", " ".join(KEYS)], run


@pytest.mark.parametrize("module", [oa.detectors, _base])
def test_docstring_examples_run(module):
    failed, attempted = doctest.testmod(module, extraglobs={"oa": oa, "np": np})
    assert attempted and not failed
