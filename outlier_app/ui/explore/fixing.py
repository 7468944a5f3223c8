"""The controls that correct cells, together with assets/fixes.js."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.export.cleaned import Cleaning
from outlier_app.figures.plane import own_columns
from outlier_app.review.corrections import proposed_values
from outlier_app.review.reviewed import Review
from outlier_app.table import written_text

from ..components.controls import action, aria, group
from ..reviews import is_recurring
from ..steps import Analysis
from ..update import Update
from .deciding import (
    LONGEST_TEXT,
    MOST_ROWS_AT_ONCE,
    correctable,
    findings_of_row,
    listed_findings,
    not_fine,
)


def can_fix(analysis: Analysis) -> bool:
    """Not the playground's points, which are there to be drawn, nor pixels."""
    if not (review := analysis.review) or analysis.result.table.image_shape:
        return False
    return is_recurring(review) or not own_columns(analysis.fitted.preparation)


def fix_controls() -> Component:
    """No slot: the browser fills these, so that no reply can overwrite what is being typed."""

    def button(label: str | None, how: str, key: str, about: str) -> Component:
        more: dict[str, Any] = {"title": f"{about} (key {key})", "data-hint": key}
        return action(label, "fixRow", how, id=f"fix-{how}", **more)

    box: dict[str, Any] = {"rows": 1, "wrap": "off", "maxLength": LONGEST_TEXT}
    children = [
        html.Select(**aria(label="Column to correct")),
        button(None, "accept", "A", "Take the proposed value"),
        html.Textarea(title="Type a value (key E)", **box, **aria(label="New value")),
        action("Set", "setTyped", id="fix-type", title="Take the typed value (Enter)"),
        button("Blank", "blank", "B", "Empty this cell"),
        button("Drop row", "drop", "D", "Leave this row out of the cleaned table"),
        button("Revert", "revert", "R", "Take back this row's corrections"),
    ]
    return group("Correct the row", children, "", id="fixes", hidden=True)


def fixes_of(update: Update, analysis: Analysis, row: int) -> dict[str, Any]:
    """To go with the row's record."""
    if not (analysis.review and can_fix(analysis)):
        return {}
    return {"fixes": update.compute(_fixes, analysis.review, row, listed_pattern(update))}


def fixed_cells(review: Review, cleaning: Cleaning, row: int) -> dict[str, str | None]:
    """The row's new values, by the place of their columns."""
    place = review.first.table.frame.columns.get_loc
    return {str(place(name)): own[row] for name, own in cleaning.cells.items() if row in own}


def listed_pattern(update: Update) -> str:
    return update.view.subset.pattern if update.view.subset else ""


def listed_fixes(update: Update, analysis: Analysis, listed: Ints, key: str) -> list[Component]:
    """For a pattern, a lasso or a filter. `key` names the listed rows."""
    is_chosen = update.view.subset or update.view.grid.filter_model
    if not (analysis.review and can_fix(analysis) and is_chosen) or len(listed) > MOST_ROWS_AT_ONCE:
        return []
    listed = update.register(f"{key} rows", listed)
    return update.compute(_listed_fixes, analysis.review, listed, listed_pattern(update), key)


def _fixes(review: Review, row: int, pattern: str) -> dict[str, Any]:
    findings, (cleaning, _) = findings_of_row(review, row, pattern), review.corrected
    named = (name for each in findings for name in ([each.column] if each.column else each.columns))
    proposed = proposed_values(findings, review.first.prepared)
    pictures = review.first.prepared.pictures
    return {
        "row": row,
        "column": next((name for name in named if name not in pictures), None),
        "pictures": list(pictures),
        "proposed": [[column, written_text(value)] for (_, column), value in proposed.items()],
        "fixed": fixed_cells(review, cleaning, row),
        "dropped": row in cleaning.dropped,
    }


def _listed_fixes(review: Review, listed: Ints, pattern: str, key: str) -> list[Component]:
    rows = not_fine(review, listed.tolist())
    cells = correctable(review, listed_findings(review, rows, pattern))
    proposed, columns = sum(x.expected is not None for x in cells), {x.column for x in cells}
    corrected = {each.row for each in review.standing.corrections}.intersection(listed.tolist())
    offers = {
        "accept": ("Accept", "A", proposed, "Accept the proposed value in {:,} cells"),
        "type": ("Set…", "E", len(cells) * (len(columns) == 1), "Type one value for {:,} cells"),
        "blank": ("Blank", "B", len(cells), "Blank {:,} cells"),
        "drop": ("Drop", "D", len(rows), "Drop {:,} rows"),
        "revert": ("Revert", "R", len(corrected), "Revert the corrections of {:,} rows"),
    }
    buttons = []
    for how, (label, shortcut, count, text) in offers.items():
        name = text.format(count).removesuffix("s" * (count == 1))
        change = {"do": how, "rows": key, "pattern": pattern}
        if how == "type":
            change["hint"] = f"For {count:,} in {next(iter(columns), '')}"
        more = {"title": f"{name} (Shift+{shortcut})", "data-key": shortcut, **aria(label=name)}
        buttons += [action(label, "fixListed", change, "segment", **more)] * bool(count)
    return [group("Correct the listed rows", buttons)] if buttons else []
