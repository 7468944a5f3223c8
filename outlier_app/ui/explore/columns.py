"""The drawer that shows how a file was read and what each column is, and lets both be changed."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from outlier_app.columns import default_kind
from outlier_app.columns.kind import Histogram
from outlier_app.figures.sketches import histogram_image
from outlier_app.jobs.runner import Task
from outlier_app.notes import Suggestion
from outlier_app.prepare.preparation import Column, Preparation
from outlier_app.prepare.roles import all_roles
from outlier_app.read.reading import preview
from outlier_app.settings import ReadOptions
from outlier_app.table import Table

from ..address import Address
from ..controls import action, aria, bound, button, select
from ..files import HeldFile
from ..listing import LONGEST_CELL
from ..steps import Data, dataset_key, prepared_of, source_data
from ..turn import Turn

MOST_COLUMNS_LISTED = 60
MOST_PREVIEW_COLUMNS = 12
MOST_LABEL_VALUES = 50


def histogram_of(
    turn: Turn, table_key: Hashable, table: Table, preparation: Preparation | None, name: str
) -> Histogram:
    cells, fitted = table.frame[name], preparation.kinds.get(name) if preparation else None
    kind, log = (type(fitted), fitted.log) if fitted else (default_kind(cells)[0], False)
    return turn.remember((table_key, name, kind.key, log), partial(kind.histogram, cells, log))


def show_columns(turn: Turn) -> None:
    """For the current address, even one that fails: the drawer is where that is put right."""
    address, name = turn.address, dataset_key(turn, turn.address)
    data = turn.attempt(lambda: source_data(turn, name, address))
    file = turn.services.files.sources(turn.browser).get(name)
    lines = None
    if isinstance(file, HeldFile):
        options = address.read_options()
        task = Task(
            ("preview", file.path, options),
            partial(preview, file.path, options, file.name),
            "Previewing",
        )
        lines = turn.want(task)
    prepared = None
    if data and len(data.table):
        prepared = turn.attempt(lambda: prepared_of(turn, data, address.shared_settings()))

    inputs = (name, str(address), data is None, lines is None)
    table = data.table if data else None
    turn.show(
        "reading.children",
        inputs,
        lambda: _reading(address, table, lines) if isinstance(file, HeldFile) else [],
    )
    if prepared or not turn.busy:
        preparation, search = prepared and prepared.preparation, turn.view.get("columnSearch", "")
        turn.show(
            "roles.children",
            (inputs, prepared is None, search, turn.theme),
            lambda: _roles(turn, data, preparation or None, search) if data else [],
        )


def log_chip(label: str, table: Table, names: list[str], on: bool, **more: Any) -> Component:
    """The page edits the list itself: it may hold thousands of names, too many for every chip."""
    return action(label, "setLog", {"names": names, "on": on, "usual": table.log}, "chip", **more)


def suggestion_chip(address: Address, table: Table, offer: Suggestion) -> Component:
    if offer.setting == "log":
        return log_chip(offer.label, table, list(offer.values), True)
    return button(
        offer.label, {offer.setting: [*address.all(offer.setting), *offer.values]}, "chip"
    )


def _reading(
    address: Address, table: Table | None, lines: list[list[str]] | None
) -> list[Component]:
    declared = {name: each.param for name, each in ReadOptions.options().items()}
    known = {"sheet": {sheet: sheet for sheet in table.sheets}} if table else {}
    offered = {name: (each.title, known.get(name, each.choices)) for name, each in declared.items()}
    choices = {
        name: (title, dict(options)) for name, (title, options) in offered.items() if options
    }
    controls = []
    for name, (label, options) in choices.items():
        found = getattr(table.options, name) if table else None
        value = address.get(name) or (None if found is None else str(found))
        if table is None or value is not None:
            listed = options if value is None or value in options else {value: value} | options
            data = [{"value": key, "label": text} for key, text in listed.items()]
            controls.append(select(label, name, value, data, placeholder="Detect"))
    if any(name in address for name in choices):
        controls.append(button("Detect all again", dict.fromkeys(choices), "link"))
    rows = [
        html.Tr(
            [
                html.Th(line),
                *(html.Td(cell[:LONGEST_CELL]) for cell in cells[:MOST_PREVIEW_COLUMNS]),
            ]
        )
        for line, cells in enumerate(lines or [], 1)
    ]
    return [
        html.H3("How the file is read"),
        html.Div(controls, className="reading-options"),
        html.Div(html.Table(html.Tbody(rows)), className="preview", tabIndex=0),
    ]


def _roles(turn: Turn, data: Data, preparation: Preparation | None, search: str) -> list[Component]:
    """Without a preparation the roles are unknown, but they can still be set."""
    address, table = turn.address, data.table
    given = address.shared_settings().roles
    columns = (
        preparation.columns
        if preparation
        else [Column(name, given.get(name, "ignored"), "") for name in table.frame.columns]
    )
    found = [
        (at, each) for at, each in enumerate(columns) if search.casefold() in each.name.casefold()
    ]
    lines = []
    for at, column in found[:MOST_COLUMNS_LISTED]:
        gaps = f"{column.gaps:,} missing" if column.gaps else ""
        about = html.Span(", ".join(filter(None, (column.why, gaps))), className="about")
        image = histogram_image(
            histogram_of(turn, data.key, table, preparation, column.name), turn.theme
        )
        shown = column.role if preparation else given.get(column.name)
        role = dmc.Select(
            data=all_roles(),
            size="xs",
            allowDeselect=False,
            placeholder="Detect",
            **bound("role", shown, str(at), prefix=f"{column.name}="),
            **aria(label=f"Role of {column.name}"),
        )
        cells = [
            html.Th([html.Div(column.name[:LONGEST_CELL]), about], scope="row"),
            html.Td(html.Img(src=image, alt=f"Distribution of {column.name}")),
            html.Td(role, className="role"),
            html.Td(_offers(address, table, preparation, column), className="offers"),
        ]
        lines.append(html.Tr(cells))
    children: list[Component] = [html.Table(html.Tbody(lines))]
    if len(found) > len(lines):
        more = f"{len(found) - len(lines):,} more columns: search for them by name."
        children.append(html.P(more, className="about"))
    if codes := address.all("missing"):
        children.append(
            button(f"Stop treating {', '.join(codes)} as missing", {"missing": None}, "link")
        )
    return children


def _offers(
    address: Address, table: Table, preparation: Preparation | None, column: Column
) -> list[Component]:
    kind = preparation.kinds.get(column.name) if preparation else None
    suggested = kind.suggestions(column.name) if kind else []
    offers = [suggestion_chip(address, table, each) for each in suggested if each.setting != "log"]
    if kind and kind.numeric:
        label = "Log scale (skewed)" if len(offers) < len(suggested) else "Log scale"
        offers.append(log_chip(label, table, [column.name], not kind.log, **aria(pressed=kind.log)))
    if column.role == "label" and table.known_outliers is None:
        values = table.frame[column.name].value_counts().index[-MOST_LABEL_VALUES:]
        data = [{"value": f"{column.name}={value}", "label": str(value)} for value in values]
        chosen = address.get("label") or None
        offers.append(select("Value of the outliers", "label", chosen, data, clearable=True))
    return offers
