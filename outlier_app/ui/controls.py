"""Controls that write to the address. assets/controls.js is their other half.

A change maps names to values: None removes a name, and a list gives it several times.
"""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from outlier_app import detectors
from outlier_app.datasets.catalogue import DATASETS
from outlier_app.detectors import Parameter
from outlier_app.errors import InputError
from outlier_app.store.drawings import BLANK_KEY
from outlier_app.top import parse_top

from .address import Address
from .steps import dataset_key
from .turn import Turn

SCALING_NAMES = {"standard": "Standard", "robust": "Robust", "minmax": "Min-max"}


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


def segments(title: str, name: str, options: Mapping[str, str], chosen: str) -> Component:
    """A row of buttons, one for each value of a setting."""
    buttons = [
        button(label, {name: value}, "segment", **aria(pressed=value == chosen))
        for value, label in options.items()
    ]
    return html.Div(buttons, className="segments", role="group", **aria(label=title))


def aria(**states: object) -> dict[str, Any]:
    return {
        f"aria-{name}": json.dumps(state) if isinstance(state, bool) else state
        for name, state in states.items()
    }


def bound(name: str, value: Any, widget: str = "", **coding: Any) -> dict[str, Any]:
    """The properties that tie a Mantine input to a setting.

    `coding` may give `prefix` (the value is one entry of a list, which starts with it), `suffix`
    (written after the value), `log` (the input holds its log10) and `whole` (round it).
    """
    spec = json.dumps({"name": name, "value": value, **coding})
    return {"id": {"control": f"{name}-{widget}"}, "name": spec, "value": value}


def select(label: str, name: str, value: str | None, data: Sequence[Any], **more: Any) -> Component:
    options = {"size": "xs", "allowDeselect": False, "maxDropdownHeight": 440}
    return dmc.Select(label=label, data=data, **(options | bound(name, value) | more))


def dataset_control(turn: Turn) -> Component:
    key = dataset_key(turn, turn.address)
    sources = turn.services.files.sources(turn.browser)
    groups: dict[str, dict[str, str]] = {"Your data": {k: held.name for k, held in sources.items()}}
    groups["Your data"][BLANK_KEY] = "Blank canvas"
    for each in DATASETS.values():
        groups.setdefault(each.group, {})[each.key] = each.name
    children = [select("Dataset", "dataset", key, _grouped(groups), **_SEARCHABLE)]
    if dataset := DATASETS.get(key):
        children.append(html.P(dataset.about, className="about"))
        children.append(html.P(dataset.credit, className="credit"))
        if dataset.random:
            children.append(action("New sample", "newSample"))
    return html.Div(children, className="field")


def dataset_inputs(turn: Turn) -> object:
    """What `dataset_control` depends on."""
    return dataset_key(turn, turn.address), list(turn.services.files.sources(turn.browser))


def detector_options() -> list[dict[str, Any]]:
    groups: dict[str, dict[str, str]] = {}
    for info in (detectors.get(key).info for key in detectors.keys()):  # noqa: SIM118
        groups.setdefault(info.family, {})[info.key] = info.name
    return _grouped(groups)


def detector_select(name: str, key: str, label: str = "Detector") -> Component:
    return select(label, name, key, detector_options(), **_SEARCHABLE)


def parameter_controls(key: str, address: Address, prefix: str = "") -> list[Component]:
    """The address names them `prefix` + the parameter's name."""
    return [
        _parameter_control(parameter, prefix + name, address.get(prefix + name))
        for name, parameter in detectors.get(key).parameters().items()
    ]


def scaling_control(scale: str, name: str = "scale") -> Component:
    on = scale != "none"
    switch = button(
        [html.Span(className="knob"), "Scaling"],
        {name: "none" if on else "standard"},
        "switch",
        role="switch",
        title="Put the columns on a common scale, so that none outweighs the others by its unit.",
        **aria(checked=on),
    )
    kinds = segments("Kind of scaling", name, SCALING_NAMES, scale)
    return html.Div([switch, kinds], className="field")


