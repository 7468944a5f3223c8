"""The sidebar, with the controls that Explore and Compare share."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from outlier_app.datasets.catalogue import DATASETS
from outlier_app.errors import InputError
from outlier_app.result import Result
from outlier_app.settings import Settings
from outlier_app.store.drawings import BLANK_KEY
from outlier_app.top import parse_top

from ..address import MODEL_SIGN, SHARED
from ..choices import CHOICES, choices_in
from ..files import OPENED_KEY
from ..steps import dataset_key, sources_of
from ..update import Update
from . import controls
from .controls import action, aria, caption
from .page import slot
from .shape import shape_controls


def sidebar(*own: str, last: Sequence[str] = ()) -> Component:
    """`own` and `last` name the slots for the page's own controls."""
    slots = map(slot, ("dataset-control", *own, "top-control", "setting-controls", *last))
    children = [*slots, action("Columns and file…", "showColumns")]
    return html.Aside(children, className="sidebar", **aria(label="Settings"))


def show_shared_controls(update: Update, result: Result | None) -> None:
    address, key = update.address, dataset_key(update, update.address)
    update.reply.dataset = key
    stored = key in sources_of(update) and bool(choices_in(address))
    chosen = MODEL_SIGN.join(filter(None, (key, address.model)))
    update.draw("dataset-control", _dataset_control, chosen, _own_datasets(update, chosen), stored)
    if update.reply.model:  # it has its own cut and rules
        update.show("top-control", [])
        update.show("setting-controls", [])
        return
    counts = (0, 0) if result is None else (len(result), int(result.flags.sum()))
    opening = Settings.top if result is None or update.shown.get("top") else result.settings.top
    update.draw("top-control", _top_control, address.get("top", str(opening)), *counts)
    options = [option for option in SHARED.values() if option.param.control]
    declared = [controls.setting_control(each, address.all(each.key)) for each in options]
    shape = shape_controls(address, None if result is None else result.preparation)
    update.show("setting-controls", [*shape, *declared])


def _own_datasets(update: Update, chosen: str) -> dict[str, str]:
    """By key, the names of the files that gave a result, and of what saved models scored."""
    files = {key: held.name for key, held in sources_of(update).items()}
    names, own = {key: each.name for key, each in DATASETS.items()} | files, {}
    for key in (OPENED_KEY, *update.services.files.scored(update.browser), chosen):
        source, _, model = key.partition(MODEL_SIGN)
        if source in names and model in files:
            own[key] = f"{names[source]}, scored by {files[model]}"
        elif key in files:
            own[key] = files[key]
    return own


def _dataset_control(key: str, files: dict[str, str], stored: bool) -> Component:
    items = [("Your data", *each) for each in (files | {BLANK_KEY: "Blank canvas"}).items()]
    items += [(each.group, each.key, each.name) for each in DATASETS.values()]
    children = [controls.grouped_select("Dataset", "dataset", key, items)]
    if dataset := DATASETS.get(key):
        children += [caption(dataset.about), html.P(dataset.credit, className="credit")]
        children += [action("New sample", "newSample")] if dataset.random else []
    if stored:
        forget = controls.button("Forget them", dict.fromkeys(CHOICES), "link")
        children.append(caption(["Your column choices are kept for this table. ", forget]))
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
