"""Works out the Explore page for an address."""

import numpy as np
from dash import Input, html
from dash.development.base_component import Component

from outlier_app import detectors
from outlier_app.figures.points import crowd_notes
from outlier_app.figures.sorted_scores import sorted_scores_figure
from outlier_app.figures.theme import for_browser
from outlier_app.settings import ReadOptions, Settings
from outlier_app.table import AmbiguousFile

from .. import controls
from ..address import Address
from ..grid import COLUMNS_PART, highlight_row
from ..page import Page
from ..turn import Turn
from .columns import show_columns
from .export import answer_export, export_dialog
from .layout import EMPTY_FIGURE, skeleton
from .notes import notes
from .plot import listed_picture, show_plot, show_sketch
from .ranking import explanations_of, show_ranking
from .scene import NEW_FILE_PREFIX, Scene, Sketch, scene_of
from .why import selected_row, show_why

MOST_REMEDIES = 14

_FILLED_BY_A_RESULT = ("views", "notes", "narrowing", "marking", "why-title", "why-marks", "why")
_OTHER_PLACES = ("headline", "reading", "roles", "exports")
_CONTROLS = ("dataset-control", "detector-control", "scaling-control", "top-control")


def render(turn: Turn) -> None:
    scene = turn.attempt(lambda: scene_of(turn, turn.address))
    offer_readings(turn)
    if scene is None:
        scene = turn.fall_back(lambda address: scene_of(turn, address))
    _show_controls(turn, scene)
    if isinstance(scene, Scene):
        _show_scene(turn, scene)
    elif scene:
        _show_sketch(turn, scene)
    if turn.view.get("columnsOpen"):
        show_columns(turn)


def _show_scene(turn: Turn, scene: Scene) -> None:
    result = scene.result
    turn.tell["table"] = None if scene.applied else result.table.fingerprint
    picture = listed_picture(turn, scene)
    headline = f"{result.flags.sum():,} of {len(result):,} rows flagged"
    fresh = turn.show("headline.children", scene.key, lambda: headline)
    turn.show(
        "sorted.figure",
        (scene.key, turn.theme),
        lambda: for_browser(sorted_scores_figure(result, turn.theme)),
    )
    plot_notes = (*picture.plane.notes, *crowd_notes(picture.plane))
    turn.show("notes.children", (scene.key, plot_notes), lambda: notes(scene, plot_notes))
    explanations = explanations_of(turn, scene, start=not fresh)
    listed = show_ranking(turn, scene, picture, explanations)
    row = selected_row(turn, result, listed)
    highlight_row(turn, listed, row)
    show_plot(turn, scene, picture, row)
    show_why(turn, scene, row, explanations)
    if turn.view.get("exportOpen"):
        turn.show("exports.children", (scene.key, len(result.marks)), lambda: export_dialog(scene))
    if turn.view.get("export") and not turn.stale:
        answer_export(turn, scene, picture)


def _show_sketch(turn: Turn, sketch: Sketch) -> None:
    show_sketch(turn, sketch)
    turn.show("headline.children", None, lambda: "Draw three points or more")
    turn.show("sorted.figure", None, lambda: EMPTY_FIGURE)
    turn.show("exports.children", None, lambda: "There is nothing to export yet.")
    for place in _FILLED_BY_A_RESULT:
        turn.show(f"{place}.children", None, list)


def _show_controls(turn: Turn, scene: Scene | Sketch | None) -> None:
    address = turn.address
    turn.show(
        "dataset-control.children",
        controls.dataset_inputs(turn),
        lambda: controls.dataset_control(turn),
    )
    key = address.get("detector", Settings.detector)
    key = key if key in detectors.keys() else Settings.detector  # noqa: SIM118
    inputs = (key, address.params(key))
    turn.show("detector-control.children", inputs, lambda: _detector_control(key, address))
    scale = address.scale()
    turn.show("scaling-control.children", scale, lambda: controls.scaling_control(scale))
    top = address.get("top", str(Settings.top))
    flags = scene.result.flags if isinstance(scene, Scene) else np.zeros(0, bool)
    cut = (top, len(flags), int(flags.sum()))
    turn.show("top-control.children", cut, lambda: controls.top_control(*cut))


def _detector_control(key: str, address: Address) -> list[Component]:
    about = html.P(detectors.get(key).summary(), className="about")
    choice = html.Div([controls.detector_select("detector", key), about], className="field")
    return [choice, *controls.parameter_controls(key, address)]


def offer_readings(turn: Turn) -> None:
    """An ambiguous file gets a button for each way to read it."""
    if not isinstance(error := turn.error, AmbiguousFile):
        return
    name = (NEW_FILE_PREFIX if "new" in turn.address else "") + error.option
    options = {each: each for each in error.choices} or ReadOptions.options()[
        error.option
    ].param.choices
    remedies = [{"label": label, "set": {name: value}} for value, label in options.items()]
    turn.tell["remedies"] = remedies[:MOST_REMEDIES]


EXPLORE = Page(
    "Explore",
    "/",
    skeleton,
    (
        *(f"{place}.children" for place in (*_FILLED_BY_A_RESULT, *_OTHER_PLACES, *_CONTROLS)),
        *("plot.figure", "sorted.figure", "canvas.data", COLUMNS_PART),
    ),
    render,
    (
        ("pointClicked", Input("plot", "clickData")),
        ("zoomed", Input("plot", "relayoutData")),
        ("canvasChanged", Input("canvas", "data")),
        ("drawerChanged", Input("columns-drawer", "opened"), Input("column-search", "value")),
    ),
)
