"""Controls that write to the address, through assets/controls.js.

A change maps names to values: None removes a name, and a list gives it several times.
"""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from outlier_app import detectors
from outlier_app.options import Option
from outlier_app.parameters import Parameter

SCALING_NAMES = {"standard": "Standard", "robust": "Robust", "minmax": "Min-max"}
SEARCHABLE: dict[str, Any] = {
    "selectFirstOptionOnChange": True,
    "nothingFoundMessage": "Nothing matches",
}


def row(*children: Any) -> Component:
    return html.Div(list(children), className="row")


def caption(text: Any) -> Component:
    return html.P(text, className="about")


def group(title: str, children: list[Component], kind: str = "segments", **more: Any) -> Component:
    return html.Div(children, className=kind, role="group", **aria(label=title), **more)


def aria(**states: object) -> dict[str, Any]:
    return {
        f"aria-{name}": json.dumps(state) if isinstance(state, bool) else state
        for name, state in states.items()
    }


def button(label: Any, change: Mapping[str, Any], kind: str = "button", **more: Any) -> Component:
    """A button that changes the address."""
    more["data-set"] = json.dumps(change)
    return html.Button(label, className=kind, **more)


def action(
    label: Any, name: str, argument: Any = None, kind: str = "button", **more: Any
) -> Component:
    """A button that calls one of `oa.actions` in the page's scripts."""
    more |= {"data-action": name, "data-argument": json.dumps(argument)}
    return html.Button(label, className=kind, **more)


def entry_button(
    label: Any,
    name: str,
    values: Sequence[str],
    on: bool | None = True,
    usual: Sequence[str] = (),
    joined: bool = False,
    kind: str = "chip",
    **more: Any,
) -> Component:
    """Adds values to a list in the address, or removes them, or with `on=None` toggles them.

    The browser edits the list, so that quick presses add up. `usual` is the list while the address
    has none. A `joined` one is written with commas, and keeps its last entry.
    """
    edit = {"name": name, "values": values, "on": on, "usual": usual, "joined": joined}
    return action(label, "setEntries", edit, kind, **more)


def segments(title: str, name: str, options: Mapping[str, str], chosen: str) -> Component:
    """A row of buttons, one for each value of a setting."""
    buttons = [
        button(label, {name: value}, "segment", **aria(pressed=value == chosen))
        for value, label in options.items()
    ]
    return group(title, buttons)


def bound(name: str, value: Any, widget: str = "", **coding: Any) -> dict[str, Any]:
    """The properties that tie a Mantine input to a setting.

    `coding` may give `prefix` (the value is one entry of a list, which starts with it), `suffix`
    (written after the value), `log` (the input holds its log10), `whole` (round it), `written`
    (what the address holds in place of some values) and `none` (the same for an empty list).
    """
    spec = json.dumps({"name": name, "value": value, **coding})
    return {"id": {"control": f"{name}-{widget}"}, "name": spec, "value": value}


def select(label: Any, name: str, value: str | None, data: Any, /, **more: Any) -> Component:
    """`data` is in Mantine's form, or maps values to labels."""
    if isinstance(data, Mapping):
        data = [{"value": key, "label": text} for key, text in data.items()]
    options = {"size": "xs", "allowDeselect": False, "maxDropdownHeight": 440}
    options |= SEARCHABLE if more.get("searchable") else {}
    return dmc.Select(label=label, data=data, **(options | bound(name, value) | more))


def grouped_select(label: str, name: str, value: str, items: Iterable[Sequence[str]]) -> Component:
    """Each item is a group, a value and a label."""
    groups: dict[str, list[dict[str, str]]] = {}
    for heading, key, text in items:
        groups.setdefault(heading, []).append({"value": key, "label": text})
    data = [{"group": heading, "items": own} for heading, own in groups.items()]
    return select(label, name, value, data, searchable=True, filter={"function": "byNameOrKey"})


@cache
def known_detectors(with_pyod: bool = True) -> dict[str, type[detectors.Detector]]:
    keys = detectors.keys() + (detectors.pyod_keys() if with_pyod else [])
    return {key: detectors.get(key) for key in keys}


