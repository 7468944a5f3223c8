import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import outlier_app as oa
from benchmarks.generated_series import CLEAN, clean_series
from tests.series.series_tables import noise, series, spans

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def flagged(table, **settings):
    return np.flatnonzero(oa.analyze(table, **settings).flags).tolist()


@pytest.mark.parametrize("recipe", CLEAN)
def test_a_clean_series_has_no_flags(recipe):
    for rows in (40, 400):
        assert flagged(clean_series(recipe, rows, seed=0)) == []


def test_values_about_zero_are_not_taken_for_subtotals():
    assert flagged(clean_series("own period", 1500, seed=1500)) == []


@pytest.mark.parametrize("rows", [[0], [199], range(6), range(100, 105), range(195, 200)])
def test_a_dip_in_a_trend_flags_its_rows_alone(rows):
    values = noise(200) + np.arange(200)
    values[list(rows)] -= 40
    table = series(values)
    result = oa.analyze(table)
    assert np.flatnonzero(result.flags).tolist() == list(rows)
    assert spans(result) == [("dip", table.time[rows[0]], table.time[rows[-1]])]


@pytest.mark.parametrize(("rows", "factor"), [(14, 1), (200, -5), (200, 1e-12), (200, 1e40)])
def test_a_spike_is_found_at_any_length_and_scale(rows, factor):
    values = noise(rows)
    values[6] = 160
    assert flagged(series(values * factor)) == [6]


def test_a_level_shift_is_told_where_it_happens():
    table = series(noise(300) + 20 * (np.arange(300) >= 180))
    result = oa.analyze(table)
    assert spans(result) == [("level shift", table.time[180], table.time[180])]
    assert result.incidents.expected[0] == pytest.approx(100, abs=3)


@pytest.mark.parametrize(
    ("start", "stop", "spread"), [(200, 240, 13), (250, 400, 12), (150, 230, 0.3)]
)
def test_a_change_of_variability_is_one_incident(start, stop, spread):
    values = noise(400)
    values[start:stop] = noise(stop - start, spread=spread, seed=1)
    table = series(values)
    ((kind, begins, _),) = spans(oa.analyze(table))
    assert kind == "changed variability"
    assert abs(begins - table.time[start]) <= pd.Timedelta(days=7)


def test_a_long_run_at_a_usual_ceiling_is_not_stuck():
    values = noise(400, level=14).clip(max=10)
    values[100:250] = 10
    assert "stuck" not in set(oa.analyze(series(values)).incidents.kind)


def test_a_column_that_stops_following_another_is_one_incident():
    steps = np.arange(1000)
    outside = 20 + 8 * np.sin(steps * np.pi / 12) + lfilter([1], [1, -0.9], noise(1000, 0, 1))
    values = 3 * outside + noise(1000, 0, 1, seed=1)
    values[500:560] += 9
    table = series(values.round(2), "h").assign(outside=outside.round(2))
    (incident,) = oa.analyze(table).incidents.itertuples()
    assert (incident.kind, incident.column) == ("broken relation", "value")
    assert (incident.start, incident.end) == (table.time[500], table.time[559])


def test_a_regular_date_leaves_the_exact_repair_of_a_cell():
    units = np.random.default_rng(0).integers(20, 40, 300)
    table = series(noise(300, 10, 1)).assign(units=units)
    table["total"] = (table.value * table.units).round(2)
    right = table.total[[150, 200]].tolist()
    table.loc[[150, 200], "total"] = [right[0] * 100, right[1] + 900]
    found = oa.analyze(table).findings.sort_values("row")
    assert found[["row", "column"]].to_numpy().tolist() == [[150, "total"], [200, "total"]]
    assert found.expected.tolist() == pytest.approx(right)


def test_uneven_steps_keep_their_daily_rhythm():
    seconds = np.random.default_rng(1).exponential(1800, 1500).cumsum().round()
    values = 20 * np.sin(seconds * np.pi / 43_200) + noise(1500, 50, 1.5)
    values[700] += 18
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")
    assert flagged(pd.DataFrame({"time": times, "value": values.round(2)})) == [700]


@pytest.mark.parametrize("start", ["2023-03-01", "2023-10-10"])
@pytest.mark.parametrize("form", ["zoned", "text", "local"])
def test_a_rhythm_keeps_to_the_clock_when_it_changes(start, form):
    table = series(noise(1000), "h", start, "Europe/Berlin")
    table["value"] += 40 * table.time.dt.hour.between(8, 17)
    table.loc[800, "value"] = 300
    times = table.time.dt.tz_localize(None) if form == "local" else table.time
    written = times.map(pd.Timestamp.isoformat) if form == "text" else times
    result = oa.analyze(table.assign(time=written))
    assert spans(result) == [("spike", times[800], times[800])]
    assert f"{times[800]:%Y-%m-%d %H:%M}" in result.incidents.sentence[0]


@pytest.mark.parametrize(
    ("frequency", "first", "last"), [("B", 100, 104), ("ME", 40, 41), ("MS", 50, 56)]
)
def test_a_missing_period_runs_from_step_to_step(frequency, first, last):
    table = series(noise(150), frequency)
    result = oa.analyze(table.drop(index=range(first, last + 1)))
    assert spans(result) == [("missing period", table.time[first], table.time[last])]


@pytest.mark.parametrize("rows", [1, 30])
def test_a_period_that_was_loaded_twice_is_one_incident(rows):
    table = series(noise(200))
    result = oa.analyze(pd.concat([table, table[50 : 50 + rows]]))
    assert spans(result) == [("repeated time", table.time[50], table.time[49 + rows])]


def test_a_mistyped_year_is_one_finding():
    table = series(noise(200))
    meant, table.loc[70, "time"] = table.time[70], table.time[70].replace(year=2032)
    found = oa.analyze(table).findings
    assert found[["row", "kind", "expected"]].to_numpy().tolist() == [[70, "stray time", meant]]


def test_a_number_may_be_the_time():
    table = pd.DataFrame({"year": np.arange(1950, 2020), "value": noise(70) + 4 * np.arange(70)})
    table.loc[30, "value"] = 150
    result = oa.analyze(table, time="year")
    assert spans(result) == [("dip", 1980, 1980)]
    assert result.incidents.sentence[0].startswith("value is 150 at year 1980; expect about 2")


@pytest.mark.parametrize("swing", [0, 20])
def test_a_category_that_comes_and_goes_is_no_group_and_moves_no_date(swing):
    table = series(noise(1400) + swing * np.sin(np.arange(1400) / 58))
    table["sky"] = np.where(table.index < 500, "rain", np.resize(["sun", "fog", "fog"], 1400))
    table.loc[1300, "sky"] = "rain"
    result = oa.analyze(table)
    assert result.incidents.empty
    assert not swing or "time" not in result.findings.column.tolist()
