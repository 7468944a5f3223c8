"""The question and the hint above the panels, when the address is a lesson's."""

from dash import html
from dash.development.base_component import Component

from outlier_app.comparison.lessons import LESSONS, Lesson

from ..address import Address
from ..controls import aria, button
from ..turn import Turn

_SETTINGS_THAT_MATTER = ("dataset", "sample", "detector", "top")


def show_lesson(turn: Turn) -> None:
    lesson = LESSONS.get(turn.address.get("lesson"))
    if lesson is None:
        turn.show("lesson.children", None, list)
        return
    start = Address(lesson.address.partition("?")[2])
    changed = any(turn.address.get(name) != start.get(name) for name in _SETTINGS_THAT_MATTER)
    turn.show("lesson.children", (lesson.key, changed), lambda: _banner(lesson, changed))


def _banner(lesson: Lesson, changed: bool) -> list[Component]:
    lessons = list(LESSONS.values())
    following = lessons[(lessons.index(lesson) + 1) % len(lessons)]
    links = [
        *([html.A("Restore the lesson's settings", href=lesson.address)] if changed else []),
        html.A(f"Next: {following.title}", href=following.address),
        button("✕", {"lesson": None}, "icon", **aria(label="Close the lesson")),
    ]
    heading = [html.H2(lesson.question), html.Div(links, className="row")]
    return [html.Div(heading, className="toolbar"), html.P(lesson.look_for)]
