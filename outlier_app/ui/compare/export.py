"""Compare's Export dialog: the report, every row's ranks, and the lines that reproduce it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from dash.development.base_component import Component

from outlier_app.comparison.runs import Comparison
from outlier_app.errors import InputError
from outlier_app.export.writing import export_frame, format_of, write_table
from outlier_app.figures.compare_report import compare_report_html
from outlier_app.figures.compare_tables import entries
from outlier_app.figures.report import write_report
from outlier_app.reproduce import comparison_lines

from ..controls import action
from ..explore.export import FORMATS, export_code, export_line
from ..explore.planes import Picture
from ..exports import deliver
from ..steps import marks_of
from ..turn import Turn
from .lineup import Lineup


def export_dialog(lineup: Lineup) -> list[Component]:
    command, python = comparison_lines(lineup.scenes[0].result, entries(lineup.comparison))
    formats = [
        action(name, "export", {"what": "ranks", "format": key}) for key, name in FORMATS.items()
    ]
    return [
        export_line(
            "Report",
            [action("HTML report", "export", {"what": "report"})],
            "One file that opens offline, with the panels, the measures and the top rows.",
        ),
        export_line("Ranks", formats, "Every row, with each detector's rank and flag."),
        export_code("Command", command),
        export_code("Python", python),
    ]


def answer_export(turn: Turn, lineup: Lineup, picture: Picture) -> None:
    """Waits for the panels that are still running."""
    if any(panel.progress for panel in lineup.panels):
        return
    request, table = turn.view["export"], lineup.data.table
    if request["what"] == "report":
        marks = marks_of(turn, table)
        plane = replace(picture.plane, place=None)
        report = partial(compare_report_html, lineup.comparison, plane, marks)
        deliver(turn, table.name, "_comparison.html", partial(write_report, report))
    elif request.get("format") in FORMATS:
        ending = f"_ranks.{request['format']}"
        deliver(turn, table.name, ending, partial(_write_ranks, lineup.comparison))
    else:
        raise InputError("There is no such export.")


def _write_ranks(comparison: Comparison, path: Path) -> None:
    added = {"outlier_consensus": comparison.agreement.consensus}
    for name, result in comparison.results.items():
        added[f"outlier_rank {name}"] = result.ranks
        added[f"outlier_flag {name}"] = result.flags.astype(int)
    table = comparison.agreement.results[0].table
    write_table(export_frame(table, pd.DataFrame(added), format_of(path)), path)
