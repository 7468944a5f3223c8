"""The ranked table, and the chips above it that filter it."""

from typing import Any

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Floats, Ints
from outlier_app.explain.patterns import Pattern
from outlier_app.figures.images import pixel_image
from outlier_app.figures.plane import Plane
from outlier_app.result import Result

from ..components.controls import action, aria, segments
from ..components.grid import highlight_row, list_rows
from ..components.listing import GridColumn, Listing, reason_column, table_columns
from ..reasons import Reasons
from ..state import Subset
from ..steps import Analysis
from ..update import Update

RANKINGS = {"marks": "With marks", "original": "Original"}


def show_ranking(
    update: Update, analysis: Analysis, plane: Plane | None, reasons: Reasons | None
) -> int:
    """Returns the selected row: the user's choice, or else the first listed one without a mark."""
    result, subset, row = analysis.result, update.view.subset, update.view.selected
    patterns = _patterns(update, analysis.key, reasons)
    chosen, rows = _chosen_pattern(update, patterns), None
    if subset and subset.outline and plane:
        rows = update.compute(_rows_inside, result, plane, subset)
        text = f"{len(rows):,} selected in the plot ✕"
        update.show("narrowing", [action(text, "narrow", None, "chip", **aria(pressed=True))])
    else:
        rows = update.compute(_in_order, result, chosen.rows) if chosen else None
        update.show("narrowing", _chips(patterns, chosen, analysis.key))
    listed = list_rows(update, _listing, result, rows, reasons)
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


def _listing(result: Result, rows: Ints | None, reasons: Reasons | None) -> Listing:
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
    columns["reason"] = reason_column(reasons.sentences if reasons else None)
    if notes := {at: mark.note for at, mark in result.marks.items() if mark.note}:
        columns["note"] = GridColumn("Note", notes, {"tooltipField": "note"})
    columns |= table_columns(result.table)

    def extras(row: int) -> dict[str, Any]:
        share = (result.scores[row] - lowest) / (highest - lowest or 1)
        cells = {"flagged": bool(result.flags[row]), "bar": round(float(share), 3)}
        if result.table.image_shape:
            return cells | {"image": pixel_image(picture_of_row(result, row))}
        return cells

    return Listing(columns, result.order if rows is None else rows, extras)


def _rows_inside(result: Result, plane: Plane, subset: Subset) -> Ints:
    return _in_order(result, plane.rows_inside(np.array(subset.outline)))


def _in_order(result: Result, rows: Ints) -> Ints:
    return result.order[np.isin(result.order, rows)]


def _patterns(update: Update, key: str, reasons: Reasons | None) -> list[Pattern]:
    """Kept on the server, as a pattern may have too many rows for its chip to carry."""
    if reasons is None:
        return []
    return update.remember(update.key("patterns", update.browser, key), lambda: reasons.patterns)


def _chosen_pattern(update: Update, current: list[Pattern]) -> Pattern | None:
    if not (subset := update.view.subset):
        return None
    patterns = update.cached(update.key("patterns", update.browser, subset.of)) or current
    return next((each for each in patterns if each.title == subset.pattern), None)


def _chips(patterns: list[Pattern], chosen: Pattern | None, key: str) -> list[Component]:
    counts = {each.title: len(each.rows) for each in patterns}
    if chosen:
        held = {chosen.title: len(chosen.rows)}
        counts = counts | held if chosen.title in counts else held | counts
    chips = []
    for title, count in counts.items():
        label = [html.B(f"{count:,}"), " ", title]
        on = chosen is not None and chosen.title == title
        following = None if on else {"pattern": title, "of": key}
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
