"""The Time view and its figures, without a browser."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.figures.report import report_html
from outlier_app.figures.theme import LIGHT, for_browser
from outlier_app.figures.thinning import Buckets
from outlier_app.figures.time_chart import series_figure, time_figure
from outlier_app.figures.timeline import Lines, Timeline
from outlier_app.notes import Note
from outlier_app.prepare.fitting import prepare
from outlier_app.read.sources import load_table
from outlier_app.reproduce import command_line, python_lines
from outlier_app.settings import Settings
from outlier_app.table import HIDDEN_ROWS
from tests.checks.grouped_tables import vendors
from tests.series.series_tables import noise, series

from .asking import ask, upload
from .weekly_shops import OUTAGE, SPIKE, row_of, weekly_shops


def trace(figure, name, axis="y"):
    return next(each for each in figure["data"] if (each["name"], each["yaxis"]) == (name, axis))


def titles(figure):
    return [each["text"] for each in figure["layout"]["annotations"]]


def names(figure):
    return {each["name"] for each in figure["data"]}


@pytest.fixture(scope="module")
def shops():
    return oa.analyze(weekly_shops())


def test_each_bucket_keeps_its_lowest_and_highest_point():
    random = np.random.default_rng(0)
    times, values = np.sort(random.uniform(0, 1000, 50_000)), random.normal(size=50_000)
    kept = Buckets.of(times, 1000, 100).extremes(values)
    by_bucket = pd.Series(values).groupby((times - times[0]) // 10)
    assert kept.tolist() == sorted({*by_bucket.idxmin(), *by_bucket.idxmax()})


def test_a_long_line_is_small_keeps_its_spike_and_is_whole_when_zoomed():
    values = noise(200_000)
    values[123_456] = 110_000
    table = series(values, "min")
    result = oa.analyze(table, "ecod", top=0)
    timeline = Timeline.of(result, Lines.of(prepare(load_table(table), Settings())))
    tracks, moment = timeline.oddest(1), timeline.lines.times[123_456]
    whole, near = (
        time_figure(result, timeline, tracks, span, None, LIGHT)
        for span in (timeline.lines.span, (moment - 6000, moment + 6000))
    )
    assert len(json.dumps(for_browser(whole))) < 60_000
    assert trace(whole, "Rows")["y"].max() == 110_000
    assert trace(near, "Rows")["y"].tolist() == values[123_355:123_557].tolist()


def test_the_oddest_groups_come_first_with_their_band_and_incidents(shops):
    figure = series_figure(shops)
    assert len(titles(figure)) == 4
    assert set(titles(figure)[:3]) == {f"<b>{name}</b> sales" for name in ("s2", "s5", "s7")}
    axis = f"y{titles(figure).index('<b>s5</b> sales') + 1}".replace("y1", "y")
    [shaded] = (each for each in figure["layout"]["shapes"] if each["yref"] == f"{axis} domain")
    assert (shaded["x0"], shaded["x1"]) == ("2023-04-11T12:00", "2023-04-14T12:00")
    assert trace(figure, "Flagged", axis)["y"].tolist() == [0, 0, 0]
    line, band = trace(figure, "Rows", axis)["y"], trace(figure, "Expected range", axis)["y"]
    high, low = band[: len(line)], band[len(line) :][::-1]
    assert np.mean((low < line) & (line < high)) > 0.95
    assert (line < low)[100:103].all()
    assert [each.text for each in shops.plot().layout.annotations] == titles(figure)


def test_a_gap_is_drawn_as_a_gap_and_a_change_of_the_clocks_is_not():
    table = series(noise(24 * 40), "h", "2023-03-10", "Europe/Berlin").drop(range(100, 130))
    line = trace(series_figure(oa.analyze(table)), "Rows")
    [gap] = np.flatnonzero(np.isnan(line["y"]))
    assert line["x"][[gap - 1, gap + 1]].tolist() == ["2023-03-14T03:00", "2023-03-15T10:00"]


def test_a_series_opens_on_time_under_any_detector(app):
    for detector, banded in (("auto", True), ("knn", False)):
        parts = ask(app, f"dataset=flights&detector={detector}&top=9")[1]
        assert parts["explore.className"].endswith("showing-time")
        assert ("Expected range" in names(parts["plot.figure"])) == banded
        assert "2013-02-09" in trace(parts["plot.figure"], "Flagged")["x"]
    for query in ("dataset=flights&time=&tab=time", "dataset=stars&tab=time"):
        assert "Time" not in [each.children for each in ask(app, query)[1]["tabs"]]


def test_any_group_and_measure_can_be_reached(app):
    table = weekly_shops().assign(visits=lambda frame: noise(len(frame), 50) + frame.index % 200)
    query = f"dataset={upload(app, table)}"
    pages = [titles(ask(app, f"{query}&page={page}")[1]["plot.figure"]) for page in (1, 2, 3, 4)]
    assert len({title for page in pages for title in page}) == 16
    shown = ask(app, f"{query}&series=s0&measure=visits&page=9")[1]["plot.figure"]
    assert titles(shown) == ["<b>s0</b> visits"]


def test_a_chosen_row_is_brought_into_the_plot_with_its_incident(app):
    query, row = f"dataset={upload(app, weekly_shops())}&series=s0", row_of(*OUTAGE) + 1
    january = [pd.Timestamp(day).timestamp() * 1000 for day in ("2023-01-05", "2023-01-25")]
    zoom = {"key": ask(app, query)[0]["zoom_key"], "spans": [january, [0, 1]]}
    parts = ask(app, query, zoom=zoom, selected=row)[1]
    assert titles(parts["plot.figure"]) == ["<b>s5</b> sales", "<b>s0</b> sales"]
    assert parts["plot.figure"]["layout"]["xaxis"]["range"] == ["2023-04-03", "2023-04-23"]
    buttons = [item.children for item in parts["incidents"][1].children]
    assert len(buttons) == 3
    [pressed] = (each for each in buttons if getattr(each, "aria-pressed") == "true")
    text = "".join(getattr(each, "children", each) for each in pressed.children)
    assert "is 0 from 2023-04-12 to 2023-04-14" in text


def test_the_proof_of_a_series_finding_is_the_line_around_it(app):
    query = f"dataset={upload(app, weekly_shops())}&tab=table"
    figure = ask(app, query, selected=row_of(*SPIKE))[1]["proof.figure"]
    assert {"Rows", "Expected range", "This row"} <= names(figure)
    assert figure["layout"]["xaxis"]["range"] == ["2023-01-21T12:00", "2023-03-23T12:00"]


def test_a_ledger_is_drawn_as_points(app):
    table = vendors(600, 6)
    parts = ask(app, f"dataset={upload(app, table)}&group=vendor&time=posted&tab=time")[1]
    assert trace(parts["plot.figure"], "Rows")["mode"] == "markers"
    assert names(parts["plot.figure"]) == {"Rows", "Flagged", "Selected"}


def test_a_saved_model_draws_its_forecast(tmp_path):
    table = weekly_shops()
    oa.analyze(table[table.day < "2023-04-01"]).save(tmp_path / "a.model")
    figure = series_figure(oa.load_model(tmp_path / "a.model").apply(table[table.day > "2023-04"]))
    assert "Expected range" in names(figure)
    assert "<b>s5</b> sales" in titles(figure)


def test_the_shown_lines_turn_the_group_and_the_time_off():
    result = oa.analyze("flights", group=None, time=None)
    assert "flights --no-group --no-time" in command_line(result)
    assert "group=None, time=None" in python_lines(result)


def test_a_report_begins_with_the_lines_and_incidents_but_for_hidden_rows(shops):
    page = report_html(shops).partition("<body>")[2]
    assert page.index("Expected range") < page.index("3 incidents") < page.index("Scores by rank")
    assert "is 0 from 2023-04-12" in page
    table = load_table(weekly_shops())
    hiding = Note(HIDDEN_ROWS, "", rows=tuple(np.flatnonzero(table.frame.shop == "s5")))
    result = oa.analyze(replace(table, notes=(hiding,)))
    page = report_html(result).partition("<body>")[2].partition("Scores by rank")[0]
    assert "2 incidents" in page
    assert "&quot;s5" not in page
    assert "u003es5" not in page
    assert "u003es2" in page
