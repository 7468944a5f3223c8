"""What surrounds every page: the header, and the place for progress and messages."""

from collections.abc import Sequence

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from outlier_app.figures.theme import FONT
from outlier_app.read.limits import MAX_BYTES
from outlier_app.read.pictures.folders import SUFFIXES

from ..address import NAMES
from .controls import action, aria
from .page import Page


def shell(pages: Sequence[Page]) -> Component:
    brand: list[Component | str] = [html.Span("★", **aria(hidden=True)), "Outlier App"]
    actions = [
        action("Open file", "openFile", {"limit": MAX_BYTES}, "button primary", id="open"),
        action(
            "Open folder",
            "openFolder",
            {"suffixes": SUFFIXES},
            id="open-folder",
            title="A folder of pictures",
        ),
        action("Export", "showExport", id="export"),
        action("◐", "toggleTheme", title="Light or dark", **aria(label="Light or dark")),
    ]
    header = [
        html.A(brand, href="/", className="brand"),
        html.Nav([html.A(page.name, href=page.path) for page in pages], **aria(label="Pages")),
        html.Div(actions, className="header-actions"),
    ]
    return dmc.MantineProvider(
        [
            html.Header(header),
            html.Main(id="page"),
            html.Div(
                "Drop a file, or a folder of pictures, to find its outliers", className="drop-zone"
            ),
            dcc.Store(id="names", data=NAMES),
            *(dcc.Store(id=name) for name in ("path", "mounted")),
            dmc.Modal(
                html.Div(id="exports"),
                id="export-dialog",
                title="Export",
                size=620,
                closeButtonProps=aria(label="Close"),
            ),
        ],
        id="theme",
        theme={"fontFamily": FONT, "defaultRadius": "sm", "primaryShade": {"light": 8, "dark": 6}},
    )


def status() -> Component:
    """A page puts this over its plot; assets/exchange.js fills it."""
    bar = html.Progress(id="bar", max="1", **aria(label="Progress"))
    parts = [html.Span(id="stage"), bar, action("Cancel", "cancel", id="cancel")]
    progress = html.Div(parts, id="progress", role="status")
    return html.Div([progress, html.Div(id="message", role="alert")], className="status")
