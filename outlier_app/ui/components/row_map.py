"""The plot of a table's rows, on Explore and in Compare's panels, and the controls for its axes."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.columns.cells import sample_of
from outlier_app.figures import projections
from outlier_app.figures.model import mechanism_traces
from outlier_app.figures.plane import (
    Plane,
    Viewport,
    columns_plane,
    linear_axis,
    own_columns,
    projection_plane,
)
from outlier_app.figures.projections import Projection
from outlier_app.figures.surface import Surface, surface_ticks, surface_traces
from outlier_app.figures.theme import Trace
from outlier_app.jobs.runner import Task
from outlier_app.prepare.preparation import Prepared
from outlier_app.result import Result
from outlier_app.store.drawings import BLANK
from outlier_app.table import Table

from ..steps import Analysis, Data, plotted_of
from ..update import Update
from .controls import select

EMBEDDINGS = {"tsne": ("t-SNE", projections.tsne), "umap": ("UMAP", projections.umap)}
PROJECTIONS = ("pca", *EMBEDDINGS)
BLANK_PLANE = Plane(tuple(linear_axis(name, np.empty(0), (0.0, 10.0)) for name in BLANK.frame))
MOST_COLUMNS_TO_CHOOSE_FROM = 2000
SAMPLE_ROWS = 1000
TSNE_UNASKED_ROWS = 20_000  # more would keep every core busy for over a few seconds
NO_THIRD_COLUMN = "(none)"


@dataclass(frozen=True, eq=False)
class RowMap:
    plane: Plane
    zoom_key: str  # changes when the axes change their meaning, which ends the user's zoom


def views_of(result: Result) -> dict[str, str]:
    has_axes = own_columns(result.preparation) or len(result.preparation.scored) > 1
    views = {"columns": "Columns"} if has_axes else {}
    if not own_columns(result.preparation):
        views |= {"pca": "PCA", "tsne": "t-SNE"}
        views |= {"umap": "UMAP"} if projections.has_umap() else {}
    if hasattr(result.detector, "linkage_"):
        views["tree"] = "Dendrogram"
    return views


def chosen_view(update: Update, result: Result) -> str:
    views = views_of(result)
    wide = "tsne" if len(result) <= TSNE_UNASKED_ROWS or result.prepared.contents else "pca"
    projected = "columns" not in views or ("pca" in views and not any(map(update.shown.get, "xyz")))
    return update.shown.choice("view", views, wide if projected else "columns")


def chosen_columns(update: Update, result: Result, third: bool) -> list[str]:
    scored = result.preparation.scored
    if own_columns(result.preparation):
        return scored
    x, y, z = (update.shown.get(axis) for axis in "xyz")
    defaults = update.compute(_varied_columns, result)
    x = x if x in scored else next(name for name in defaults if name != y)
    y = y if y in scored else next(name for name in defaults if name != x)
    return [x, y, z] if third and z in scored else [x, y]


def _varied_columns(result: Result) -> list[str]:
    """The first two columns of numbers in which no value fills half of the rows, or the next best.

    From the table itself, so that each detector gets the same two.
    """
    frame, scored = result.table.frame, set(result.preparation.scored)
    rows, crowding = sample_of(np.arange(len(frame)), SAMPLE_ROWS), {}
    # By role, as `auto` takes a column of zeros and ones for a category.
    columns = sorted(result.preparation.columns, key=lambda each: each.role != "number")
    for name in (each.name for each in columns if each.name in scored):
        commonest = frame[name].iloc[rows].value_counts(dropna=False).max()
        crowding[name] = commonest if commonest >= len(rows) / 2 else 0
        if list(crowding.values()).count(0) == 2:
            break
    return sorted(crowding, key=crowding.__getitem__)[:2]


def axis_selects(update: Update, result: Result, third: bool) -> list[Component]:
    if chosen_view(update, result) != "columns" or own_columns(result.preparation):
        return []
    x, y, z, *_ = *chosen_columns(update, result, third), NO_THIRD_COLUMN
    names = result.preparation.scored[:MOST_COLUMNS_TO_CHOOSE_FROM]
    axes = [("x", x, names), ("y", y, names), *[("z", z, [NO_THIRD_COLUMN, *names])] * third]
    selects = [select(at, at, name, data, searchable=True, limit=200) for at, name, data in axes]
    return [html.Div(selects, className="axes")]


def map_of(update: Update, analysis: Analysis, projected: Prepared, third: bool = False) -> RowMap:
    """The fitted table's rows. A projection is of `projected`."""
    if (view := chosen_view(update, analysis.fitted)) in PROJECTIONS:
        projection = _projection(update, projected, view)
        plane = update.compute(projection_plane, projection, projected.matrix)
        if analysis.plotted is not projected:  # the detector's centres are on another scale
            plane = update.compute(replace, plane, place=None)
        return RowMap(plane, update.key(projected, projection.axes, update.view.zoom_resets))
    if analysis.data.undrawn is not None:
        return drawing_map(update, analysis.data, analysis.plotted)
    names = chosen_columns(update, analysis.fitted, third)
    plane = update.compute(columns_plane, analysis.plotted, names)
    return RowMap(plane, _zoom_key(update, analysis.data.table, plane))


