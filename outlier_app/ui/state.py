"""What the browser and the server tell each other. In the scripts, the names are in camelCase."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError, field_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticUseDefault

from outlier_app.figures.plane import Viewport

Remedies = list[tuple[str, dict[str, str]]]  # each a label, and a change of the address
MOST_THUMBNAILS = 32  # in one request


class Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, allow_inf_nan=False)


class Zoom(Message):
    key: str  # of the axes that were zoomed
    spans: Viewport  # dates are in milliseconds
    row: int | None = None  # that was current then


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

    @property
    def sorting(self) -> list[tuple[str, str]]:
        return [(by.col_id, by.sort) for by in self.sort_model]


class RowsRequest(GridState):
    listing: str
    start_row: NonNegativeInt


class ThumbnailsRequest(Message):
    album: str
    pictures: Annotated[list[NonNegativeInt], Field(max_length=MOST_THUMBNAILS)]  # their numbers
    large: bool = False
    heat: bool = True


class ShownAlbum(Message):
    key: str
    aspect: float  # a typical picture's width for a height of 1


class MarkChange(Message):
    """A decision for the review: see ui/explore/deciding.py."""

    do: Literal[
        "set", "note", "undo", "clear", "accept", "type", "blank", "drop", "revert",
        "dismiss", "restore", "keep"
    ]  # fmt: skip
    table: str  # the fingerprint of the rows on screen
    query: str  # and their address
    row: Annotated[int, Field(ge=0, lt=2**62)] = 0
    rows: str | None = None  # in place of `row`, the key of all that are listed
    outlier: bool | None = None  # None removes the verdict
    note: str = ""
    column: str | None = None  # without one, those that the findings name
    value: str = ""
    pattern: str = ""  # the title of the one that is listed
    patterns: list[tuple[str, str | None]] = []  # each a kind of finding, and a column


class Marks(Message):
    outliers: list[int]
    fine: list[int]
    notes: dict[int, str]


class ExportRequest(Message):
    what: Literal["all", "flagged", "ranks", "report", "model", "cleaned", "log", "review"]
    format: Literal["csv", "xlsx", "parquet"] = "csv"
    id: str = ""  # tells one click from the next


class View(Message):
    """The part of a page's state that is not in its address."""

    dark: bool = False
    webgl: bool = False
    thumbnails: bool = True  # on the map of pictures
    selected: NonNegativeInt | None = None  # the row that the user chose
    subset: Subset | None = None
    zoom: Zoom | None = None
    zoom_resets: int = 0
    grid: GridState = GridState()
    marked: bool = False  # whether the user has changed the marks
    columns_open: bool = False
    column_search: str = ""
    column_filter: str = ""  # of the Columns view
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
    cancelled: list[str] = []  # names of jobs
    retry: bool = False
    polling: bool = False  # whether it only asks again, with nothing new from the user
    trial: str | None = None  # a query to go to, if it gives a result


class Trial(Message):
    address: str  # with the file's stored choices
    error: str | None = None
    remedies: Remedies = []


class Reply(Message):
    """For the page's scripts. The changed parts of the page travel beside it."""

    number: int
    sent: dict[str, str]  # a key for what each part now shows
    good: str | None  # the last query that gave a result
    stale: bool = False  # whether the result on screen is an earlier one
    learning: bool = False  # whether all that it lacks is the re-ranking after the latest marks
    again: bool = False  # whether the page should ask again
    address: str | None = None  # what is shown, where that is to replace the query
    trial: Trial | None = None  # once it has ended
    running: list[str] = []  # names of jobs
    cancelled: list[str] = []  # those of the request's that the page still asks for
    progress: tuple[str, float | None] | None = None  # stage and fraction
    error: str | None = None
    interrupted: bool = False  # whether trying again may help
    remedies: Remedies = []
    download: str | None = None
    listing: str | None = None  # the key of the grid's rows
    first_rows: dict[str, Any] | None = None  # of a listing that is new to the page
    album: ShownAlbum | None = None  # if the rows have pictures
    picture_map: bool = False  # whether the browser is to draw the map's points itself
    selected: dict[Literal["row", "index"], int | None] = {}  # in the table, and in the grid
    dataset: str | None = None  # its key, without any model's
    model: bool = False  # whether a saved model scores it
    table: str | None = None  # with `query`, what a `MarkChange` names
    query: str = ""
    marks: Marks | None = None  # if they have changed
    ring: tuple[float, float] | None = None  # where on the map the selected row is
    zoom_key: str | None = None
    zoomed: bool = False
    selectable: bool = False
    drawable: bool = False
    explaining: bool = False  # whether the reason on screen is still that of an earlier row
    panels: list[str] = []  # each panel's detector, as the address writes it
