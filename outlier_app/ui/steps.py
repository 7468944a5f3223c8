"""The pipeline's steps for the pages: each cached, and in a worker when it may be slow."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from outlier_app.arrays import Ints
from outlier_app.checks import Checked, fit_checks
from outlier_app.datasets.catalogue import load_dataset
from outlier_app.errors import InputError
from outlier_app.figures import projections
from outlier_app.jobs.runner import Task
from outlier_app.prepare.fitting import prepare
from outlier_app.prepare.preparation import Preparation, Prepared
from outlier_app.read.reading import read_file
from outlier_app.result import Result
from outlier_app.settings import ReadOptions, Settings
from outlier_app.store.drawings import BLANK, BLANK_KEY, apply_drawing
from outlier_app.store.marks import Mark
from outlier_app.table import Table

from .address import Address
from .files import OPENED_KEY, UPLOAD_PREFIX, HeldFile
from .turn import Turn

DEFAULT_DATASET = "stars"
SMALL_CELLS = 50_000
MOST_ROWS_TO_DRAW_ON = 20_000


@dataclass(frozen=True, eq=False)
class Data:
    """A table, and the key that it is cached under."""

    key: Hashable
    table: Table
    undrawn: "Data | None" = None  # the table that a drawing started from

    @property
    def large(self) -> bool:
        return self.table.frame.size > SMALL_CELLS

    def prepared_key(self, settings: Settings) -> Hashable:
        """By content, so that the same file opened twice is fitted once."""
        table = self.table
        own = (table.fingerprint, *table.roles.items(), table.log, table.known_outliers is None)
        return ("prepared", own, settings.cache_key("columns"))

    def fit_key(self, settings: Settings) -> Hashable:
        return ("fit", self.prepared_key(settings), settings.cache_key("checks"))


@dataclass(frozen=True, eq=False)
class Scored:
    """A result, the key that it is cached under, and how long its fit took."""

    key: Hashable
    result: Result
    seconds: float = 0.0


def dataset_key(turn: Turn, address: Address) -> str:
    opened = OPENED_KEY in turn.services.files.sources(turn.browser)
    return address.get("dataset", OPENED_KEY if opened else DEFAULT_DATASET)


def data_of(turn: Turn, address: Address) -> Data:
    """The table that an address names, with its drawing."""
    data = source_data(turn, dataset_key(turn, address), address)
    if not (drawing := address.get("drawing")) and data.table is not BLANK:
        return data
    columns, roles = list(BLANK.roles), BLANK.roles
    if data.table is not BLANK:
        preparation = prepared_of(turn, data, address.shared_settings()).preparation
        if not can_draw_on(data.table, preparation):
            raise InputError(
                "A drawing needs a table with exactly two columns of numbers to score."
            )
        columns = preparation.scored
        roles = {column.name: column.role for column in preparation.columns}
    key = (data.key, drawing, *roles.items())
    drawn = turn.remember(key, lambda: apply_drawing(data.table, columns, roles, drawing))
    return Data(key, drawn, data)


def source_data(turn: Turn, name: str, address: Address) -> Data:
    """A bundled dataset, an upload or the opened file, read as the address says."""
    source = BLANK if name == BLANK_KEY else turn.services.files.sources(turn.browser).get(name)
    if isinstance(source, Table):
        return Data(name, source)
    if source is not None:
        task = reading_task(source, address.read_options())
        return Data(task.key, turn.need(task))
    if name.startswith(UPLOAD_PREFIX) or name == OPENED_KEY:
        raise InputError("That file is not open in this browser. Open it again to go on.")
    key = ("dataset", name, address.whole_number("sample"))
    return Data(key, turn.remember(key, lambda: load_dataset(*key[1:])))


def reading_task(file: HeldFile, options: ReadOptions) -> Task[Table]:
    try:
        status = file.path.stat()
    except OSError as error:
        raise InputError(f"{file.name} cannot be read: {error.strerror}.") from error
    key = ("file", file.path, status.st_mtime_ns, status.st_size, options)
    large = status.st_size > 10 * SMALL_CELLS
    return Task(key, partial(_read, file, options), f"Reading {file.name}", heavy=large)


def can_draw_on(table: Table, preparation: Preparation) -> bool:
    two_numbers = len(preparation.scored) == len(preparation.numeric) == 2
    return two_numbers and len(table) <= MOST_ROWS_TO_DRAW_ON


def prepared_of(turn: Turn, data: Data, settings: Settings) -> Prepared:
    work = partial(prepare, data.table, settings)
    key = data.prepared_key(settings)
    if data.large:
        return turn.need(Task(key, work, "Preparing the columns", heavy=True))
    return turn.remember(key, work)


def scored_of(turn: Turn, data: Data, settings: Settings, patient: bool = True) -> Scored:
    """An impatient call starts the fit without waiting, so that several can start together."""
    settings.check()
    prepared = prepared_of(turn, data, settings)
    fit_key = data.fit_key(settings)
    work = partial(_timed_fit, prepared, settings)
    stage = f"Fitting {settings.new_detector().info.name}"
    checked, seconds = turn.need(Task(fit_key, work, stage, heavy=data.large), patient)
    key = ("result", data.key, fit_key, settings.cache_key("cut"))
    own = replace(prepared, table=data.table)
    result = turn.remember(key, lambda: ranked(Result.of(own, settings, checked)))
    return Scored(key, result, seconds)


def projection_of(
    turn: Turn, data: Data, settings: Settings, method: str, top_rows: Ints | None = None
) -> tuple[Hashable, projections.Projection]:
    """A projection, and a key that changes whenever its points do.

    PCA stands in until t-SNE or UMAP has something to show. `top_rows` are kept in their sample,
    but are no part of the key: changing the detector must not move the points.
    """
    matrix = prepared_of(turn, data, settings).matrix
    key = (method, data.prepared_key(settings))
    if method in ("tsne", "umap"):
        embed: Any = projections.tsne if method == "tsne" else projections.umap
        stage = "Running t-SNE" if method == "tsne" else "Running UMAP"
        if finished := turn.want(Task(key, partial(embed, matrix, 0, top_rows), stage, heavy=True)):
            return key, finished
        if preview := turn.preview(key):
            return (key, hash(preview.points.tobytes())), preview
    key = ("pca", data.prepared_key(settings))
    return key, turn.remember(key, lambda: projections.pca(matrix))


def marks_of(turn: Turn, table: Table) -> dict[int, Mark]:
    stored = turn.services.marks.marks(turn.services.owner(turn.browser), table.fingerprint)
    return {row: mark for row, mark in stored.items() if 0 <= row < len(table)}


def ranked(result: Result) -> Result:
    """The result with its ranks worked out, so that the cache counts their memory."""
    _ = result.ranks, result.flags
    return result


def _read(file: HeldFile, options: ReadOptions) -> Table:
    table = read_file(file.path, options, name=file.name)
    _ = table.fingerprint  # slow on a large table, so it too belongs in the worker
    return table


def _timed_fit(prepared: Prepared, settings: Settings) -> tuple[Checked, float]:
    start = time.perf_counter()
    return fit_checks(prepared, settings), time.perf_counter() - start
