"""A comparison as one HTML file that opens offline, with its panels still linked."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from outlier_app.arrays import Ints
from outlier_app.comparison.evaluation import MEASURES
from outlier_app.comparison.leaderboard import Leaderboard
from outlier_app.comparison.runs import Comparison, Run
from outlier_app.comparison.sweep import Swept
from outlier_app.reproduce import comparison_lines
from outlier_app.resources import ASSETS
from outlier_app.result import Result
from outlier_app.store.marks import Mark

from . import report
from .compare_charts import (
    agreement_figure,
    curves_figure,
    leaderboard_figure,
    leaderboard_size,
    letter,
    sweep_figure,
)
from .compare_panel import panel_figure, panel_traces
from .compare_tables import best_flagging, entries, summary_table, verdict
from .hidden import Hidden, shown_columns
from .markup import bullets, code, document, figure_html, heading, paragraph, table_html
from .plane import Plane, own_columns, quick_plane
from .points import without_names
from .report_pictures import picture_sheet
from .surface import contour_traces
from .theme import LIGHT, Figure

TOP_ROWS, DISPUTED_ROWS = 20, 10
MOST_MARKED_ROWS = 100


def compare_report_html(
    comparison: Comparison,
    plane: Plane | None = None,
    marks: Mapping[int, Mark] | None = None,
    swept: Swept | None = None,
    board: Leaderboard | None = None,
) -> str:
    """`plane` is the picture of a wide table, PCA by default. At least one run has a result."""
    first = next(iter(comparison.results.values()))
    # A named detector sees every value, and the panels have to show the same points.
    seeing_all = min(comparison.results.values(), key=lambda each: each.preparation.for_checks)
    plane = plane or quick_plane(seeing_all.prepared)
    hidden = Hidden(seeing_all)
    places = () if hidden.scored_columns else range(len(comparison.runs))
    panels = [_panel(comparison, at, plane) for at in places]
    notes = [*comparison.worded_notes(hidden.note), *(plane.notes if panels else ())]
    key = "A star is a flagged row. "
    if comparison.labels is None:
        key += "Colours run from blue (ordinary) through amber (the cut) to red (far out)."
    else:
        key += "A circle marks a hit, a square a miss and a diamond a false alarm."
    script = (ASSETS / "linked_panels.js").read_text(encoding="utf-8")
    style = (ASSETS / "report" / "compare.css").read_text(encoding="utf-8")
    sections = [
        f"<style>{style}</style><script>{script}</script>",
        paragraph(f"{len(comparison.runs)} detectors on {len(first):,} rows. {key}"),
        _side_by_side(panels),
        heading("How each did"),
        table_html(summary_table(comparison)),
        _side_by_side([_titled(*chart) for chart in _charts(comparison).items()]),
        *([_sweep_section(comparison, swept)] if swept else []),
        *([_leaderboard_section(board)] if board else []),
        *_flagged_pictures(comparison, first),
        *_row_sections(comparison, marks or {}),
        heading("What was done"),
        bullets(notes or ["The data was used as it is."]),
        heading("Settings"),
        bullets(_settings(comparison)),
        heading("To reproduce it"),
        *map(code, comparison_lines(first, entries(comparison), shared=True)),
    ]
    return document(f"Detectors compared on {first.table.name}", sections)


def _panel(comparison: Comparison, place: int, plane: Plane) -> str:
    run = comparison.runs[place]
    title = heading(f"{letter(place)}  {comparison.captions[place]}") + paragraph(verdict(run))
    if (result := run.result) is None:
        return f"<section>{title}</section>"
    if not own_columns(result.preparation):
        plane = replace(plane, place=None)  # centres can be placed under one scaling only
    elif not result.preparation.for_checks:
        plane = quick_plane(result.prepared)
    panels = len(comparison.runs)
    rows = panel_traces(result, plane, LIGHT, plane.viewport, panels, comparison.labels is not None)
    traces = contour_traces(result, plane, LIGHT) + without_names(rows)
    figure = figure_html(panel_figure(traces, plane, LIGHT, plane.viewport), 320)
    return f'<section class="panel">{title}{figure}</section>'


def _charts(comparison: Comparison) -> dict[str, Figure]:
    charts = {
        "Rank correlation": agreement_figure(comparison, "rank_correlation", LIGHT),
        "Overlap of flagged rows": agreement_figure(comparison, "flag_overlap", LIGHT),
    }
    if comparison.labels is not None:
        charts["ROC curves"] = curves_figure(comparison, "roc", LIGHT)
        charts["Precision and recall"] = curves_figure(comparison, "precision", LIGHT)
    return charts


def _sweep_section(comparison: Comparison, swept: Swept) -> str:
    panel = f"{letter(swept.place)}, {comparison.captions[swept.place].key}"
    title = heading(f"Sweep of {swept.found.index.name} in {panel}")
    return title + figure_html(sweep_figure(swept, LIGHT), 280)


def _leaderboard_section(board: Leaderboard) -> str:
    about = f"{MEASURES[board.measure]} on the datasets whose outliers are known. {board.caveat}"
    figure = figure_html(leaderboard_figure(board, LIGHT), leaderboard_size(board)[1])
    return heading("Leaderboard") + paragraph(about) + figure


def _titled(title: str, figure: Figure) -> str:
    return f"<section>{heading(title)}{figure_html(figure, 260)}</section>"


def _side_by_side(sections: list[str]) -> str:
    across = "two" if len(sections) in (1, 2, 4) else "three"
    return f'<div class="side-by-side {across}">{"".join(sections)}</div>'


def _flagged_pictures(comparison: Comparison, first: Result) -> list[str]:
    agreement, count = comparison.agreement, len(comparison.results)
    captions = {
        row: f"Row {row + 1:,}, flagged by {agreement.votes[row]} of {count}"
        for row in agreement.consensus_order[:TOP_ROWS].tolist()
        if agreement.votes[row]
    }
    return picture_sheet("The top flagged pictures by consensus", first, captions)


def _row_sections(comparison: Comparison, marks: Mapping[int, Mark]) -> list[str]:
    agreement = comparison.agreement
    top, disputed = agreement.consensus_order[:TOP_ROWS], agreement.disputed_order[:DISPUTED_ROWS]
    marked = np.setdiff1d(np.array(list(marks), np.int64), np.r_[top, disputed])
    lists = {
        "The top rows by consensus": top,
        "The most disputed rows": disputed,
        "Other marked rows": marked[:MOST_MARKED_ROWS],
    }
    return [
        heading(title) + table_html(_listed(comparison, rows, marks))
        for title, rows in lists.items()
        if len(rows)
    ]


def _listed(comparison: Comparison, rows: Ints, marks: Mapping[int, Mark]) -> pd.DataFrame:
    results = {
        letter(at): run.result for at, run in enumerate(comparison.runs) if run.result is not None
    }
    listed = {
        "Consensus": [f"{rank:,}" for rank in comparison.agreement.consensus[rows]],
        "Row": [f"{row + 1:,}" for row in rows],
    }
    listed |= {name: report.rank_column(result, rows) for name, result in results.items()}
    listed |= {"Reason": _reasons(results, rows)} | report.mark_columns(marks, rows)
    table = next(iter(results.values())).table
    own = report.own_cells(table, rows, shown_columns(table)[: report.MOST_COLUMNS])
    return pd.concat([pd.DataFrame(listed), own], axis=1)


def _reasons(results: Mapping[str, Result], rows: Ints) -> list[str]:
    names, own = list(results), list(results.values())
    hidden = list(map(Hidden, own))
    return [
        "" if place < 0 else f"{names[place]}: {hidden[place].reason(row)}"
        for row, place in zip(rows.tolist(), best_flagging(own, rows).tolist(), strict=True)
    ]


def _settings(comparison: Comparison) -> list[str]:
    shared = comparison.runs[0].settings
    lines = [f"{letter(at)}: {_described(run)}" for at, run in enumerate(comparison.runs)]
    return [*lines, f"Rows to flag: {shared.top}", f"Seed: {shared.seed}"]


def _described(run: Run) -> str:
    if run.result is None:
        return f"{run.name}, which failed"
    values = report.parameter_values(run.result)
    return ", ".join([run.result.detector.info.name, *values, f"scaling: {run.settings.scale}"])
