"""The drawer that shows how a file was read and what each column is, and lets both be changed."""

from functools import partial

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from outlier_app.columns import default_kind
from outlier_app.columns.kind import ColumnKind, Histogram
from outlier_app.figures.images import histogram_image
from outlier_app.jobs.runner import Task
from outlier_app.phrases import counted
from outlier_app.prepare.preparation import Column, Preparation
from outlier_app.prepare.roles import all_roles
from outlier_app.read.reading import preview
from outlier_app.settings import ReadOptions
from outlier_app.table import Table

from ..address import SHARED, Address
from ..files import HeldFile
from ..steps import dataset_key, plotted_of, sources_of, table_of
from ..update import Update
from .controls import aria, bound, button, caption, select, setting_control
from .listing import LONGEST_CELL
from .meaning import meaning_chip
from .notes import log_chip, suggestion_chip
from .page import slot

MOST_COLUMNS_LISTED = 60
MOST_PREVIEW_COLUMNS = 12
MOST_LABEL_VALUES = 50


def column_search(name: str) -> Component:
    hint = "Find a column"
    return dmc.TextInput(id=name, placeholder=hint, size="xs", debounce=250, **aria(label=hint))


def columns_drawer() -> Component:
    title = html.H3("What each column is")
    heading = html.Div([title, column_search("column-search")], className="heading")
    return dmc.Drawer(
        [
            slot("reading", keep=True),
            slot("missing-control", keep=True),
            heading,
            slot("roles", keep=True),
        ],
        id="columns-drawer",
        title="Columns and file",
        size=600,
        position="right",
        overlayProps={"backgroundOpacity": 0.1},
        closeButtonProps=aria(label="Close"),
    )


def histogram_of(update: Update, table: Table, name: str, fitted: ColumnKind | None) -> Histogram:
    cells = table.frame[name]
    kind, log = (type(fitted), fitted.log) if fitted else (default_kind(cells)[0], False)
    key = update.key("histogram", table.fingerprint, name, kind.key, log)
    return update.remember(key, partial(kind.histogram, cells, log))


def show_columns(update: Update) -> None:
    """For the current address, even one that fails, since the drawer is where to correct it."""
    if not update.view.columns_open:
        return
    address = update.address
    codes = setting_control(SHARED["missing"], address.all("missing"), "Missing-value codes")
    update.show("missing-control", [] if address.model else codes)
    table = update.attempt(table_of, update, address)
    if isinstance(file := sources_of(update).get(dataset_key(update, address)), HeldFile):
        options = address.read_options()
        work = partial(preview, file.path, options, file.name)
        lines = update.want(Task(update.key("preview", file, options), work, "Previewing"))
        update.show("reading", _reading(address, table, lines or []))
    else:
        update.show("reading", [])
    if address.model:
        update.show("roles", caption("The saved model decides this: see the Columns view."))
        return
    prepared = None
    if table:
        prepared = update.attempt(lambda: plotted_of(update, table, address.shared_settings()))
    if prepared or not update.running:
        preparation = prepared.preparation if prepared else None
        update.show("roles", [] if table is None else _roles(update, table, preparation))


def _reading(address: Address, table: Table | None, lines: list[list[str]]) -> list[Component]:
    controls, declared = [], ReadOptions.options()
    sheets = {sheet: sheet for sheet in table.sheets} if table else {}
    for name, option in declared.items():
        choices = sheets if name == "sheet" else option.param.choices
        found = getattr(table.options, name) if table else None
        value = address.get(name) or (None if found is None else str(found))
        if choices and (table is None or value is not None):
            listed = choices if value is None or value in choices else {value: value, **choices}
            controls.append(select(option.param.title, name, value, listed, placeholder="Detect"))
    if any(name in address for name in declared):
        controls.append(button("Detect all again", dict.fromkeys(declared), "link"))
    rows = []
    for number, line in enumerate(lines, 1):
        cells = [html.Td(cell[:LONGEST_CELL]) for cell in line[:MOST_PREVIEW_COLUMNS]]
        rows.append(html.Tr([html.Th(number), *cells]))
    return [
        html.H3("How the file is read"),
        html.Div(controls, className="reading-options"),
        html.Div(html.Table(html.Tbody(rows)), className="preview", tabIndex=0),
    ]


def _roles(update: Update, table: Table, preparation: Preparation | None) -> list[Component]:
    """Without a preparation the roles are unknown, but they can still be set."""
    address, search = update.address, update.view.column_search.casefold()
    if preparation:
        columns, kinds = preparation.columns, preparation.kinds
    else:
        given = address.shared_settings().roles
        columns, kinds = [Column(name, given.get(name, ""), "") for name in table.frame], {}
    found = [(at, each) for at, each in enumerate(columns) if search in each.name.casefold()]
    lines = []
    for at, column in found[:MOST_COLUMNS_LISTED]:
        name, gaps = column.name, f"{column.gaps:,} missing" if column.gaps else ""
        about = html.Span(", ".join(filter(None, (column.why, gaps))), className="about")
        image = histogram_image(histogram_of(update, table, name, kinds.get(name)), update.theme)
        offers = offers_for(address, table, column, kinds.get(name), str(at))
        cells = [
            html.Th([html.Div(name[:LONGEST_CELL]), about], scope="row"),
            html.Td(html.Img(src=image, alt=f"Distribution of {name}")),
            html.Td(role_select(column, str(at)), className="role"),
            html.Td(offers, className="offers"),
        ]
        lines.append(html.Tr(cells))
    return [html.Table(html.Tbody(lines)), *more_columns(len(found) - len(lines))]


def more_columns(count: int) -> list[Component]:
    return [caption(f"{counted(count, 'more column')}: search by name.")] * (count > 0)


def role_select(column: Column, widget: str) -> Component:
    """`widget` tells it from the page's other controls for roles."""
    setting = bound("role", column.role or None, widget, prefix=f"{column.name}=")
    setting |= aria(label=f"Role of {column.name}") | {"size": "xs", "placeholder": "Detect"}
    return dmc.Select(data=all_roles(), allowDeselect=False, **setting)


def missing_box(address: Address, name: str, widget: str) -> Component:
    entries = (entry.rpartition("=") for entry in address.all("missing"))
    codes = [code for column, _, code in entries if column == name]
    setting = bound("missing", codes, widget, prefix=f"{name}=")
    setting |= aria(label=f"Missing-value code of {name}")
    hint = "" if codes else "Add a code"
    return dmc.TagsInput(size="xs", splitChars=[], placeholder=hint, **setting)


def offers_for(
    address: Address, table: Table, column: Column, kind: ColumnKind | None, widget: str
) -> list[Component]:
    suggested = kind.suggestions(column.name) if kind else []
    offers = [suggestion_chip(table, each) for each in suggested if each.setting != "log"]
    if kind and kind.numeric:
        label = "Log scale (skewed)" if len(offers) < len(suggested) else "Log scale"
        offers.append(log_chip(label, table, [column.name], not kind.log, **aria(pressed=kind.log)))
    if column.role == "text":
        offers.append(meaning_chip(column.name))
    if column.role == "label" and table.known_outliers is None:
        values = table.frame[column.name].value_counts().index[-MOST_LABEL_VALUES:]
        labels = {f"{column.name}={value}": str(value) for value in values}
        chosen = address.get("label") or None
        own = bound("label", chosen, widget) | {"clearable": True}
        offers.append(select("Value of the outliers", "label", chosen, labels, **own))
    return offers
