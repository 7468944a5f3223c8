"""The sidebar, with the controls that Explore and Compare share."""

from dash import html
from dash.development.base_component import Component

from outlier_app.datasets.catalogue import DATASETS
from outlier_app.errors import InputError
from outlier_app.result import Result
from outlier_app.settings import Settings
from outlier_app.store.drawings import BLANK_KEY
from outlier_app.top import parse_top

from ..address import SHARED
from ..steps import dataset_key, sources_of
from ..update import Update
from . import controls
from .controls import action, aria, caption
from .page import slot


def sidebar(*own: str) -> Component:
    """`own` names the slots for the page's own controls."""
    slots = map(slot, ("dataset-control", *own, "top-control", "setting-controls"))
    children = [*slots, action("Columns and file…", "showColumns")]
    return html.Aside(children, className="sidebar", **aria(label="Settings"))


def show_shared_controls(update: Update, result: Result | None) -> None:
    address, files = update.address, {key: held.name for key, held in sources_of(update).items()}
    update.draw("dataset-control", _dataset_control, dataset_key(update, address), files)
    counts = (0, 0) if result is None else (len(result), int(result.flags.sum()))
    update.draw("top-control", _top_control, address.get("top", str(Settings.top)), *counts)
    options = [option for option in SHARED.values() if option.param.control]
    declared = [controls.setting_control(each, address.all(each.key)) for each in options]
    update.show("setting-controls", declared)


def _dataset_control(key: str, files: dict[str, str]) -> Component:
    items = [("Your data", *each) for each in (files | {BLANK_KEY: "Blank canvas"}).items()]
    items += [(each.group, each.key, each.name) for each in DATASETS.values()]
    children = [controls.grouped_select("Dataset", "dataset", key, items)]
    if dataset := DATASETS.get(key):
        children += [caption(dataset.about), html.P(dataset.credit, className="credit")]
        children += [action("New sample", "newSample")] if dataset.random else []
    return html.Div(children, className="field")


def _top_control(top: str, rows: int, flagged: int) -> Component:
    """`rows` and `flagged` describe the result on screen, so a change of unit keeps the cut."""
    try:
        asked = parse_top(top)
    except InputError:
        asked = parse_top("auto")
    share = float(asked.share * 100) if asked.share is not None else 100 * flagged / max(rows, 1)
    count = flagged if asked.count is None else asked.count
    units = {"auto": "Auto", f"{share or 5:.3g}%": "Share", str(count or min(5, rows)): "Count"}
    chosen = list(units)[0 if asked.automatic else 1 if asked.count is None else 2]
    children = [
        controls.value_box("Flag the top", SHARED["top"].param.help, "top", top),
        controls.segments("Unit of the cut", "top", units, chosen),
    ]
    if asked.share is not None:
        children.append(controls.slider("Share to flag", "top", share, (0.5, 50), 0.5, suffix="%"))
    elif asked.count is not None:
        most = min(max(rows // 2, 2), 500)
        children.append(controls.slider("Rows to flag", "top", count, (1, most), 1))
    return html.Div(children, className="field")
