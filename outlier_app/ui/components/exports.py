"""The Export dialog's lines, and downloads: a worker writes the file, and the page fetches it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from outlier_app.export.writing import safe_file_name
from outlier_app.jobs.runner import Task
from outlier_app.jobs.work import written

from ..update import Update
from .controls import action, aria, caption, row

FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}


def export_line(title: str, buttons: list[Component], about: str = "") -> Component:
    return _line(html.B(title), html.Div([row(*buttons), *([caption(about)] if about else [])]))


def report_line(contents: str) -> Component:
    about = f"One file that opens offline, with {contents} and the top rows."
    return export_line("Report", [action("HTML report", "export", {"what": "report"})], about)


def table_line(title: str, what: str, about: str = "") -> Component:
    buttons = []
    for key, name in FORMATS.items():
        label = {} if about else aria(label=f"{name}, {what} rows")
        buttons.append(action(name, "export", {"what": what, "format": key}, **label))
    return export_line(title, buttons, about)


def code_lines(command: str, python: str) -> list[Component]:
    style: dict[str, Any] = {"copiedChildren": "Copied", "size": "compact-xs", "variant": "subtle"}
    return [
        _line(
            html.Div([html.B(title), dmc.CopyButton("Copy", value=text, **style)]),
            html.Pre(text, tabIndex=0),
        )
        for title, text in (("Command", command), ("Python", python))
    ]


def deliver(update: Update, table_name: str, ending: str, write: Callable[[Path], None]) -> None:
    """Answer the view's export request. `write` must pickle; `ending` is like "_scored.csv"."""
    key = update.key(update.browser, update.view.export) + "." + ending.partition(".")[2]
    name = safe_file_name(Path(table_name).stem) + ending
    path = update.services.files.export(key, name, update.browser)
    if update.want(Task(key, partial(written, write, path), f"Writing {name}", heavy=True)):
        update.reply.download = f"/download/{key}"


def _line(*children: Component) -> Component:
    return html.Div(children, className="export-line")
