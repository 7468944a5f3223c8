"""What surrounds every page: the header, and the place for progress and messages."""

from collections.abc import Sequence

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from outlier_app.figures.theme import FONT
from outlier_app.read.limits import MAX_BYTES

from .controls import action, aria
from .page import Page


def shell(pages: Sequence[Page]) -> Component:
    header = html.Header(
        [
            html.A(
                [html.Span("★", **aria(hidden=True)), "Outlier App"], href="/", className="brand"
            ),
            html.Nav([html.A(page.name, href=page.path) for page in pages], **aria(label="Pages")),
            html.Div(
                [
                    action(
                        "Open file", "openFile", {"limit": MAX_BYTES}, "button primary", id="open"
                    ),
                    action("Export", "showExport", id="export"),
                    action(
                        "◐", "toggleTheme", title="Light or dark", **aria(label="Light or dark")
                    ),
                ],
                className="header-actions",
            ),
        ]
    )
    return dmc.MantineProvider(
        [
            header,
            html.Main(id="page"),
            html.Div("Drop a file to find its outliers", className="drop-zone"),
            *(dcc.Store(id=name) for name in ("path", "mounted", "reply")),
            *(dcc.Store(id=page.ask_store) for page in pages),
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
    return html.Div(
        [
            html.Div(
                [
                    html.Span(id="stage"),
                    html.Progress(id="bar", max="1", **aria(label="Progress")),
                    action("Cancel", "cancel", id="cancel"),
                ],
                id="progress",
                role="status",
            ),
            html.Div(id="message", role="alert"),
        ],
        className="status",
    )