def drawing_map(update: Update, data: Data, prepared: Prepared | None) -> RowMap:
    """A drawing keeps the axes of its starting table, so that points do not shift as one draws."""
    start = starting_plane(update, data)
    plane = update.compute(_drawn_plane, start, data.table, prepared)
    return RowMap(plane, _zoom_key(update, data.start, start))


def starting_plane(update: Update, data: Data) -> Plane:
    if data.start is BLANK:
        return BLANK_PLANE
    prepared = plotted_of(update, data.start, update.shown.shared_settings())
    return update.compute(columns_plane, prepared, prepared.preparation.scored)


def viewport_of(update: Update, row_map: RowMap) -> Viewport:
    zoom, update.reply.zoom_key = update.view.zoom, row_map.zoom_key
    if not zoom or zoom.key != row_map.zoom_key:
        return row_map.plane.viewport
    update.reply.zoomed = True
    across, up = zoom.spans
    return (min(across), max(across)), (min(up), max(up))


def detector_traces(
    update: Update, analysis: Analysis, plane: Plane, viewport: Viewport
) -> list[Trace]:
    """The contour, and the mechanism for a row that the user chose, as far as they are ready."""
    fitted, result, row, traces = analysis.fitted, analysis.result, update.view.selected, []
    # Marks re-rank rows, not the plane, so a re-ranked result has no contour.
    if result.unrefined is None and (ticks := surface_ticks(fitted, plane, viewport)):
        key = update.key("contour", analysis.fit_key, ticks)
        work = partial(update.compute(Surface.of, fitted).scores, ticks)
        if (scores := update.want(Task(key, work, "Drawing the contour"))) is not None:
            drawn = (plane, viewport, scores, float(fitted.scores.min()), update.theme)
            traces += update.compute(surface_traces, result, *drawn)
    # Under `auto` a row's score comes from the checks, and not from the detector's neighbours.
    if row is not None and row < len(result) and plane.place and not result.preparation.for_checks:
        key = update.key("mechanism", analysis.key, row)
        find = partial(result.detector.mechanism, result.matrix[row])
        if (mechanism := update.want(Task(key, find, "Looking at the row"))) is not None:
            traces += mechanism_traces(plane, row, mechanism, update.theme)
    return traces


def _projection(update: Update, prepared: Prepared, view: str) -> Projection:
    """PCA stands in until t-SNE or UMAP has something to show."""
    if view in EMBEDDINGS:
        name, embed = EMBEDDINGS[view]
        key = update.key(view, prepared)
        task = Task(key, partial(embed, prepared.matrix), f"Running {name}", heavy=True)
        if found := update.want(task):
            return found
        if (so_far := update.running.get(key)) and isinstance(so_far.preview, Projection):
            # Named by its progress, as hashing a million points would slow every request.
            return update.register(update.key(key, so_far.fraction), so_far.preview)
    return update.compute(projections.pca, prepared.matrix)


def _drawn_plane(start: Plane, table: Table, prepared: Prepared | None) -> Plane:
    names = [axis.title for axis in start.axes]
    if prepared is None:
        return start.with_values(table.frame[names].to_numpy(float)).framed_like(start)
    return columns_plane(prepared, names, like=start).framed_like(start)


def _zoom_key(update: Update, table: Table, plane: Plane) -> str:
    axes = [(axis.title, axis.log, axis.span) for axis in plane.axes]
    return update.key(table, axes, update.view.zoom_resets)
