"""A table with its corrections, in a file like the one that it came from."""

import codecs
import gzip
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from outlier_app.arrays import Ints
from outlier_app.errors import InputError
from outlier_app.read import guards
from outlier_app.read.earlier import exported_columns
from outlier_app.read.names import unique_names, written_labels
from outlier_app.read.values.cells import column_text
from outlier_app.read.values.formatted import with_format
from outlier_app.read.values.parsing import Columns
from outlier_app.read.values.spelling import decide
from outlier_app.table import AmbiguousFile, Table, cell_text

from .csv import write_csv
from .excel import SHEET_NAME
from .spelling import spelt_like
from .writing import Inputs, atomic_path, export_frame, write_table

_FORMATS = dict.fromkeys((".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz"), "text")
_FORMATS |= {".xlsx": "xlsx", ".parquet": "parquet", ".json": "json", ".jsonl": "jsonl"}
_HEAD_BYTES = 1 << 16


@dataclass
class Cleaning:
    """By position. A new value is plain text, such as 1234.5 or 2025-03-04; None is a blank."""

    cells: dict[str, dict[int, str | None]] = field(default_factory=dict)  # by column
    dropped: set[int] = field(default_factory=set)


def cleaned_format(path: Path | str) -> str:
    for suffix, file_format in _FORMATS.items():
        if str(path).lower().endswith(suffix):
            return file_format
    raise InputError(f"Cannot write {path}: the name must end in one of {', '.join(_FORMATS)}.")


def ending_like(name: str) -> str:
    """That of the input, or the nearest that can be written."""
    own = next((suffix for suffix in _FORMATS if name.lower().endswith(suffix)), None)
    return own or (".xlsx" if name.lower().endswith((".xls", ".xlsm", ".xlsb", ".ods")) else ".csv")


def log_path(path: Path | str) -> Path:
    """clean.xlsx has its log in clean.changes.csv."""
    path = Path(path).expanduser()
    return path.with_name(f"{Path(path.name.removesuffix('.gz')).stem}.changes.csv")


def cleaned_frame(table: Table, cleaning: Cleaning, format: str = "frame") -> pd.DataFrame:
    kept = _kept(table, cleaning)
    nothing = pd.DataFrame(index=table.frame.index)
    return export_frame(_corrected(table, cleaning), nothing, format, kept)


def write_cleaned(
    table: Table, cleaning: Cleaning, log: pd.DataFrame, path: Path | str, inputs: Inputs = ()
) -> None:
    """The log goes beside it."""
    format, inputs = cleaned_format(path), [table.path, *inputs]
    # Begun first and finished last, so that a log that cannot be written stops both.
    with atomic_path(log_path(path), inputs) as temporary_log:
        write_log(log, temporary_log)
        if format in ("xlsx", "parquet"):
            frame = cleaned_frame(table, cleaning, format)
            frame.attrs[SHEET_NAME] = table.options.sheet
            write_table(frame, path, inputs)
        else:
            with atomic_path(path, inputs) as temporary:
                writer = _write_text if format == "text" else _write_json
                writer(table, cleaning, temporary, str(path).lower())


def write_log(log: pd.DataFrame, path: Path) -> None:
    """With rows counted from 1, as they stand in the input."""
    write_csv([log.assign(row=log["row"] + 1)], path, compressed=False)


def typed_value(text: str | None, cells: pd.Series) -> Any:
    """Plain text as a value of this typed column. It stays text if the column has been retyped."""
    with suppress(ValueError):
        if text is not None and cells.dtype.kind == "M":
            return pd.Timestamp(text)
        if text is not None and cells.dtype.kind in "iuf":
            return int(text) if text.lstrip("-").isdigit() else float(text)
    return text == "True" if text is not None and cells.dtype.kind == "b" else text


def _kept(table: Table, cleaning: Cleaning) -> Ints:
    return np.delete(np.arange(len(table)), list(cleaning.dropped))


def _corrected(table: Table, cleaning: Cleaning) -> Table:
    """With the new cells, and without the columns of an earlier export."""
    source = next(each for each in (table.given, table.original, table.frame) if each is not None)
    original, frame = source.copy(deep=False), table.frame.copy(deep=False)
    retyped = set(table.retyped)
    for name, texts in cleaning.cells.items():
        place, rows = frame.columns.get_loc(name), list(texts)
        cells, values = source.iloc[:, place], [typed_value(x, frame[name]) for x in texts.values()]
        written = values
        if pd.api.types.infer_dtype(cells) == "string":
            written = spelt_like(values, cells, table.options)
        original.isetitem(place, cells := _with_values(cells, rows, written))
        frame[name] = _with_values(frame[name], rows, values)
    for name in table.unparsed:
        cells = original.iloc[_kept(table, cleaning), frame.columns.get_loc(name)]
        if table.given is None and _is_lossless(cells, table):
            retyped.add(name)
    own = ~frame.columns.isin(exported_columns(table))
    return replace(
        table,
        frame=frame.loc[:, own],
        original=original.loc[:, own],
        given=None,
        retyped=frozenset(retyped),
    )


