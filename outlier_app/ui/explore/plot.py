"""Explore's main plot."""

from dataclasses import replace

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.figures.dendrogram import dendrogram_figure
from outlier_app.figures.model import centre_traces, selection_traces
from outlier_app.figures.plane import Plane, Viewport, columns_plane
from outlier_app.figures.points import backdrop_traces, point_traces
from outlier_app.figures.scatter import group_key, plane_figure, score_key
from outlier_app.figures.theme import Figure, Theme, Trace, scatter
from outlier_app.prepare.preparation import Prepared
from outlier_app.result import Result

from ..components import row_map as maps
from ..components.controls import row, segments
from ..components.row_map import RowMap
from ..steps import Analysis, Data, can_draw_on
from ..update import Update
from .picture_view import picture_points

MOST_PLACED_ROWS = 20_000  # placing a new row in an embedding takes a search


def listed_map(update: Update, analysis: Analysis) -> RowMap:
    """The map of the rows in the table: under "Score another file", the new ones."""
    training, fitted = _training_map(update, analysis), analysis.fitted
    if not analysis.applied:
        return training
    projected = maps.chosen_view(update, fitted) in maps.PROJECTIONS
    names = [] if projected else maps.chosen_columns(update, fitted, update.view.webgl)
    plane = update.compute(
        _new_rows_plane, analysis.result, analysis.plotted, training.plane, names
    )
    return RowMap(plane, update.key(training.zoom_key, update.shown.get("new")))


def show_plot(update: Update, analysis: Analysis, row_map: RowMap, selected: int) -> None:
    result, fitted, theme = analysis.result, analysis.fitted, update.theme
    colours = {"score": "Score"}
    colours |= {"cluster": "Cluster"} if result.detector.centres() is not None else {}
    colours |= {"label": "Known"} if result.labels is not None else {}
    colour = update.shown.choice("colour", colours)
    update.show("views", _view_controls(update, fitted, colours, colour))
    if maps.chosen_view(update, fitted) == "tree":
        update.draw("plot.figure", _dendrogram, result, theme)
        return
    update.reply.selectable = len(row_map.plane.axes) == 2
    preparation = analysis.plotted.preparation
    drawable = analysis.data.undrawn is not None or can_draw_on(fitted.table, preparation)
    if drawable and not result.applied_model:
        _offer_drawing(update, analysis.data)

    viewport = maps.viewport_of(update, row_map)
    under = maps.detector_traces(update, analysis, row_map.plane, viewport)
    if analysis.applied:
        training = _training_map(update, analysis).plane
        under += update.compute(backdrop_traces, training, "Training rows", theme.muted, viewport)
    groups = None if colour == "score" else update.compute(_groups, result, colour)
    if update.reply.picture_map:
        numbers, names = groups or (None, None)
        update.draw("picture-points.data", picture_points, result, row_map.plane, numbers, theme)
        update.draw("plot.figure", _under_thumbnails, result, row_map, under, names, theme)
        return
    ring = selection_traces(row_map.plane, selected, theme)
    place = [trace[axis].item() for trace in ring for axis in "xyz" if axis in trace]
    if len(place) == 2 and np.isfinite(place).all():  # assets/explore.js moves it without a redraw
        update.reply.ring = place[0], place[1]
        update.register("a ring", ring)
    update.draw("plot.figure", _figure, result, row_map, viewport, under, groups, ring, theme)


def show_unscored_drawing(update: Update, data: Data) -> None:
    update.reply.selectable = True  # or the toolbar would shift at the third point
    _offer_drawing(update, data)
    row_map, theme = maps.drawing_map(update, data, None), update.theme
    plane = row_map.plane
    traces = backdrop_traces(plane, "Not flagged", theme.ordinary, plane.viewport)
    traces[0]["marker"] |= {"size": 10, "opacity": 1}
    update.show("plot.figure", _framed(traces + score_key(plane, theme), row_map, None, theme))


def _training_map(update: Update, analysis: Analysis) -> RowMap:
    return maps.map_of(update, analysis, analysis.plotted, update.view.webgl)


