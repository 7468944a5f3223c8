"""The Export dialog: rows, the plot, a report, the model, and the lines that reproduce the view."""

from functools import partial
from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from outlier_app.errors import InputError
from outlier_app.export.writing import export_frame, format_of, write_table
from outlier_app.figures.report import report_html, write_report
from outlier_app.model import Model
from outlier_app.read.limits import MAX_BYTES
from outlier_app.reproduce import command_line, python_lines
from outlier_app.result import Result

from ..controls import action, aria
from ..exports import deliver
from ..turn import Turn
from .planes import Picture
from .scene import Scene

FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}


def export_dialog(scene: Scene) -> list[Component]:
    result = scene.result
    lines = [
        export_line(f"All {len(result):,} rows", _row_buttons("all")),
        export_line(f"The {result.flags.sum():,} flagged", _row_buttons("flagged")),
        export_line("Plot", [action(kind.upper(), "savePlot", kind) for kind in ("png", "svg")]),
        export_line(
            "Report",
            [action("HTML report", "export", {"what": "report"})],
            "One file that opens offline, with the plot and the top rows.",
        ),
        export_line(
            "Model",
            [
                action("Save model", "export", {"what": "model"}),
                action("Score another file", "openFile", {"limit": MAX_BYTES, "setting": "new"}),
            ],
            _about_model(result),
        ),
    ]
    return [
        *lines,
        export_code("Command", command_line(result)),
        export_code("Python", python_lines(result)),
    ]


def answer_export(turn: Turn, scene: Scene, picture: Picture) -> None:
    request, result = turn.view["export"], scene.result
    name = result.table.name
    if request["what"] == "report":
        report = partial(report_html, result, picture.plane if not scene.applied else None)
        deliver(turn, name, "_report.html", partial(write_report, report))
    elif request["what"] == "model":
        deliver(turn, scene.data.table.name, ".model", Model.of(scene.fitted.result).save)
    elif request.get("format") in FORMATS:
        flagged = request["what"] == "flagged"
        ending = f"_{'flagged' if flagged else 'scored'}.{request['format']}"
        deliver(turn, name, ending, partial(_write_rows, result, flagged))
    else:
        raise InputError("There is no such export.")


def _write_rows(result: Result, flagged: bool, path: Path) -> None:
    rows = result.flags.nonzero()[0] if flagged else None
    write_table(export_frame(result.table, result.added_columns(), format_of(path), rows), path)


def _row_buttons(rows: str) -> list[Component]:
    return [
        action(name, "export", {"what": rows, "format": key}, **aria(label=f"{name}, {rows} rows"))
        for key, name in FORMATS.items()
    ]


def _about_model(result: Result) -> str:
    about = "The columns' roles, the scaling, the detector and the cut. "
    if result.detector.info.keeps_rows:
        about += "Like all neighbour-based models, this one contains training rows: share it as "
        about += "you would the data."
    else:
        about += "Neighbour-based models contain training rows; this one does not."
    return about + (" Marks are not part of it." if result.marks else "")


def export_line(title: str, buttons: list[Component], about: str = "") -> Component:
    side: list[Any] = [
        html.Div(buttons, className="row"),
        about and html.P(about, className="about"),
    ]
    return html.Div([html.B(title), html.Div(side)], className="export-line")


def export_code(title: str, text: str) -> Component:
    copy = dmc.CopyButton(
        "Copy", value=text, copiedChildren="Copied", size="compact-xs", variant="subtle"
    )
    return html.Div(
        [html.Div([html.B(title), copy]), html.Pre(text, tabIndex=0)], className="export-line"
    )
