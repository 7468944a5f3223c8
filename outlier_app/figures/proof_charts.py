"""Small charts that mark one cell, and the value expected of it, among other rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.columns.kind import ColumnKind

from .plane import Span, linear_axis
from .theme import Figure, Theme, Trace, axis_style, base_layout, escape, scatter, translucent

BINS = 40
FEWEST_POINTS, VISIBLE_GAP = 60, 0.1  # the gap is a share of the plot's height
OWN, EXPECTED = "This row", "Expected"


class Marked(NamedTuple):
    """Either value is NaN where it is unknown."""

    own: float
    own_text: str
    expected: float
    expected_text: str


class Others(NamedTuple):
    """Rows that neither share the finding nor set the axes are left out of a scatter plot."""

    values: Floats
    sharing: Bools  # they have the same finding
    framing: Bools  # they set the axes


class Scale(NamedTuple):
    title: str
    kind: ColumnKind | None = None  # which words the ticks, if the values are not plain numbers


def scatter_chart(
    x: Floats, own_x: float, others: Others, cell: Marked, scales: tuple[Scale, Scale], theme: Theme
) -> Figure:
    distances = np.where(others.framing | others.sharing, np.abs(x - own_x), np.nan)
    near = _near_enough(distances, others.values, abs(cell.own - cell.expected))
    x, y, sharing, framing = (
        x[near],
        others.values[near],
        others.sharing[near],
        others.framing[near],
    )
    across, up = _span(x[framing], own_x), _span(y[framing], cell.own, cell.expected)
    dots = {"color": _faint(theme), "size": 4}
    traces = [scatter("Other rows", x=x[~sharing], y=y[~sharing], marker=dots)]
    sharing &= _within(x, across) & _within(y, up)  # or the legend would name what is not there
    dots = {"color": theme.tones[3], "size": 5}
    traces.append(scatter("Same finding", x=x[sharing], y=y[sharing], marker=dots, showlegend=True))
    marks, labels = marks_at(own_x, across, cell, theme)
    xaxis, yaxis = _axis(scales[0], across, theme), _axis(scales[1], up, theme)
    return _figure(traces + marks, theme, xaxis=xaxis, yaxis=yaxis, annotations=labels)


def marks_at(
    x: float, across: Span, cell: Marked, theme: Theme
) -> tuple[list[Trace], list[dict[str, Any]]]:
    """The cell above or below its expected value, and their labels."""
    dotted = {"color": theme.muted, "width": 1, "dash": "dot"}
    traces = [scatter("Gap", "lines", x=[x] * 2, y=[cell.own, cell.expected], line=dotted)]
    labels = []
    for name, at, marker, label in _marks(cell, theme):
        traces.append(scatter(name, x=[x], y=[at], marker=marker))
        lower = at < cell.own or at < cell.expected
        labels.append(label | _beside(x, across) | {"y": at, "yshift": -7 if lower else 7})
    return traces, labels


def histogram_chart(others: Others, cell: Marked, scale: Scale, theme: Theme) -> Figure:
    span = _span(others.values[others.framing], cell.own, cell.expected)
    inside = _within(others.values, span)
    centres, width, bars = _binned(others.values[inside], span)
    counts = np.bincount(bars, minlength=len(centres))
    # Square roots keep the thin tails visible, and those are where outliers are.
    heights = np.sqrt(counts / counts.max(initial=1)).clip(0.02)
    shares = np.bincount(bars, others.sharing[inside], len(centres)) / counts
    parts = (("Other rows", 1 - shares, _faint(theme)), ("Same finding", shares, theme.tones[3]))
    traces: list[Trace] = [
        {"type": "bar", "name": name, "x": centres, "y": heights * part, "width": 0.9 * width}
        | {"marker": {"color": colour}}
        for name, part, colour in parts
    ]
    traces[1]["showlegend"] = bool(shares.any())
    labels = []
    for name, at, marker, label in _marks(cell, theme):
        top = 1.26 if name == OWN else 1.08
        stem = {"line": marker["line"] | {"width": 1.5}, "marker": marker | {"size": [0, 10]}}
        traces.append(scatter(name, "lines+markers", x=[at, at], y=[0, top], **stem))
        labels.append(label | _beside(at, span) | {"y": top})
    axes = {"xaxis": _axis(scale, span, theme), "yaxis": {"visible": False, "range": [0, 1.36]}}
    return _figure(traces, theme, annotations=labels, barmode="stack", **axes)


def bar_chart(
    names: Sequence[object], counts: list[int], roles: list[str], title: str, theme: Theme
) -> Figure:
    """A role is `OWN`, `EXPECTED` or empty."""
    colours = {OWN: theme.outlying, EXPECTED: theme.ordinary, "": _faint(theme)}
    places, pairs = list(range(len(counts))), zip(counts, roles, strict=True)
    bars = {"type": "bar", "orientation": "h", "name": "Rows", "x": counts, "y": places} | {
        "marker": {"color": [colours[role] for role in roles]},
        "text": [f"{count:,}" + f" ({role.lower()})" * bool(role) for count, role in pairs],
        "textposition": "outside",
        "textfont": {"color": theme.ink},
        "cliponaxis": False,
    }
    across = axis_style(theme, title) | {"showticklabels": False, "showgrid": False}
    across["range"] = [0, 1.5 * max(counts, default=1)]
    down = axis_style(theme) | {"range": [max(len(counts), 3) - 0.5, -0.5], "tickvals": places}
    down |= {"ticktext": [escape(name, 22) for name in names], "showgrid": False}
    return _figure([bars], theme, xaxis=across, yaxis=down)


def _marks(
    cell: Marked, theme: Theme
) -> Iterator[tuple[str, float, dict[str, Any], dict[str, Any]]]:
    """The name, value, marker and label of each that is known."""
    for name, at, text, colour, fill in (
        (EXPECTED, cell.expected, f"expected {cell.expected_text}", theme.ordinary, theme.paper),
        (OWN, cell.own, cell.own_text, theme.outlying, theme.outlying),
    ):
        if np.isfinite(at):
            marker = {"size": 9, "color": fill, "opacity": 1, "line": {"color": colour, "width": 2}}
            label = {"text": f"<b>{escape(text, 32)}</b>", "font": {"color": colour, "size": 11}}
            label |= {"bgcolor": translucent(theme.paper, 0.8)}
            yield name, at, marker, label


def _beside(x: float, span: Span) -> dict[str, Any]:
    """A label's place, on the side with more room."""
    anchor, shift = ("right", -8) if x > np.mean(span) else ("left", 8)
    return {"x": x, "xanchor": anchor, "xshift": shift, "showarrow": False}


