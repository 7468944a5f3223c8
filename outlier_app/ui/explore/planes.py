"""Which picture of the table Explore shows, and the controls that choose it."""

from collections.abc import Hashable
from dataclasses import dataclass

from dash import html
from dash.development.base_component import Component

from outlier_app.explain.reasons import REASON_LIMIT
from outlier_app.figures.plane import (
    Plane,
    columns_plane,
    linear_axis,
    own_columns,
    projection_plane,
)
from outlier_app.figures.projections import TSNE_ROWS, has_umap
from outlier_app.prepare.preparation import Preparation
from outlier_app.result import Result
from outlier_app.store.drawings import BLANK

from ..address import Address
from ..controls import segments, select
from ..steps import Data, prepared_of, projection_of
from ..turn import Turn
from .scene import Scene

BLANK_SPAN = (0.0, 10.0)
MOST_COLUMNS_TO_CHOOSE_FROM = 2000
NO_THIRD_COLUMN = "(none)"


@dataclass(frozen=True, eq=False)
class Picture:
    plane: Plane
    key: Hashable  # changes whenever a point moves
    frame: Hashable  # changes when the axes mean something else, which ends the user's zoom


def views_of(result: Result) -> dict[str, str]:
    views = {"columns": "Columns"}
    if not own_columns(result.preparation):
        views |= {"pca": "PCA", "tsne": "t-SNE"} | ({"umap": "UMAP"} if has_umap() else {})
    if hasattr(result.detector, "linkage_"):
        views["tree"] = "Dendrogram"
    return views


def chosen_view(address: Address, result: Result) -> str:
    views = views_of(result)
    if address.get("view") in views:
        return address.get("view")
    if "pca" not in views:
        return "columns"
    return "tsne" if len(result) <= TSNE_ROWS else "pca"


def chosen_columns(turn: Turn, address: Address, preparation: Preparation) -> list[str]:
    scored = preparation.scored
    if own_columns(preparation):
        return scored
    x, y, z = (address.get(axis) for axis in "xyz")
    defaults = list(dict.fromkeys(preparation.numeric + scored))
    x = x if x in scored else next(name for name in defaults if name != y)
    y = y if y in scored else next(name for name in defaults if name != x)
    return [x, y, z] if z in scored and turn.view.get("webgl") else [x, y]


def picture_of(turn: Turn, scene: Scene) -> Picture:
    """The picture of the fitted table. It does not depend on the detector."""
    result, data = scene.fitted.result, scene.data
    view = chosen_view(scene.address, result)
    prepared_key = data.prepared_key(scene.settings)
    if view in ("pca", "tsne", "umap"):
        top = result.order[:REASON_LIMIT]
        key, projection = projection_of(turn, data, scene.settings, view, top)
        if projection.rows is not None:
            key = (key, scene.fitted.key)  # the top rows that the sample lacks are added
        plane = turn.remember(
            (key, "plane"), lambda: projection_plane(projection, result.matrix, top)
        )
        return Picture(plane, key, (prepared_key, projection.axes))
    if data.undrawn:
        return canvas_picture(turn, scene.address, data, result)
    names = chosen_columns(turn, scene.address, result.preparation)
    key = ("columns", prepared_key, *names)
    plane = turn.remember(key, lambda: columns_plane(result.prepared, names))
    return Picture(plane, key, _frame(data, plane))


def canvas_picture(turn: Turn, address: Address, data: Data, result: Result | None) -> Picture:
    """A drawing keeps the frame of its starting table: points must not shift under the pen."""
    assert data.undrawn
    start = undrawn_plane(turn, address, data.undrawn)
    names = [axis.title for axis in start.axes]
    if result is None:
        plane = start.holding(data.table.frame[names].to_numpy(float))
    else:
        plane = columns_plane(result.prepared, names, like=start)
    key = (data.key, result and data.prepared_key(result.settings))
    return Picture(plane.framed_like(start), key, _frame(data.undrawn, start))


def undrawn_plane(turn: Turn, address: Address, data: Data) -> Plane:
    if data.table is BLANK:
        axes = (
            linear_axis(str(name), cells.to_numpy(), BLANK_SPAN)
            for name, cells in BLANK.frame.items()
        )
        return Plane(tuple(axes))
    prepared = prepared_of(turn, data, address.shared_settings())
    return columns_plane(prepared, prepared.preparation.scored)


def view_controls(
    turn: Turn, scene: Scene, colours: dict[str, str], colour: str
) -> list[Component]:
    result = scene.fitted.result
    view, views = chosen_view(scene.address, result), views_of(result)
    controls = [segments("View", "view", views, view)] if len(views) > 1 else []
    if len(colours) > 1 and view != "tree":
        choice = segments("Colour by", "colour", colours, colour)
        controls.append(html.Div([html.Span("Colour", className="label"), choice], className="row"))
    if view == "columns" and "pca" in views:
        x, y, *z = chosen_columns(turn, scene.address, result.preparation)
        names = result.preparation.scored[:MOST_COLUMNS_TO_CHOOSE_FROM]
        axes = [("x", x, names), ("y", y, names)]
        if turn.view.get("webgl"):
            axes.append(("z", z[0] if z else NO_THIRD_COLUMN, [NO_THIRD_COLUMN, *names]))
        choices = [
            select(axis, axis, name, data, searchable=True, limit=200) for axis, name, data in axes
        ]
        controls.append(html.Div(choices, className="axes"))
    return controls


def _frame(data: Data, plane: Plane) -> Hashable:
    return data.key, *((axis.title, axis.kind, axis.span) for axis in plane.axes)
