"""The parts of Compare that never change, with a place for each part that does."""

from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from outlier_app.figures.theme import CONFIG

from ..controls import action, aria
from ..explore.layout import EMPTY_FIGURE, columns_drawer
from ..grid import ranking_grid
from ..shell import status
from .lineup import MOST_PANELS

CHART_CONFIG: Any = CONFIG | {"displayModeBar": False}
# The wheel is left to the page, which scrolls.
_PANEL_CONFIG: Any = CHART_CONFIG | {
    "doubleClick": False,
    "doubleClickDelay": 0,
    "showTips": False,
    "showAxisRangeEntryBoxes": False,
}


def skeleton() -> Component:
    sidebar = html.Aside(
        [
            html.Div(id="dataset-control"),
            html.Div(id="panel-controls"),
            html.Div(id="top-control"),
            action("Columns and file…", "showColumns"),
        ],
        className="sidebar",
        **aria(label="Settings"),
    )
    rows = [
        html.Div(id="row-order", className="toolbar"),
        html.Div(ranking_grid(), className="grid"),
    ]
    curves = [
        html.Div([html.H3(title), _chart(name)])
        for name, title in (("roc", "ROC curves"), ("precision", "Precision and recall"))
    ]
    sections = [
        _panels(),
        html.Div(
            [
                _card("Row by row", "Each detector's rank for each row; ★ is flagged.", *rows),
                _card(
                    "Agreement",
                    "1 means the same order, or the same flags.",
                    html.Div(id="agreement-choice", className="toolbar"),
                    _chart("agreement"),
                ),
            ],
            className="pair result",
        ),
        _card(
            "How each did",
            "",
            html.Div(id="summary", className="result"),
            html.Div(curves, id="curves", className="hidden"),
            html.Div(id="compare-notes", className="about"),
        ),
        _card(
            "Sweep",
            "Choose a slider to run over its whole range. Click a point to take its value.",
            html.Div(id="sweep-choice", className="choices"),
            _chart("sweep", "hidden"),
        ),
        _card(
            "Leaderboard",
            "Race detectors over the datasets whose outliers are known.",
            html.Div(id="board-choice", className="choices"),
            html.Div(_chart("board", "hidden"), className="scrolling"),
        ),
    ]
    content = html.Div(sections, className="sections")
    return html.Div([sidebar, content, status(), columns_drawer()], className="compare")


def _panels() -> Component:
    slots = [
        html.Section(
            [
                html.Div(id=f"panel-{place}-head", className="panel-head"),
                html.Div(
                    [
                        dcc.Graph(id=f"panel-{place}", figure=EMPTY_FIGURE, config=_PANEL_CONFIG),
                        html.Div(id=f"panel-{place}-state", className="panel-state"),
                    ],
                    className="panel-body",
                ),
            ],
            id=f"panel-{place}-frame",
            className="hidden",
        )
        for place in range(MOST_PANELS)
    ]
    cards = ("Row by row", "How each did", "Sweep", "Leaderboard")
    below = [html.A(title, href=f"#{_anchor(title)}") for title in cards]
    return html.Section(
        [
            html.Div(id="lesson"),
            html.Div(id="panel-tools", className="toolbar"),
            html.Div(slots, id="plot", className="panels"),
            html.Div([html.Div(id="panel-key"), html.Div(["Below:", *below])], className="key"),
            html.P(id="plot-notes", className="about"),
        ],
        className="race result",
        **aria(label="Panels"),
    )


def _card(title: str, about: str, *children: Component) -> Component:
    heading = html.Div([html.H2(title), html.Span(about, className="about")], className="card-head")
    return html.Section(
        [heading, *children], id=_anchor(title), className="card", **aria(label=title)
    )


def _anchor(title: str) -> str:
    return f"card-{title.lower().replace(' ', '-')}"


def _chart(name: str, kind: str = "chart") -> Component:
    graph = dcc.Graph(id=name, figure=EMPTY_FIGURE, config=CHART_CONFIG)
    return html.Div(graph, id=f"{name}-frame", className=kind)