def _near_enough(distances: Floats, y: Floats, gap: float) -> Ints:
    """The nearest points: all, or so few that the gap to the expected value shows among them."""
    known = np.flatnonzero(np.isfinite(distances) & np.isfinite(y))
    near = known[np.argsort(distances[known])]
    while len(near) >= 2 * FEWEST_POINTS and gap < VISIBLE_GAP * np.ptp(y[near]):
        near = near[: len(near) // 2]
    return near


def _binned(values: Floats, span: Span) -> tuple[Floats, float, Ints]:
    """The bars' centres, their width, and each value's bar. Few values get a bar each."""
    centres, bars = np.unique(values, return_inverse=True)
    even = (span[1] - span[0]) / BINS
    width = np.diff(centres).min(initial=4 * even)
    if len(centres) <= BINS and width >= even / 3:
        return centres, width, bars
    # Whole numbers would fill some bars twice as often as others.
    width = even if (values % 1).any() else np.ceil(even)
    steps, bars = np.unique(np.round(values / width), return_inverse=True)
    return steps * width, width, bars


def _span(values: Floats, *more: float) -> Span:
    return linear_axis("", np.append(values, more)).span


def _within(values: Floats, span: Span) -> Bools:
    return (values >= span[0]) & (values <= span[1])


def _axis(scale: Scale, span: Span, theme: Theme) -> dict[str, Any]:
    axis = axis_style(theme, scale.title) | {"range": list(span), "nticks": 6}
    if scale.kind is None or scale.kind.numeric:
        return axis
    ticks = np.linspace(*span, 7)[1::2]
    labels = list(map(escape, scale.kind.tick_labels(ticks)))
    return axis | {"tickvals": list(ticks), "ticktext": labels}


def _figure(traces: list[Trace], theme: Theme, **more: Any) -> Figure:
    layout: Figure = base_layout(theme) | more | {"showlegend": True}
    layout["font"]["size"] = layout["legend"]["font"]["size"] = 10
    layout["margin"] |= {"b": 4}
    return {"data": [{"showlegend": False} | trace for trace in traces], "layout": layout}


def _faint(theme: Theme) -> str:
    return translucent(theme.muted, 0.45)
