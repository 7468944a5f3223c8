"""Each panel's detector, parameters and scaling, in the sidebar."""

from dash import html
from dash.development.base_component import Component

from outlier_app.comparison.contenders import write_contender
from outlier_app.figures.compare_charts import colour, letter
from outlier_app.settings import Settings

from ..components import controls
from ..components.controls import action, aria, row
from ..update import Update
from .runs import MOST_PANELS, contenders_of, entries_of, next_detector


def show_panel_controls(update: Update) -> None:
    entries = update.reply.panels = entries_of(update.address)
    scale, following = update.address.scale(), next_detector(entries)
    contenders = contenders_of(update.address, Settings(scale=scale))
    update.draw("panel-controls", _cards, contenders, scale, update.view.editing, following)


def badge(place: int) -> Component:
    """A panel's letter, in the colour of its curves."""
    return html.Span(letter(place), className="badge", style={"--tint": colour(place)})


def _cards(panels: list[Settings], scale: str, editing: int | None, new: str) -> list[Component]:
    cards = [_card(place, each, place == editing) for place, each in enumerate(panels)]
    if len(panels) < MOST_PANELS:
        more = [action("+ Add a panel", "addPanel", new)]
        if editing is not None and editing < len(panels):
            copy = write_contender(panels[editing], scale)
            more.append(action(f"Copy {letter(editing)}", "addPanel", copy))
        cards.append(row(*more))
    return [html.Span("Panels", className="label"), *cards]


def _card(place: int, settings: Settings, editing: bool) -> Component:
    key, name, prefix = settings.detector, f"panel {letter(place)}", f"{place + 1}."
    sign, opens = ("▾", None) if editing else ("▸", place)
    state = aria(label=f"Settings of {name}", expanded=editing)
    toggle = action(sign, "editPanel", opens, "icon", title="Parameters and scaling", **state)
    choice = controls.detector_select(f"{prefix}detector", key, f"Detector of {name}")
    children = [row(badge(place), choice, toggle)]
    if editing:
        if detector := controls.known_detectors().get(key):
            children.append(controls.caption(detector.summary()))
            children += controls.parameter_controls(key, settings.params, prefix)
        children.append(controls.scaling_control(settings.scale, f"{prefix}scale"))
    return html.Div(children, className="panel-card" + " open" * editing)
