"""Tracks against time, one above the other: the line, its expected band and the incidents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.checks.check import expected_text
from outlier_app.findings import Finding
from outlier_app.result import Result
from outlier_app.series.verdicts import Band

from .plane import Span, linear_axis
from .proof_charts import Marked, marks_at
from .theme import (
    CLEAR,
    LIGHT,
    Figure,
    Theme,
    Trace,
    axis_style,
    base_layout,
    escape,
    scatter,
    translucent,
)
from .thinning import Buckets
from .timeline import Lines, Timeline, Track, measures_of

BUCKETS = 500
MOST_TRACKS = 4
MOST_DOTS = 1000  # of a ledger's rows, besides the highest and lowest
MOST_FLAGS, MOST_STARS, MOST_SHADED = 300, 20, 100  # in each track
MOST_EXPECTED = 200  # among more points, a second line would only blur the first
ENLARGED = 2.5  # the height of the track in focus, beside that of the others
GAP, UNEVEN_GAP = 1.6, 6.0  # in steps
DATE_LIMITS = (-62e9, 253e9)  # seconds; plotly draws the years 1 to 9999
BAND, EXPECTED, FLAGGED = "Expected range", "Expected", "Flagged"


def is_series(result: Result) -> bool:
    return bool(result.preparation.shape.measures and measures_of(result.prepared))


def series_figure(result: Result, timeline: Timeline | None = None) -> Figure:
    """The oddest tracks, for a report or a notebook."""
    timeline = timeline or Timeline.of(result, Lines.of(result.prepared))
    tracks, span = timeline.oddest(MOST_TRACKS), timeline.lines.span
    return time_figure(result, timeline, tracks, span, None, LIGHT, buckets=4 * BUCKETS)


def time_figure(
    result: Result,
    timeline: Timeline,
    tracks: Sequence[Track],
    span: Span,
    selected: int | None,
    theme: Theme,
    buckets: int = BUCKETS,
    focus: Track | None = None,
) -> Figure:
    """Holds only what shows in `span`. A point's `customdata` is its row, from 1."""
    lines, traces = timeline.lines, list[Trace]()
    layout: Figure = base_layout(theme) | {"showlegend": True, "shapes": [], "annotations": []}
    layout["legend"] |= {"itemclick": False, "itemdoubleclick": False, "x": 1, "xanchor": "right"}
    layout["margin"] |= {"t": 26, "l": 44}
    edges = np.cumsum([0, *(ENLARGED if track == focus else 1 for track in tracks)])
    edges = (1 - edges / (edges[-1] or 1)).tolist()
    for place, track in enumerate(tracks):
        panel = _Panel(result, timeline, track, span, selected, theme)
        own, axis = list(panel.traces(buckets)), f"y{place + 1 if place else ''}"
        traces += [trace | {"yaxis": axis} for trace in own]
        layout[f"yaxis{axis[1:]}"] = axis_style(theme) | {
            "domain": [edges[place + 1] + 0.06 * (place < len(tracks) - 1), edges[place]],
            "range": _height(own),
            "fixedrange": True,
            "nticks": 3 + round(4 * (edges[place] - edges[place + 1])),
        }
        layout["shapes"] += [shape | {"yref": f"{axis} domain"} for shape in panel.shading()]
        layout["annotations"].append(panel.title() | {"yref": f"{axis} domain"})
    layout["xaxis"] = axis_style(theme, "" if lines.shape.dated else lines.shape.time or "") | {
        "type": "date" if lines.shape.dated else "linear",
        "range": _across(np.array(span), lines).tolist(),
        "anchor": "free",
        "position": 0,
    }
    named = {trace["name"]: trace for trace in traces if len(trace["x"])}
    for trace in traces:
        name = trace["name"]
        trace["showlegend"] = name in (BAND, EXPECTED, FLAGGED) and named.get(name) is trace
    return {"data": traces, "layout": layout}


def is_in_time(result: Result, finding: Finding) -> bool:
    """Whether a series shows it, and not the row's other columns."""
    shape, values = result.preparation.shape, result.prepared.values
    about = is_series(result) and finding.column in (shape.time, *shape.measures)
    dated = about and np.isfinite(values[shape.time or ""][finding.row])
    return bool(dated) and not (finding.evidence and finding.evidence.beside)


