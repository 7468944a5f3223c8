"""The sidebar's part for the review: its key, and whether the detector and the cut are its own."""

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from outlier_app.review.matching import Match

from ..address import KEY
from ..components.controls import action, aria, bound, caption
from ..reviews import is_recurring, kept_settings, method_of
from ..steps import Analysis
from ..update import Update

ABOUT_KEY = "The columns by which a row is known again in the next file, with its verdict."
TRYING = "These settings are only tried: what they flag will not count as seen next time. "


def show_review_controls(update: Update, analysis: Analysis) -> None:
    review, parts = analysis.review, []
    if review and is_recurring(review) and not analysis.applied:
        match, address = review.match, update.address
        chosen = address.all(KEY) if KEY in address else list(match.key.columns)
        if len(match.hashes.cells) > 2 or chosen:
            parts.append(_key_control(match, chosen))
        is_tried = method_of(review.first.settings) != method_of(kept_settings(match))
        if is_tried and not review.first.applied_model:
            keep = action("Keep them for this table", "changeMarks", {"do": "keep"}, "link")
            parts.append(caption([TRYING, keep]))
    update.show("review-control", parts)


def _key_control(match: Match, chosen: list[str]) -> Component:
    return dmc.MultiSelect(
        label=html.Span("Key", className="label", title=ABOUT_KEY),
        data=list(dict.fromkeys([*match.hashes.cells, *chosen])),
        placeholder="" if chosen else "None: the row's content",
        size="xs",
        searchable=True,
        limit=200,
        **bound(KEY, chosen, none=""),
        **aria(label="Key"),
    )
