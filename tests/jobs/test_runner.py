import gc
import os
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from outlier_app.errors import InputError
from outlier_app.jobs import runner as running
from outlier_app.jobs.cache import Cache
from outlier_app.jobs.runner import Interrupted, Pending, Runner, Task
from tests.jobs import work

PATIENCE = 60


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    started = Runner(Cache(10**6), tmp_path_factory.mktemp("jobs"), warm_up=gc.enable)
    yield started
    started.close()


def start_waiting(runner, gate, client, heavy=False):
    """A job that runs until `gate` exists, and the process that it runs in."""
    task = Task(gate, partial(work.wait_for, gate), "Queued", heavy)
    for _ in range(PATIENCE * 20):
        with pytest.raises(Pending) as pending:
            runner.result(task, client, wait=0.05)
        if (progress := pending.value.progress).preview:
            assert (progress.stage, progress.fraction) == ("Waiting", 0.5)
            return task, psutil.Process(progress.preview)
    raise AssertionError("The job never started.")


def test_a_result_comes_from_another_process_and_then_from_the_cache(runner):
    pid = runner.result(Task("pid", os.getpid, ""), "tab", PATIENCE)
    assert pid != os.getpid()
    assert runner.result(Task("pid", work.refuse, ""), "tab") == pid


def test_what_a_job_prints_does_not_disturb_its_answer(runner):
    assert runner.result(Task("chatter", work.chatter, ""), "tab", PATIENCE) == "clean"


@pytest.mark.parametrize(
    ("job", "message"), [(work.refuse, "No such thing"), (work.exhaust_memory, "more memory")]
)
def test_a_failure_is_a_message(runner, job, message):
    with pytest.raises(InputError, match=message):
        runner.result(Task(job, job, ""), "tab", PATIENCE)


def test_a_job_stops_only_when_nobody_wants_it(runner, tmp_path):
    task, process = start_waiting(runner, tmp_path / "shared", "first")
    start_waiting(runner, tmp_path / "shared", "second")
    runner.keep_only("first")
    with pytest.raises(Pending):
        runner.result(task, "second", wait=1)
    assert process.is_running()
    runner.keep_only("second")
    assert psutil.wait_procs([process], PATIENCE)[1] == []


def test_a_lost_job_stays_failed_until_it_is_retried(runner, tmp_path):
    task, process = start_waiting(runner, tmp_path / "gate", "tab")
    process.kill()
    for _ in range(2):
        with pytest.raises(Interrupted, match="worker stopped"):
            runner.result(task, "tab", PATIENCE)
        (tmp_path / "gate").touch()
    runner.forget_failures("tab")
    assert runner.result(task, "tab", PATIENCE) == "through"


def test_heavy_jobs_leave_a_worker_for_light_ones(runner, tmp_path):
    for name in "ab":
        start_waiting(runner, tmp_path / name, "heavy", heavy=True)
    with pytest.raises(Pending):
        runner.result(Task("third", os.getpid, "", heavy=True), "heavy", wait=0.3)
    assert runner.result(Task("light", work.chatter, ""), "light", PATIENCE) == "clean"
    runner.keep_only("heavy")


def test_no_worker_starts_or_warms_up_beside_a_job(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "QUIET_SECONDS", 0.2)
    monkeypatch.setattr(running, "WORKERS", 2)
    warm_up = partial(work.warm_in_two_steps, tmp_path)
    with closing(Runner(Cache(10**6), tmp_path, warm_up)) as runner:
        task, process = start_waiting(runner, tmp_path / "gate", "tab")
        with pytest.raises(Pending):
            runner.result(task, "tab", wait=1.5)
        assert [path.name for path in tmp_path.iterdir()] == [f"first-{process.pid}"]
        (tmp_path / "gate").touch()
        deadline = time.monotonic() + PATIENCE
        while len(list(tmp_path.glob("second-*"))) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.05)
