"""Puts the pages, routes and guards together into one Dash app."""

import dash
from dash import ALL, ClientsideFunction, Dash, Input, Output, State
from dash.development.base_component import Component

from outlier_app.resources import ASSETS

from .compare.page import COMPARE
from .explore.page import EXPLORE
from .guard import Access, guard
from .learn import LEARN
from .routes import add_routes
from .services import Services
from .shell import shell

PAGES = (EXPLORE, COMPARE, LEARN)

INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/icon.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def create_app(services: Services, access: Access) -> Dash:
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
        ask = page.ask_store if page.render else None
        return page.skeleton(), {"page": page.name.lower(), "ask": ask}

    for page in PAGES:
        page.connect(app, services)
    controls = {"control": ALL}
    for script, *inputs in (
        ("started", Input("theme", "id")),
        ("mounted", Input("mounted", "data")),
        ("gridReady", Input("ranking", "getRowsRequest")),
        ("replied", Input("reply", "data")),
        ("controlsChanged", Input(controls, "value"), State(controls, "name")),
        ("exportToggled", Input("export-dialog", "opened")),
        *(scripted for page in PAGES for scripted in page.scripts),
    ):
        app.clientside_callback(ClientsideFunction("oa", script), *inputs)
    add_routes(app.server, services)
    guard(app.server, access, app.csp_hashes())
    return app
