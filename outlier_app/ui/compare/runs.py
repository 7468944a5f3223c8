"""From a Compare address to each panel's run, as far as it has been computed."""

from contextlib import suppress
from dataclasses import dataclass, replace

from outlier_app.arrays import Bools
from outlier_app.comparison.contenders import name_contenders, read_contender, split_contender
from outlier_app.comparison.evaluation import can_evaluate
from outlier_app.comparison.runs import Comparison, Run
from outlier_app.errors import InputError
from outlier_app.jobs.runner import Interrupted, Pending
from outlier_app.prepare.preparation import Prepared
from outlier_app.progress import Progress
from outlier_app.settings import Settings
from outlier_app.table import Table

from ..address import Address
from ..components.controls import known_detectors
from ..steps import Analysis, Data, analysis_of, data_of, plotted_of
from ..update import Update

FEWEST_PANELS, MOST_PANELS = 2, 9
FIRST_PANELS = 4
OPENING_SHARE, FEWEST_FLAGS, MOST_FLAGS = 0.05, 3, 100
# Detectors of different families, in the order in which new panels get them.
SUGGESTED = ("lof", "iforest", "kmeans_euclidean", "mcd", "auto", "knn", "ocsvm", "kde", "ecod")


@dataclass(frozen=True, eq=False)
class Panel:
    """Finished, with an `analysis`; running, with `progress`; or failed, with the run's error."""

    run: Run
    analysis: Analysis | None = None
    progress: Progress | None = None
    interrupted: bool = False  # whether trying again may help


@dataclass(frozen=True, eq=False)
class Compared:
    table: Table
    prepared: Prepared  # under the shared scaling, which the projection uses
    panels: list[Panel]
    comparison: Comparison

    @property
    def finished(self) -> list[Analysis]:
        return [panel.analysis for panel in self.panels if panel.analysis]


def entries_of(address: Address) -> list[str]:
    """Each panel in the notation of `read_contender`. Suggestions are added to too few."""
    entries = [entry for entry in ",".join(address.all("detector")).split(",") if entry.strip()]
    wanted = FEWEST_PANELS if entries else FIRST_PANELS
    while len(entries) < wanted:
        entries.append(next_detector(entries))
    return entries


def next_detector(entries: list[str]) -> str:
    used = {split_contender(entry)[0] for entry in entries}
    return next((key for key in SUGGESTED if key not in used), SUGGESTED[0])


def contenders_of(address: Address, shared: Settings) -> list[Settings]:
    """A parameter named as on Explore (`n_neighbors=20`) goes to every panel that has it."""
    contenders, known = [], known_detectors()
    for entry in entries_of(address)[:MOST_PANELS]:
        own = read_contender(entry, shared)
        params = address.params(own.detector) if own.detector in known else {}
        contenders.append(replace(own, params={**params, **own.params}))
    return contenders


def equal_cut(rows: int, labels: Bools | None) -> int:
    """How many rows each panel flags at first. Automatic cuts differ, and may flag nothing."""
    if labels is not None and can_evaluate(labels):
        return int(labels.sum())
    return min(max(round(OPENING_SHARE * rows), FEWEST_FLAGS), MOST_FLAGS, rows // 2)


def load_comparison(update: Update) -> Compared:
    address = update.shown
    shared = address.shared_settings()
    shared.check()
    if len(entries_of(address)) > MOST_PANELS:
        message = f"Compare has room for {MOST_PANELS} panels: these are the first."
        update.report(InputError(message))
    if (data := data_of(update, address)).too_few_points:
        raise InputError("Draw three points or more in Explore, and then compare them here.")
    prepared = plotted_of(update, data.table, shared)
    if not address.get("top") and shared.top == Settings.top:
        shared = replace(shared, top=equal_cut(len(data.table), prepared.labels))
    contenders = contenders_of(address, shared)
    for settings in contenders:  # start them all before waiting for any
        with suppress(Pending, InputError):
            analysis_of(update, data, settings, wait=False)
    named = zip(name_contenders(contenders), contenders, strict=True)
    panels = [_panel(update, data, name, settings) for name, settings in named]
    return Compared(
        data.table, prepared, panels, update.compute(_measured, [each.run for each in panels])
    )


def _panel(update: Update, data: Data, name: str, settings: Settings) -> Panel:
    try:
        analysis = analysis_of(update, data, settings)
    except Pending as pending:
        return Panel(Run(name, settings), progress=pending.progress)
    except InputError as error:
        interrupted = isinstance(error, Interrupted)
        return Panel(Run(name, settings, error=str(error)), interrupted=interrupted)
    return Panel(update.compute(Run, name, settings, analysis.result, analysis.seconds), analysis)


def _measured(runs: list[Run]) -> Comparison:
    """With its arrays computed now, so that the cache counts their memory."""
    comparison = Comparison(runs)
    if comparison.results:
        _ = comparison.agreement.consensus_order, comparison.agreement.disputed_order
    return comparison
