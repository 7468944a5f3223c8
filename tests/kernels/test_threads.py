import threading

import numpy as np
import pandas as pd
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


@pytest.mark.parametrize("is_series", [False, True])
def test_threads_give_the_same_scores(monkeypatch, is_series):
    random = np.random.default_rng(0)
    day, shop = np.divmod(np.arange(600), 6)
    frame = pd.DataFrame(random.normal(50, 3, (600, 3)) + 9 * shop[:, None], columns=list("abc"))
    frame["shop"] = np.array(list("uvwxyz"))[shop]
    frame.loc[5, "b"], frame.loc[20:26, "c"] = 400, -999
    if is_series:
        frame["day"] = np.datetime64("2024-01-01") + day
    in_turn = oa.analyze(frame)
    monkeypatch.setattr(checks, "LARGE_TABLE", 0)
    monkeypatch.setattr(threads, "FEWEST_SHARED_ROWS", 0)
    shared = oa.analyze(frame)
    assert in_turn.flags[5] and bool(in_turn.preparation.shape.measures) == is_series
    assert (shared.scores == in_turn.scores).all() and shared.notes == in_turn.notes
