"""A page: its layout, the slots in it that the server fills, and the function that fills them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dash import dcc, html, no_update
from dash.development.base_component import Component

from outlier_app.figures.theme import CLEAR, CONFIG

from ..update import Update

_HIDDEN = {"visible": False}
EMPTY_FIGURE = {
    "layout": {"xaxis": _HIDDEN, "yaxis": _HIDDEN, "paper_bgcolor": CLEAR, "plot_bgcolor": CLEAR}
}
# The page's scripts handle double clicks, and Plotly would lose quick single ones waiting for them.
INTERACTIVE: dict[str, Any] = {
    "doubleClick": False,
    "doubleClickDelay": 0,
    "showTips": False,
    "showAxisRangeEntryBoxes": False,
}


@dataclass(frozen=True)
class Page:
    name: str
    path: str
    layout: Callable[[], Component]
    render: Callable[[Update], None] | None = None
    # Each names a function in `oa.callbacks`, then the Inputs that call it.
    scripts: tuple[tuple[Any, ...], ...] = ()

    @property
    def key(self) -> str:
        return self.name.lower()

    @cached_property
    def slots(self) -> dict[str, Any]:
        """Each part that `render` may send, with its empty content."""
        layout, slots = self.layout(), {"exports": "There is nothing to export yet."}
        for name in layout:
            slots |= getattr(layout[name], "slots", {})
        return slots


def changing(component: Any, *properties: str, keep: bool = False) -> Component:
    """Makes each property a part, named "id.property", or "id" for the children.

    With `keep`, it stays on screen while the page has no result.
    """
    component.slots = {
        f"{component.id}.{name}".removesuffix(".children"): (
            no_update if keep else getattr(component, name, None)
        )
        for name in properties
    }
    return component


def slot(name: str, tag: Any = html.Div, keep: bool = False, **properties: Any) -> Component:
    return changing(tag(id=name, **properties), "children", keep=keep)


def graph(name: str, keep: bool = False, className: str | None = None, **config: Any) -> Component:
    options: Any = CONFIG | {"displayModeBar": False} | config
    empty = dcc.Graph(id=name, figure=EMPTY_FIGURE, config=options, className=className)
    return changing(empty, "figure", keep=keep)
