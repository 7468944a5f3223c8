"""Everything that a Compare address stands for, as far as it has been computed."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from outlier_app import detectors
from outlier_app.comparison.contenders import name_contenders, read_contender
from outlier_app.comparison.runs import Comparison, Run
from outlier_app.errors import InputError
from outlier_app.jobs.runner import Interrupted, Pending
from outlier_app.prepare.fitting import FEWEST_ROWS
from outlier_app.prepare.preparation import Prepared
from outlier_app.progress import Progress
from outlier_app.settings import Settings

from ..address import Address
from ..explore.scene import Scene
from ..steps import Data, data_of, prepared_of, scored_of
from ..turn import Turn

FEWEST_PANELS, MOST_PANELS = 2, 9
FIRST_PANELS = 4
# One of each way of thinking, in the order in which new panels get them.
SUGGESTED = ("lof", "iforest", "kmeans_euclidean", "mcd", "auto", "knn", "ocsvm", "kde", "ecod")


@dataclass(frozen=True, eq=False)
class Panel:
    """Finished, with a `scene`; running, with `progress`; or failed, with the run's error."""

    run: Run
    scene: Scene | None = None
    progress: Progress | None = None
    interrupted: bool = False  # whether trying again may help

    @property
    def key(self) -> Hashable:
        return self.run.name, self.scene and self.scene.key, self.run.error


@dataclass(frozen=True, eq=False)
class Lineup:
    address: Address
    data: Data
    shared: Settings
    prepared: Prepared  # under the shared scaling, which the projection uses
    panels: list[Panel]
    comparison: Comparison

    @property
    def key(self) -> Hashable:
        return tuple(panel.key for panel in self.panels)

    @property
    def scenes(self) -> list[Scene]:
        return [panel.scene for panel in self.panels if panel.scene]


def chosen(address: Address, name: str, options: Mapping[str, str]) -> str:
    """The option that the address names, or else the first."""
    return address.get(name) if address.get(name) in options else next(iter(options))


def entries_of(address: Address) -> list[str]:
    """Each panel in the notation of `read_contender`; suggestions fill in for too few."""
    entries = [entry for entry in ",".join(address.all("detector")).split(",") if entry.strip()]
    wanted = FEWEST_PANELS if entries else FIRST_PANELS
    while len(entries) < wanted:
        entries.append(suggestion(entries))
    return entries


def suggestion(entries: list[str]) -> str:
    used = {entry.partition(":")[0] for entry in entries}
    return next((key for key in SUGGESTED if key not in used), SUGGESTED[0])


def contenders_of(address: Address, shared: Settings) -> list[Settings]:
    """A parameter named as on Explore (`n_neighbors=20`) goes to every panel that has it."""
    contenders = []
    for entry in entries_of(address)[:MOST_PANELS]:
        settings = read_contender(entry, shared)
        if settings.detector in detectors.keys():  # noqa: SIM118
            params = {**address.params(settings.detector), **settings.params}
            settings = replace(settings, params=params)
        contenders.append(settings)
    return contenders


def lineup_of(turn: Turn, address: Address) -> Lineup:
    shared = address.shared_settings()
    shared.check()
    if len(entries_of(address)) > MOST_PANELS:
        turn.complain(
            InputError(f"Compare has room for {MOST_PANELS} panels: these are the first.")
        )
    data = data_of(turn, address)
    if data.undrawn and len(data.table) < FEWEST_ROWS:
        raise InputError("Draw three points or more in Explore, and then compare them here.")
    prepared = prepared_of(turn, data, shared)
    contenders = contenders_of(address, shared)
    for settings in contenders:  # start them all before waiting for any
        with suppress(Pending, InputError):
            scored_of(turn, data, settings, patient=False)
    named = zip(name_contenders(contenders), contenders, strict=True)
    panels = [_panel(turn, address, data, name, settings) for name, settings in named]
    key = ("comparison", *(panel.key for panel in panels))
    comparison = turn.remember(key, lambda: _measured([panel.run for panel in panels]))
    return Lineup(address, data, shared, prepared, panels, comparison)


def _panel(turn: Turn, address: Address, data: Data, name: str, settings: Settings) -> Panel:
    try:
        scored = scored_of(turn, data, settings)
    except Pending as pending:
        return Panel(Run(name, settings), progress=pending.progress)
    except InputError as error:
        interrupted = isinstance(error, Interrupted)
        return Panel(Run(name, settings, error=str(error)), interrupted=interrupted)
    run = turn.remember(
        ("run", scored.key, name), lambda: Run(name, settings, scored.result, scored.seconds)
    )
    return Panel(run, Scene(address, data, settings, scored, scored.key, scored.result))


def _measured(runs: list[Run]) -> Comparison:
    """With its arrays worked out, so that the cache counts their memory."""
    comparison = Comparison(runs)
    if comparison.results:
        _ = comparison.agreement.consensus_order, comparison.agreement.disputed_order
    return comparison
