"""Compare's Export dialog: the report, every row's ranks, and the lines that reproduce it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from dash.development.base_component import Component

from outlier_app.comparison.leaderboard import Leaderboard
from outlier_app.comparison.runs import Comparison
from outlier_app.comparison.sweep import Swept
from outlier_app.export.writing import export_frame, format_of, write_table
from outlier_app.figures.compare_report import compare_report_html
from outlier_app.figures.compare_tables import entries
from outlier_app.figures.plane import Plane
from outlier_app.figures.report import write_report
from outlier_app.reproduce import comparison_lines

from ..components.exports import code_lines, deliver, report_line, table_line
from ..reviews import review_of
from ..update import Update
from .runs import Compared


def show_exports(
    update: Update,
    compared: Compared,
    plane: Plane,
    swept: Swept | None,
    board: Leaderboard | None,
    awaited: bool,
) -> None:
    """A download waits for running panels, and a report for an `awaited` sweep or leaderboard."""
    comparison, table = compared.comparison, compared.table
    if update.view.export_open:
        update.draw("exports", _dialog, comparison)
    request = update.view.export
    if not request or update.reply.stale or any(panel.progress for panel in compared.panels):
        return
    if request.what == "report":
        if awaited:
            return
        review = review_of(update, compared.finished[0], wait=True)
        inputs = (
            comparison,
            replace(plane, place=None),
            review.marks if review else {},
            swept,
            board,
        )
        write = partial(write_report, partial(compare_report_html, *inputs))
        deliver(update, table.name, "_comparison.html", write)
    else:
        deliver(update, table.name, f"_ranks.{request.format}", partial(_write_ranks, comparison))


def _dialog(comparison: Comparison) -> list[Component]:
    return [
        report_line("the panels, the measures, any sweep or leaderboard"),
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
