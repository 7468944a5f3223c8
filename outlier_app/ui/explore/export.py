"""The Export dialog: rows, the plot, a report, the model, and the lines that reproduce the view."""

from dataclasses import replace
from functools import partial

from dash.development.base_component import Component

from outlier_app.detectors import built_in
from outlier_app.figures.plane import Plane
from outlier_app.figures.report import report_html, write_report
from outlier_app.jobs.work import write_rows
from outlier_app.model import Model
from outlier_app.read.limits import MAX_BYTES
from outlier_app.reproduce import command_line, python_lines
from outlier_app.result import Result
from outlier_app.review.reviewed import Review

from ..components.controls import action
from ..components.exports import code_lines, deliver, export_line, report_line, table_line
from ..reviews import is_recurring
from ..steps import Analysis
from ..update import Update
from .fixing import can_fix
from .review_export import deliver_from_review, review_lines


def show_exports(update: Update, analysis: Analysis, plane: Plane | None, plotted: bool) -> None:
    review, name = analysis.review, analysis.result.table.name
    if update.view.export_open:
        shown = analysis.result, review, can_fix(analysis), plotted, bool(update.shown.model)
        update.draw("exports", _dialog, *shown)
    if not (request := update.view.export) or update.waiting:
        return
    result = _reviewed(analysis.result, review)
    if review and request.what in ("cleaned", "log", "review"):
        deliver_from_review(update, result, review, request.what)
    elif request.what == "report":
        report = partial(report_html, result, None if analysis.applied else plane)
        deliver(update, name, "_report.html", partial(write_report, report))
    elif request.what == "model":
        deliver(update, analysis.data.table.name, ".model", Model.of(analysis.fitted).save)
    else:
        flagged = request.what == "flagged"
        ending = f"_{'flagged' if flagged else 'scored'}.{request.format}"
        deliver(update, name, ending, partial(write_rows, result, flagged))


def _reviewed(result: Result, review: Review | None) -> Result:
    """Statuses say nothing of a drawing or a bundled dataset."""
    return replace(result, review=review) if review and is_recurring(review) else result


def _dialog(
    result: Result, review: Review | None, fixable: bool, plotted: bool, saved: bool
) -> list[Component]:
    """`saved` is whether the model came from a file."""
    result = _reviewed(result, review)
    save = [action("Save model", "export", {"what": "model"})] * built_in(result.detector)
    apply = action("Score another file", "openFile", {"limit": MAX_BYTES, "setting": "new"})
    folder = [action("Score another folder", "openFolder", {"setting": "new"})]
    scoring = [apply, *folder * bool(result.prepared.pictures)]
    pictures = [action(kind.upper(), "savePlot", kind) for kind in ("png", "svg")]
    return [
        table_line(f"All {len(result):,} rows", "all"),
        table_line(f"The {result.flags.sum():,} flagged", "flagged"),
        *(review_lines(result, review, fixable) if review else []),
        *[export_line("Plot", pictures)] * plotted,
        report_line("the counts, what changed"),
        *[export_line("Model", [*save, *scoring], _about_model(result))] * (not saved),
        *code_lines(command_line(result), python_lines(result)),
    ]


def _about_model(result: Result) -> str:
    if not built_in(result.detector):
        return f"Only built-in detectors can be saved, and {result.detector.info.name} is not one."
    scoring = "checks" if result.preparation.for_checks else "detector"
    about = f"The columns' roles, the scaling, the {scoring} and the cut. "
    if result.detector.info.keeps_rows or result.prepared.contents:
        about += "This model contains training rows: share it as you would the data."
    else:
        names = "common categories" if result.preparation.for_checks else "categories"
        about += "This model holds summaries of the training rows, such as averages, ranges and "
        about += f"the names of {names}, and not the rows themselves."
    return about + (" Marks are not part of it." if result.marks else "")
