"""The main plot: traces on a plane, with its axes, legend and colour key."""

from collections.abc import Sequence
from typing import Any

from outlier_app.result import Result

from .model import centre_traces
from .plane import Plane, Viewport, quick_plane
from .points import point_traces, without_names
from .surface import contour_traces
from .theme import CATEGORIES, LIGHT, Figure, Theme, Trace, base_layout


def result_figure(result: Result, plane: Plane | None = None, names: bool = True) -> Figure:
    """The plot of a result, for a report or a notebook.

    Without `names`, it holds nothing of a row but its place, number and score.
    """
    theme, plane = LIGHT, plane or quick_plane(result.prepared)
    traces = contour_traces(result, plane, theme) + point_traces(result, plane, theme)
    traces = traces if names else without_names(traces)
    traces += centre_traces(result, plane, theme)
    return plane_figure([*traces, *score_key(plane, theme)], plane, theme)


def plane_figure(
    traces: list[Trace], plane: Plane, theme: Theme, viewport: Viewport | None = None
) -> Figure:
    layout: Figure = base_layout(theme) | {"showlegend": True}
    layout["legend"] |= {"itemclick": False, "itemdoubleclick": False}
    # Room for the legend and the colour key whether or not they show, so the points stay put.
    layout["margin"] |= {"t": 34, "r": 66}
    if len(plane.axes) == 3:
        layout["scene"] = {
            f"{name}axis": _scene_axis(axis.layout(theme), theme)
            for name, axis in zip("xyz", plane.axes, strict=True)
        } | {"aspectmode": "cube"}
    else:
        for name, axis, span in zip("xy", plane.axes, viewport or plane.viewport, strict=True):
            layout[f"{name}axis"] = axis.layout(theme, span)
    for trace in traces:
        if trace.get("name") in ("Not flagged", "Selected"):
            trace["showlegend"] = False
    return {"data": traces, "layout": layout}


def score_key(plane: Plane, theme: Theme) -> list[Trace]:
    bar = {"thickness": 8, "len": 0.5, "outlinewidth": 0, "xpad": 4, "x": 1}
    ticks = {"tickvals": [0.03, 0.5, 0.97], "ticktext": ["ordinary", "cut", "far out"]}
    scale = theme.shaded([0]) | {"colorbar": bar | ticks | {"tickfont": {"size": 10}}}
    return [_key(plane, "Colour key", scale) | {"showlegend": False}]


def group_key(plane: Plane, names: Sequence[str]) -> list[Trace]:
    pairs = zip(names, CATEGORIES, strict=False)
    return [_key(plane, name, {"color": colour, "size": 9}) for name, colour in pairs]


def _key(plane: Plane, name: str, marker: dict[str, Any]) -> Trace:
    """A trace with no points, for its entry in the legend or its colour bar."""
    kind = "scatter3d" if len(plane.axes) == 3 else "scatter"
    nowhere = {axis: [None] for axis in "xyz"[: len(plane.axes)]}
    return {"type": kind, "mode": "markers", "name": name, "marker": marker, **nowhere}


def _scene_axis(layout: dict[str, Any], theme: Theme) -> dict[str, Any]:
    del layout["automargin"], layout["title"]["standoff"]
    return layout | {"backgroundcolor": theme.paper}
