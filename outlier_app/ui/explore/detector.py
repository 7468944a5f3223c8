"""The sidebar's detector with its parameters and scaling, or the saved model in their place."""

from collections.abc import Mapping

from dash import html
from dash.development.base_component import Component

from outlier_app import detectors
from outlier_app.model import Model
from outlier_app.settings import Settings

from ..choices import CHOICES
from ..components import controls
from ..steps import dataset_key, model_of
from ..update import Update


def show_detector(update: Update) -> None:
    address = update.address
    if model := update.attempt(model_of, update, address):
        update.reply.model = True
        kept = {name: address.all(name) for name in CHOICES if address.all(name)}
        alone = {"dataset": dataset_key(update, address), **kept}
        update.draw("detector-control", _model_card, model, alone)
        update.show("scaling-control", [])
        return
    key = address.choice("detector", controls.known_detectors(), Settings.detector)
    update.draw("detector-control", _detector_control, key, address.params(key))
    update.draw("scaling-control", controls.scaling_control, address.scale())


def _detector_control(key: str, params: dict[str, str]) -> list[Component]:
    about = controls.caption(detectors.get(key).summary())
    choice = html.Div([controls.detector_select("detector", key), about], className="field")
    return [choice, *controls.parameter_controls(key, params)]


def _model_card(model: Model, alone: Mapping[str, object]) -> Component:
    about = (
        f"{model.detector.info.name}, fitted on {model.training.rows:,} rows. "
        "The columns' roles, the scaling and the cut are the model's own."
    )
    children = [
        html.Span("Saved model", className="label"),
        controls.caption(about),
        controls.action("Score another file…", "openFile", {}),
        controls.action("Fit on this data instead", "tryChange", alone, "link"),
    ]
    return html.Div(children, className="field")
