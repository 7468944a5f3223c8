"""What Export takes from the review: the cleaned table, its log of changes, and the file itself."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from dash.development.base_component import Component

from outlier_app.export.cleaned import ending_like, write_cleaned, write_log
from outlier_app.phrases import counted
from outlier_app.reproduce import review_name
from outlier_app.result import Result
from outlier_app.review.corrections import APPLIED
from outlier_app.review.folder import is_in_data_folder
from outlier_app.review.reviewed import Review

from ..components.controls import action, aria
from ..components.exports import deliver, export_line
from ..update import Update

ABOUT_REVIEW = "Your verdicts, corrections and settings, for the command below."


def review_lines(result: Result, review: Review, fixable: bool) -> list[Component]:
    lines = []
    if fixable:
        ending, named = ending_like(result.table.name), aria(label="Cleaned table")
        buttons = [
            action(f"As {ending}", "export", {"what": "cleaned"}, **named),
            action("Log of changes", "export", {"what": "log"}),
        ]
        lines.append(export_line("Cleaned table", buttons, _about_corrections(review)))
    if result.review and is_in_data_folder(review.path):
        download = action(review_name(result), "export", {"what": "review"})
        lines.append(export_line("Review", [download], ABOUT_REVIEW))
    return lines


def deliver_from_review(update: Update, result: Result, review: Review, what: str) -> None:
    table, (cleaning, log) = result.table, review.corrected
    name = table.name.removesuffix(".gz")
    if what == "cleaned":
        write = partial(write_cleaned, table, cleaning, log)
        deliver(update, name, f"_cleaned{ending_like(table.name)}", write)
    elif what == "log":
        deliver(update, name, "_cleaned.changes.csv", partial(write_log, log))
    else:
        name = Path(review_name(replace(result, review=review))).name
        deliver(update, name, ".review", review.match.file.copy_to)


def _about_corrections(review: Review) -> str:
    cleaning, log = review.corrected
    cells = counted(sum(map(len, cleaning.cells.values())), "corrected cell")
    text = f"{cells}, {counted(len(cleaning.dropped), 'dropped row')}."
    if lapsed := int((log["outcome"] != APPLIED).sum()):
        text += f" The source has overtaken {counted(lapsed, 'correction')}: see the log."
    return f"{text} Your own file stays as it is."