def time_proof(result: Result, timeline: Timeline, finding: Finding, theme: Theme) -> Figure:
    """The line and its band around the finding."""
    assert finding.row is not None
    row, lines = finding.row, timeline.lines
    track, span = timeline.track_of(row, finding.column), timeline.around(row)
    figure = time_figure(result, timeline, [track], span, row, theme, BUCKETS // 2)
    figure["layout"] |= {"showlegend": False}
    figure["layout"]["font"]["size"], figure["layout"]["margin"]["t"] = 10, 18
    figure["layout"]["yaxis"]["nticks"] = 4
    if finding.column == track.measure and np.isfinite(own := lines.values[track.measure][row]):
        text = result.preparation.kinds[track.measure].like(finding.value).format(own)
        cell = Marked(own, text, finding.expected_value, expected_text(finding, result.prepared))
        place = {"x": _across(lines.times[[row]], lines).tolist()[0]}
        traces, labels = marks_at(lines.times[row], span, cell, theme)
        figure["data"] += [trace | {"x": [place["x"]] * len(trace["y"])} for trace in traces]
        figure["layout"]["annotations"] += [label | place for label in labels]
        figure["layout"]["yaxis"]["range"] = _height(figure["data"], room=0.12)
    return figure


@dataclass(frozen=True)
class _Panel:
    result: Result
    timeline: Timeline
    track: Track
    span: Span
    selected: int | None
    theme: Theme

    @property
    def lines(self) -> Lines:
        return self.timeline.lines

    def title(self) -> dict[str, Any]:
        text = escape(self.track.measure, 30)
        if self.lines.shape.group:
            text = f"<b>{escape(self.lines.names[self.track.group], 30)}</b> {text}"
        place = {"xref": "paper", "x": 0, "xanchor": "left", "y": 1, "yanchor": "bottom"}
        font = {"size": 11, "color": self.theme.ink}
        return {"text": text, "showarrow": False, "font": font, "borderpad": 0} | place

    def traces(self, count: int) -> Iterator[Trace]:
        lines, theme, rows = self.lines, self.theme, self.lines.rows_in(self.track, self.span)
        if not len(rows):  # an axis without a trace would not be drawn
            yield self._points("Rows", rows, {})
            return
        buckets = Buckets.of(lines.times[rows], self.span[1] - self.span[0], count)
        kept = buckets.extremes(lines.values[self.track.measure][rows])
        if lines.shape.measures:
            yield from self._line(rows, buckets, kept)
        else:
            kept = np.union1d(kept, np.arange(0, len(rows), 1 + len(rows) // MOST_DOTS))
            yield self._points("Rows", rows[kept], {"color": theme.ordinary, "size": 5})
        flagged = rows[self.result.flags[rows]]
        flagged = flagged[np.argsort(-self.result.scores[flagged])[:MOST_FLAGS]]
        look = {"symbol": "star", "size": 10} if len(flagged) <= MOST_STARS else {"size": 5}
        yield self._points(FLAGGED, flagged, look | {"color": theme.outlying})
        ring = {"size": 16, "color": CLEAR, "line": {"color": theme.ink, "width": 1.5}}
        yield self._points("Selected", rows[rows == self.selected], ring)

    def shading(self) -> Iterator[dict[str, Any]]:
        """The outline keeps a brief incident visible on a long axis."""
        chosen = None if self.selected is None else self.timeline.incident_at(self.selected)
        periods = ((at, self.lines.period(at)) for at in self.timeline.incidents_on(self.track))
        in_view = (at for at in periods if at[1][1] >= self.span[0] and at[1][0] <= self.span[1])
        for _, (incident, period) in zip(range(MOST_SHADED), in_view, strict=False):
            start, end = _across(np.array(period), self.lines).tolist()
            colour = translucent(self.theme.outlying, 0.3 if incident is chosen else 0.14)
            look = {"fillcolor": colour, "line": {"color": colour, "width": 1}, "layer": "below"}
            yield {"type": "rect", "x0": start, "x1": end, "y0": 0, "y1": 1} | look

    def _line(self, rows: Ints, buckets: Buckets, kept: Ints) -> Iterator[Trace]:
        lines, theme = self.lines, self.theme
        # A change of the clocks moves only one of the two, and is no gap.
        steps = np.minimum(np.diff(lines.times[rows]), np.diff(lines.moments[rows]))
        longest = lines.shape.step * (GAP if lines.shape.regular else UNEVEN_GAP)
        pieces = np.cumsum(np.r_[False, steps > max(longest, buckets.width)])[kept]
        if band := lines.band(self.result, self.track.measure):
            yield from self._band(band, rows, buckets, kept, pieces)
        line = {"mode": "lines", "line": {"color": theme.ordinary, "width": 1.3}}
        points, values = _broken(rows[kept], lines.values[self.track.measure][rows[kept]], pieces)
        yield self._points("Rows", points, {}) | line | {"y": values}
        alone = rows[kept][np.bincount(pieces)[pieces] == 1]
        yield self._points("Lone rows", alone, {"color": theme.ordinary, "size": 4})

    def _band(
        self, band: Band, rows: Ints, buckets: Buckets, kept: Ints, pieces: Ints
    ) -> Iterator[Trace]:
        low = buckets.reduced(band.low[rows], np.fmin, kept)
        high = buckets.reduced(band.high[rows], np.fmax, kept)
        known = np.flatnonzero(np.isfinite(low + high))
        # Along the top of each piece, and back along its bottom.
        parts = np.split(known, np.flatnonzero(np.diff(pieces[known])) + 1)
        outline = np.concatenate([np.r_[part, part[::-1]] for part in parts])
        edge = np.concatenate([np.r_[high[part], low[part[::-1]]] for part in parts])
        points, edge = _broken(rows[kept][outline], edge, pieces[outline])
        fill = {"fill": "toself", "fillcolor": translucent(self.theme.tones[1], 0.3)}
        yield scatter(BAND, "none", x=self._x(points), y=edge, **fill)
        if len(rows) <= MOST_EXPECTED:
            points, expected = _broken(rows, band.expected[rows], pieces)
            dotted = {"color": self.theme.muted, "width": 1, "dash": "dot"}
            yield scatter(EXPECTED, "lines", x=self._x(points), y=expected, line=dotted)

    def _points(self, name: str, rows: Ints, marker: dict[str, Any]) -> Trace:
        hover = f"Row %{{customdata[0]:,}}<br>%{{x}}<br>{escape(self.track.measure)}: %{{y:,.8~g}}"
        values = self.lines.values[self.track.measure][rows]
        points = {"x": self._x(rows), "y": values, "customdata": rows[:, None] + 1}
        template = f"{hover}<extra></extra>"
        return scatter(name, "markers", marker=marker, hovertemplate=template, **points)

    def _x(self, rows: Ints) -> np.ndarray:
        return _across(self.lines.times[rows], self.lines)


def _broken(rows: Ints, values: Floats, pieces: Ints) -> tuple[Ints, Floats]:
    """With NaN between the pieces, where plotly lifts the pen."""
    breaks = np.flatnonzero(np.diff(pieces)) + 1
    return np.insert(rows, breaks, rows[breaks]), np.insert(values, breaks, np.nan)


def _across(times: Floats, lines: Lines) -> np.ndarray:
    """Dates go as text: plotly would move numbers into the reader's own zone."""
    if not lines.shape.dated:
        return times
    moments = np.round(times.clip(*DATE_LIMITS) * 1000).astype("datetime64[ms]")
    return np.datetime_as_string(moments, "auto")


def _height(traces: list[Trace], room: float = 0.04) -> list[float]:
    """All that is drawn, but for a band so wide that it would flatten the line."""
    band, rest = (
        np.concatenate([[], *(each["y"] for each in traces if (each["name"] == BAND) == wanted)])
        for wanted in (True, False)
    )
    if not len(rest := rest[np.isfinite(rest)]):
        return [0, 1]
    reach = np.ptp(rest) or np.inf
    band = band[np.isfinite(band)].clip(rest.min() - reach, rest.max() + reach)
    low, high = linear_axis("", np.r_[rest, band]).span
    return [low - room * (high - low), high + room * (high - low)]
