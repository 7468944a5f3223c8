"""One panel of a comparison. Together, the panels have as many markers as one plot."""

import math
from typing import Any

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.comparison.evaluation import outcomes
from outlier_app.result import Result

from .model import centre_traces
from .plane import Plane, Viewport
from .points import MOST_MARKERS, MOST_NAMED_ROWS, in_view, point_traces, without_names
from .scatter import plane_figure
from .theme import CATEGORIES, Figure, Theme, Trace, scatter

MARKERS_IN_ANY_PANEL = 1000
MARKERS_OVER_DENSITY = 1800  # in all panels together
# Each outcome's name, place in CATEGORIES, and the shape drawn round its rows.
OUTCOMES = {
    "hits": ("Hit", 2, "circle-open"),
    "misses": ("Miss", 3, "square-open"),
    "false_alarms": ("False alarm", 1, "diamond-open"),
}


def panel_traces(
    result: Result, plane: Plane, theme: Theme, viewport: Viewport, panels: int, by_outcome: bool
) -> list[Trace]:
    """The rows and centres. Rows are coloured by score, or as hits, misses and false alarms."""
    labels = result.labels if by_outcome else None
    judged = {} if labels is None else outcomes(result.flags, labels)
    colours = [OUTCOMES[outcome][1] for outcome in judged]
    groups = np.select(list(judged.values()), colours, 0) if judged else None
    visible = in_view(plane, viewport)
    markers = max(MOST_MARKERS // panels, MARKERS_IN_ANY_PANEL)
    if len(visible) > markers:
        markers = MARKERS_OVER_DENSITY // panels
    cells = (160, 120 if panels <= 3 else 72)  # several rows of panels are lower
    traces = point_traces(result, plane, theme, viewport, groups, markers, cells)
    if len(result) * panels > MOST_NAMED_ROWS:
        traces = without_names(traces)  # long names in every panel would swell the response
    shrink = 1 if panels <= 2 else 0.85 if panels <= 6 else 0.7
    for trace in traces:
        if "marker" in trace:
            trace["marker"]["size"] *= shrink
    star = traces[-1]["marker"]["size"]
    rows = visible if plane.rows is None else plane.rows[visible]
    outlined = {outcome: visible[which[rows]] for outcome, which in judged.items()}
    # One step for all outcomes, so that thinning them keeps their proportions.
    step = math.ceil(sum(map(len, outlined.values())) / markers) or 1
    traces += [_outlines(plane, at[::step], outcome, star) for outcome, at in outlined.items()]
    return traces + centre_traces(result, plane, theme)


def panel_figure(traces: list[Trace], plane: Plane, theme: Theme, viewport: Viewport) -> Figure:
    figure = plane_figure(traces, plane, theme, viewport)
    layout = figure["layout"]
    layout |= {"showlegend": False, "hoverdistance": 10, "margin": {"l": 4, "r": 6, "t": 7, "b": 4}}
    layout["font"]["size"] = 10
    layout["hoverlabel"]["font"]["size"] = 11
    for name, span in zip(("xaxis", "yaxis"), viewport, strict=True):
        layout[name] |= {"range": list(span), "ticks": ""}
        layout[name]["title"] |= {"font": {"size": 11}, "standoff": 3}
    return figure


def with_lasso(
    traces: list[Trace], plane: Plane, outline: Floats, inside: Bools, theme: Theme
) -> list[Trace]:
    """The same traces with the rows that are not `inside` faded, and the lasso drawn over them."""

    def faded(trace: Trace) -> Trace:
        chosen = np.flatnonzero(inside[trace["customdata"][:, 0].astype(np.int64) - 1]).tolist()
        return trace | {"selectedpoints": chosen, "unselected": {"marker": {"opacity": 0.2}}}

    lasso = scatter("Lasso", "lines", line={"color": theme.ink, "width": 1, "dash": "dot"})
    lasso |= plane.coordinates_of(np.vstack([outline, outline[:1]]))
    return [*(faded(each) if "customdata" in each else each for each in traces), lasso]


def _outlines(plane: Plane, at: Ints, outcome: str, size: float) -> Trace:
    name, colour, symbol = OUTCOMES[outcome]
    marker: dict[str, Any] = {"symbol": symbol, "color": CATEGORIES[colour], "line": {"width": 1.3}}
    marker["size"] = size * (0.9 if outcome == "misses" else 1.15)
    return scatter(name, marker=marker) | plane.coordinates(at)
