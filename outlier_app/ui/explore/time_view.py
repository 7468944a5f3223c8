"""The Time view: the tracks in the main plot, and the incidents. See also assets/time.js."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.figures.plane import Span
from outlier_app.figures.theme import Figure, Theme
from outlier_app.figures.time_chart import MOST_TRACKS, time_figure
from outlier_app.figures.timeline import Lines, Timeline, Track, measures_of
from outlier_app.phrases import counted, span
from outlier_app.prepare.preparation import Prepared
from outlier_app.result import Result
from outlier_app.settings import AUTOMATIC, Settings

from ..components.controls import action, aria, bound, button, caption, row, select
from ..steps import Analysis, prepared_of
from ..update import Update

MOST_LISTED = 50  # incidents at a time
MOST_CHOICES = 2000  # groups in a dropdown; among more, the name is typed
WITHOUT_BAND = (
    "This detector judges each row by itself. Automatic finds incidents, and draws a band."
)


def timed_rows(update: Update, analysis: Analysis) -> Prepared | None:
    """The listed rows, if they have a time. It is the one that `auto` reads, whatever detector."""
    result, rows = analysis.result, analysis.result.prepared
    if not (rows.preparation.for_checks or result.applied_model):
        settings, roles = result.settings, {each.role for each in rows.preparation.columns}
        if settings.time and (settings.time != AUTOMATIC or roles & {"date", "month"}):
            settings = replace(settings, detector=Settings.detector, params={})
            rows = prepared_of(update, analysis.data.table, settings)
    return rows if measures_of(rows) else None


def timeline_of(update: Update, analysis: Analysis) -> Timeline:
    rows = timed_rows(update, analysis)
    assert rows is not None
    of = analysis.key if analysis.applied else analysis.fit_key
    lines = update.remember(update.key("lines", of), partial(Lines.of, rows))
    return update.compute(Timeline.of, analysis.result, lines)


def show_time_view(update: Update, analysis: Analysis, current: int) -> None:
    """A row that the user chose is always in the plot, whatever tracks and times were asked for."""
    timeline, address = timeline_of(update, analysis), update.shown
    lines, chosen = timeline.lines, current if update.view.selected == current else None
    group, measure = address.get("series"), address.get("measure")
    wanted = _tracks(timeline, group, measure)
    pages = max(1, -(-len(wanted) // MOST_TRACKS))
    page = min(max(update.attempt(address.whole_number, "page") or 1, 1), pages)
    tracks = timeline.oddest(MOST_TRACKS, wanted[(page - 1) * MOST_TRACKS :])
    focus = None if chosen is None else timeline.track_of(chosen)
    tracks = tracks if focus is None or focus in tracks else [focus, *tracks]
    rows_of = analysis.result.table.fingerprint
    key = update.key("time", rows_of, lines.shape.time, update.view.zoom_resets)
    times, result = _span(update, lines, key, chosen), analysis.result
    drawn = (timeline, tracks, focus, times, current, key, update.theme)
    update.draw("plot.figure", _figure, result, *drawn)
    update.draw("views", _controls, timeline, group, measure, page, len(wanted))
    update.draw("incidents", _incidents, result, timeline, int(timeline.incident_of_row[current]))


def _tracks(timeline: Timeline, group: str, measure: str) -> Ints:
    """A name that the table lacks chooses nothing."""
    tracks, lines = timeline.tracks, timeline.lines
    for side, (name, names) in enumerate(((group, lines.names), (measure, list(lines.values)))):
        if name and name in names:
            tracks = tracks[tracks[:, side] == names.index(name)]
    return tracks


def _span(update: Update, lines: Lines, key: str, chosen: int | None) -> Span:
    zoom, update.reply.zoom_key = update.view.zoom, key
    zoom = zoom if zoom and zoom.key == key else None
    update.reply.zoomed = zoom is not None
    start, end = lines.span
    if zoom and np.ptp(zoom.spans[0]):
        start, end = sorted(each / (1000 if lines.shape.dated else 1) for each in zoom.spans[0])
    time = np.nan if chosen is None or (zoom and zoom.row == chosen) else lines.times[chosen]
    if time < start or time > end:
        return float(time - (end - start) / 2), float(time + (end - start) / 2)
    return start, end


def _figure(
    result: Result,
    timeline: Timeline,
    tracks: list[Track],
    focus: Track | None,
    span: Span,
    selected: int,
    zoom_key: str,
    theme: Theme,
) -> Figure:
    figure = time_figure(result, timeline, tracks, span, selected, theme, focus=focus)
    figure["layout"]["uirevision"] = zoom_key
    return figure


def _controls(
    timeline: Timeline, group: str, measure: str, page: int, count: int
) -> list[Component]:
    lines, controls = timeline.lines, []
    if column := lines.shape.group:
        groups = dict.fromkeys(timeline.tracks[:, 0].tolist())
        names = [lines.names[each] for each in groups]
        controls.append(_choice(f"Show one {column}", f"Every {column}", "series", group, names))
    if len(lines.values) > 1:
        names = list(lines.values)
        controls.append(_choice("Show one measure", "Every measure", "measure", measure, names))
    if count > MOST_TRACKS:
        first, last = (page - 1) * MOST_TRACKS + 1, min(page * MOST_TRACKS, count)
        back = button("‹", {"page": page - 1}, disabled=page == 1, **aria(label="Odder series"))
        on = button("›", {"page": page + 1}, disabled=last == count, **aria(label="Next series"))
        place = f"{span(f'{first:,}', f'{last:,}')} of {count:,}, oddest first"
        controls.append(row(back, on, html.Span(place, className="label")))
    return controls


def _choice(title: str, every: str, name: str, chosen: str, names: list[str]) -> Component:
    if len(names) > MOST_CHOICES:
        error = chosen and chosen not in names and "There is none of that name."
        box = {"size": "xs", "placeholder": f"{every}, or type one", "debounce": True}
        return dmc.TextInput(error=error or None, **box, **bound(name, chosen), **aria(label=title))
    more = {"placeholder": every, "clearable": True, "searchable": True, "limit": 100}
    more["clearButtonProps"] = aria(label=every)
    value, data = chosen if chosen in names else None, list(dict.fromkeys(names))
    return select(None, name, value, data, **more, **aria(label=title))


def _incidents(result: Result, timeline: Timeline, current: int) -> list[Component]:
    """Those around the current one. Each button chooses its oddest row, and zooms to it."""
    count, scale = len(timeline.incidents), 1000 if timeline.lines.shape.dated else 1
    heading = html.H2(counted(count, "incident") if count else "No incidents")
    if not count:
        return [heading, *[caption(WITHOUT_BAND)] * (not result.preparation.for_checks)]
    first = max(current, 0) // MOST_LISTED * MOST_LISTED
    items = []
    for place in range(max(first - 1, 0), min(first + MOST_LISTED + 1, count)):
        incident = timeline.incidents[place]
        rows = incident.rows[timeline.incident_of_row[incident.rows] == place]
        rows = rows if len(rows) else incident.rows
        oddest = int(rows[result.scores[rows].argmax()])
        shown = {"row": oddest, "span": [each * scale for each in timeline.around(oddest)]}
        label: list[Any] = [html.B(incident.kind), " ", *_with_whole_dates(incident.sentence)]
        if not first <= place < first + MOST_LISTED:
            label = ["Stronger incidents…" if place < first else "More incidents…"]
        pressed = aria(pressed=place == current)
        items.append(html.Li(action(label, "showIncident", shown, "incident", **pressed)))
    return [heading, html.Ul(items)]


def _with_whole_dates(sentence: str) -> list[Component | str]:
    """A browser would break a line at a date's hyphen."""
    parts = re.split(r"(\d{4}-\d\d(?:-\d\d)?)", sentence)
    return [html.Time(part) if at % 2 else part for at, part in enumerate(parts)]