def top_control(top: str, rows: int, flagged: int) -> Component:
    """`rows` and `flagged` describe the result on show, so that a change of unit keeps the cut."""
    try:
        asked = parse_top(top)
    except InputError:
        asked = parse_top("auto")
    share = float(asked.share * 100) if asked.share is not None else 100 * flagged / max(rows, 1)
    count = flagged if asked.count is None else asked.count
    units = {"auto": "Auto", f"{share or 5:.3g}%": "Share", str(count or min(5, rows)): "Count"}
    chosen = list(units)[0 if asked.automatic else 1 if asked.count is None else 2]
    children = [
        _heading("Flag the top", "How many rows to flag: auto, a share or a count.", "top", top),
        segments("Unit of the cut", "top", units, chosen),
    ]
    if asked.share is not None:
        children.append(_slider("Share to flag", "top", share, (0.5, 50), 0.5, suffix="%"))
    elif asked.count is not None:
        children.append(_slider("Rows to flag", "top", count, (1, min(max(rows // 2, 2), 500)), 1))
    return html.Div(children, className="field")


_SEARCHABLE: dict[str, Any] = {
    "searchable": True,
    "filter": {"function": "byNameOrKey"},
    "clearSearchOnFocus": True,
    "selectFirstOptionOnChange": True,
    "nothingFoundMessage": "Nothing matches",
}


def _grouped(groups: Mapping[str, Mapping[str, str]]) -> list[dict[str, Any]]:
    return [
        {"group": group, "items": [{"value": key, "label": name} for key, name in items.items()]}
        for group, items in groups.items()
    ]


def _parameter_control(parameter: Parameter, name: str, typed: str) -> Component:
    text, param = typed or str(parameter.default), parameter.param
    if parameter.number is None:
        label = _label(parameter.name, param.help)
        children = [select(label, name, text, list(parameter.words))]
    else:
        children = [_heading(parameter.name, param.help, name, text)]
        if param.slider:
            try:
                value = float(parameter.parse(text))
            except ValueError:
                value = param.slider[0]
            whole = parameter.number is int
            step = (
                1
                if whole
                else 10 ** math.floor(math.log10((param.slider[1] - param.slider[0]) / 40))
            )
            children.append(
                _slider(parameter.name, name, value, param.slider, step, param.log, whole=whole)
            )
        if text not in parameter.words:
            children += [button(f"Use {word}", {name: word}, "link") for word in parameter.words]
    return html.Div(children, className="field parameter", **{"data-parameter": name})  # type: ignore[arg-type]


def _label(title: str, help: str) -> Any:
    mark = html.Span("?", className="help", tabIndex=0, role="note", **aria(label=help))
    events = {"hover": True, "focus": True, "touch": True}
    tip = dmc.Tooltip(mark, label=help, multiline=True, w=240, fz="xs", events=events)
    return html.Span([title, tip], className="label")


def _heading(title: str, help: str, name: str, text: str) -> Component:
    """A label, and the value in a box that takes what the slider cannot reach."""
    box = dmc.TextInput(
        size="xs", debounce=True, className="value", **bound(name, text, "box"), **aria(label=title)
    )
    return html.Div([_label(title, help), box], className="heading")


def _slider(
    title: str,
    name: str,
    value: float,
    ends: tuple[float, float],
    step: float,
    log: bool = False,
    **coding: Any,
) -> Component:
    low, high = ends
    value = min(max(value, low), high)
    more: dict[str, Any] = {}
    if log:
        low, high, value = math.log10(low), math.log10(high), math.log10(value)
        step = 0.05
        more["label"] = {"function": "powerOfTen", "options": coding}
    return dmc.Slider(
        min=low,
        max=high,
        step=step,
        size="sm",
        thumbLabel=title,
        updatemode="drag",  # under "mouseup" the thumb does not follow the pointer
        **more,
        **bound(name, value, "slider", log=log, **coding),
    )
