"""What the browser and the server tell each other. In the scripts, the names are in camelCase."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError, field_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticUseDefault

from outlier_app.figures.plane import Viewport


class Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, allow_inf_nan=False)


class Zoom(Message):
    key: str  # of the axes that were zoomed
    spans: Viewport


class Subset(Message):
    """The rows of a pattern, or of a lasso."""

    pattern: str = ""
    of: str = ""  # the result it was chosen in, so that its rows stay while marks change the flags
    outline: list[tuple[float, float]] = []


class SortOrder(Message):
    col_id: str
    sort: Literal["asc", "desc"]


class GridState(Message):
    sort_model: list[SortOrder] = []
    filter_model: dict[str, dict[str, Any]] = {}


class RowsRequest(GridState):
    listing: str
    start_row: NonNegativeInt


class MarkChange(Message):
    table: str
    do: Literal["set", "undo", "clear"]
    row: NonNegativeInt = 0
    outlier: bool | None = None  # None removes the mark
    note: str | None = None  # None keeps the note


class ExportRequest(Message):
    what: Literal["all", "flagged", "ranks", "report", "model"]
    format: Literal["csv", "xlsx", "parquet"] = "csv"
    id: str = ""  # tells one click from the next


class View(Message):
    """The part of a page's state that is not in its address."""

    dark: bool = False
    webgl: bool = False
    selected: NonNegativeInt | None = None  # the row that the user chose
    subset: Subset | None = None
    zoom: Zoom | None = None
    zoom_resets: int = 0
    grid: GridState = GridState()
    marked: bool = False  # whether the user has changed the marks
    columns_open: bool = False
    column_search: str = ""
    export_open: bool = False
    export: ExportRequest | None = None
    editing: NonNegativeInt | None = 0  # the panel whose settings are open
    drag: Literal["scroll", "zoom", "pan", "lasso"] = "zoom"

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: object, validate: Callable[[object], object]) -> object:
        """The browser sends the same view again and again, so a bad value must not stop a page."""
        try:
            return validate(value)
        except ValidationError:
            raise PydanticUseDefault from None


class Sender(Message):
    tab: str
    number: int  # rises with each of the tab's requests


class PageRequest(Sender):
    query: str
    view: View = View()
    good: str | None = None  # from the last reply, like `sent`
    sent: dict[str, str] = {}
    cancelled: list[str] = []  # keys of tasks
    retry: bool = False


class Reply(Message):
    """For the page's scripts. The changed parts of the page travel beside it."""

    number: int
    sent: dict[str, str]  # a key for what each part now shows
    good: str | None  # the last query that gave a result
    stale: bool = False  # whether the result on screen is an earlier one
    again: bool = False  # whether the page should ask again
    running: list[str] = []  # keys of tasks
    progress: tuple[str, float | None] | None = None  # stage and fraction
    error: str | None = None
    interrupted: bool = False  # whether trying again may help
    remedies: list[tuple[str, dict[str, str]]] = []  # a label, and a change of the address
    download: str | None = None
    listing: str | None = None  # the key of the grid's rows
    selected: dict[Literal["row", "index"], int | None] = {}  # in the table, and in the grid
    table: str | None = None  # the fingerprint that marks are stored under
    zoom_key: str | None = None
    zoomed: bool = False
    selectable: bool = False
    drawable: bool = False
    explaining: bool = False  # whether the reason on screen is still that of an earlier row
    panels: list[str] = []  # each panel's detector, as the address writes it
