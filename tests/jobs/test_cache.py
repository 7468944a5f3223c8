from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from outlier_app.jobs.cache import Cache


def test_the_least_recently_used_entry_goes_first():
    cache = Cache(budget=2000, grace=-1)
    cache.put("old", np.zeros(100))
    cache.put("unused", pd.DataFrame({"a": np.zeros(100)}))
    cache.get("old")
    cache.put("new", np.zeros(100))
    assert cache.size == 1600
    assert len(cache.get("old")) == 100
    with pytest.raises(KeyError):
        cache.get("unused")


def test_a_shared_array_counts_once_for_as_long_as_anything_holds_it():
    cache, shared = Cache(budget=10**6), np.zeros(1000)
    cache.put("matrix", shared)
    cache.put("result", SimpleNamespace(parts=[{"matrix": shared}], scores=np.zeros(10)))
    assert cache.size == 8080
    cache.put("matrix", None)
    assert cache.size == 8080
    cache.put("result", None)
    assert cache.size == 0


def test_what_is_in_use_stays_past_the_budget():
    cache = Cache(budget=1, grace=3600)
    first = cache.remember("table", lambda: np.zeros(100))
    cache.put("matrix", np.zeros(100))
    assert cache.remember("table", lambda: None) is first
