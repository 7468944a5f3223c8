"""A table, with its cells as written and what is known about where it came from."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from .arrays import Bools, Ints
from .errors import InputError
from .notes import Note
from .phrases import listing
from .settings import ReadOptions, Selection

Role = str  # the key of a column kind, or one of the roles that are not scored
Kind = Literal["number", "date", "text"]
RowTag = Literal["title", "subheading", "comment", "repeated header", "total", "footnote"]

RESULT_PREFIX = "outlier_"  # begins the name of every column that an export adds
HIDDEN_COLUMNS, HIDDEN_ROWS = "hidden columns", "hidden rows"  # kinds of note


class AmbiguousFile(InputError):
    """The file can be read in several ways. `option` is the ReadOptions field that settles it."""

    def __init__(self, message: str, option: str, choices: tuple[str, ...] = ()) -> None:
        super().__init__(message, option, choices)
        self.option = option
        self.choices = choices  # the option's values, where they depend on the file

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class TaggedRow:
    """A row of the file that is not data, and so is neither scored nor exported."""

    tag: RowTag
    position: int  # how many of the table's rows stand above it
    cells: Mapping[str, str]  # the filled ones as written, by column name


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # typed values under unique text names, rows numbered from 0
    name: str = "table"
    notes: tuple[Note, ...] = ()
    original: pd.DataFrame | None = None  # the same cells as written, where `frame` differs
    given: pd.DataFrame | None = None  # a caller's frame, if `original` has its file's cells
    # For each column with any, the rows whose filled cell is not its number or date.
    unparsed: Mapping[str, Ints] = field(default_factory=dict)
    set_aside: tuple[TaggedRow, ...] = ()  # in the file's order
    retyped: frozenset[str] = frozenset()  # a file's text columns that lose nothing as typed values
    unproven: frozenset[str] = frozenset()  # columns whose decimal comma is known only by an option
    path: Path | None = None
    options: ReadOptions = field(default_factory=ReadOptions)  # as given or detected
    sheets: tuple[str, ...] = ()
    database: tuple[str, Selection] | None = None  # its address, without a password, and the rows
    byte_order_mark: bool = False  # its file began with one
    rows_before: int = 0  # in its file, if it is a chunk
    file_label: str = ""  # tells its rows from those of other files that are scored with it
    # A zip, or the folders of its paths. Without any, as for an upload, no path in it is read.
    picture_places: tuple[Path, ...] = ()
    # Set by a bundled dataset or an array.
    roles: Mapping[str, Role] = field(default_factory=dict)
    log: tuple[str, ...] = ()
    known_outliers: Bools | None = None
    image_shape: tuple[int, int] | None = None  # each row's numbers are the pixels of a picture

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def hidden_columns(self) -> frozenset[str]:
        """Those that its sheet hides. They are kept in a note, as that outlasts `read_table`."""
        notes = (note for note in self.notes if note.kind == HIDDEN_COLUMNS)
        return frozenset(name for note in notes for name in note.columns)

    @cached_property
    def hidden_rows(self) -> Bools:
        rows = [row for note in self.notes if note.kind == HIDDEN_ROWS for row in note.rows]
        return np.isin(np.arange(len(self)), rows)

    def row_name(self, row: int) -> str:
        """How a sentence names the row at this position."""
        return f"row {self.rows_before + row + 1:,}" + self.of_file

    @property
    def of_file(self) -> str:
        return f" of {self.file_label}" if self.file_label else ""

    def written(self, column: str, rows: Ints) -> list[str | None]:
        """The cells at these positions as the user wrote them, with None for an empty cell."""
        source = self.frame if self.original is None else self.original
        cells = source.iloc[:, self.frame.columns.get_loc(column)].array
        # To take any rows, Arrow first joins all the chunks of a column.
        taken = [cells[row] for row in rows] if len(rows) < len(cells) / 1000 else cells[rows]
        return [written_text(cell) for cell in taken]

    def written_row(self, row: int) -> list[str | None]:
        source = self.frame if self.original is None else self.original
        columns = source.iloc[row : row + 1, : self.frame.shape[1]].items()
        return [written_text(cells.array[0]) for _, cells in columns]

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content: equal values under equal names give the same fingerprint."""
        digest = hashlib.sha256(repr(list(self.frame.columns)).encode())
        digest.update(pd.util.hash_pandas_object(self.frame, index=False).to_numpy().tobytes())
        return digest.hexdigest()[:32]

    @cached_property
    def written_fingerprint(self) -> str:
        """Also tells 7O.5 from an empty cell, and ¥50 from $50, as the checks do."""
        digest = hashlib.sha256(self.fingerprint.encode())
        original = self.frame[[]] if self.original is None else self.original
        for name, (_, cells) in zip(self.frame.columns, original.items(), strict=False):
            if name not in self.retyped and cells.dtype != self.frame[name].dtype:
                hashes = pd.util.hash_pandas_object(cells.astype("str"), index=False)
                digest.update(hashes.to_numpy().tobytes())
        return digest.hexdigest()[:32]


def hidden_notes(columns: Sequence[str], rows: Bools) -> tuple[Note, ...]:
    kept = "A report leaves them out and a workbook hides them; other exports hold them."
    notes = []
    if columns:
        text = f"Hidden columns, scored only if a role or a model asks: {listing(columns)}. {kept}"
        notes.append(Note(HIDDEN_COLUMNS, text, tuple(columns)))
    if positions := tuple(np.flatnonzero(rows).tolist()):
        text = f"Hidden rows, scored like the others: {len(positions):,}. {kept}"
        notes.append(Note(HIDDEN_ROWS, text, rows=positions))
    return tuple(notes)


def written_text(cell: object) -> str | None:
    """Like `cell_text`, without the midnight that sheets and frames add to a plain date."""
    text = cell_text(cell) or None
    return text.removesuffix(" 00:00:00") if text and isinstance(cell, datetime) else text


def cell_text(cell: object) -> str | None:
    """A cell of any type as text; None for a missing cell."""
    match cell:
        case str():
            return cell
        case float() | np.floating():
            return None if np.isnan(cell) else str(cell).removesuffix(".0")
        case Decimal() if cell.is_finite():
            return f"{cell:f}"  # str gives 0E-8
        case timedelta():
            return _duration_text(cell)
        case bytes():
            return cell.decode(errors="backslashreplace")
        case np.ndarray():
            return cell_text(cell.tolist())
        case list() | tuple() | dict():
            return json.dumps(cell, ensure_ascii=False, default=cell_text, skipkeys=True)
    return None if pd.isna(cell) is True else str(cell)


def _duration_text(duration: timedelta) -> str:
    """As a spreadsheet shows it, and as the reader takes it: 36:00:00 for a day and a half."""
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    text = f"{hours:02}:{rest.seconds // 60:02}:{rest.seconds % 60:02}"
    fraction = f".{rest.microseconds:06}{getattr(rest, 'nanoseconds', 0):03}".rstrip("0")
    return "-" * (duration < timedelta(0)) + text + fraction.removesuffix(".")
