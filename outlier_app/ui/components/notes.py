"""What was done to the data, most important first, each with the buttons that act on it."""

from collections.abc import Iterable
from typing import Any

from dash import html
from dash.development.base_component import Component

from outlier_app.notes import Note, Suggestion
from outlier_app.phrases import listing
from outlier_app.prepare.preparation import Preparation
from outlier_app.read.pictures.folders import FILE, PICTURE
from outlier_app.settings import ReadOptions, Settings
from outlier_app.table import Table

from ..steps import Analysis
from .controls import action, button, entry_button
from .meaning import meaning_chips
from .shape import shape_offers

MOST_CHIPS_PER_NOTE = 3
# Kinds of note. Any other tells something of the user's own data, and goes between the two.
URGENT = ("drift", "cut", "model")
ROUTINE = (
    "findings",
    "scaling",
    "extremes",
    "categories",
    "groups",
    "dates",
    "log scale",
    "review",
)


def notes_list(analysis: Analysis, notes: Iterable[Note]) -> list[Component]:
    """An item for each note."""
    notes = [*{note.text: note for note in notes}.values()]
    notes += _codes_in_plots(analysis, notes)
    offers = {note.text: _offers(analysis, note) for note in notes}

    for_texts = meaning_chips(analysis)

    def importance(note: Note) -> float:
        if note.kind == "left out" and for_texts:
            return 0.5
        if note.kind == "left out" and analysis.data.table.roles.get(FILE) == PICTURE:
            return 3  # only the columns that list a folder
        if note.kind in URGENT:
            return URGENT.index(note.kind) - len(URGENT)
        # Under `auto` the detector is one check of many, and its notes are small print.
        small_print = note.kind == "detector" and analysis.result.preparation.for_checks
        return 0 if offers[note.text] else 3 if small_print else 1 + (note.kind in ROUTINE)

    items: list[Component] = []
    for note in sorted(notes, key=importance):
        buttons, kind = offers[note.text], "urgent" if note.kind in URGENT else None
        if 0 < importance(note) <= 1 and (note.columns or note in analysis.data.table.notes):
            buttons = [action("Change…", "showColumns", None, "link")]
            buttons += for_texts * (note.kind == "left out")
        items.append(html.Li([html.Span(note.text), *buttons], className=kind))
    return items


def suggestion_chip(table: Table, offer: Suggestion) -> Component:
    if offer.setting == "log":
        return log_chip(offer.label, table, list(offer.values), True)
    option = (Settings.options() | ReadOptions.options()).get(offer.setting)
    key = option.key if option else offer.setting
    if option and option.shape is None:
        return button(offer.label, {key: offer.values}, "chip")
    return entry_button(offer.label, key, offer.values)


def log_chip(label: str, table: Table, names: list[str], on: bool, **more: Any) -> Component:
    return entry_button(label, "log", names, on, table.log, **more)


def _codes_in_plots(analysis: Analysis, notes: list[Note]) -> list[Note]:
    """`auto` leaves a frequent code out by itself, but the plots show it until it is given."""
    offered, added = [note.suggestion for note in notes], []
    for note in () if analysis.result.applied_model else analysis.plotted.preparation.notes:
        if (offer := note.suggestion) and offer.setting == "missing" and offer not in offered:
            where = f"{listing(offer.values)} in {listing(note.columns)}"
            text = f"{where} may be a missing-value code, but is plotted as a number."
            added.append(Note(note.kind, text, note.columns, suggestion=offer))
    return added


def _offers(analysis: Analysis, note: Note) -> list[Component]:
    """A model that is applied to another file takes no suggestion."""
    if note.kind == "shape" and not analysis.result.applied_model:
        return shape_offers(analysis.result.preparation.shape)
    table = analysis.data.table
    # A drawing keeps its axes, and a log scale makes no sense for pixels.
    linear = analysis.data.undrawn is not None or table.image_shape
    return [
        suggestion_chip(table, offer)
        for offer in _suggestions(note, analysis.plotted.preparation)
        if not (analysis.result.applied_model or (linear and offer.setting == "log"))
    ]


def _suggestions(note: Note, preparation: Preparation) -> list[Suggestion]:
    """Values, such as missing-value codes, are offered one by one; columns all together."""
    if (offer := note.suggestion) is None or offer.values == note.columns:
        return [offer] if offer else []
    singles = dict.fromkeys(
        each
        for name in note.columns
        if name in preparation.kinds
        for each in preparation.kinds[name].suggestions(name)
        if each.setting == offer.setting and set(each.values) <= set(offer.values)
    )
    return list(singles)[:MOST_CHIPS_PER_NOTE] or [offer]
