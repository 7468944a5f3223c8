"""Compare's settings: the dataset, each panel's detector, and the cut."""

from urllib.parse import urlencode

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app import detectors
from outlier_app.comparison.contenders import write_contender
from outlier_app.figures.compare_charts import colour, letter
from outlier_app.settings import Settings

from .. import controls
from ..address import Address
from ..controls import action, aria
from ..turn import Turn
from .lineup import MOST_PANELS, Lineup, contenders_of, entries_of, suggestion

PARTS = ("dataset-control.children", "panel-controls.children", "top-control.children")


def show_sidebar(turn: Turn, lineup: Lineup | None) -> None:
    address = turn.address
    datasets = controls.dataset_inputs(turn)
    turn.show("dataset-control.children", datasets, lambda: controls.dataset_control(turn))

    entries = turn.tell["panels"] = entries_of(address)
    scale = address.scale()
    contenders = contenders_of(address, Settings(scale=scale))
    editing = turn.view.get("editing", 0)

    def cards() -> list[Component]:
        listed = [_card(at, each, at == editing) for at, each in enumerate(contenders)]
        if len(contenders) < MOST_PANELS:
            more = [action("+ Add a panel", "addPanel", suggestion(entries))]
            if editing in range(len(contenders)):
                copy = write_contender(contenders[editing], scale)
                more.append(action(f"Copy {letter(editing)}", "addPanel", copy))
            listed.append(html.Div(more, className="row"))
        return [html.Span("Panels", className="label"), *listed]

    turn.show("panel-controls.children", (contenders, scale, editing), cards)

    flags = lineup.scenes[0].result.flags if lineup and lineup.scenes else ()
    cut = (address.get("top", str(Settings.top)), len(flags), int(np.sum(flags)))
    turn.show("top-control.children", cut, lambda: controls.top_control(*cut))


def badge(place: int) -> Component:
    """A panel's letter, in the colour of its curves."""
    return html.Span(letter(place), className="badge", style={"--tint": colour(place)})


def _card(place: int, settings: Settings, editing: bool) -> Component:
    key, name, prefix = settings.detector, f"panel {letter(place)}", f"{place + 1}."
    head = [
        badge(place),
        controls.detector_select(f"{prefix}detector", key, f"Detector of {name}"),
        action(
            "▾" if editing else "▸",
            "editPanel",
            None if editing else place,
            "icon",
            title="Parameters and scaling",
            **aria(label=f"Settings of {name}", expanded=editing),
        ),
    ]
    children: list[Component] = [html.Div(head, className="row")]
    if editing:
        if key in detectors.keys():  # noqa: SIM118
            own = Address(urlencode({prefix + at: value for at, value in settings.params.items()}))
            children.append(html.P(detectors.get(key).summary(), className="about"))
            children += controls.parameter_controls(key, own, prefix)
        children.append(controls.scaling_control(settings.scale, f"{prefix}scale"))
    return html.Div(children, className="panel-card" + " open" * editing)
