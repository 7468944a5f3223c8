"""A result's rows as traces: markers where they are few, a density image where they are many.

Nothing here needs WebGL, except a view of three columns.
"""

from typing import Any

import numpy as np

from outlier_app.arrays import Ints
from outlier_app.result import Result

from .plane import Plane, Viewport
from .theme import CATEGORIES, CLEAR, Theme, Trace, escape, scatter, tone, translucent

MOST_MARKERS = 7000
MARKERS_OVER_DENSITY = 1000
DENSITY_CELLS = (300, 240)
MOST_NAMED_ROWS = 2000
MOST_OUTLINED = 200  # more outlines than this would run together


def point_traces(
    result: Result,
    plane: Plane,
    theme: Theme,
    viewport: Viewport | None = None,
    groups: Ints | None = None,
    most_markers: int = MOST_MARKERS,
    cells: tuple[int, int] = DENSITY_CELLS,
) -> list[Trace]:
    """Coloured by score, or by each row's number in `groups`. Flagged rows are stars.

    Each marker's `customdata` is its row (from 1), rank and score.
    """
    at, viewport = np.arange(len(plane.axes[0].values)), viewport or plane.viewport
    traces = []
    if len(at) > most_markers:
        at = in_view(plane, viewport)
    if len(plane.axes) == 3:  # no image can stand in for the ordinary rows, so a sample does
        at = top_and_sample(result, plane, at, most_markers)
    elif len(at) > most_markers:
        traces.append(density_trace(plane, at, viewport, theme.ordinary, cells))
        at = _most_outlying(result, plane, at, most_markers)
    rows = at if plane.rows is None else plane.rows[at]
    count = len(plane.axes[0].values) if traces else len(at)
    size = float(np.clip(15 - 3 * np.log10(max(count, 1)), 4, 10))
    for flagged in (False, True):
        chosen = result.flags[rows] == flagged
        trace = _markers(result, rows[chosen], theme, groups)
        trace |= plane.coordinates(at[chosen]) | {"name": "Flagged" if flagged else "Not flagged"}
        trace["marker"] |= {"symbol": "star", "size": size * 1.7} if flagged else {"size": size}
        if flagged and chosen.sum() <= MOST_OUTLINED:
            trace["marker"]["line"]["color"] = theme.ink
        traces.append(fitted_to(plane, trace))
    return traces


def density_notes(plane: Plane) -> tuple[str, ...]:
    """A note for a plot in which not every row gets a marker."""
    if len(plane.axes[0].values) <= MOST_MARKERS:
        return ()
    rest = "a density image" if len(plane.axes) == 2 else "a sample"
    return (f"The plot marks the top {MARKERS_OVER_DENSITY:,} rows in view, over {rest} of all.",)


def backdrop_traces(plane: Plane, name: str, colour: str, viewport: Viewport) -> list[Trace]:
    """Points without scores, in one colour."""
    at = in_view(plane, viewport)
    if len(at) > MOST_MARKERS and len(plane.axes) == 2:
        return [density_trace(plane, at, viewport, colour)]
    trace = scatter(name, marker={"color": colour, "size": 7, "opacity": 0.45})
    return [fitted_to(plane, trace | plane.coordinates(at[:MOST_MARKERS]))]


def without_names(traces: list[Trace]) -> list[Trace]:
    """Drop the identifiers that hovering shows."""
    for trace in traces:
        if trace.pop("text", None) is not None:
            trace["hovertemplate"] = trace["hovertemplate"].replace(" %{text}", "")
    return traces


def in_view(plane: Plane, viewport: Viewport) -> Ints:
    inside = np.ones(len(plane.axes[0].values), bool)
    for axis, (low, high) in zip(plane.axes, viewport, strict=False):
        inside &= (axis.values >= low) & (axis.values <= high)
    return np.flatnonzero(inside)


def density_trace(
    plane: Plane, at: Ints, viewport: Viewport, colour: str, cells: tuple[int, int] = DENSITY_CELLS
) -> Trace:
    bins, edges = [], []
    for axis, (low, high), count in zip(plane.axes, viewport, cells, strict=True):
        share = (axis.values[at] - low) / (high - low)
        bins.append((share * count).astype(np.int64).clip(0, count - 1))
        edges.append(axis.plotted(np.linspace(low, high, count + 1)))
    counts = np.bincount(bins[1] * cells[0] + bins[0], minlength=cells[0] * cells[1])
    shade = np.log1p(counts) / np.log1p(max(counts.max(), 1))
    return {
        "type": "heatmap",
        "name": "Density",
        "x": edges[0],
        "y": edges[1],
        "z": np.ceil(shade * 255).astype(np.uint8).reshape(cells[::-1]),
        "zmin": 0,
        "zmax": 255,
        "colorscale": [(0, CLEAR), (0.002, translucent(colour, 0.2)), (1, colour)],
        "showscale": False,
        "hoverinfo": "skip",
    }


def fitted_to(plane: Plane, trace: Trace) -> Trace:
    """For three axes, a 3-D trace. Plotly draws those markers larger, and has no star for them."""
    if len(plane.axes) != 3:
        return trace
    marker = trace.get("marker", {})
    symbols = {"star": "diamond", "x-thin": "x", "circle-open": "circle-open"}
    marker |= {
        "symbol": symbols.get(marker.get("symbol"), "circle"),
        "size": marker.get("size", 8) / (4 if marker.get("symbol") == "x-thin" else 2),
    }
    return trace | {"type": "scatter3d", "marker": marker}


def top_and_sample(result: Result, plane: Plane, at: Ints, most: int = MOST_MARKERS) -> Ints:
    """At most so many of these points: the most outlying, and a seeded sample of all."""
    if len(at) <= most:
        return at
    top = _most_outlying(result, plane, at, most)
    return np.union1d(top, np.random.default_rng(0).choice(at, most - len(top), replace=False))


def _most_outlying(result: Result, plane: Plane, at: Ints, most: int) -> Ints:
    scores = result.scores[at if plane.rows is None else plane.rows[at]]
    count = min(MARKERS_OVER_DENSITY, most)
    return at[np.argpartition(-scores, count)[:count]]


def _markers(result: Result, rows: Ints, theme: Theme, groups: Ints | None) -> Trace:
    marker: dict[str, Any] = {"line": {"width": 0.6, "color": theme.paper}}
    if groups is None:
        lowest, highest = result.scores[result.order[[-1, 0]]]
        marker |= theme.shaded(tone(result.scores[rows], lowest, result.cut.threshold, highest))
    else:
        marker["color"] = [CATEGORIES[group % len(CATEGORIES)] for group in groups[rows]]
    hover = "<b>Row %{customdata[0]:,}</b><br>rank %{customdata[1]:,}, score %{customdata[2]:.4~g}"
    trace = scatter("", marker=marker, hovertemplate=f"{hover}<extra></extra>")
    trace["customdata"] = np.column_stack([rows + 1, result.ranks[rows], result.scores[rows]])
    names = [*result.prepared.contents, *result.preparation.names_with("identifier")]
    if names and names[0] in result.table.frame and len(rows) <= MOST_NAMED_ROWS:
        cells = result.table.frame[names[0]].iloc[rows]
        trace["text"] = [escape(cell) for cell in cells.astype("str").fillna("")]
        trace["hovertemplate"] = trace["hovertemplate"].replace("</b>", "</b> %{text}")
    return trace
