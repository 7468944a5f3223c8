"""Small series for the tests in this folder."""

import numpy as np
import pandas as pd

from benchmarks.generated_series import matches


def noise(rows, level=100, spread=3, seed=0):
    return np.random.default_rng(seed).normal(level, spread, rows).round(2)


def series(values, frequency="D", start="2023-01-02", zone=None):
    times = pd.date_range(start, periods=len(values), freq=frequency, tz=zone)
    return pd.DataFrame({"time": times, "value": values})


def spans(result):
    """The kind, start and end of each incident, in the order of time."""
    found = result.incidents.sort_values("start")
    return list(found[["kind", "start", "end"]].itertuples(index=False, name=None))


def assert_only_planted(incidents, planted, step, others=0):
    """Each is one incident of its kind, which starts and ends within a step of it."""
    for each in planted:
        (found,) = incidents[matches(incidents, each, 3 * step)].itertuples()
        assert found.kind == each.kind
        assert abs(found.start - each.start) <= step and abs(found.end - each.end) <= step
    assert len(incidents) == len(planted) + others
