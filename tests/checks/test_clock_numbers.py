"""Times of day stored as whole numbers, as in a timetable."""

import numpy as np
import pandas as pd

import outlier_app as oa

from .tables import ROW, sole_fault, with_cell


def timetable(rows=2000):
    random = np.random.default_rng(0)
    departures = random.integers(6 * 60, 23 * 60, rows)
    times = {"dep_time": departures, "arr_time": departures + random.integers(100, 140, rows)}
    return pd.DataFrame({name: own // 60 % 24 * 100 + own % 60 for name, own in times.items()})


def test_an_arrival_after_midnight_is_ordinary():
    table = timetable()
    assert (table["arr_time"] < 100).sum() > 20
    assert oa.analyze(table).flags.sum() <= 2


def test_a_wrong_time_is_repaired_in_the_same_form_by_a_saved_model(tmp_path):
    table = with_cell(with_cell(timetable(), "dep_time", 2245), "arr_time", 1245)
    result = oa.analyze(table)
    finding = sole_fault(result)
    assert (finding["column"], finding["expected"]) in {("arr_time", 45), ("dep_time", 1045)}
    result.save(tmp_path / "times.model")
    applied = oa.load_model(tmp_path / "times.model").apply(table)
    assert applied.flags[ROW]
    assert np.allclose(applied.scores, result.scores)
