"""The leaderboard. In the address, `racers` are its detectors and `tracks` its datasets."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
from dash import html
from dash.development.base_component import Component

from outlier_app.comparison.contenders import (
    label_contenders,
    name_contenders,
    read_contender,
    write_contender,
)
from outlier_app.comparison.evaluation import MEASURES
from outlier_app.comparison.leaderboard import Leaderboard, quality_on
from outlier_app.datasets.catalogue import DATASETS
from outlier_app.errors import InputError
from outlier_app.figures.compare_charts import leaderboard_figure, leaderboard_size
from outlier_app.jobs.runner import Interrupted, Pending, Task
from outlier_app.settings import Settings

from ..components.controls import (
    action,
    aria,
    button,
    entry_button,
    group,
    known_detectors,
    row,
    segments,
)
from ..messages import for_page
from ..update import Cancelled, Update
from .runs import Compared

LABELLED = {key: dataset.name for key, dataset in DATASETS.items() if dataset.labelled}
DEFAULTS = ["stars", "two_densities", "hbk", "glass", "ionosphere", "breast_cancer", "digits"]
MOST_DETECTORS = 50


def show_leaderboard(update: Update, compared: Compared) -> Leaderboard | None:
    """Returns what is shown, if any dataset is finished."""
    address = update.shown
    working = [panel.run.settings for panel in compared.panels if not panel.run.error]
    own = list(map(write_contender, working)) or [Settings.detector]
    entries = list(dict.fromkeys(address.get("racers", ",".join(own)).split(",")))[:MOST_DETECTORS]
    datasets = [key for key in LABELLED if key in address.get("tracks").split(",")] or DEFAULTS
    measure, running = address.choice("measure", MEASURES), address.get("board") == "on"
    update.draw("board-choice", _choices, own, entries, datasets, measure, running)

    board, stopped = _raced(update, entries, datasets if running else [], measure)
    state = [html.Span(f"{stopped} {board.caveat}".strip())] * bool(board.unfinished)
    update.show("board-state", [*state, *[action("Run the rest", "retry")] * bool(stopped)])
    update.show("board-frame.className", "hidden" if board.values.empty else "chart")
    if board.values.empty:
        return None
    width, height = leaderboard_size(board)
    update.show("board-frame.style", {"height": height, "minWidth": width})
    update.show("board.figure", leaderboard_figure(board, update.theme))
    return board


def _raced(
    update: Update, entries: list[str], datasets: list[str], measure: str
) -> tuple[Leaderboard, str]:
    """The board so far, and why it stopped if it has. Each cell is a job, cached on its own."""
    shared = Settings(seed=update.shown.shared_settings().seed)
    contenders = [read_contender(entry, shared) for entry in entries]
    names, columns, stopped = name_contenders(contenders), {}, ""
    for dataset in datasets:
        cells = {}
        for name, settings in zip(names, contenders, strict=True):
            key, work = update.key(dataset, settings), partial(quality_on, dataset, settings)
            stage = f"Leaderboard: {name} on {dataset}"
            try:
                cells[name] = update.need(Task(key, work, stage, heavy=True), name="leaderboard")[
                    measure
                ]
            except Pending:
                pass
            except Interrupted as error:
                stopped = "Cancelled." if isinstance(error, Cancelled) else for_page(str(error))
            except InputError as error:
                update.report(InputError(f"{name} has no result on {dataset}: {error}"))
                cells[name] = float("nan")
        if len(cells) == len(names):
            columns[dataset] = cells
    labels = dict(zip(names, label_contenders(contenders), strict=True))
    unfinished = tuple(dataset for dataset in datasets if dataset not in columns)
    return Leaderboard(pd.DataFrame(columns, dtype=float), labels, measure, unfinished), stopped


def _choices(
    own: list[str], entries: list[str], datasets: list[str], measure: str, running: bool
) -> list[Component]:
    titles = {key: each.info.name for key, each in known_detectors(with_pyod=False).items()}
    offered = {entry: entry for entry in (*own, *entries) if entry not in titles} | titles
    if running:
        start = button("Hide the leaderboard", {"board": None})
    else:
        start = button("Run the leaderboard", {"board": "on"}, "button primary")
    return [
        _toggles("Detectors", "racers", offered, entries),
        _toggles("Datasets", "tracks", LABELLED, datasets),
        row(start, segments("Measure", "measure", MEASURES, measure)),
    ]


def _toggles(title: str, name: str, options: Mapping[str, str], on: list[str]) -> Component:
    """A chip for each option. The last one that is on cannot be switched off."""
    chips = [
        entry_button(label, name, [value], None, on, joined=True, **aria(pressed=value in on))
        for value, label in options.items()
    ]
    children = [html.Span(title, className="label"), group(title, chips, "row")]
    return html.Div(children, className="toggles")
