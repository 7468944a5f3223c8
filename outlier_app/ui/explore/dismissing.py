"""Dismissing the listed pattern for good, and the chips that bring one back."""

from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.figures.patterns import OTHERS
from outlier_app.findings import WHOLE_ROW
from outlier_app.review.reviewed import Review
from outlier_app.review.standing import Pattern, is_covered

from ..components.controls import action, aria
from ..steps import Analysis
from ..update import Update
from .deciding import listed_findings
from .fixing import listed_pattern


def dismiss_button(update: Update, analysis: Analysis, listed: Ints) -> list[Component]:
    if not analysis.review or (title := listed_pattern(update)) in ("", OTHERS):
        return []
    if not (patterns := update.compute(_patterns, analysis.review, listed, title)):
        return []
    about = f"Stop flagging “{title}”, in later files too (key X)"
    more = {"title": about, "data-key": "X"}
    return [action("Dismiss pattern", "dismissPattern", patterns, "button", **more)]


def dismissed_chips(update: Update, analysis: Analysis) -> list[Component]:
    return update.compute(_chips, analysis.review) if analysis.review else []


def _patterns(review: Review, listed: Ints, title: str) -> list[Pattern]:
    """A whole row has other oddities besides those that its pattern is named for."""
    patterns = {
        pattern
        for each in listed_findings(review, listed.tolist(), title)
        for pattern in Pattern.of(each)
        if each.kind != WHOLE_ROW or f" {pattern.kind} " in f" {title.replace(',', '')} "
    }
    return sorted(patterns - review.standing.patterns, key=str)


def _chips(review: Review) -> list[Component]:
    chips = []
    for pattern in sorted(review.standing.patterns, key=str):
        by_row = review.grounds.findings.values()
        count = sum(any(is_covered(each, [pattern]) for each in own) for own in by_row)
        title = " in ".join(filter(None, pattern))
        change, named = {"do": "restore", "patterns": [pattern]}, aria(label=f"Restore {title}")
        label, about = f"{count:,} {title}: dismissed ↺", "Flag this pattern again"
        chips.append(action(label, "changeMarks", change, "chip muted", title=about, **named))
    return chips
