"""The parts of Explore that never change, with a slot for each part that does."""

from dash import dcc, html
from dash.development.base_component import Component

from ..components.columns import column_search, columns_drawer
from ..components.controls import action, aria, caption, group
from ..components.grid import ranking_grid
from ..components.page import INTERACTIVE, changing, graph, slot
from ..components.shell import status
from ..components.sidebar import sidebar
from .fixing import fix_controls
from .marking import key_hints, mark_controls, marking_bar
from .news import changes_dialog
from .picture_view import gallery, picture_map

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
    """The sections of all views. The page's class says which are shown, and where."""
    sections = [
        sidebar("detector-control", "scaling-control", last=["review-control"]),
        _summary(),
        _map(),
        slot("incidents", html.Section, className="incidents result", **aria(label="Incidents")),
        gallery(),
        _columns(),
        _sorted_scores(),
        _ranking(),
        _selected_row(),
        _notes(),
        status(),
    ]
    page = html.Div(sections, id="explore", className="explore")
    return html.Div([changing(page, "className", keep=True), columns_drawer(), changes_dialog()])


def _summary() -> Component:
    tabs = slot("tabs", keep=True, role="tablist", **aria(label="View of the result"))
    children = [
        html.Div([slot("headline", html.H2, className="result"), tabs], className="heading"),
        slot("news", className="result"),
        slot("training", className="row"),
        slot("narrowing", className="chips result", role="group", **aria(label="Patterns")),
    ]
    return html.Section(children, className="summary", **aria(label="What was found"))


def _map() -> Component:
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
        html.Div([plot, *picture_map(), reset], className="plot-area"),
        html.P(long_link, id="long-link", className="about"),
        slot("views", className="toolbar"),
        changing(dcc.Store(id="canvas"), "data"),
    ]
    return html.Section(children, className="stage", **aria(label="Plot"))


def _columns() -> Component:
    children = [column_search("column-filter"), slot("column-list", className="result")]
    return html.Section(children, className="column-view", **aria(label="Columns"))


def _sorted_scores() -> Component:
    children = [caption("Scores by rank; drag the cut"), graph("sorted", className="result")]
    return html.Section(children, className="cut", **aria(label="Scores by rank"))


def _ranking() -> Component:
    turn = [action(text, "turnRows", by) for text, by in (("Previous rows", -1), ("Next rows", 1))]
    # Under the grid, so that the rows stay where they are when the first mark brings it up.
    foot = html.Div(
        [html.Div(turn, id="turn-rows"), marking_bar(), key_hints()], className="toolbar"
    )
    children = [ranking_grid(), foot]
    return html.Section(children, className="ranked result", **aria(label="Ranking"))


def _selected_row() -> Component:
    close = action("✕", "closeRow", kind="link", id="close-row", **aria(label="Close the row"))
    heading = [slot("why-title", html.H2), mark_controls(), close]
    picture = changing(html.Div(graph("proof", staticPlot=True), id="picture"), "className")
    record = html.Div(id="record", tabIndex=0, role="group", **aria(label="The whole record"))
    parts = [slot("sentences"), fix_controls(), slot("shares"), picture, record]
    children = [
        html.Div(heading, className="heading"),
        html.Div(parts, id="why"),
        changing(dcc.Store(id="record-cells"), "data"),
    ]
    return html.Section(children, className="why result", **aria(label="The selected row"))


def _notes() -> Component:
    notes = slot("notes", html.Ul, className="notes", tabIndex=0, **aria(label="Notes"))
    more = changing(
        action(None, "toggleNotes", kind="link", id="all-notes", **aria(expanded=False)), "children"
    )
    return html.Section(html.Div([notes, more]), className="notes-area")
