"""Compare's Export dialog: the report, every row's ranks, and the lines that reproduce it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from dash.development.base_component import Component

from outlier_app.comparison.runs import Comparison
from outlier_app.export.writing import export_frame, format_of, write_table
from outlier_app.figures.compare_report import compare_report_html
from outlier_app.figures.compare_tables import entries
from outlier_app.figures.plane import Plane
from outlier_app.figures.report import write_report
from outlier_app.reproduce import comparison_lines

from ..components.exports import code_lines, deliver, report_line, table_line
from ..steps import marks_of
from ..update import Update
from .runs import Compared


def show_exports(update: Update, compared: Compared, plane: Plane) -> None:
    """A download waits for the panels that are still running."""
    comparison, table = compared.comparison, compared.finished[0].data.table
    if update.view.export_open:
        update.draw("exports", _dialog, comparison)
    request = update.view.export
    if not request or update.reply.stale or any(panel.progress for panel in compared.panels):
        return
    if request.what == "report":
        inputs = (comparison, replace(plane, place=None), marks_of(update, table))
        write = partial(write_report, partial(compare_report_html, *inputs))
        deliver(update, table.name, "_comparison.html", write)
    else:
        deliver(update, table.name, f"_ranks.{request.format}", partial(_write_ranks, comparison))


def _dialog(comparison: Comparison) -> list[Component]:
    return [
        report_line("the panels, the measures"),
        table_line("Ranks", "ranks", "Every row, with each detector's rank and flag."),
        *code_lines(*comparison_lines(comparison.agreement.results[0], entries(comparison))),
    ]


def _write_ranks(comparison: Comparison, path: Path) -> None:
    added = {"outlier_consensus": comparison.agreement.consensus}
    for name, result in comparison.results.items():
        added[f"outlier_rank {name}"] = result.ranks
        added[f"outlier_flag {name}"] = result.flags.astype(int)
    table = comparison.agreement.results[0].table
    write_table(export_frame(table, pd.DataFrame(added), format_of(path)), path)
