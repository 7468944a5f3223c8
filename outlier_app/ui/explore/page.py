"""Fills the Explore page for an address."""

from functools import partial

from dash import Input
from dash.development.base_component import Component

from outlier_app.figures.plane import Plane, own_columns
from outlier_app.figures.points import density_notes
from outlier_app.figures.sorted_scores import sorted_scores_figure
from outlier_app.notes import Note
from outlier_app.phrases import counted

from ..components import controls
from ..components.columns import show_columns
from ..components.grid import sorting_steps
from ..components.notes import notes_list
from ..components.page import EMPTY_FIGURE, Page
from ..components.sidebar import show_shared_controls
from ..kept_settings import ALL_SETTINGS, with_kept_settings
from ..reasons import reasons_of
from ..reviews import record_visit
from ..steps import Analysis
from ..update import Update
from .analysis import load_analysis
from .column_view import show_column_view, summary_steps
from .detector import show_detector
from .export import show_exports
from .layout import layout
from .news import notes_of, show_news
from .picture_view import show_pictures
from .plot import listed_map, show_plot, show_unscored_drawing
from .ranking import show_ranking
from .review_controls import show_review_controls
from .tabs import chosen_tab, show_tab
from .time_view import show_time_view, timed_rows
from .why import show_why


def render(update: Update) -> None:
    found = update.load(partial(with_kept_settings, load_analysis, ALL_SETTINGS))
    show_detector(update)
    show_shared_controls(update, found.result if isinstance(found, Analysis) else None)
    if isinstance(found, Analysis):
        _show_analysis(update, found)
        show_news(update, found)
        show_review_controls(update, found)
        update.attempt(record_visit, update, found)
    elif found:
        show_tab(update, "map", playground=True)
        show_unscored_drawing(update, found)
        update.show("headline", "Draw three points or more")
        update.changed("result", None)
        update.clear_others()
    show_columns(update)


def _show_analysis(update: Update, analysis: Analysis) -> None:
    """Only what is on screen is worked out: no t-SNE runs behind the table."""
    result, timed = analysis.result, timed_rows(update, analysis)
    tab = chosen_tab(update.address, analysis.fitted, timed)
    playground = tab == "map" and bool(own_columns(analysis.fitted.preparation))
    show_tab(update, tab, playground, timed is not None, bool(result.prepared.pictures))
    lassoed = bool(update.view.subset and update.view.subset.outline)
    row_map = listed_map(update, analysis) if tab == "map" or lassoed else None
    plane = row_map.plane if row_map else None
    update.show("headline", f"{result.flags.sum():,} of {len(result):,} rows flagged")
    update.draw("sorted.figure", sorted_scores_figure, result, update.theme)
    update.show("training", _training(analysis))
    show_pictures(update, analysis, plane if tab == "map" else None)
    _show_notes(update, analysis, plane if tab == "map" else None)
    reasons = reasons_of(update, analysis)
    row = show_ranking(update, analysis, plane, reasons)
    if row_map and tab == "map":
        show_plot(update, analysis, row_map, row)
    elif tab == "time":
        show_time_view(update, analysis, row)
    else:
        update.show("plot.figure", EMPTY_FIGURE)
    if tab == "columns":
        show_column_view(update, analysis, reasons)
    else:
        update.show("column-list", [])
        show_why(update, analysis, row, reasons, with_proof=not playground and tab != "time")
    show_exports(update, analysis, plane if tab == "map" else None, tab in ("map", "time"))
    if analysis.large:
        update.services.idle.offer([*sorting_steps(update), *summary_steps(update, analysis)])


def _show_notes(update: Update, analysis: Analysis, plane: Plane | None) -> None:
    density = density_notes(plane) if plane and not update.reply.picture_map else ()
    of_plot = [Note("plot", text) for text in (*plane.notes, *density)] if plane else []
    items = notes_list(analysis, [*of_plot, *notes_of(analysis)])
    update.show("notes", items)
    update.show("all-notes", counted(len(items), "note") if items else None)


def _training(analysis: Analysis) -> list[Component]:
    if not analysis.applied:
        return []
    label = f"Showing {analysis.result.table.name} over {analysis.data.table.name} ✕"
    return [
        controls.button(label, {"new": None}, "chip active", title="Back to the training table")
    ]


_SCRIPTS = (
    ("zoomed", Input("plot", "relayoutData")),
    ("columnsFiltered", Input("column-filter", "value")),
    ("picturePointsChanged", Input("picture-points", "data")),
    ("canvasChanged", Input("canvas", "data")),
)
EXPLORE = Page("Explore", "/", layout, render, _SCRIPTS)