def _is_lossless(cells: pd.Series, table: Table) -> bool:
    """Whether typed values can stand for the cells, now that the strays among them are gone."""
    with suppress(AmbiguousFile):
        counts = Columns(cells.to_frame(), ["cells"]).tally()
        return decide(counts, table.options, {}, "point")[0]["cells"].lossless
    return False


def _with_values(cells: pd.Series, rows: list[int], values: list[Any]) -> pd.Series:
    """In the column's own type, or else in the nearest that holds them."""
    filled = [value for value in values if value is not None]
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.add_categories(pd.Index(filled).unique().difference(cells.cat.categories))
    elif cells.dtype.kind in "iu" and any(isinstance(value, float) for value in filled):
        cells = cells.astype(float)
    elif cells.dtype.kind in "iub" and len(filled) < len(values):
        cells = cells.convert_dtypes()
    usual = next(iter(cells.iloc[:1000].dropna().drop(cells.index[rows], errors="ignore")), None)
    values = [None if value is None else _like(value, usual) for value in values]
    try:
        changed = cells.copy()
        changed.iloc[rows] = pd.array(values, dtype=cells.dtype)
    except (TypeError, ValueError, OverflowError, pa.ArrowException):
        changed = cells.astype(object)
        changed.iloc[rows] = pd.array(values, dtype=object)
    return changed


def _like(value: Any, usual: Any) -> Any:
    if isinstance(value, pd.Timestamp):
        if hasattr(usual, "tzinfo"):
            return value.tz_localize("UTC").tz_convert(usual.tzinfo) if usual.tzinfo else value
        return value.date() if value == value.normalize() else value
    if isinstance(value, int | float) and not isinstance(value, bool):
        if isinstance(usual, Decimal):
            return Decimal(str(value))
        if hasattr(usual, "total_seconds"):
            return pd.Timedelta(seconds=value)
        if hasattr(usual, "number_format"):
            return with_format(value, usual.number_format)
    return value


def _write_text(table: Table, cleaning: Cleaning, path: Path, name: str) -> None:
    """With the input's separator, encoding and line ends. Other cells stay as they were written."""
    options, kept = table.options, _kept(table, cleaning)
    was_text = bool(options.separator and options.encoding)
    if was_text:
        frame = _corrected(table, cleaning).original
        assert frame is not None
        frame = frame.iloc[kept]
    else:
        frame = cleaned_frame(table, cleaning, "csv")
    # A formula that a text file held is as live in the copy. From elsewhere, it is disarmed.
    guard = not was_text or bool(exported_columns(table))
    columns = {}
    for at, (_, cells) in enumerate(frame.items()):
        texts = column_text(cells.astype("str") if cells.dtype.kind in "bM" else cells)
        texts = texts.combine_chunks()
        columns[at] = pd.Series(guards.guarded(texts) if guard else texts, dtype="str")
        if not guard and (typed := cleaning.cells.get(table.frame.columns[at])):
            rows = np.flatnonzero(np.isin(kept, list(typed)))
            columns[at].iloc[rows] = guards.guarded(texts.take(rows)).to_pylist()
    labels = pa.array(written_labels(frame.columns), pa.large_string())
    encoding = codecs.lookup(options.encoding if was_text and options.encoding else "utf-8").name
    separator = options.separator if was_text else None
    if ".tsv" in Path(name).suffixes or not separator:
        separator = "\t" if ".tsv" in Path(name).suffixes else ","
    opener: Any = gzip.open if name.endswith(".gz") else open
    try:
        with opener(path, "wt", encoding=encoding, newline="") as file:
            if table.byte_order_mark and not "".encode(encoding):  # some codecs write their own
                file.write("\ufeff")
            pd.DataFrame(columns).to_csv(
                file,
                sep=separator,
                header=options.header_row != 0
                and (guards.guarded(labels) if guard else labels).to_pylist(),
                index=False,
                lineterminator=_line_end(table.path) if was_text else "\n",
            )
    except UnicodeEncodeError as error:
        sign = error.object[error.start : error.end]
        raise InputError(f"A correction holds {sign!r}, which {encoding} cannot store.") from None


def _line_end(path: Path | None) -> str:
    if path is None or not path.is_file():
        return "\n"
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"")
    return "\r\n" if head.partition(b"\n")[0].endswith(b"\r") else "\n"


def _write_json(table: Table, cleaning: Cleaning, path: Path, name: str) -> None:
    corrected = _corrected(table, cleaning)
    assert corrected.original is not None
    as_written = not table.options.separator  # in a text file, a number is text too
    frame = (
        corrected.original.iloc[_kept(table, cleaning)]
        if as_written
        else cleaned_frame(table, cleaning)
    )
    frame = frame.set_axis(unique_names(frame.columns), axis=1).astype(object)
    records: list[Mapping[str, Any]] = frame.where(frame.notna(), None).to_dict("records")
    lines = [json.dumps(each, ensure_ascii=False, default=cell_text) for each in records]
    text = "\n".join(lines) if name.endswith(".jsonl") else "[\n" + ",\n".join(lines) + "\n]"
    path.write_text(text + "\n", "utf-8", errors="backslashreplace")
