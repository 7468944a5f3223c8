"""Fills the Compare page for an address."""

from functools import partial

from dash import Input, html
from dash.development.base_component import Component

from outlier_app.comparison.lessons import LESSONS

from ..address import Address
from ..components.columns import show_columns
from ..components.controls import aria, button, row
from ..components.page import Page
from ..components.sidebar import show_shared_controls
from ..kept_settings import COLUMN_SETTINGS, with_kept_settings
from ..update import Update
from .export import show_exports
from .layout import layout
from .leaderboard import show_leaderboard
from .panels import Selection, panel_map, selection_of, show_panels
from .results import show_results
from .runs import load_comparison
from .sidebar import show_panel_controls
from .sweep import show_sweep

LESSON_SETTINGS = ("dataset", "sample", "detector", "top")


def render(update: Update) -> None:
    compared = update.load(partial(with_kept_settings, load_comparison, COLUMN_SETTINGS))
    first = next(iter(compared.finished), None) if compared else None
    show_shared_controls(update, first.result if first else None)
    show_panel_controls(update)
    update.show("lesson", _lesson(update.address))
    if compared and first:
        plane = panel_map(update, compared, first).plane
        selection = selection_of(update, plane, len(first.result))
        show_panels(update, compared, selection)
        update.show("plot-notes", " ".join(plane.notes))
        show_results(update, compared, selection)
    elif compared:
        show_panels(update, compared, Selection())
    if compared:
        running = len(update.running)
        swept, board = show_sweep(update, compared), show_leaderboard(update, compared)
        if first:
            show_exports(update, compared, plane, swept, board, len(update.running) > running)
        else:
            update.clear_others()
    show_columns(update)


def _lesson(address: Address) -> list[Component]:
    """The question and the hint above the panels, when the address is a lesson's."""
    if (lesson := LESSONS.get(address.get("lesson"))) is None:
        return []
    start, lessons = Address(lesson.address.partition("?")[2]), list(LESSONS.values())
    changed = any(address.get(name) != start.get(name) for name in LESSON_SETTINGS)
    following = lessons[(lessons.index(lesson) + 1) % len(lessons)]
    links = row(
        *([html.A("Restore the lesson's settings", href=lesson.address)] if changed else []),
        html.A(f"Next: {following.title}", href=following.address),
        button("✕", {"lesson": None}, "icon", **aria(label="Close the lesson")),
    )
    heading = html.Div([html.H2(lesson.question), links], className="toolbar")
    return [heading, html.P(lesson.look_for)]


_SCRIPTS = (("sweepClicked", Input("sweep", "clickData")),)
COMPARE = Page("Compare", "/compare", layout, render, _SCRIPTS)
