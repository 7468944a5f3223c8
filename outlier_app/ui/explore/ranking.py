"""The ranked table, and the chips above it that filter it."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.explain.patterns import Pattern
from outlier_app.figures.images import pixel_image
from outlier_app.figures.plane import Plane
from outlier_app.jobs.reasons import Reasons
from outlier_app.result import Result

from ..components.album import picture_column
from ..components.controls import action, aria, caption
from ..components.grid import list_rows
from ..components.listing import (
    BLOCK_ROWS,
    GridColumn,
    Listing,
    cell_value,
    reason_column,
    table_columns,
)
from ..components.meaning import meaning_chips
from ..reasons import earlier_reasons
from ..state import Subset
from ..steps import Analysis
from ..update import Update
from .dismissing import dismissed_chips
from .marking import show_marking
from .news import among, listed_arrivals, reviewed_listing

NONE_FLAGGED = "No row is flagged. The most unusual ones are listed first."
CHARACTER, CELL_PADDING = 7.7, 16  # in pixels, for the widest of the page's fonts
WIDEST_CELL, WIDEST_NAME = 14, 10  # in characters; longer ones take two lines
WIDEST_CONTENT = 32  # for a text or a path that is scored
TOP_ROWS = 10
SURELY_IN_VIEW = 4  # of the user's columns, which may then keep the file's order


def show_ranking(
    update: Update, analysis: Analysis, plane: Plane | None, reasons: Reasons | None
) -> int:
    """Returns the current row."""
    result, subset = analysis.result, update.view.subset
    patterns = reasons.patterns if reasons else []
    chosen, new = _chosen_pattern(update, reasons), listed_arrivals(update, analysis)
    rows: Ints | None
    if new is not None:
        patterns = [part for each in patterns if len((part := among(each, new)).rows)]
        chosen = chosen and among(chosen, new)
    if subset and subset.outline and plane:
        rows = update.compute(_rows_inside, result, plane, subset)
        rows = rows if new is None else new[np.isin(new, rows)]
        text = f"{len(rows):,} selected in the plot ✕"
        update.show("narrowing", [action(text, "narrow", None, "chip", **aria(pressed=True))])
    else:
        rows = update.compute(_in_order, result, chosen.rows) if chosen else None
        rows = rows if new is None else chosen.rows if chosen else new
        chips = _chips(patterns, chosen, analysis.key)
        quiet = [caption(NONE_FLAGGED), *meaning_chips(analysis)]
        chips = chips if result.flags.any() or new is not None else quiet
        update.show("narrowing", chips + dismissed_chips(update, analysis))
    on_top = chosen or (Pattern("new", new) if new is not None and len(new) else None)
    first = _first_columns(update, analysis, on_top, reasons)
    listed = list_rows(
        update, reviewed_listing, analysis.review, _listing, result, rows, reasons, first
    )
    return show_marking(update, analysis, listed)


def picture_of_row(result: Result, row: int) -> Floats:
    """A row whose numbers are pixels, as an image."""
    assert result.table.image_shape
    pixels = result.table.frame.iloc[row, : int(np.prod(result.table.image_shape))]
    return pixels.to_numpy(np.float64).reshape(result.table.image_shape)


def _first_columns(
    update: Update, analysis: Analysis, chosen: Pattern | None, reasons: Reasons | None
) -> list[str]:
    """Those with the odd cells, so that they are in view. Marks do not move them."""
    if reasons is None or analysis.result.table.image_shape:
        return []
    unmarked = analysis.key if analysis.applied else analysis.fitted
    key = update.key("first columns", unmarked, update.browser, chosen.title if chosen else "")
    first = update.remember(key, lambda: _odd_columns(analysis.result, chosen, reasons))
    return list(first)


def _odd_columns(result: Result, chosen: Pattern | None, reasons: Reasons) -> list[str]:
    rows = _in_order(result, chosen.rows) if chosen else result.order
    by_rank = (reasons.odd_columns(rows[:count]) for count in (1, TOP_ROWS, len(rows)))
    first = result.findings_in(_mask(result, rows[:1])).values()
    quoted = (each.columns for findings in first for each in findings)
    names = list(dict.fromkeys(name for names in (*by_rank, *quoted) for name in names))
    leading = [name for name in result.table.frame.columns if name in names[:SURELY_IN_VIEW]]
    return leading + names[SURELY_IN_VIEW : 2 * SURELY_IN_VIEW]


def _listing(
    result: Result, rows: Ints | None, reasons: Reasons | None, first: list[str]
) -> Listing:
    lowest, highest = float(result.scores.min()), float(result.scores.max())
    plain = {"sortable": False, "filter": False, "resizable": False}
    digits = 7 * len(f"{len(result):,}")
    rank = {"width": max(50, 20 + digits), "filter": False, "pinned": "left"}
    score = {"width": 62, "cellRenderer": "Score", "type": []}
    reason = reason_column(reasons.sentences if reasons else None)
    columns = {
        "rank": GridColumn("Rank", result.ranks, rank | {"cellRenderer": "Rank"}),
        **picture_column(result),
        "row": GridColumn("Row", _row_numbers(len(result)), {"width": max(46, 14 + digits)}),
        "reason": replace(reason, options={"cellRenderer": "Reason", "cellClass": "wrapped"}),
        "score": GridColumn("Score", result.scores, score),
    }
    verdicts = {at: mark.verdict for at, mark in result.marks.items()}
    options = {"width": 62, "cellRenderer": "Mark", "resizable": False}
    columns["mark"] = GridColumn("Mark", verdicts, options)
    if not result.flags.any() and not result.verdicts:
        del columns["reason"]  # it would be empty, and the user's columns can use the room
    if result.table.image_shape:
        columns["image"] = GridColumn("Image", {}, plain | {"width": 58, "cellRenderer": "Image"})
    if notes := {at: mark.note for at, mark in result.marks.items() if mark.note}:
        columns["note"] = GridColumn("Note", notes, {"tooltipField": "note"})
    own = table_columns(result.table, first)
    for name, each in own.items():
        widest = WIDEST_CONTENT if each.header in result.prepared.contents else WIDEST_CELL
        columns[name] = _fitted(each, result.first.order[:BLOCK_ROWS], widest)
    fields = {column.header: name for name, column in own.items()}

    def extras(row: int) -> dict[str, Any]:
        share = (result.scores[row] - lowest) / (highest - lowest or 1)
        cells: dict[str, Any] = {"flagged": bool(result.flags[row]), "bar": round(float(share), 3)}
        if reasons and (odd := reasons.odd_cells_in(row)):
            cells["odd"] = {fields[name]: text for name, _, text in odd if name in fields}
            cells["fault"] = odd[0][1]
        if result.table.image_shape:
            return cells | {"image": pixel_image(picture_of_row(result, row))}
        return cells

    return Listing(columns, result.order if rows is None else rows, extras)


@lru_cache(2)
def _row_numbers(rows: int) -> Ints:
    return np.arange(1, rows + 1)


def _fitted(column: GridColumn, rows: Ints, widest: int) -> GridColumn:
    """No wider than its name and its cells in these rows need, so that more columns are in view."""
    cells = column.at(rows).dropna()
    if column.numeric:  # as assets/grid.js writes them
        longest = max((len(f"{cell:,.12g}") for cell in cells), default=0)
    else:
        texts = [str(cell_value(cell)) for cell in cells]
        longest = max(
            (min(len(t), max(len(t) // 2 + 1, len(t.partition(" ")[0]))) for t in texts), default=0
        )
    characters = max(min(longest, widest), min(len(column.header) + 0.5, WIDEST_NAME), 5.5)
    options = {
        "width": round(CELL_PADDING + CHARACTER * characters),
        "cellRenderer": "OwnCell",
        "cellClass": "wrapped own" + " number" * column.numeric,
    }
    return replace(column, options=options)


def _rows_inside(result: Result, plane: Plane, subset: Subset) -> Ints:
    return _in_order(result, plane.rows_inside(np.array(subset.outline)))


def _in_order(result: Result, rows: Ints) -> Ints:
    return result.order[_mask(result, rows).take(result.order)]


def _mask(result: Result, rows: Ints) -> Bools:
    wanted = np.zeros(len(result), bool)
    wanted[rows] = True
    return wanted


def _chosen_pattern(update: Update, reasons: Reasons | None) -> Pattern | None:
    """Its rows are kept on the server, as it may have too many for its chip to carry."""
    if not (subset := update.view.subset):
        return None
    held = earlier_reasons(update, subset.of) or reasons
    return held.pattern(subset.pattern) if held else None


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
