"""The steps from an address to a result: each cached, and in a worker when it may be slow."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from outlier_app.checks import Checked
from outlier_app.columns.embedded import Embedded
from outlier_app.datasets.catalogue import load_dataset
from outlier_app.embed.network import DEFAULTS
from outlier_app.errors import InputError
from outlier_app.jobs.runner import Pending, Task
from outlier_app.jobs.work import ranked, ranked_like, timed_fit
from outlier_app.model import Model
from outlier_app.prepare.embedding import may_embed
from outlier_app.prepare.fitting import FEWEST_ROWS, prepare
from outlier_app.prepare.preparation import Preparation, Prepared
from outlier_app.result import Result
from outlier_app.review.reviewed import Review
from outlier_app.settings import ReadOptions, Settings
from outlier_app.store.drawings import BLANK, BLANK_KEY, MOST_ROWS_TO_DRAW_ON, apply_drawing
from outlier_app.table import Table

from .address import Address
from .files import OPENED_KEY, UPLOAD_PREFIX, HeldFile
from .update import Update, key_of

DEFAULT_DATASET = "stars"
SMALL_CELLS = 50_000
NAMED_DETECTOR = "knn"  # any would do: all but `auto` have one preparation
FILE_NEEDS_TOKEN = (
    "To see the data that the app was started on, open the address that it printed, with its token."
)
EMBEDDER_NEEDS_TOKEN = "Another embedder needs the address that the server printed, with its token."


@dataclass(frozen=True, eq=False)
class Data:
    table: Table
    undrawn: Table | None = None  # the table that a drawing started from
    drawing: str = ""

    @property
    def start(self) -> Table:
        return self.table if self.undrawn is None else self.undrawn

    @property
    def too_few_points(self) -> bool:
        return self.undrawn is not None and len(self.table) < FEWEST_ROWS


@dataclass(frozen=True, eq=False)
class Analysis:
    """One detector on one table."""

    data: Data
    plotted: Prepared  # see `plotted_of`
    fit_key: str
    seconds: float  # that the fit took
    fitted: Result  # the detector's own result, or a saved model's
    result: Result  # what is listed: `fitted`, or that with marks, or another file's rows
    key: str  # of the scores and flags in `result`
    review: Review | None = None  # of the listed rows, for a browser that has the token

    @property
    def applied(self) -> bool:
        """Whether another file's rows are listed, over those of `data`."""
        return self.result.prepared is not self.fitted.prepared

    @property
    def listed(self) -> Data:
        return Data(self.result.table) if self.applied else self.data

    @property
    def large(self) -> bool:
        return is_large(self.data.table) or is_large(self.result.table)


def is_large(table: Table) -> bool:
    return table.frame.size > SMALL_CELLS


def sources_of(update: Update) -> dict[str, HeldFile | Table]:
    return update.services.files.sources(update.browser)


def dataset_key(update: Update, address: Address) -> str:
    default = OPENED_KEY if OPENED_KEY in sources_of(update) else DEFAULT_DATASET
    return address.source or default


def model_of(update: Update, address: Address) -> Model | None:
    if not address.model:
        return None
    if not isinstance(file := sources_of(update).get(address.model), HeldFile):
        raise InputError("That model is not open in this browser. Open it again to go on.")
    model = update.compute(Model.load, file.path, file.name)
    kinds = model.preparation.kinds.values()
    _check_embedders(update, [kind.embedder for kind in kinds if isinstance(kind, Embedded)])
    return model


def table_of(update: Update, address: Address) -> Table:
    """A bundled dataset, an upload or the opened file, read as the address says."""
    name = dataset_key(update, address)
    asks_for_opened = address.source in ("", OPENED_KEY)
    if asks_for_opened and update.services.files.withheld_from(update.browser):
        update.report(InputError(FILE_NEEDS_TOKEN))  # shown over the default dataset
    source = BLANK if name == BLANK_KEY else sources_of(update).get(name)
    if isinstance(source, Table):
        return update.register(key_of("table", name), source)
    if source is not None:
        model = model_of(update, address)
        return update.need(reading_task(source, address.read_options(), model))
    if name.startswith(UPLOAD_PREFIX) or name == OPENED_KEY:
        raise InputError("That file is not open in this browser. Open it again to go on.")
    return update.compute(load_dataset, name, address.whole_number("sample"))


