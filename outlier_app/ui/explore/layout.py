"""The parts of Explore that never change, with a place for each part that does."""

from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from outlier_app.figures.theme import CONFIG

from ..controls import action, aria
from ..grid import ranking_grid
from ..shell import status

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
EMPTY_FIGURE = {
    "layout": {
        "xaxis": {"visible": False},
        "yaxis": {"visible": False},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
    }
}


def skeleton() -> Component:
    return html.Div([_sidebar(), _stage(), _findings(), columns_drawer()], className="explore")


def _sidebar() -> Component:
    return html.Aside(
        [
            html.Div(id="dataset-control"),
            html.Div(id="detector-control"),
            html.Div(id="scaling-control"),
            html.Div(id="top-control"),
            action("Columns and file…", "showColumns"),
        ],
        className="sidebar",
        **aria(label="Settings"),
    )


def _stage() -> Component:
    plot_config: Any = CONFIG | {"displayModeBar": False, "scrollZoom": True, "doubleClick": False}
    plot_config |= {"doubleClickDelay": 0, "showTips": False, "showAxisRangeEntryBoxes": False}
    tools = [
        action(label, "setTool", tool, "segment" + " editing" * (tool in EDITING), title=hint)
        for tool, (label, hint) in (LOOKING | EDITING).items()
    ]
    history = [
        action("↶", "undoEdit", title="Undo (Ctrl+Z)", id="undo", **aria(label="Undo")),
        action("↷", "redoEdit", title="Redo (Ctrl+Shift+Z)", id="redo", **aria(label="Redo")),
        action("Reset", "resetDrawing", title="Back to the points as they were", id="reset"),
    ]
    toolbar = [
        html.Div(tools, className="segments", id="tools", role="group", **aria(label="Tool")),
        html.Div(history, className="row editing"),
    ]
    long_link: list[str | Component] = [
        "This drawing is too large to share as a link. ",
        action("Download it as CSV", "export", {"what": "all", "format": "csv"}, "link"),
    ]
    return html.Section(
        [
            html.Div(toolbar, className="toolbar"),
            html.P(id="hint", className="about"),
            html.Div(
                [
                    dcc.Graph(
                        id="plot", figure=EMPTY_FIGURE, config=plot_config, className="result"
                    ),
                    action("Reset zoom", "resetZoom", id="reset-zoom"),
                    status(),
                ],
                className="plot-area",
            ),
            html.P(long_link, id="long-link", className="about"),
            html.Div(id="views", className="toolbar"),
            html.Div(id="notes", className="notes", tabIndex=0, **aria(label="Notes")),
            dcc.Store(id="canvas"),
        ],
        className="stage",
        **aria(label="Plot"),
    )


def _findings() -> Component:
    chart_config: Any = CONFIG | {"displayModeBar": False}
    heading = [html.H2(id="headline"), html.Span("Scores by rank; drag the cut", className="about")]
    why = [
        html.Div(
            [html.H2(id="why-title"), html.Div(id="why-marks", className="row")],
            className="heading",
        ),
        html.Div(id="why"),
    ]
    return html.Section(
        [
            html.Div(heading, className="heading"),
            dcc.Graph(id="sorted", figure=EMPTY_FIGURE, config=chart_config),
            html.Div(id="narrowing", className="chips"),
            html.Div(id="marking", className="row"),
            html.Div(ranking_grid(), className="grid"),
            html.Div(why, className="why"),
        ],
        className="findings result",
        **aria(label="Ranking"),
    )


def columns_drawer() -> Component:
    search = dmc.TextInput(
        id="column-search",
        placeholder="Find a column",
        size="xs",
        debounce=250,
        **aria(label="Find a column"),
    )
    columns = [
        html.Div(id="reading"),
        html.Div([html.H3("What each column is"), search], className="heading"),
        html.Div(id="roles"),
    ]
    return dmc.Drawer(
        columns,
        id="columns-drawer",
        title="Columns and file",
        size=600,
        position="right",
        overlayProps={"backgroundOpacity": 0.1},
        closeButtonProps=aria(label="Close"),
    )
