"""Any accepted input as a Table: a DataFrame, an array, a path or a dataset's key."""

import difflib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.datasets.catalogue import DATASETS, load_dataset
from outlier_app.errors import InputError
from outlier_app.memory import collector_paused
from outlier_app.notes import Note, Suggestion
from outlier_app.settings import ReadOptions
from outlier_app.table import AmbiguousFile, Kind, Table

from . import limits
from .formats.databases import Database, as_database
from .pictures.folders import opened_from_disk
from .reading import NOTES_ATTRIBUTE, read_file
from .remembered import Remembered
from .values.parsing import Columns
from .values.spelling import decide

Read = TypeVar("Read")


def load_table(
    source: object, options: ReadOptions | None = None, kinds: Mapping[str, Kind] | None = None
) -> Table:
    """`kinds` fixes how columns are parsed, as a model requires."""
    match source := as_database(source):
        case Table():
            return source
        case Database():
            return read_file(source, options, kinds=kinds)
        case str() | PathLike():
            return _named(fspath(source), options, kinds)
        case pd.Series():
            source = source.to_frame()
        case {**columns}:
            source = _frame_of(columns)
        case [dict(), *_] | np.ndarray(dtype=np.dtype(names=tuple())):
            source = _frame_of(source)
    if isinstance(source, pd.DataFrame):
        return opened_from_disk(_from_frame(source, options or ReadOptions(), kinds or {}))
    return _from_array(source)


def read_like(
    spelling: Mapping[str, Any], reader: Callable[[ReadOptions], Read], options: ReadOptions
) -> Read:
    """Where a file leaves an option open, read it again as an earlier file was spelled.

    One day's rows seldom show whether 03/04 is in March.
    """
    try:
        return reader(options)
    except AmbiguousFile as error:
        if error.option not in spelling or getattr(options, error.option):
            raise
        settled = {error.option: spelling[error.option]}
    return read_like(spelling, reader, replace(options, **settled))


def _named(name: str, options: ReadOptions | None, kinds: Mapping[str, Kind] | None) -> Table:
    """An existing file wins over a dataset's key."""
    path = Path(name)
    if name in DATASETS and not path.is_file():
        return load_dataset(name)
    if name.isidentifier() and len(name) < 100 and not path.exists():
        close = difflib.get_close_matches(name, DATASETS, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the datasets are {', '.join(DATASETS)}."
        raise InputError(f"There is no file or dataset {name}; {hint}")
    return opened_from_disk(read_file(name, options, kinds=kinds))


def _frame_of(source: object) -> pd.DataFrame:
    try:
        return pd.DataFrame(source)
    except (TypeError, ValueError) as error:
        raise InputError(f"The data is not a table: {error}") from error


@collector_paused()
def _from_frame(source: pd.DataFrame, options: ReadOptions, kinds: Mapping[str, Kind]) -> Table:
    limits.check_columns(source.shape[1], "The table")
    columns = Columns(source)
    try:
        spellings, options = decide(columns.tally(), options, kinds, "point")
    except AmbiguousFile as error:
        message = f"{error} In a DataFrame, convert it with pandas.to_datetime."
        raise AmbiguousFile(message, error.option) from None
    frame, notes, unparsed = columns.parse(spellings)
    original = source.copy(deep=False)  # copy-on-write: the user's later edits stay out
    notes = [*_reader_notes(source), *notes]
    table = Table(frame, notes=tuple(notes), original=original, unparsed=unparsed, options=options)
    read = source.attrs.get(NOTES_ATTRIBUTE)
    return read.restore(table) if isinstance(read, Remembered) else table


def _reader_notes(frame: pd.DataFrame) -> Iterator[Note]:
    """The notes that `read_table` attached. They lose their rows if rows were moved or dropped."""
    saved = json.loads(frame.attrs.get(NOTES_ATTRIBUTE, "{}"))
    for note in saved.get("notes", ()):
        rows = note["rows"] if frame.index.equals(pd.RangeIndex(saved["rows"])) else ()
        if offer := note["suggestion"]:
            offer = Suggestion(**offer | {"values": tuple(offer["values"])})
        yield Note(note["kind"], note["text"], tuple(note["columns"]), tuple(rows), offer)


def _from_array(source: object) -> Table:
    expected = "a DataFrame, a 2-D array of numbers, a path or a dataset's key"
    try:
        if np.iscomplexobj(source):  # type: ignore[arg-type]
            raise TypeError("complex numbers")
        values: Floats = np.ma.filled(np.ma.array(source, dtype=float, copy=True), np.nan)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"The data must be {expected}.") from error
    if values.ndim not in (1, 2):
        raise InputError(f"The data must be {expected}; this has {values.ndim} dimensions.")
    frame = pd.DataFrame(values, copy=False)
    limits.check_columns(frame.shape[1], "The array")
    names = [f"x{at + 1}" for at in range(frame.shape[1])]
    return Table(frame.set_axis(names, axis=1), roles=dict.fromkeys(names, "number"))
