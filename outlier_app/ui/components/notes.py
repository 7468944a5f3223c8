"""What was done to the data, in words, with a button for each suggestion."""

from collections.abc import Iterable
from typing import Any

from dash import html
from dash.development.base_component import Component

from outlier_app.notes import Note, Suggestion
from outlier_app.prepare.preparation import Preparation
from outlier_app.settings import ReadOptions, Settings
from outlier_app.table import Table

from ..address import Address
from ..steps import Analysis
from .controls import action, button

MOST_CHIPS_PER_NOTE = 3


def notes_list(texts: Iterable[str], chips: list[Component]) -> list[Component]:
    items = [html.Li(text) for text in dict.fromkeys(texts)]
    return [html.Div(chips, className="offers"), html.Ul(items)]


def suggestion_chips(address: Address, analysis: Analysis, notes: list[Note]) -> list[Component]:
    table, preparation = analysis.data.table, analysis.plotted.preparation
    # `auto` leaves a frequent code out by itself, but the plot shows it until it is given.
    codes = [n for n in preparation.notes if n.suggestion and n.suggestion.setting == "missing"]
    notes = [*notes, *codes]
    offers = dict.fromkeys(offer for note in notes for offer in _suggestions(note, preparation))
    # A drawing keeps its axes, and a log scale makes no sense for pixels.
    linear = analysis.data.undrawn is not None or table.image_shape
    return [
        suggestion_chip(address, table, offer)
        for offer in offers
        if not (linear and offer.setting == "log")
    ]


def suggestion_chip(address: Address, table: Table, offer: Suggestion) -> Component:
    if offer.setting == "log":
        return log_chip(offer.label, table, list(offer.values), True)
    option = (Settings.options() | ReadOptions.options()).get(offer.setting)
    key = option.key if option else offer.setting
    kept = [] if option and option.shape is None else address.all(key)
    return button(offer.label, {key: [*kept, *offer.values]}, "chip")


def log_chip(label: str, table: Table, names: list[str], on: bool, **more: Any) -> Component:
    """The page edits the list itself: it may hold thousands of names, too many for every chip."""
    return action(label, "setLog", {"names": names, "on": on, "usual": table.log}, "chip", **more)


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
