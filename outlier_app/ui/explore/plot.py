"""Explore's main plot."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from outlier_app.arrays import Ints
from outlier_app.figures.dendrogram import dendrogram_figure
from outlier_app.figures.model import (
    centre_traces,
    mechanism_traces,
    selection_traces,
    surface_ticks,
    surface_traces,
)
from outlier_app.figures.plane import Plane, Viewport, columns_plane
from outlier_app.figures.points import backdrop_traces, point_traces
from outlier_app.figures.scatter import group_key, plane_figure, score_key
from outlier_app.figures.surface import score_grid
from outlier_app.figures.theme import Figure, Trace, for_browser
from outlier_app.jobs.runner import Task
from outlier_app.result import Result

from ..address import Address
from ..steps import Data, can_draw_on
from ..turn import Turn, stamp_of
from .planes import (
    Picture,
    canvas_picture,
    chosen_columns,
    chosen_view,
    picture_of,
    undrawn_plane,
    view_controls,
)
from .scene import Scene, Sketch

MOST_PLACED_ROWS = 20_000  # placing a new row in an embedding takes a search


def listed_picture(turn: Turn, scene: Scene) -> Picture:
    """The picture of the rows in the table: under "Score another file", the new ones."""
    picture = picture_of(turn, scene)
    if not scene.applied:
        return picture
    key = (picture.key, scene.key)
    plane = turn.remember(key, lambda: _new_rows_plane(turn, scene, picture.plane))
    return Picture(plane.framed_like(picture.plane), key, (picture.frame, scene.address.get("new")))


def show_plot(turn: Turn, scene: Scene, picture: Picture, selected: int) -> None:
    result, fitted = scene.result, scene.fitted.result
    colours = {"score": "Score"}
    colours |= {"cluster": "Cluster"} if result.detector.centres() is not None else {}
    colours |= {"label": "Known"} if result.labels is not None else {}
    colour = scene.address.get("colour") if scene.address.get("colour") in colours else "score"
    view = chosen_view(scene.address, fitted)
    titles = [axis.title for axis in picture.plane.axes]
    turn.tell["selectable"] = view != "tree" and len(titles) == 2
    inputs = (scene.fitted.key, view, colours, colour, titles)
    turn.show("views.children", inputs, lambda: view_controls(turn, scene, colours, colour))

    if view == "tree":
        linkage = fitted.detector.linkage_
        flags = result.flags if len(linkage) + 1 == len(result) and not scene.applied else None
        tree = partial(dendrogram_figure, linkage, flags, turn.theme)
        turn.show("plot.figure", (scene.key, view, turn.theme), lambda: for_browser(tree()))
        return
    if not scene.applied and (scene.data.undrawn or can_draw_on(fitted.table, fitted.preparation)):
        _offer_drawing(turn, scene.address, scene.data.undrawn or scene.data)

    viewport = viewport_of(turn, picture)
    under, under_key = surface_of(turn, scene, picture.plane, viewport)
    over, over_key = mechanism_of(turn, scene, picture.plane, selected)

    def figure() -> Figure:
        plane, theme = picture.plane, turn.theme
        traces = [*under, *over]
        if scene.applied:
            training = picture_of(turn, scene).plane
            traces += backdrop_traces(training, "Training rows", theme.muted, viewport)
        groups, names = _groups(turn, scene, colour)
        traces += point_traces(result, plane, theme, viewport, groups)
        traces += centre_traces(result, plane, theme)
        traces += selection_traces(plane, selected, theme)
        traces += score_key(plane, theme) if groups is None else group_key(plane, names)
        return _interactive(turn, plane_figure(traces, plane, theme, viewport), picture)

    drawn = (scene.key, picture.key, zoom_key(turn, picture), viewport, colour, selected)
    turn.show("plot.figure", (*drawn, under_key, over_key, turn.theme), figure)


def show_sketch(turn: Turn, sketch: Sketch) -> None:
    address = sketch.address
    picture = canvas_picture(turn, address, sketch.data, None)
    turn.tell["selectable"] = True  # or the toolbar would shift at the third point
    _offer_drawing(turn, address, sketch.data.undrawn or sketch.data)

    def figure() -> Figure:
        plane, theme = picture.plane, turn.theme
        traces = backdrop_traces(plane, "Not flagged", theme.ordinary, plane.viewport)
        traces[0]["marker"] |= {"size": 10, "opacity": 1}
        return _interactive(
            turn, plane_figure(traces + score_key(plane, theme), plane, theme), picture
        )

    turn.show("plot.figure", (picture.key, zoom_key(turn, picture), turn.theme), figure)


def _offer_drawing(turn: Turn, address: Address, undrawn: Data) -> None:
    """The page edits by itself, so that no quick click is lost: it needs the starting points."""
    turn.tell["drawable"] = True

    def points() -> dict[str, list[float]]:
        coordinates = undrawn_plane(turn, address, undrawn).coordinates(slice(None))
        return {axis: values.tolist() for axis, values in coordinates.items()}

    turn.show("canvas.data", undrawn.prepared_key(address.shared_settings()), points)


def zoom_key(turn: Turn, picture: Picture) -> str:
    return stamp_of((picture.frame, turn.view.get("zoomResets")))


def viewport_of(turn: Turn, picture: Picture) -> Viewport:
    zoom = turn.view.get("zoom")
    if not zoom or zoom["key"] != zoom_key(turn, picture):
        return picture.plane.viewport
    turn.tell["zoomed"] = True
    (left, right), (bottom, top) = (sorted(map(float, span)) for span in zoom["spans"])
    return (left, right), (bottom, top)


def _interactive(turn: Turn, figure: Figure, picture: Picture) -> Figure:
    figure["layout"] |= {"uirevision": zoom_key(turn, picture), "hoverdistance": 10}
    return for_browser(figure)


def surface_of(
    turn: Turn, scene: Scene, plane: Plane, viewport: Viewport
) -> tuple[list[Trace], Hashable]:
    """Marks re-rank rows, not the plane, so a re-ranked result has no contour."""
    fitted = scene.fitted.result
    ticks = surface_ticks(fitted, plane, viewport)
    if ticks is None or scene.result.unrefined is not None:
        return [], None
    key = ("surface", scene.data.fit_key(scene.settings), viewport, *ticks)
    work = partial(score_grid, fitted.detector, fitted.preparation, ticks)
    scores = turn.want(Task(key, work, "Drawing the contour"))
    return (
        ([], None) if scores is None else (surface_traces(fitted, ticks, scores, turn.theme), key)
    )


def mechanism_of(turn: Turn, scene: Scene, plane: Plane, row: int) -> tuple[list[Trace], Hashable]:
    """Only for a row that the user chose: lines that jump about would distract from drawing."""
    if turn.view.get("selected") != row or plane.place is None:
        return [], None
    work = partial(scene.result.detector.mechanism, scene.result.matrix[row])
    task = Task(("mechanism", scene.key, row), work, "Looking at the row")
    found = turn.want(task)
    return (
        ([], None) if found is None else (mechanism_traces(plane, row, found, turn.theme), task.key)
    )


def _groups(turn: Turn, scene: Scene, colour: str) -> tuple[Ints | None, list[str]]:
    result: Result = scene.result
    if colour == "label" and result.labels is not None:
        return result.labels.astype(np.int64), ["Known ordinary", "Known outlier"]
    if colour == "cluster":
        clusters = turn.remember(
            (scene.key, "clusters"), lambda: result.detector.clusters(result.matrix)
        )
        return clusters, []
    return None, []


def _new_rows_plane(turn: Turn, scene: Scene, training: Plane) -> Plane:
    result = scene.result
    if training.place and chosen_view(scene.address, scene.fitted.result) not in (
        "columns",
        "tree",
    ):
        rows = np.sort(result.order[:MOST_PLACED_ROWS])
        plane = training.with_positions(training.place(result.matrix[rows]))
        if len(rows) == len(result):
            return plane
        note = f"The plot shows the top {len(rows):,} of the {len(result):,} new rows."
        return Plane(plane.axes, plane.place, rows, (*plane.notes, note))
    names = chosen_columns(turn, scene.address, result.preparation)
    return columns_plane(result.prepared, names, like=training)
