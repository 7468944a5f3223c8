import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from outlier_app.jobs.cache import LEAST_BUDGET, Cache
from outlier_app.ui import services


def test_the_least_recently_used_entry_goes_first():
    cache = Cache(limit=2000, grace=-1)
    cache.put("old", np.zeros(100))
    cache.put("unused", pd.DataFrame({"a": np.zeros(100)}))
    cache.get("old")
    cache.put("new", np.zeros(100))
    assert cache.size == 1600
    assert len(cache.get("old")) == 100
    with pytest.raises(KeyError):
        cache.get("unused")


def test_a_shared_array_counts_once_for_as_long_as_anything_holds_it():
    cache, shared = Cache(limit=10**6), np.zeros(1000)
    cache.put("matrix", shared)
    cache.put("result", SimpleNamespace(parts=[{0: shared}], scores=np.zeros(10)))
    assert 8080 <= cache.size < 8500
    cache.put("matrix", None)
    assert 8080 <= cache.size < 8500
    cache.put("result", None)
    assert cache.size == 0


def test_what_is_in_use_stays_past_the_budget():
    cache = Cache(limit=1, grace=3600)
    first = cache.remember("table", lambda: np.zeros(100))
    cache.put("matrix", np.zeros(100))
    assert cache.remember("table", lambda: None) is first


def holder(texts):
    return lambda: texts


@pytest.mark.parametrize(
    "keep",
    [
        list,
        "".join,
        dict.fromkeys,
        holder,
        pd.Index,
        pd.Categorical,
        lambda texts: np.array(texts, object),
        lambda texts: pd.Series(texts, dtype=object),
        lambda texts: pd.DataFrame({"a": texts}),
        lambda texts: pd.DataFrame({"a": texts}, dtype=object),
        lambda texts: pd.DataFrame({"a": texts}, dtype="category"),
        lambda texts: pd.DataFrame(index=texts),
        lambda texts: [SimpleNamespace(sentence=text) for text in texts],
    ],
)
def test_text_counts_with_its_length(keep):
    cache = Cache(limit=10**9)
    cache.put("texts", keep([f"{row:01000}" for row in range(1000)]))
    assert 1_000_000 <= cache.size < 1_500_000


def test_a_view_counts_as_the_array_that_it_keeps_alive():
    cache = Cache(limit=10**9)
    cache.put("column", np.zeros((1000, 10))[:, 0])
    assert cache.size == 80_000


def test_the_cache_grows_with_the_size_of_a_table_and_not_with_their_number():
    cache, megabyte = Cache(limit=10**11, grace=-1), 2**20
    for upload in range(30):
        cache.put(upload, np.zeros(20 * megabyte, np.uint8))
    assert LEAST_BUDGET / 2 < cache.size <= LEAST_BUDGET
    for step in ("table", "prepared", "fit", "result"):
        cache.put(step, np.zeros(200 * megabyte, np.uint8))
    assert len(cache.get("table")) == 200 * megabyte


def test_a_server_sizes_its_cache_by_its_container(monkeypatch):
    monkeypatch.setattr(services, "total_memory", lambda: 4000)
    monkeypatch.setattr(services, "Runner", lambda *_: None)
    running = services.Services()
    running.files.close()
    assert running.cache._limit == 1000


def test_threads_that_ask_at_once_share_one_making():
    cache, made = Cache(limit=10**6), []

    def make():
        made.append(object())
        time.sleep(0.05)
        return made[-1]

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: cache.remember("key", make), range(4)))
    assert found == made * 4


def test_an_entry_within_another_still_counts_once_it_is_dropped():
    cache, inner = Cache(limit=10**9), SimpleNamespace(values=np.zeros(1000))
    cache.put("inner", inner)
    cache.put("outer", [inner])
    cache.put("inner", None)
    assert cache.size == 8000
