"""The parts of Explore that never change, with a slot for each part that does."""

from dash import dcc, html
from dash.development.base_component import Component

from ..components.columns import columns_drawer
from ..components.controls import action, aria, group
from ..components.grid import ranking_grid
from ..components.page import INTERACTIVE, changing, graph, slot
from ..components.shell import status
from ..components.sidebar import sidebar

LOOKING = {
    "look": ("Look", "Click a point to see why. Drag or scroll to zoom, shift-drag to move."),
    "select": ("Select", "Draw round some points to list only those."),
}
EDITING = {
    "draw": ("Draw", "Click to add a point, click a point to remove it, drag a point to move it."),
    "spray": ("Spray", "Hold and drag to spray a cloud of points."),
    "box": ("Erase box", "Drag a box over the points to erase."),
    "lasso": ("Erase lasso", "Draw round the points to erase."),
}


def layout() -> Component:
    settings = sidebar("detector-control", "scaling-control")
    return html.Div([settings, _plot(), _ranking(), columns_drawer()], className="explore")


def _plot() -> Component:
    tools = [
        action(label, "setTool", tool, "segment" + " editing" * (tool in EDITING), title=hint)
        for tool, (label, hint) in (LOOKING | EDITING).items()
    ]
    history = [
        action("↶", "undoEdit", title="Undo (Ctrl+Z)", id="undo", **aria(label="Undo")),
        action("↷", "redoEdit", title="Redo (Ctrl+Shift+Z)", id="redo", **aria(label="Redo")),
        action("Reset", "resetDrawing", title="Back to the points as they were", id="reset"),
    ]
    toolbar = [group("Tool", tools, id="tools"), html.Div(history, className="row editing")]
    long_link: list[str | Component] = [
        "This drawing is too large to share as a link. ",
        action("Download it as CSV", "export", {"what": "all", "format": "csv"}, "link"),
    ]
    plot = graph("plot", className="result", scrollZoom=True, **INTERACTIVE)
    reset = action("Reset zoom", "resetZoom", id="reset-zoom")
    children = [
        html.Div(toolbar, className="toolbar"),
        html.P(id="hint", className="about"),
        html.Div([plot, reset, status()], className="plot-area"),
        html.P(long_link, id="long-link", className="about"),
        slot("views", className="toolbar"),
        slot("notes", className="notes", tabIndex=0, **aria(label="Notes")),
        changing(dcc.Store(id="canvas"), "data"),
    ]
    return html.Section(children, className="stage", **aria(label="Plot"))


def _ranking() -> Component:
    hint = html.Span("Scores by rank; drag the cut", className="about")
    why = [slot("why-title", html.H2), slot("why-marks", className="row")]
    children = [
        html.Div([slot("headline", html.H2), hint], className="heading"),
        graph("sorted"),
        slot("narrowing", className="chips"),
        slot("marking", className="row"),
        ranking_grid(),
        html.Div([html.Div(why, className="heading"), slot("why")], className="why"),
    ]
    return html.Section(children, className="ranked result", **aria(label="Ranking"))
