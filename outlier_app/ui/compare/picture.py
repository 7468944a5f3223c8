"""The one picture of the table that all panels share, and the tools above them."""

from dataclasses import replace

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.figures.plane import projection_plane

from ..controls import action, aria, segments, select
from ..explore.planes import (
    MOST_COLUMNS_TO_CHOOSE_FROM,
    Picture,
    chosen_columns,
    chosen_view,
    picture_of,
    views_of,
)
from ..explore.scene import Scene
from ..steps import projection_of
from ..turn import Turn
from .lineup import Lineup

TOP_ROWS_IN_SAMPLE = 200  # of each detector, when t-SNE or UMAP shows a sample
PROJECTIONS = ("pca", "tsne", "umap")
# Scroll is for touch screens, where the panels would otherwise catch every swipe.
DRAGS = {"scroll": "Scroll", "zoom": "Zoom", "pan": "Move", "lasso": "Select"}


def panel_picture(turn: Turn, lineup: Lineup, scene: Scene) -> Picture:
    """The same points for every panel. Only placing centres depends on a panel's own scaling."""
    view = chosen_view(lineup.address, scene.result)
    if view not in PROJECTIONS:
        picture = picture_of(turn, scene)
        return replace(picture, plane=replace(picture.plane, axes=picture.plane.axes[:2]))
    top = np.column_stack(
        [each.result.order[:TOP_ROWS_IN_SAMPLE] for each in lineup.scenes]
    ).ravel()
    key, projection = projection_of(turn, lineup.data, lineup.shared, view, top)
    if projection.rows is not None:
        key = (key, lineup.key)  # the top rows that the sample lacks are added
    matrix = lineup.prepared.matrix
    plane = turn.remember((key, "plane"), lambda: projection_plane(projection, matrix, top))
    if scene.settings.scale != lineup.shared.scale:
        plane = replace(plane, place=None)
    return Picture(plane, key, (lineup.data.prepared_key(lineup.shared), projection.axes))


def drag_mode(turn: Turn) -> str:
    return turn.view["drag"] if turn.view.get("drag") in DRAGS else "zoom"


def marks_outcomes(lineup: Lineup) -> bool:
    return lineup.comparison.labels is not None and lineup.address.get("colour") != "score"


def show_tools(turn: Turn, lineup: Lineup) -> None:
    result = lineup.scenes[0].result
    views = {name: title for name, title in views_of(result).items() if name != "tree"}
    view = chosen_view(lineup.address, result)
    columns = chosen_columns(turn, lineup.address, result.preparation)[:2]
    judged = lineup.comparison.labels is not None
    selecting = turn.view.get("selected") is not None or bool(turn.view.get("subset"))

    def tools() -> list[Component]:
        drags = [
            action(
                title, "dragTo", mode, f"segment {mode}", **aria(pressed=mode == drag_mode(turn))
            )
            for mode, title in DRAGS.items()
        ]
        left = [
            html.Div(drags, className="segments", role="group", **aria(label="What dragging does")),
            action("Reset zoom", "resetZoom", None, "button when-zoomed"),
            *([action("Clear selection", "clearSelection")] if selecting else []),
        ]
        right: list[Component] = []
        if view == "columns" and len(views) > 1:
            names = result.preparation.scored[:MOST_COLUMNS_TO_CHOOSE_FROM]
            axes = zip("xy", columns, strict=True)
            choices = [select(at, at, name, names, searchable=True, limit=200) for at, name in axes]
            right.append(html.Div(choices, className="axes"))
        if len(views) > 1:
            right.append(segments("View", "view", views, view))
        if judged:
            colour = "label" if marks_outcomes(lineup) else "score"
            colours = {"label": "Hits and misses", "score": "Score"}
            right.append(segments("Colour by", "colour", colours, colour))
        return [html.Div(left, className="row"), html.Div(right, className="row")]

    table = lineup.data.prepared_key(lineup.shared)
    looks = (drag_mode(turn), selecting, marks_outcomes(lineup))
    turn.show("panel-tools.children", (table, view, columns, looks), tools)