def data_of(update: Update, address: Address) -> Data:
    """The table that an address names, with its drawing."""
    table = table_of(update, address)
    if not (drawing := address.get("drawing")) and table is not BLANK:
        return Data(table)
    columns, roles = list(BLANK.roles), BLANK.roles
    if table is not BLANK:
        preparation = plotted_of(update, table, address.shared_settings()).preparation
        if not can_draw_on(table, preparation):
            raise InputError(
                "A drawing needs a table with exactly two columns of numbers to score."
            )
        columns = preparation.scored
        roles = {column.name: column.role for column in preparation.columns}
    return Data(update.compute(apply_drawing, table, columns, roles, drawing), table, drawing)


def reading_task(file: HeldFile, options: ReadOptions, model: Model | None = None) -> Task[Table]:
    """For a `model`, the file is read as its training file was."""
    try:
        status = file.path.stat()
    except OSError as error:
        raise InputError(f"{file.name} cannot be read: {error.strerror}.") from error
    like = model and (dict(model.spelling), dict(model.preparation.cell_types))
    key = key_of("file", file, status.st_mtime_ns, status.st_size, options, like)
    return Task(
        key, partial(file.read, options, model), f"Reading {file.name}", heavy=not file.small
    )


def can_draw_on(table: Table, preparation: Preparation) -> bool:
    two_numbers = len(preparation.scored) == len(preparation.numeric) == 2
    return two_numbers and len(table) <= MOST_ROWS_TO_DRAW_ON


def prepared_of(update: Update, table: Table, settings: Settings) -> Prepared:
    """Cached by content, so that the same file opened twice is fitted once."""
    content = (table.written_fingerprint, table.roles, table.log, table.known_outliers is None)
    _check_embedders(update, [settings.embedder] if settings.embedder else [])
    key = key_of("prepared", content, table.picture_places, settings.cache_key("columns"))
    embeds = update.remember(f"{key} embeds", partial(may_embed, table, settings))
    work = partial(prepare, table, settings)
    if is_large(table) or embeds:
        stage = "Preparing the pictures or texts" if embeds else "Preparing the columns"
        prepared = update.need(Task(key, work, stage, heavy=True))
    else:
        prepared = update.remember(key, work)
    update.register(f"{key} matrix", prepared.matrix)
    return prepared


def plotted_of(update: Update, table: Table, settings: Settings) -> Prepared:
    """The table as a named detector sees it, whichever is chosen.

    `auto` leaves codes and subtotals out, so plots of its own preparation would move the points.
    """
    return prepared_of(update, table, replace(settings, detector=NAMED_DETECTOR, params={}))


def analysis_of(update: Update, data: Data, settings: Settings, wait: bool = True) -> Analysis:
    """A call that does not `wait` still starts the fit, so that several can start together."""
    settings.check()
    prepared = prepared_of(update, data.table, settings)
    key = update.key("fit", prepared, settings.cache_key("checks"))
    work = partial(timed_fit, prepared, settings)
    stage = f"Fitting {settings.new_detector().info.name}"
    try:
        checked, seconds = update.need(Task(key, work, stage, heavy=is_large(data.table)), wait)
    except Pending:
        with suppress(Pending):  # start it beside the fit
            plotted_of(update, data.table, settings)
        raise
    plotted = plotted_of(update, data.table, settings)
    fit = data.table, prepared, update.register(key, checked)
    first_cut = update.remember(update.key("ranking", *fit), partial(_result, *fit, settings))
    result = update.remember(
        update.key("result", *fit, settings), partial(_cut, first_cut, settings)
    )
    return Analysis(data, plotted, key, seconds, result, result, update.key(result))


def _check_embedders(update: Update, names: list[str]) -> None:
    """A name makes the server read a folder or download a model, which no guest may ask for."""
    if not update.browser.has_token and not set(names) <= set(DEFAULTS.values()):
        raise InputError(EMBEDDER_NEEDS_TOKEN)


def _result(table: Table, prepared: Prepared, checked: Checked, settings: Settings) -> Result:
    return ranked(Result.of(replace(prepared, table=table), settings, checked))


def _cut(ranking: Result, settings: Settings) -> Result:
    """Always another object, as the cache knows each by one key."""
    result = replace(ranking, settings=settings)
    is_same = settings.top == ranking.settings.top
    return ranked_like(result if is_same else result.with_top(settings.top), ranking)