def _view_controls(
    update: Update, result: Result, colours: dict[str, str], colour: str
) -> list[Component]:
    view, views = maps.chosen_view(update, result), maps.views_of(result)
    controls = [segments("View", "view", views, view)] if len(views) > 1 else []
    if len(colours) > 1 and view != "tree":
        choice = segments("Colour by", "colour", colours, colour)
        controls.append(row(html.Span("Colour", className="label"), choice))
    return controls + maps.axis_selects(update, result, update.view.webgl)


def _offer_drawing(update: Update, data: Data) -> None:
    """The browser makes the edits, so that no quick click is lost. It needs the starting points."""
    update.reply.drawable = True
    update.draw("canvas.data", _points, maps.starting_plane(update, data))


def _points(plane: Plane) -> dict[str, list[float]]:
    return {axis: values.tolist() for axis, values in plane.coordinates(slice(None)).items()}


def _figure(
    result: Result,
    row_map: RowMap,
    viewport: Viewport,
    under: list[Trace],
    groups: tuple[Ints | None, list[str]] | None,
    ring: list[Trace],
    theme: Theme,
) -> Figure:
    plane, (numbers, names) = row_map.plane, groups or (None, [])
    traces = under + point_traces(result, plane, theme, viewport, numbers)
    traces += centre_traces(result, plane, theme) + ring
    traces += score_key(plane, theme) if numbers is None else group_key(plane, names)
    return _framed(traces, row_map, viewport, theme)


def _under_thumbnails(
    result: Result, row_map: RowMap, under: list[Trace], names: list[str] | None, theme: Theme
) -> Figure:
    """Without the rows. `names` are those of the groups, if they give the colours."""
    plane = row_map.plane
    traces = under + centre_traces(result, plane, theme)
    traces += score_key(plane, theme) if names is None else group_key(plane, names)
    traces = traces or [scatter("", x=[None], y=[None])]  # or Plotly would draw no axes
    figure = _framed(traces, row_map, None, theme)
    for axis in (
        "xaxis",
        "yaxis",
    ):  # pictures alone have only projections, whose scales say nothing
        figure["layout"][axis]["visible"] = bool(result.preparation.plain)
    return figure


def _framed(traces: list[Trace], at: RowMap, viewport: Viewport | None, theme: Theme) -> Figure:
    figure = plane_figure(traces, at.plane, theme, viewport)
    figure["layout"] |= {"uirevision": at.zoom_key, "hoverdistance": 10}
    return figure


def _dendrogram(result: Result, theme: Theme) -> Figure:
    linkage = result.detector.linkage_
    of_these_rows = len(linkage) + 1 == len(result) and not result.applied_model
    return dendrogram_figure(linkage, result.flags if of_these_rows else None, theme)


def _groups(result: Result, colour: str) -> tuple[Ints | None, list[str]]:
    """Each row's group, and the groups' names for the legend."""
    if colour == "label" and result.labels is not None:
        return result.labels.astype(np.int64), ["Known ordinary", "Known outlier"]
    return result.detector.clusters(result.matrix), []


def _new_rows_plane(
    result: Result, plotted: Prepared, training: Plane, columns: list[str]
) -> Plane:
    """The training rows' plane is of `plotted`, so the new rows are prepared as those were."""
    preparation, frame = plotted.preparation, result.table.frame
    if columns or not training.place:
        new = result.prepared
        new = preparation.apply(result.table, new) if result.preparation.for_checks else new
        return columns_plane(new, columns, like=training).framed_like(training)
    rows = np.sort(result.order[:MOST_PLACED_ROWS])
    if plotted.contents:
        positions = training.place(preparation.apply(result.table, result.prepared).matrix[rows])
    else:
        positions = training.place(preparation.transform(frame.iloc[rows]))
    plane = training.with_positions(positions).framed_like(training)
    if len(rows) == len(result):
        return plane
    note = f"The plot shows the top {len(rows):,} of the {len(result):,} new rows."
    return replace(plane, rows=rows, notes=(*plane.notes, note))
