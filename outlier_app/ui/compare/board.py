"""The leaderboard: `racers` are its detectors, `tracks` its datasets, and `board=on` runs it."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd
from dash import html
from dash.development.base_component import Component

from outlier_app import detectors
from outlier_app.comparison.contenders import name_contenders, read_contender, write_contender
from outlier_app.comparison.evaluation import MEASURES
from outlier_app.comparison.leaderboard import quality_on, standings
from outlier_app.datasets.catalogue import DATASETS
from outlier_app.errors import InputError
from outlier_app.figures.compare_charts import leaderboard_figure
from outlier_app.jobs.runner import Interrupted, Pending, Task
from outlier_app.settings import Settings

from ..controls import aria, button, segments
from ..turn import Turn
from .lineup import Lineup, chosen

PARTS = ("board-choice.children", "board.figure", "board-frame.className", "board-frame.style")
LABELLED = {key: dataset.name for key, dataset in DATASETS.items() if dataset.labelled}
FIRST_TRACKS = ("stars", "two_densities", "hbk", "glass", "ionosphere", "breast_cancer", "digits")
MOST_RACERS = 50


def show_board(turn: Turn, lineup: Lineup) -> None:
    address = lineup.address
    working = [panel.run.settings for panel in lineup.panels if not panel.run.error]
    own = list(map(write_contender, working)) or [Settings.detector]
    racers = list(dict.fromkeys(address.get("racers", ",".join(own)).split(",")))[:MOST_RACERS]
    tracks = [key for key in LABELLED if key in address.get("tracks").split(",")] or [*FIRST_TRACKS]
    measure, running = chosen(address, "measure", MEASURES), address.get("board") == "on"
    settings = (own, racers, tracks, measure, running)
    turn.show("board-choice.children", settings, lambda: _choices(*settings))

    board = _finished(turn, racers, tracks, lineup.shared.seed, measure) if running else None
    kind = "hidden" if board is None or board.empty else "chart"
    turn.show("board-frame.className", kind, lambda: kind)
    if board is not None and not board.empty:
        size = {"height": 50 + 28 * len(racers), "minWidth": 220 + 78 * len(tracks)}
        turn.show("board-frame.style", size, lambda: size)
        inputs = (board.to_json(), turn.theme)
        turn.show("board.figure", inputs, lambda: leaderboard_figure(standings(board), turn.theme))


def _finished(
    turn: Turn, racers: Sequence[str], tracks: Sequence[str], seed: int, measure: str
) -> pd.DataFrame:
    """The datasets that every detector is through with. Each cell is a job, cached on its own."""
    contenders = [read_contender(entry, Settings(seed=seed)) for entry in racers]
    names = name_contenders(contenders)
    columns = {}
    for dataset in tracks:
        cells = {}
        for name, settings in zip(names, contenders, strict=True):
            key = ("quality", dataset, write_contender(settings), seed)
            stage = f"Leaderboard: {name} on {dataset}"
            try:
                task = Task(key, partial(quality_on, dataset, settings), stage, heavy=True)
                cells[name] = turn.need(task)[measure]
            except Pending:
                pass
            except Interrupted as error:
                turn.complain(error)
            except InputError as error:
                turn.complain(InputError(f"{name} has no result on {dataset}: {error}"))
                cells[name] = float("nan")
        if len(cells) == len(names):
            columns[dataset] = cells
    return pd.DataFrame(columns, dtype=float)


def _choices(
    own: list[str], racers: list[str], tracks: list[str], measure: str, running: bool
) -> list[Component]:
    titles = {key: detectors.get(key).info.name for key in detectors.keys()}  # noqa: SIM118
    entries = {entry: entry for entry in (*own, *racers) if entry not in titles} | titles
    if running:
        start = button("Hide the leaderboard", {"board": None})
    else:
        start = button("Run the leaderboard", {"board": "on"}, "button primary")
    return [
        _toggles("Detectors", "racers", entries, racers),
        _toggles("Datasets", "tracks", LABELLED, tracks),
        html.Div([start, segments("Measure", "measure", MEASURES, measure)], className="row"),
    ]


def _toggles(title: str, name: str, options: Mapping[str, str], on: list[str]) -> Component:
    """A chip for each option. The last one that is on cannot be switched off."""
    chips = []
    for value, label in options.items():
        after = [each for each in on if each != value] if value in on else [*on, value]
        chips.append(
            button(label, {name: ",".join(after or on)}, "chip", **aria(pressed=value in on))
        )
    group = html.Div(chips, className="row", role="group", **aria(label=title))
    return html.Div([html.Span(title, className="label"), group], className="toggles")
