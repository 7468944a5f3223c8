"""Real Dask processes, all on loopback."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest
from distributed import Client

from outlier_app.batch import cluster, executors
from outlier_app.batch.executors import open_executor
from outlier_app.batch.folder import plan_outputs, score_into_folder
from outlier_app.batch.sampling import draw_sample
from outlier_app.batch.stream import Stream
from outlier_app.errors import InputError
from tests.batch.helpers import (
    assert_scored,
    checked_invoices,
    model,
    parts,
    read,
    saved,
    write_parts,
)

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

# Holds a worker with a part half written, so that the test can be sure to kill it mid-run.
STALL = """
import pathlib, threading
from outlier_app.batch.stream import Stream
def yield_and_stall(self, format, frames=Stream.frames):
    yield next(frames(self, format))
    pathlib.Path("stalled").touch()
    threading.Event().wait()
Stream.frames = yield_and_stall
"""


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def dask(tmp_path):
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *ON_LOOPBACK]
        started.append(subprocess.Popen(command, cwd=tmp_path))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def scheduler(dask, tmp_path):
    """The address of a scheduler without workers, and its process."""
    file = tmp_path / "scheduler.json"
    process = dask("scheduler", "--port", "0", "--scheduler-file", file)
    wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    return json.loads(file.read_text())["address"], process


def test_a_killed_worker_costs_no_row_and_repeats_none(dask, scheduler, tmp_path):
    address, _ = scheduler
    frame = write_parts(tmp_path / "in", [200] * 8, ".parquet")
    source, out = parts(tmp_path / "in"), tmp_path / "out"
    (tmp_path / "stall.py").write_text(STALL)
    worker = ["worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path]
    dask(*worker)
    victim = dask(*worker, "--preload", "stall.py")
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=180)

    def kill_when_stalled():
        wait_until((tmp_path / "stalled").exists)
        finished = len(list(out.glob("*.parquet")))
        victim.kill()
        return finished

    with open_executor(address) as runner, ThreadPoolExecutor(1) as thread:
        finished_at_the_kill = thread.submit(kill_when_stalled)
        outcome, _ = score_into_folder(model(), plan_outputs(source, out), runner, False)
        assert finished_at_the_kill.result() < 8
        assert outcome.counts.rows == 1600
        assert_scored(read(*out.glob("*.parquet")), frame)
        assert not list(out.rglob("*.unfinished"))
        assert score_into_folder(model(), plan_outputs(source, out), map, False)[1] == 8

        for name, each in {"dask.csv": runner, "here.csv": map}.items():
            Stream(model(), source, each, False).write(tmp_path / name)
        assert (tmp_path / "dask.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
        there, here = (draw_sample(source, 50, 0, each).frame for each in (runner, map))
        assert there.equals(here)

        frame.drop(columns="y").to_parquet(source[3].path)
        with pytest.raises(InputError, match=r"part-03.*y"):
            score_into_folder(model(), plan_outputs(source, out), runner, False)


def test_a_cluster_without_workers_or_scheduler_is_an_error(scheduler, monkeypatch):
    address, process = scheduler
    monkeypatch.setattr(cluster, "WAIT_FOR_WORKERS_SECONDS", 1)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    with open_executor(address) as runner:
        with pytest.raises(InputError, match="no workers"):
            next(runner(partial(pow, 2), [3]))
        process.kill()
        process.wait()
        with pytest.raises(InputError, match="connection to the Dask scheduler was lost"):
            next(runner(partial(pow, 2), [3]))


def test_the_checks_give_the_same_files_on_dask(tmp_path):
    fitted = checked_invoices(tmp_path / "in.csv")
    here = Stream(saved(fitted), parts(tmp_path / "in.csv"), map, False, with_findings=True)
    here.write(tmp_path / "here.csv")
    with open_executor("local") as runner:
        there = Stream(here.model, here.parts, runner, False, with_findings=True)
        there.write(tmp_path / "dask.csv")
    assert (tmp_path / "dask.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
    assert read(tmp_path / "dask.csv")["outlier_flag"].tolist() == fitted.flags.tolist()
    assert there.findings().equals(here.findings())
    assert there.outcome == here.outcome


def test_local_listens_on_loopback_only():
    def listening():
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [each for process in processes for each in process.net_connections()]
        return {each.laddr for each in sockets if each.status == psutil.CONN_LISTEN}

    before = listening()
    with open_executor("local") as runner:
        assert list(runner(partial(pow, 2), range(20))) == [2**power for power in range(20)]
        assert {address.ip for address in listening() - before} == {"127.0.0.1"}


@pytest.mark.parametrize("accepts", [False, True])
def test_a_closed_or_silent_port_is_named(monkeypatch, accepts):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        if accepts:
            unused.listen()
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match=f"answers at '{address}'"), open_executor(address):
            pass


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(executors, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="dask extra"), open_executor("local"):
        pass
