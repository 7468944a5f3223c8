"""The ranked table, and the chips above it that filter it."""

from typing import Any

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Floats, Ints
from outlier_app.explain.patterns import group_patterns
from outlier_app.explain.reasons import Explanation
from outlier_app.figures.images import pixel_image
from outlier_app.figures.plane import Plane
from outlier_app.jobs.runner import Task
from outlier_app.result import Result

from ..components.controls import action, aria, segments
from ..components.grid import highlight_row, list_rows
from ..components.listing import GridColumn, Listing, table_columns
from ..state import Subset
from ..steps import Analysis
from ..update import Update

RANKINGS = {"marks": "With marks", "original": "Original"}


def explanations_of(update: Update, analysis: Analysis) -> list[Explanation] | None:
    """The flagged rows' reasons, or None until they are ready."""
    result, key = analysis.result, update.key("reasons", analysis.key)
    new = update.changed("result", analysis.key)
    if not result.flags.any():
        return []
    if (found := update.cached(key)) is not None or update.reply.stale:
        return found
    if new:  # send the ranking first, so that the reasons never delay it
        update.reply.again = True
        return None
    work = update.compute(result.explainer, result.explained_rows)
    return update.want(Task(key, work, "Finding reasons", heavy=analysis.large))


def show_ranking(
    update: Update, result: Result, plane: Plane, explanations: list[Explanation] | None
) -> int:
    """Returns the selected row: the user's choice, or else the first listed one without a mark."""
    subset, row = update.view.subset, update.view.selected
    rows = update.compute(_subset_rows, result, plane, subset) if subset else None
    listed = list_rows(update, _listing, result, rows, explanations)
    update.draw("narrowing", _chips, result, rows, explanations, subset)
    update.show("marking", _marking(update, len(result.marks)))
    if row is None or row >= len(result):
        enough = len(result.marks) + 1
        top = [*listed[:enough].tolist(), *result.order[:enough].tolist()]
        row = next((each for each in top if each not in result.marks), top[0])
    highlight_row(update, listed, row)
    return row


def picture_of_row(result: Result, row: int) -> Floats:
    """A row whose numbers are pixels, as an image."""
    assert result.table.image_shape
    pixels = result.table.frame.iloc[row, : int(np.prod(result.table.image_shape))]
    return pixels.to_numpy(np.float64).reshape(result.table.image_shape)


def _listing(result: Result, rows: Ints | None, explanations: list[Explanation] | None) -> Listing:
    lowest, highest = float(result.scores.min()), float(result.scores.max())
    plain = {"sortable": False, "filter": False, "resizable": False}
    digits = 7 * len(f"{len(result):,}")
    rank = {"width": max(56, 32 + digits), "filter": False, "pinned": "left"}
    score = {"initialWidth": 78, "cellRenderer": "Score", "type": []}
    columns = {
        "rank": GridColumn("Rank", result.ranks, rank | {"cellRenderer": "Rank"}),
        "row": GridColumn("Row", np.arange(1, len(result) + 1), {"width": max(62, 16 + digits)}),
        "score": GridColumn("Score", result.scores, score),
    }
    if result.table.image_shape:
        columns["image"] = GridColumn("Image", {}, plain | {"width": 58, "cellRenderer": "Image"})
    if not result.applied_model:
        verdicts = {at: mark.verdict for at, mark in result.marks.items()}
        options = {"width": 66, "cellRenderer": "Mark", "resizable": False}
        columns["mark"] = GridColumn("Mark", verdicts, options)
    findings = result.leading_findings(explanations or [])
    reasons = {row: each.sentence for row, each in findings.items()}
    wide = {"initialWidth": 300, "tooltipField": "reason"}
    columns["reason"] = GridColumn("Reason", reasons, wide)
    if notes := {at: mark.note for at, mark in result.marks.items() if mark.note}:
        columns["note"] = GridColumn("Note", notes, {"tooltipField": "note"})
    columns |= table_columns(result.table.frame)

    def extras(row: int) -> dict[str, Any]:
        share = (result.scores[row] - lowest) / (highest - lowest or 1)
        cells = {"flagged": bool(result.flags[row]), "bar": round(float(share), 3)}
        if result.table.image_shape:
            return cells | {"image": pixel_image(picture_of_row(result, row))}
        return cells

    return Listing(columns, result.order if rows is None else rows, extras)


def _subset_rows(result: Result, plane: Plane, subset: Subset) -> Ints:
    inside = plane.rows_inside(np.array(subset.outline)) if subset.outline else subset.rows
    return result.order[np.isin(result.order, inside)]


def _chips(
    result: Result, rows: Ints | None, explanations: list[Explanation] | None, subset: Subset | None
) -> list[Component]:
    if subset and subset.outline and rows is not None:
        text = f"{len(rows):,} selected in the plot ✕"
        return [action(text, "narrow", None, "chip", **aria(pressed=True))]
    findings = result.leading_findings(explanations or [])
    patterns = group_patterns(findings.values()) if len(findings) > 1 else []
    members = {each.title: each.rows.tolist() for each in patterns}
    if subset:
        held = {subset.pattern: subset.rows}
        members = members | held if subset.pattern in members else held | members
    chips = []
    for title, own in members.items():
        label = [html.B(f"{len(own):,}"), " ", title]
        on = subset is not None and subset.pattern == title
        following = None if on else {"pattern": title, "rows": own}
        chips.append(action(label, "narrow", following, "chip", title=title, **aria(pressed=on)))
    return chips


def _marking(update: Update, count: int) -> list[Component]:
    """Once the user has changed the marks, Undo stays, so that Clear can be undone too."""
    undo = action("Undo", "changeMarks", {"do": "undo"}, "link", **aria(label="Undo the last mark"))
    if not count:
        return [html.Span("No marks", className="label"), undo] if update.view.marked else []
    return [
        segments("Ranking", "ranking", RANKINGS, update.shown.choice("ranking", RANKINGS)),
        html.Span(f"{count:,} marked", className="label"),
        undo,
        action("Clear", "changeMarks", {"do": "clear"}, "link", **aria(label="Clear all marks")),
    ]
