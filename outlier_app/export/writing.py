"""Export a table: the user's columns as written, in a file that is replaced atomically."""

import io
import os
import re
import secrets
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Ints
from outlier_app.errors import InputError
from outlier_app.memory import collector_paused
from outlier_app.read.values.dates import year_first
from outlier_app.table import Table

from .added import renamed_columns, replaced_columns, with_earlier_marks
from .csv import BYTE_ORDER_MARK, Lines, csv_blocks, write_csv
from .excel import with_hidden, write_excel
from .sheet_cells import sheet_cells, stored_values

Inputs = Iterable[Path | str | None]

_FORMATS = {".csv": "csv", ".csv.gz": "csv", ".xlsx": "xlsx", ".parquet": "parquet"}


def format_of(path: Path | str) -> str:
    for suffix, file_format in _FORMATS.items():
        if str(path).lower().endswith(suffix):
            return file_format
    raise InputError(f"Cannot write {path}: the name must end in one of {', '.join(_FORMATS)}.")


@collector_paused()
def export_frame(
    table: Table, added: pd.DataFrame, format: str, rows: Ints | Bools | None = None
) -> pd.DataFrame:
    """The table's `rows` (default: all) beside `added`, which has a row for each of the table's.

    `format` is from `format_of`, or "frame" for use in Python. CSV keeps every spelling that
    reads back right; the others take typed values for the columns where that loses nothing.
    """
    original = next(each for each in (table.given, table.original, table.frame) if each is not None)
    chosen = slice(None) if rows is None else rows
    added = with_earlier_marks(added, table)
    replaced = replaced_columns(table, added.columns)
    renamed = renamed_columns(table, added.columns)
    labels, columns = [], []
    own = original.reset_index(drop=True).items()
    for (label, cells), name in zip(own, table.frame.columns, strict=True):
        if name not in replaced:
            labels.append(renamed.get(name, label))
            cells = _exported(table, name, cells, format)
            columns.append(cells if rows is None else cells.iloc[rows])
            if rows is not None and format == "csv" and table.options.decimal == ",":
                columns[-1] = _self_evident(columns[-1], table.frame[name].iloc[rows])
    columns += [column.iloc[chosen] for _, column in added.reset_index(drop=True).items()]
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns, frame.index = [*labels, *added.columns], original.index[chosen]
    if table.byte_order_mark and format == "csv":
        frame.attrs[BYTE_ORDER_MARK] = True
    return with_hidden(frame, table, chosen) if format == "xlsx" else frame


def _exported(table: Table, name: str, cells: pd.Series, format: str) -> pd.Series:
    if cells.dtype not in ("str", object) or (format == "csv" and name not in table.unproven):
        return cells
    typed = table.frame[name].set_axis(cells.index)
    # A workbook's cells have types and formats, which another workbook can take as they are.
    from_sheet = cells.dtype == object and format == "xlsx"
    if format != "csv" and name in table.retyped and not from_sheet:
        return typed
    if name in table.unproven:
        cells = _unambiguous(cells, typed, table.options.date_order or "dmy")
    if format == "xlsx":
        return sheet_cells(cells, typed)
    return stored_values(cells) if format != "csv" else cells


def _unambiguous(cells: pd.Series, values: pd.Series, date_order: str) -> pd.Series:
    """Left as they came, 1.234 and 03/04/2025 would need an option to be read back right."""

    def respelt(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        if values.dtype.kind == "M":
            return year_first(cell, date_order)
        return re.sub(r"(?<=\d)\.(?=\d)", "", cell).replace(",", ".")

    return cells.mask(values.notna().to_numpy(), cells.map(respelt)).astype(cells.dtype)


def _self_evident(cells: pd.Series, values: pd.Series) -> pd.Series:
    """A few rows may lack the cell that showed the decimal comma, and 1.234 would be misread."""
    if cells.dtype != "str" or values.dtype.kind not in "iuf":
        return cells
    plain = cells.str.replace(r"^(\D*\d{1,3})\.(\d{3}\D*)$", r"\1\2", regex=True)
    plain = plain.str.replace(r"^(\D*[1-9]\d{0,2},\d{3})(\D*)$", r"\g<1>0\2", regex=True)
    # Where this column has a decimal point after all, its cells are not what was read.
    digits = pd.to_numeric(
        plain.str.replace(r"[^\d,]", "", regex=True).str.replace(",", "."), errors="coerce"
    )
    return cells.mask(np.isclose(digits, values.abs().to_numpy(float, na_value=np.nan)), plain)


@contextmanager
def atomic_path(path: Path | str, inputs: Inputs = (), private: bool = False) -> Iterator[Path]:
    """A temporary path beside `path` that takes its place if the block succeeds.

    A `private` file is readable by its owner only.
    """
    target = Path(path).expanduser().resolve()
    temporary = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        if target.exists():
            if not target.is_file():
                raise InputError(f"Cannot write {path}: it is a folder or a device.")
            if any(one and Path(one).exists() and target.samefile(one) for one in inputs):
                raise InputError(f"{path} is an input, and is never replaced: choose another name.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: its folder does not exist.")
        try:
            temporary.touch(0o600 if private else 0o666, exist_ok=False)
            if target.exists() and not private:
                shutil.copymode(target, temporary)  # a private file stays private
            yield temporary
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def cannot_write(path: Path | str, error: OSError) -> InputError:
    # Arrow wraps the system's words in its own.
    reason = os.strerror(error.errno) if error.errno else str(error)
    return InputError(f"Cannot write {path}: {reason.lower()}.")


def write_table(
    rows: pd.DataFrame | Iterable[pd.DataFrame | Lines], path: Path | str, inputs: Inputs = ()
) -> None:
    """One frame, or several with the same columns, in the format that the name's ending gives.

    CSV also takes lines that are spelt already: see `csv_blocks`.
    """
    frames, format = [rows] if isinstance(rows, pd.DataFrame) else rows, format_of(path)
    with atomic_path(path, inputs) as temporary:
        if format == "xlsx":
            write_excel(frames, temporary)
        elif format == "parquet":
            from .parquet import write_parquet  # with Arrow's Parquet library

            write_parquet(frames, temporary)
        else:
            write_csv(frames, temporary, compressed=str(path).lower().endswith(".gz"))


def write_pipe(frames: Iterable[pd.DataFrame], stream: IO[Any]) -> None:
    """CSV for another program: UTF-8 whatever the locale, and every cell untouched."""
    stream.flush()
    target = getattr(stream, "buffer", stream)
    for block in csv_blocks(frames, guarded=False):
        rest = str(block, "utf-8") if isinstance(target, io.TextIOBase) else block
        while rest:  # an unbuffered stream takes what fits on the disk, and raises only next time
            rest = rest[target.write(rest) :]
        target.flush()


def safe_file_name(text: str) -> str:
    """A name without path separators, a leading dot or characters that break an HTTP header."""
    name = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", text))
    return re.sub(r"\.{2,}", ".", name).strip("._-")[-80:].lstrip("._-") or "table"
