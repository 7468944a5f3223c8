import threading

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


@pytest.mark.parametrize("rows", [1, threads.FEWEST_SHARED_ROWS])
def test_items_keep_their_order_and_report_progress(rows):
    with progress.listening((steps := []).append):
        assert threads.map_items(abs, [-3, 1, -2, 0], rows, "Working") == [3, 1, 2, 0]
    assert [each.fraction for each in steps] == [0.25, 0.5, 0.75, 1]
    assert threads.map_items(abs, [], rows) == []


def test_work_beside_a_block_takes_every_core_once_it_is_awaited():
    both, alone = threading.Barrier(2, timeout=30), threading.Event()

    def work():
        first = set(threads.in_blocks(lambda *_: threading.get_ident(), 50, 1))
        alone.set()
        threads._thread.awaited.wait(30)
        return len(first), sorted(threads.in_blocks(lambda *_: both.wait(), 2, 1))

    with threads.meanwhile(work, True) as result:
        alone.wait(30)
        assert result() == (1, [0, 1])


def test_the_detector_beside_the_checks_gives_the_same_scores(monkeypatch):
    rows = np.random.default_rng(0).normal(size=(300, 3))
    rows[5, 1] = 40
    in_turn = oa.analyze(rows)
    monkeypatch.setattr(checks, "LARGE_TABLE", 0)
    assert in_turn.flags[5] and (oa.analyze(rows).scores == in_turn.scores).all()
