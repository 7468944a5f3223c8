"""What is new since the last file: the summary, its switch, each row's status and the changes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import dcc, html
from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.explain.patterns import Pattern
from outlier_app.figures.changes import change_chart, change_height
from outlier_app.figures.theme import CONFIG, Theme, for_browser
from outlier_app.notes import Note
from outlier_app.result import Result
from outlier_app.review.changes import Change
from outlier_app.review.reviewed import Review

from ..components.controls import action, aria, caption, segments
from ..components.listing import GridColumn, Listing
from ..components.page import slot
from ..reviews import is_recurring, learns_from_marks
from ..steps import Analysis
from ..update import Update
from .fixing import fixed_cells

MOST_CHIPS = 3
MOST_PICTURES = 24
IN_VIEW = 5  # of the user's columns


def changes_dialog() -> Component:
    more: dict[str, Any] = {"size": 780, "closeButtonProps": aria(label="Close")}
    return dmc.Modal(slot("changes"), id="changes-dialog", title="Changes to the table", **more)


def show_news(update: Update, analysis: Analysis) -> None:
    if not (review := _later_review(analysis.review)):
        update.show("news", [])
        update.show("changes", [])
        return
    update.draw("news", _news, review, listed_arrivals(update, analysis) is not None)
    remarks = [each.sentence for each in review.run.new_remarks]
    update.draw("changes", _changes, update.compute(_changes_of, review), remarks, update.theme)


def listed_arrivals(update: Update, analysis: Analysis) -> Ints | None:
    """Under New, its rows. They keep their places as they are judged. None under All."""
    if not (review := _later_review(analysis.review)):
        return None
    hides_some = 0 < len(review.arrivals) < len(review.grounds.findings) and not analysis.applied
    chosen = update.shown.choice("show", ("new", "all"), "new" if hides_some else "all")
    return update.compute(_arrivals, review) if chosen == "new" else None


def among(pattern: Pattern, rows: Ints) -> Pattern:
    return replace(pattern, rows=rows[np.isin(rows, pattern.rows)])


def reviewed_listing(
    review: Review | None, listing_of: Callable[..., Listing], result: Result, *more: object
) -> Listing:
    """With each row's status and corrections. A row that is found fine keeps its reason."""
    listing = listing_of(result, *more)
    if not review:
        return listing
    statuses = review.statuses(result) if _later_review(review) else {}
    (cleaning, _), findings = review.corrected, review.grounds.findings

    def extras(row: int) -> dict[str, Any]:
        cells = dict(listing.extras(row)) if listing.extras else {}
        if status := "dropped" if row in cleaning.dropped else statuses.get(row):
            cells["status"] = (
                "reopened" if status == "new" and row in review.standing.reopened else status
            )
        if fixed := fixed_cells(review, cleaning, row):
            cells["fixed"] = {f"c{place}": text for place, text in fixed.items()}
        if result.verdicts.get(row) is False and not result.flags[row] and row in findings:
            cells["reason"] = findings[row][0].sentence
        return cells

    return replace(listing, columns=_notes_later(listing.columns), extras=extras)


def notes_of(analysis: Analysis) -> list[Note]:
    notes, review = analysis.result.note_records, analysis.review
    if review and not learns_from_marks(review):
        notes = [note for note in notes if note.kind != "marks"]
    return notes + (review.notes if review else [])


def _later_review(review: Review | None) -> Review | None:
    """If there is a last file to set this one against."""
    return review if review and is_recurring(review) and review.match.since else None


def _notes_later(columns: Mapping[str, GridColumn]) -> dict[str, GridColumn]:
    """Notes last for weeks, and their column must not push the user's own out of view."""
    names = list(columns)
    if "note" in names:
        names.insert(names.index("note") + IN_VIEW, names.pop(names.index("note")))
    return {name: columns[name] for name in names}


def _arrivals(review: Review) -> Ints:
    rows = np.array(review.arrivals, np.int64)
    return rows[np.argsort(review.first.ranks[rows], kind="stable")]


def _changes_of(review: Review) -> list[Change]:
    return review.run.changes


def _news(review: Review, only_new: bool) -> list[Component]:
    summary = review.summary
    since = datetime.fromisoformat(summary.since or "").astimezone()
    options = {"new": f"New {summary.new:,}", "all": "All"}
    text: list[Any] = [html.Span(f"Since {since.day} {since:%b}: "), html.B(str(summary))]
    parts = [
        segments("Rows to list", "show", options, "new" if only_new else "all"),
        html.P(text, role="status", title=f"Set against the file of {since:%Y-%m-%d %H:%M}"),
    ]
    told = [each.sentence for each in summary.changes] + summary.new_remarks
    chips = [action(x, "showChanges", None, "chip change", title=x) for x in told[:MOST_CHIPS]]
    label = f"All {len(told):,}, before and after" if len(told) > MOST_CHIPS else "Before and after"
    chips += [action(label, "showChanges", None, "link")] * bool(told)
    return [html.Div(parts, className="row"), html.Div(chips, className="chips")]


def _changes(changes: list[Change], remarks: list[str], theme: Theme) -> list[Component]:
    cards: list[Component] = []
    config: Any = CONFIG | {"displayModeBar": False}
    for place, change in enumerate(changes):
        parts = [html.P([html.B(change.kind), " ", change.sentence])]
        if place < MOST_PICTURES:
            figure, height = for_browser(change_chart(change, theme)), change_height(change)
            picture = dcc.Graph(figure=figure, config=config, style={"height": height})
            cards.append(html.Article([*parts, picture]))
        else:
            cards.append(html.Article(parts))
    return cards + [html.Article(caption(sentence)) for sentence in remarks]
