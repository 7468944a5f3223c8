"""Puts the pages, routes and guards together into one Dash app."""

import mimetypes
from typing import Any

import dash
from dash import ALL, ClientsideFunction, Dash, Input, Output, State
from dash.development.base_component import Component
from flask import g

from outlier_app.jobs.worker import unexpected
from outlier_app.resources import ASSETS

from ..compare.page import COMPARE
from ..components.page import Page
from ..components.shell import shell
from ..explore.page import EXPLORE
from ..learn import LEARN
from ..services import Services
from ..state import PageRequest
from ..update import Update
from .access import Access
from .guard import guard
from .routes import add_routes

PAGES = (EXPLORE, COMPARE, LEARN)
# Python takes these from the Windows registry, which other programs overwrite. A browser runs no
# script that arrives as text/plain.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/icon.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def create_app(services: Services, access: Access) -> Dash:
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    # Mantine needs React 19, and Dash has no public way to choose it.
    dash._dash_renderer._set_react_version("19.2.4")
    app = Dash(
        __name__,
        title="Outlier App",
        update_title="",
        assets_folder=str(ASSETS),
        assets_path_ignore=["report"],
        index_string=INDEX,
        suppress_callback_exceptions=True,  # each page's components exist only while it is shown
        enable_mcp=False,
        add_log_handler=False,
    )
    app.layout = shell(PAGES)

    @app.callback(
        Output("page", "children"),
        Output("mounted", "data"),
        Input("path", "data"),
        prevent_initial_call=True,
    )
    def show_page(path: str) -> tuple[Component, dict[str, str | None]]:
        page = next((page for page in PAGES if page.path == path), EXPLORE)
        ask = page.request_store if page.render else None
        return page.layout(), {"page": page.name.lower(), "ask": ask}

    for page in PAGES:
        _connect(app, services, page)
    controls = {"control": ALL}
    for script, *inputs in (
        ("started", Input("names", "data")),
        ("mounted", Input("mounted", "data")),
        ("gridReady", Input("ranking", "getRowsRequest")),
        ("replied", Input("reply", "data")),
        ("controlsChanged", Input(controls, "value"), State(controls, "name")),
        ("drawerChanged", Input("columns-drawer", "opened"), Input("column-search", "value")),
        ("exportToggled", Input("export-dialog", "opened")),
        *(scripted for page in PAGES for scripted in page.scripts),
    ):
        app.clientside_callback(ClientsideFunction("oa", script), *inputs)
    add_routes(app.server, services)
    guard(app.server, access, app.csp_hashes())
    return app


def _connect(app: Dash, services: Services, page: Page) -> None:
    """Add the page's one callback. assets/exchange.js decides whether its answer is shown."""
    if (render := page.render) is None:
        return

    @app.callback(
        Output("reply", "data", allow_duplicate=True),
        Input(page.request_store, "data"),
        prevent_initial_call=True,
    )
    def answer(request: object) -> dict[str, Any]:
        update = Update(services, g.browser, PageRequest.model_validate(request), page.slots)
        try:
            update.attempt(render, update)
        except Exception as error:  # without an answer, the page would wait for ever
            app.logger.exception("The page could not be drawn.")
            update.report(unexpected(error))
        return update.finish().model_dump(by_alias=True) | {"parts": update.parts}
