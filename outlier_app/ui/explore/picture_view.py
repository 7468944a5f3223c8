"""The gallery, and the thumbnails on the map. assets/gallery.js and picture_map.js draw them."""

from typing import Any

import numpy as np
from dash import dcc, html
from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.figures.plane import Plane
from outlier_app.figures.theme import CATEGORIES, Theme, for_browser, tone
from outlier_app.result import Result

from ..components import row_map as maps
from ..components.album import show_album
from ..components.controls import action, aria, group
from ..components.page import changing
from ..steps import Analysis
from ..update import Update

SHADES = 33
TILE_SIZES = {"small": "S", "medium": "M", "large": "L"}


def gallery() -> Component:
    sizes = [
        action(label, "setTileSize", size, "segment", **aria(label=f"{size.title()} pictures"))
        for size, label in TILE_SIZES.items()
    ]
    tools = [
        html.Span(id="gallery-count", className="about"),
        action("Undo the table's sorting and filters", "resetGrid", None, "chip", id="unsort"),
        _switch("Odd places", "heat", "Outline the place that makes a picture odd (key H)"),
        group("Size of the pictures", sizes, id="tile-sizes"),
    ]
    tiles = html.Div(id="gallery", tabIndex=0, role="listbox", **aria(label="Pictures"))
    children = [html.Div(tools, className="row"), tiles]
    return html.Section(children, className="gallery result", **aria(label="Gallery"))


def picture_map() -> list[Component]:
    """These lie over the plot."""
    return [
        html.Div(id="picture-map", className="result", **aria(hidden=True)),
        _switch("Thumbnails", "tiles", "Show pictures in place of points"),
        changing(dcc.Store(id="picture-points"), "data"),
    ]


def show_pictures(update: Update, analysis: Analysis, plane: Plane | None) -> None:
    """`plane` is that of the map, if it is on screen."""
    show_album(update, analysis.result)
    if update.reply.album and update.view.thumbnails and plane and len(plane.axes) == 2:
        update.reply.picture_map = maps.chosen_view(update, analysis.fitted) != "tree"


def picture_points(
    result: Result, plane: Plane, groups: Ints | None, theme: Theme
) -> dict[str, Any]:
    """All of them, oddest first, so that a zoom needs nothing more from the server.

    Plotly takes a second to draw some thousands of markers, and does so at every step of a zoom.
    """
    rows = np.arange(len(result)) if plane.rows is None else plane.rows
    order = np.argsort(result.ranks[rows], kind="stable")
    (x, y), rows = (axis.values[order] for axis in plane.axes), rows[order]
    if groups is None:
        lowest, highest = result.scores[result.order[[-1, 0]]]
        tones = tone(result.scores[rows], lowest, result.cut.threshold, highest)
        palette, colours = theme.steps(SHADES), np.rint(tones * (SHADES - 1))
    else:
        palette, colours = list(CATEGORIES), groups[rows] % len(CATEGORIES)
    arrays = {"x": x, "y": y, "rows": rows, "ranks": result.ranks[rows]}
    points = for_browser(arrays | {"colours": colours.astype(np.int64)})
    return points | {"flagged": int(result.flags[rows].sum()), "palette": palette}


def _switch(label: str, name: str, title: str) -> Component:
    more: dict[str, Any] = {"id": f"switch-{name}", "role": "switch", "title": title}
    return action([html.Span(className="knob"), label], "switchPictures", name, "switch", **more)
