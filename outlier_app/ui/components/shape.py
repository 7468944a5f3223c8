"""The controls for the columns of groups and of time."""

from collections.abc import Iterable

from dash import html
from dash.development.base_component import Component

from outlier_app.prepare.preparation import Preparation
from outlier_app.prepare.shape import Shape
from outlier_app.settings import AUTOMATIC

from ..address import SHARED, Address
from .controls import aria, bound, button, select

OFF = "\n"  # in the dropdown, which takes an empty value for no choice
TIMES = ("date", "month", "number")  # roles


def shape_controls(address: Address, preparation: Preparation | None) -> list[Component]:
    """Not for two columns of numbers, which are points and no more."""
    roles = {each.name: each.role for each in preparation.columns} if preparation else {}
    plain = len(roles) <= 2 and set(roles.values()) <= {"number"}
    if plain and "group" not in address and "time" not in address:
        return []
    groups = [name for name, role in roles.items() if role != "label"]
    times = [name for each in TIMES for name, role in roles.items() if role == each]
    controls = [_control(address, "group", groups), _control(address, "time", times)]
    return [html.Div(controls, className="shape")]


def shape_offers(shape: Shape) -> list[Component]:
    """For the note that says how the table was read."""
    offers = (("time", shape.time, "Ignore the time"), ("group", shape.group, "Ignore the groups"))
    return [button(label, {name: ""}, "chip") for name, column, label in offers if column]


def _control(address: Address, name: str, columns: Iterable[str]) -> Component:
    chosen = address.get(name, OFF if name in address else AUTOMATIC)
    options = {AUTOMATIC: "Detect", OFF: "None"}
    options |= {each: each for each in (*columns, chosen) if each not in options}
    more = bound(name, chosen, written={AUTOMATIC: None, OFF: ""}) | aria(label=name.title())
    more |= {"searchable": True, "limit": 200, "comboboxProps": {"width": 208}}
    label = html.Span(name.title(), className="label", title=SHARED[name].param.help)
    return select(label, name, chosen, options, **more)