def detector_select(name: str, key: str, label: str = "Detector") -> Component:
    items = ((each.info.family, at, each.info.name) for at, each in known_detectors().items())
    return grouped_select(label, name, key, items)


def parameter_controls(key: str, params: Mapping[str, str], prefix: str = "") -> list[Component]:
    """The address names them `prefix` + the parameter's name."""
    controls: list[Component] = []
    for name, parameter in detectors.get(key).parameters().items():
        inputs = _inputs(parameter, name, prefix + name, params.get(name, ""))
        marker: dict[str, Any] = {"data-parameter": prefix + name}
        controls.append(html.Div(inputs, className="field parameter", **marker))
    return controls


def setting_control(option: Option, texts: list[str], title: str = "") -> Component:
    """The control that follows from a setting's declaration."""
    title, typed = title or option.param.title or option.name, "".join(texts[-1:])
    if not option.shape:
        inputs = _inputs(option, title, option.key, typed, option.param.choices)
        return html.Div(inputs, className="field")
    # Enter ends an entry, as a column's name may hold a comma.
    example = option.param.example and f"e.g. {option.param.example}"
    more: dict[str, Any] = {"size": "xs", "splitChars": [], "placeholder": example}
    label = _label(title, option.param.help)
    return dmc.TagsInput(label=label, **more, **bound(option.key, texts), **aria(label=title))


def scaling_control(scale: str, name: str = "scale") -> Component:
    on = scale != "none"
    switch = action(
        [html.Span(className="knob"), "Scaling"],
        "toggleScaling",
        {"name": name, "drawn": scale},
        "switch",
        role="switch",
        title="Put the columns on a common scale, so that none outweighs the others by its unit.",
        **aria(checked=on),
    )
    kinds = segments("Kind of scaling", name, SCALING_NAMES, scale)
    return html.Div([switch, kinds], className="field")


def value_box(title: str, help: str, name: str, text: str, kind: str = "value") -> Component:
    """A label, and a box that also takes the values that a slider cannot reach."""
    box = dmc.TextInput(
        size="xs", debounce=True, className=kind, **bound(name, text, "box"), **aria(label=title)
    )
    return html.Div([_label(title, help), box], className="heading")


def slider(
    title: str, name: str, value: float, ends: tuple[float, float], step: float, **coding: Any
) -> Component:
    low, high = ends
    value = min(max(value, low), high)
    # Under the update mode "mouseup", the thumb does not follow the pointer.
    more: dict[str, Any] = {"size": "sm", "thumbLabel": title, "updatemode": "drag"}
    if coding.get("log"):
        low, high, value, step = math.log10(low), math.log10(high), math.log10(value), 0.05
        more["label"] = {"function": "powerOfTen", "options": coding}
    more |= bound(name, value, "slider", **coding)
    return dmc.Slider(min=low, max=high, step=step, **more)


def _inputs(
    parameter: Parameter, title: str, name: str, typed: str, labels: Mapping[str, str] | None = None
) -> list[Component]:
    """A dropdown for a choice, a box for a text, and for a number a box and perhaps a slider."""
    param, optional = parameter.param, parameter.default is None
    text = typed or ("" if optional else str(parameter.default))
    if choices := labels or (parameter.number is None and list(parameter.words)):
        return [select(_label(title, param.help), name, text or None, choices, clearable=optional)]
    children = [value_box(title, param.help, name, text, "value" if parameter.number else "text")]
    if ends := param.slider:
        try:
            value = float(parameter.parse(text))
        except ValueError:
            value = ends[0]
        whole = parameter.number is int
        step = 1 if whole else 10 ** math.floor(math.log10((ends[1] - ends[0]) / 40))
        children.append(slider(title, name, value, ends, step, log=param.log, whole=whole))
    if text not in parameter.words:
        children += [button(f"Use {word}", {name: word}, "link") for word in parameter.words]
    return children


def _label(title: str, help: str) -> Any:
    mark = html.Span("?", className="help", tabIndex=0, role="note", **aria(label=help))
    events = {"hover": True, "focus": True, "touch": True}
    tip = dmc.Tooltip(mark, label=help, multiline=True, w=240, fz="xs", events=events)
    return html.Span([title, tip], className="label")
