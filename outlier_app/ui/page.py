"""What a page is, and the one callback that keeps it up to date."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dash import Dash, Input, Output, no_update
from dash.development.base_component import Component
from flask import g

from outlier_app.jobs.worker import unexpected

from .services import Services
from .turn import Turn


@dataclass(frozen=True)
class Page:
    name: str
    path: str
    skeleton: Callable[[], Component]
    parts: tuple[str, ...] = ()  # what `render` may send, each as "id.property"
    render: Callable[[Turn], None] | None = None
    # Each names a function in `oa.callbacks`, then the Inputs that call it.
    scripts: tuple[tuple[Any, ...], ...] = ()

    @property
    def ask_store(self) -> str:
        """Where the page's scripts put their requests."""
        return f"ask-{self.name.lower()}"

    def connect(self, app: Dash, services: Services) -> None:
        if (render := self.render) is None:
            return

        places = (part.split(".") for part in ("reply.data", *self.parts))

        @app.callback(
            [Output(component, prop, allow_duplicate=True) for component, prop in places],
            Input(self.ask_store, "data"),
            prevent_initial_call=True,
        )
        def answer(ask: dict[str, Any]) -> list[Any]:
            turn = Turn(services, g.browser, ask)
            try:
                turn.attempt(lambda: render(turn))
            except Exception as error:  # without an answer, the page would wait for ever
                app.logger.exception("The page could not be drawn.")
                turn.complain(unexpected(error))
            return [turn.finish(), *(turn.parts.get(part, no_update) for part in self.parts)]
