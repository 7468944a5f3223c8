"""The sweep: `sweep=2.n_neighbors` runs that slider of the second panel over its range."""

from dataclasses import replace
from functools import partial

from dash import html
from dash.development.base_component import Component

from outlier_app.comparison.sweep import Swept, sweep, sweepable
from outlier_app.errors import InputError
from outlier_app.figures.compare_charts import letter, sweep_figure
from outlier_app.jobs.runner import Interrupted, Pending, Task

from ..components.controls import action, aria, button, caption, row
from ..components.page import EMPTY_FIGURE
from ..messages import for_page
from ..steps import prepared_of
from ..update import Update
from .runs import Compared
from .sidebar import badge


def show_sweep(update: Update, compared: Compared) -> Swept | None:
    """From the panels' settings, so that it neither waits for their fits nor restarts with them."""
    groups, swept = [], None
    state: list[Component] = []
    for place, panel in enumerate(compared.panels):
        if panel.run.error and not panel.interrupted:
            continue
        chips = []
        for name in sweepable(panel.run.settings.new_detector()):
            value = f"{place + 1}.{name}"
            if chosen := value == update.shown.get("sweep"):
                swept, state = _swept(update, compared, place, name)
            about = aria(pressed=chosen, label=f"Sweep {name} of panel {letter(place)}")
            chips.append(button(name, {"sweep": None if chosen else value}, "chip", **about))
        groups += [row(badge(place), *chips)] if chips else []
    update.show("sweep-choice", groups or caption("None of these detectors has a slider."))
    update.show("sweep-state", state)
    update.show("sweep-frame.className", "chart" if swept else "hidden")
    if swept:
        update.draw("sweep.figure", sweep_figure, swept, update.theme)
    else:
        update.show("sweep.figure", EMPTY_FIGURE)
    return swept


def _swept(
    update: Update, compared: Compared, place: int, name: str
) -> tuple[Swept | None, list[Component]]:
    """The sweep, or what to show in its place."""
    own = compared.panels[place].run.settings
    # The slider's own value is left out, so that moving it does not start the sweep again.
    settings = replace(own, params={key: each for key, each in own.params.items() if key != name})
    try:
        prepared = prepared_of(update, compared.table, settings)
        key = update.key("sweep", prepared, settings, name)
        work = partial(sweep, prepared.matrix, prepared.labels, settings, name)
        found = update.need(
            Task(key, work, f"Sweeping {name}", heavy=True), name=f"sweep {place} {name}"
        )
    except Pending:
        return None, [caption(f"Sweeping {name}…")]
    except InputError as error:
        again = [action("Run again", "retry")] * isinstance(error, Interrupted)
        return None, [html.Span(for_page(str(error))), *again]
    detector = own.new_detector()
    return Swept(place, found, getattr(detector, name), sweepable(detector)[name].param.log), []
