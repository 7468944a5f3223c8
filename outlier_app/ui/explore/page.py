"""Fills the Explore page for an address."""

from dash import Input, html
from dash.development.base_component import Component

from outlier_app import detectors
from outlier_app.figures.plane import Plane, own_columns
from outlier_app.figures.points import density_notes
from outlier_app.figures.sorted_scores import sorted_scores_figure
from outlier_app.settings import Settings

from ..components import controls
from ..components.columns import show_columns
from ..components.notes import notes_list, suggestion_chips
from ..components.page import EMPTY_FIGURE, Page
from ..components.sidebar import show_shared_controls
from ..reasons import reasons_of
from ..steps import Analysis
from ..update import Update
from .analysis import load_analysis
from .export import show_exports
from .layout import layout
from .plot import listed_map, show_plot, show_unscored_drawing
from .ranking import show_ranking
from .tabs import chosen_tab, show_tab
from .why import show_why


def render(update: Update) -> None:
    found = update.load(load_analysis)
    show_shared_controls(update, found.result if isinstance(found, Analysis) else None)
    key = update.address.choice("detector", controls.known_detectors(), Settings.detector)
    update.draw("detector-control", _detector_control, key, update.address.params(key))
    update.draw("scaling-control", controls.scaling_control, update.address.scale())
    if isinstance(found, Analysis):
        _show_analysis(update, found)
    elif found:
        show_tab(update, "map", narrow=True)
        show_unscored_drawing(update, found)
        update.show("headline", "Draw three points or more")
        update.changed("result", None)
        update.clear_others()
    show_columns(update)


def _show_analysis(update: Update, analysis: Analysis) -> None:
    """Only what is on screen is worked out: no t-SNE runs behind the table."""
    result, tab = analysis.result, chosen_tab(update.address, analysis.fitted)
    show_tab(update, tab, bool(own_columns(analysis.fitted.preparation)))
    lassoed = bool(update.view.subset and update.view.subset.outline)
    row_map = listed_map(update, analysis) if tab == "map" or lassoed else None
    plane = row_map.plane if row_map else None
    update.reply.table = None if analysis.applied else result.table.fingerprint
    update.show("headline", f"{result.flags.sum():,} of {len(result):,} rows flagged")
    update.draw("sorted.figure", sorted_scores_figure, result, update.theme)
    update.show("notes", _notes(update, analysis, plane if tab == "map" else None))
    reasons = reasons_of(update, analysis)
    row = show_ranking(update, analysis, plane, reasons)
    if row_map and tab == "map":
        show_plot(update, analysis, row_map, row)
    else:
        update.show("plot.figure", EMPTY_FIGURE)
    show_why(update, analysis, row, reasons)
    show_exports(update, analysis, plane if tab == "map" else None)


def _detector_control(key: str, params: dict[str, str]) -> list[Component]:
    about = controls.caption(detectors.get(key).summary())
    choice = html.Div([controls.detector_select("detector", key), about], className="field")
    return [choice, *controls.parameter_controls(key, params)]


def _notes(update: Update, analysis: Analysis, plane: Plane | None) -> list[Component]:
    # The cut's note goes first: "Nothing stands out" is the answer, not a detail.
    notes = [*analysis.result.cut_notes, *analysis.result.note_records]
    texts = [note.text for note in notes]
    texts += [*plane.notes, *density_notes(plane)] if plane else []
    if not analysis.applied:
        return notes_list(texts, suggestion_chips(update.shown, analysis, notes))
    label = f"Showing {analysis.result.table.name} over {analysis.data.table.name} ✕"
    back = controls.button(label, {"new": None}, "chip active", title="Back to the training table")
    return notes_list(texts, [back])


_SCRIPTS = (
    ("pointClicked", Input("plot", "clickData")),
    ("zoomed", Input("plot", "relayoutData")),
    ("canvasChanged", Input("canvas", "data")),
)
EXPLORE = Page("Explore", "/", layout, render, _SCRIPTS)
