"""Large objects reach the workers through files, once, and leave nothing behind."""

import gc
import io
import pickle
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

from outlier_app.checks import fit_checks
from outlier_app.jobs import sharing, worker
from outlier_app.jobs.cache import Cache
from outlier_app.jobs.runner import Pending, Runner, Task
from outlier_app.jobs.sharing import SharedFiles
from outlier_app.prepare.fitting import prepare
from outlier_app.settings import Settings
from outlier_app.table import Table
from tests.jobs import work

PATIENCE = 60
ROWS = 100_000


@pytest.fixture
def cache():
    return Cache(10**9)


@pytest.fixture
def runner(cache, tmp_path):
    running = Runner(cache, tmp_path, warm_up=int)
    yield running
    running.close()


def run(runner, key, *call):
    return runner.result(Task(key, partial(*call), ""), "tab", PATIENCE)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        gc.collect()
        time.sleep(0.02)


def mixed_frame():
    random = np.random.default_rng(0)
    return pd.DataFrame(random.normal(size=(ROWS, 3)), columns=list("abc")).assign(
        word=random.choice(["red", "green"], ROWS),
        day=pd.Timestamp("2020") + pd.to_timedelta(random.integers(0, 999, ROWS), "D"),
    )


def test_a_table_crosses_once_and_is_counted_once(runner, cache, tmp_path, monkeypatch):
    sizes, send = [], worker._send

    def counting(message, pipe):
        sizes.append(len(message))
        send(message, pipe)

    monkeypatch.setattr(worker, "_send", counting)
    frame = mixed_frame()
    table = cache.remember("table", lambda: Table(frame, original=frame.astype(object)))
    alone = cache.size
    prepared = run(runner, "prepared", prepare, table, Settings())
    assert prepared.table.frame is frame
    assert prepared.table.original is table.original
    assert cache.size < alone + 3 * prepared.matrix.nbytes

    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("shared-*")}
    for detector in ("mahalanobis", "pca"):
        settings = Settings(detector=detector)
        scores = run(runner, detector, fit_checks, prepared, settings).evidence[0].strengths
        assert scores == pytest.approx(fit_checks(prepared, settings).evidence[0].strengths)
    assert max(sizes) < 10_000
    now = {path: path.stat() for path in tmp_path.glob("shared-*")}
    assert all(now.pop(path).st_mtime_ns == changed for path, changed in written.items())
    assert max(status.st_size for status in now.values()) < prepared.matrix.nbytes


def test_a_file_goes_when_its_object_leaves_the_cache(runner, cache, tmp_path):
    assert run(runner, "ones", np.ones, ROWS).sum() == ROWS
    assert len(list(tmp_path.glob("shared-*"))) == 1
    cache.put("ones", None)
    wait_until(lambda: not list(tmp_path.glob("shared-*")))


def test_a_cancelled_worker_leaves_no_file(runner, tmp_path):
    with pytest.raises(Pending):
        runner.result(Task("stuck", work.answer_halfway, ""), "tab")
    wait_until(lambda: list(tmp_path.glob("shared-*")))
    runner.keep_only("tab")
    wait_until(lambda: not list(tmp_path.glob("shared-*")))


@pytest.mark.parametrize("smallest_mapped", [0, 2**40])
def test_a_receiver_gets_equal_values_that_it_cannot_spoil(tmp_path, monkeypatch, smallest_mapped):
    monkeypatch.setattr(sharing, "SMALLEST_MAPPED", smallest_mapped)
    frame, strided, held = mixed_frame(), np.arange(2.0 * ROWS)[::2], []
    message = SharedFiles(tmp_path).dumps((frame, strided, np.zeros(ROWS)), held)
    for _ in range(2):
        received = SharedFiles(tmp_path, owner=False).load(io.BytesIO(message))
        pd.testing.assert_frame_equal(received[0], frame)
        assert (received[1] == strided).all()
        assert not received[2].any()
        received[2][:] = 1


def test_without_room_for_files_the_message_holds_everything(tmp_path):
    message = SharedFiles(tmp_path / "absent").dumps(np.ones(ROWS), [])
    assert pickle.loads(message).sum() == ROWS


def test_a_table_still_crosses_after_its_model_was_saved(runner):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 40))).add_prefix("v")
    prepared = run(runner, "prepared", prepare, Table(frame), Settings(detector="pca"))
    prepared.preparation.anonymous()  # lets go of a sample that has a file of its own
    gc.collect()
    assert run(runner, "pca", fit_checks, prepared, Settings(detector="pca")).evidence
