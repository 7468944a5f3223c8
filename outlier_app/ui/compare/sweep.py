"""The sweep: `sweep=2.n_neighbors` runs that slider of the second panel over its range."""

from dataclasses import replace
from functools import partial

from outlier_app.comparison.sweep import sweep, sweepable
from outlier_app.figures.compare_charts import letter, sweep_figure
from outlier_app.jobs.runner import Task

from ..components.controls import aria, button, caption, row
from ..steps import Analysis
from ..update import Update
from .runs import Compared
from .sidebar import badge


def show_sweep(update: Update, compared: Compared) -> None:
    groups, kind = [], "hidden"
    for place, panel in enumerate(compared.panels):
        if not (analysis := panel.analysis):
            continue
        chips = []
        for name, parameter in sweepable(analysis.result.detector).items():
            value = f"{place + 1}.{name}"
            if chosen := value == update.shown.get("sweep"):
                ready = _show_chart(update, analysis, name, parameter.param.log)
                kind = "chart" if ready else "chart waiting"
            state = aria(pressed=chosen, label=f"Sweep {name} of panel {letter(place)}")
            chips.append(button(name, {"sweep": None if chosen else value}, "chip", **state))
        groups += [row(badge(place), *chips)] if chips else []
    update.show("sweep-choice", groups or caption("None of these detectors has a slider."))
    update.show("sweep-frame.className", kind)


def _show_chart(update: Update, analysis: Analysis, name: str, log: bool) -> bool:
    result = analysis.result
    # The slider's own value is left out, so that moving it does not start the sweep again.
    others = {other: value for other, value in result.settings.params.items() if other != name}
    settings = replace(result.settings, params=others)
    key = update.key("sweep", analysis.data.table, settings, name)
    work = partial(sweep, result.matrix, result.labels, settings, name)
    if (found := update.want(Task(key, work, f"Sweeping {name}", heavy=True))) is not None:
        current = getattr(result.detector, name)
        update.draw("sweep.figure", sweep_figure, found, current, log, update.theme)
    return found is not None
