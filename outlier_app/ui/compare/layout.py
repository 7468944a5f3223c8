"""The parts of Compare that never change, with a slot for each part that does."""

from dash import html
from dash.development.base_component import Component

from ..components.columns import columns_drawer
from ..components.controls import aria
from ..components.grid import ranking_grid
from ..components.page import INTERACTIVE, changing, graph, slot
from ..components.shell import status
from ..components.sidebar import sidebar
from .runs import MOST_PANELS


def layout() -> Component:
    rows = slot("row-order", className="toolbar"), ranking_grid()
    agreement = slot("agreement-choice", className="toolbar"), _chart("agreement")
    pair = [
        _card("Row by row", "Each detector's rank for each row; ★ is flagged.", *rows),
        _card("Agreement", "1 means the same order, or the same flags.", *agreement),
    ]
    curves = [
        html.Div([html.H3(title), _chart(name)])
        for name, title in (("roc", "ROC curves"), ("precision", "Precision and recall"))
    ]
    quality = (
        slot("summary", className="result"),
        changing(html.Div(curves, id="curves", className="hidden"), "className"),
        slot("compare-notes", className="about"),
    )
    sections = [
        _panels(),
        html.Div(pair, className="pair result"),
        _card("How each did", "", *quality),
        _card(
            "Sweep",
            "Choose a slider to run over its whole range. Click a point to take its value.",
            slot("sweep-choice", className="choices"),
            slot("sweep-state", className="row", role="status"),
            changing(_chart("sweep", "hidden"), "className"),
        ),
        _card(
            "Leaderboard",
            "Race detectors over the datasets whose outliers are known.",
            slot("board-choice", className="choices"),
            slot("board-state", className="row", role="status"),
            html.Div(
                changing(_chart("board", "hidden"), "className", "style"), className="scrolling"
            ),
        ),
    ]
    content = html.Div(sections, className="sections")
    children = [sidebar("panel-controls"), content, status(), columns_drawer()]
    return html.Div(children, className="compare")


def _panels() -> Component:
    cards = ("Row by row", "How each did", "Sweep", "Leaderboard")
    below = html.Div(["Below:", *(html.A(title, href=f"#{_anchor(title)}") for title in cards)])
    panels = [_panel(f"panel-{place}") for place in range(MOST_PANELS)]
    children = [
        slot("lesson"),
        slot("panel-tools", keep=True, className="toolbar"),
        changing(html.Div(panels, id="plot", className="panels"), "className"),
        html.Div([slot("panel-key", keep=True), below], className="key"),
        slot("plot-notes", html.P, keep=True, className="about"),
    ]
    return html.Section(children, className="side-by-side result", **aria(label="Panels"))


def _panel(name: str) -> Component:
    """Unlike on Explore, the mouse wheel scrolls the page."""
    body = [graph(name, keep=True, **INTERACTIVE), slot(f"{name}-state", className="panel-state")]
    parts = [slot(f"{name}-head", className="panel-head"), html.Div(body, className="panel-body")]
    return changing(html.Section(parts, id=f"{name}-frame", className="hidden"), "className")


def _card(title: str, about: str, *children: Component) -> Component:
    heading = html.Div([html.H2(title), html.Span(about, className="about")], className="card-head")
    return html.Section(
        [heading, *children], id=_anchor(title), tabIndex=-1, className="card", **aria(label=title)
    )


def _anchor(title: str) -> str:
    return f"card-{title.lower().replace(' ', '-')}"


def _chart(name: str, kind: str = "chart") -> Component:
    return html.Div(graph(name), id=f"{name}-frame", className=kind)
