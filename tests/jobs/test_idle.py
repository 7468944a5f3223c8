import queue
import threading
from functools import partial

from outlier_app.jobs import idle


def test_the_newest_steps_run_in_turn_and_a_failure_stops_none(monkeypatch):
    monkeypatch.setattr(idle, "REST_SECONDS", 0.01)
    worker, done, gate = idle.Idle(), queue.Queue(), threading.Event()
    worker.offer([lambda: (done.put("first"), gate.wait(30)), partial(done.put, "outdated")])
    assert done.get(timeout=30) == "first"
    worker.offer([lambda: 1 / 0, partial(done.put, "newest")])
    gate.set()
    assert done.get(timeout=30) == "newest"
