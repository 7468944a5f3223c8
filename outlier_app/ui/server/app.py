"""Puts the pages, routes and guards together into one Dash app."""

import mimetypes

import dash
from dash import ALL, ClientsideFunction, Dash, Input, Output, State
from dash.development.base_component import Component

from outlier_app.resources import ASSETS

from ..compare.page import COMPARE
from ..components.shell import shell
from ..explore.page import EXPLORE
from ..learn import LEARN
from ..services import Services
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
    def show_page(path: str) -> tuple[Component, dict[str, str | bool]]:
        page = next((page for page in PAGES if page.path == path), EXPLORE)
        return page.layout(), {"page": page.key, "asks": page.render is not None}

    controls = {"control": ALL}
    for script, *inputs in (
        ("started", Input("names", "data")),
        ("mounted", Input("mounted", "data")),
        ("gridReady", Input("ranking", "getRowsRequest")),
        ("controlsChanged", Input(controls, "value"), State(controls, "name")),
        ("drawerChanged", Input("columns-drawer", "opened"), Input("column-search", "value")),
        ("exportToggled", Input("export-dialog", "opened")),
        *(scripted for page in PAGES for scripted in page.scripts),
    ):
        app.clientside_callback(ClientsideFunction("oa", script), *inputs)
    add_routes(app.server, services, PAGES)
    guard(app.server, access, app.csp_hashes())
    return app
