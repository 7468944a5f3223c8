"""Verdicts and notes, together with assets/marks.js and assets/cursor.js."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.result import Result
from outlier_app.review.reviewed import Review
from outlier_app.store.marks import verdicts_of

from ..components.controls import action, aria, group, segments
from ..components.grid import highlight_row
from ..components.page import slot
from ..reviews import learns_from_marks
from ..state import Marks
from ..steps import Analysis
from ..update import Update
from .deciding import LONGEST_TEXT, hold_rows
from .dismissing import dismiss_button
from .fixing import listed_fixes

RANKINGS = {"marks": "With marks", "original": "Original"}
VERDICTS = (("Outlier", True, "O", "a real outlier"), ("Fine", False, "F", "fine"))
KEYS = {"↑↓ J K": "move", "O": "outlier", "F": "fine", "U": "unmark", "N": "note", "Z": "undo"}
PICTURE_KEYS = {"Enter": "enlarge", "H": "odd places"}


def mark_controls() -> Component:
    """No slot: the browser fills these, so that no reply can overwrite what the user just did."""
    buttons = [
        action(label, "judgeRow", outlier, "segment", title=f"Mark this row as {what} (key {key})")
        for label, outlier, key, what in VERDICTS
    ]
    more: dict[str, Any] = {"title": "A note on this row (key N)", **aria(label="Note")}
    note = html.Textarea(placeholder="Note", rows=1, maxLength=LONGEST_TEXT, **more)
    return html.Div([note, group("Mark", buttons)], id="why-marks")


def marking_bar() -> Component:
    return slot("marking", className="row")


def key_hints() -> Component:
    hints = [html.Span([*map(html.Kbd, keys.split()), what]) for keys, what in KEYS.items()]
    hints += [
        html.Span([html.Kbd(key), what], className="for-pictures")
        for key, what in PICTURE_KEYS.items()
    ]
    return html.P(hints, id="keys", className="about")


def show_marking(update: Update, analysis: Analysis, listed: Ints) -> int:
    """Returns the current row: the user's choice, or else the first listed without a verdict."""
    result, row, reply = analysis.result, update.view.selected, update.reply
    reply.table, reply.query = result.table.fingerprint, str(update.shown)
    if update.changed("marks", result):
        reply.marks = _for_browser(result)
    bar = _history(update, analysis.review)
    if 1 < len(listed) < len(result):
        key = hold_rows(update, listed, reply.listing, update.view.grid)
        bar.append(_all_listed(key, len(listed)))
        bar += listed_fixes(update, analysis, listed, key)
    bar += dismiss_button(update, analysis, listed)
    update.show("marking", bar)
    if row is None or row >= len(result):
        enough = len(result.verdicts) + 1
        top = (listed if len(listed) else result.order)[:enough].tolist()
        row = next((each for each in top if each not in result.verdicts), top[0])
    highlight_row(update, listed, row)
    return row


def _for_browser(result: Result) -> Marks:
    return Marks(
        outliers=[row for row, outlier in result.verdicts.items() if outlier],
        fine=[row for row, outlier in result.verdicts.items() if not outlier],
        notes={row: mark.note for row, mark in result.marks.items() if mark.note},
    )


def _all_listed(key: str, count: int) -> Component:
    buttons = []
    for label, outlier, shortcut, _ in (*VERDICTS, ("Unmark", None, "U", "")):
        name = f"All {count:,} listed: {label.lower()}"
        more = {"title": f"{name} (Shift+{shortcut})", "data-key": shortcut, **aria(label=name)}
        change = {"do": "set", "rows": key, "outlier": outlier}
        buttons.append(action(label, "changeMarks", change, "segment", **more))
    children = [html.Span(f"All {count:,}:", className="label"), group("Listed rows", buttons)]
    return html.Div(children, className="row all-listed")


def _history(update: Update, review: Review | None) -> list[Component]:
    """Once the user has changed the marks, Undo stays, so that Clear can be undone too."""
    undo = action("Undo", "changeMarks", {"do": "undo"}, "link", **aria(label="Undo the last mark"))
    if not review or not (review.marks or review.standing.corrections):
        return [html.Span("No marks", className="label"), undo] if update.view.marked else []
    marks, chosen = review.standing.marks, update.shown.choice("ranking", RANKINGS)
    own, judged = len(verdicts_of(marks)), len(verdicts_of(review.marks))
    corrected = len({each.row for each in review.standing.corrections})
    counts = {"marked": own, "noted": len(marks) - own, "corrected": corrected}
    offered = chosen == "original" or (judged and learns_from_marks(review))
    text = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return [
        *([segments("Ranking", "ranking", RANKINGS, chosen)] if offered else []),
        html.Span(text or "No marks", className="label"),
        undo,
        action("Clear", "changeMarks", {"do": "clear"}, "link", **aria(label="Clear all marks")),
    ]
