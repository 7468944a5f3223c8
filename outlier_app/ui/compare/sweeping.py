"""The sweep: `sweep=2.n_neighbors` runs that slider of the second panel over its range."""

from dataclasses import replace
from functools import partial

from dash import html
from dash.development.base_component import Component

from outlier_app.comparison.sweep import sweep, sweepable
from outlier_app.figures.compare_charts import letter, sweep_figure
from outlier_app.jobs.runner import Task

from ..controls import aria, button
from ..turn import Turn
from .lineup import Lineup
from .sidebar import badge

PARTS = ("sweep-choice.children", "sweep.figure", "sweep-frame.className")


def show_sweep(turn: Turn, lineup: Lineup) -> None:
    choice = lineup.address.get("sweep")
    sliders = {
        f"{place + 1}.{name}": (panel.scene, parameter)
        for place, panel in enumerate(lineup.panels)
        if panel.scene
        for name, parameter in sweepable(panel.scene.result.detector).items()
    }
    turn.show("sweep-choice.children", (lineup.key, choice), lambda: _choices(lineup, choice))
    if choice not in sliders:
        turn.show("sweep-frame.className", "hidden", lambda: "hidden")
        return
    scene, parameter = sliders[choice]
    result, name = scene.result, parameter.name
    # The slider's own value is left out, so that moving it does not start the sweep again.
    others = {other: value for other, value in scene.settings.params.items() if other != name}
    settings = replace(scene.settings, params=others)
    key = ("sweep", scene.data.key, scene.data.fit_key(settings), settings.top, name)
    work = partial(sweep, result.matrix, result.labels, settings, name)
    task = Task(key, work, f"Sweeping {name}", heavy=True)
    found = turn.want(task)
    kind = "chart waiting" if found is None else "chart"
    turn.show("sweep-frame.className", kind, lambda: kind)
    if found is not None:
        current, log = getattr(result.detector, name), parameter.param.log
        draw = partial(sweep_figure, found, current, log, turn.theme)
        turn.show("sweep.figure", (key, current, turn.theme), draw)


def _choices(lineup: Lineup, choice: str) -> list[Component]:
    groups: list[Component] = []
    for place, panel in enumerate(lineup.panels):
        chips = []
        for name in sweepable(panel.scene.result.detector) if panel.scene else ():
            value = f"{place + 1}.{name}"
            state = aria(pressed=value == choice, label=f"Sweep {name} of panel {letter(place)}")
            chips.append(
                button(name, {"sweep": None if value == choice else value}, "chip", **state)
            )
        if chips:
            groups.append(html.Div([badge(place), *chips], className="row"))
    return groups or [html.P("None of these detectors has a slider.", className="about")]
