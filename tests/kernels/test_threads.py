import numpy as np
import pytest

import outlier_app as oa
from outlier_app import checks, progress
from outlier_app.kernels import threads


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(threads, "CORES", 2)


def test_work_beside_a_block_stops_when_the_block_is_interrupted():
    def endless():
        while True:
            progress.report("Working")

    with pytest.raises(KeyboardInterrupt), threads.meanwhile(endless, True):
        raise KeyboardInterrupt


def test_its_error_reaches_the_block():
    with pytest.raises(ZeroDivisionError), threads.meanwhile(lambda: 1 / 0, True) as result:
        result()


def test_the_detector_beside_the_checks_gives_the_same_scores(monkeypatch):
    rows = np.random.default_rng(0).normal(size=(300, 3))
    rows[5, 1] = 40
    in_turn = oa.analyze(rows)
    monkeypatch.setattr(checks, "LARGE_TABLE", 0)
    assert in_turn.flags[5] and (oa.analyze(rows).scores == in_turn.scores).all()
