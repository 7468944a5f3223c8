"""JSON and JSON Lines."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from outlier_app.errors import InputError
from outlier_app.progress import report
from outlier_app.settings import ReadOptions

from .. import limits
from ..values.cells import is_value
from .index import index_labels
from .source import RawChunk, Source
from .text import open_text
from .unpacking import UnpackedFile

# Blanks, comments and Markdown code fences.
_BLANKS = re.compile(r"(?:\s|(?://|#|```).*)*+")
_START = re.compile(_BLANKS.pattern + r'(\{\s*["}]|\[\s*([\[{\]"]|(-?\d[\d.eE+-]*|null)\s*[,\]]))')
_WHOLE_SECONDS = re.compile(r"0|-?[1-9][0-9]{0,9}000")
_MEMORY_PER_BYTE = 4
_MOST_FIELDS = 50  # an object with more keys may be a map
_WIDEST_LONE_ROW = 1000
_MOST_SPARSE_CELLS, _CELLS_PER_BYTE = 2_000_000, 5  # past both, nearly all cells are gaps

Record = dict[str, Any]


def is_json(file: UnpackedFile, encoding: str) -> bool:
    with open_text(file, encoding, "replace") as stream:
        return bool(_START.match(stream.read(1000)))


def open_json(file: UnpackedFile, encoding: str, options: ReadOptions) -> Source:
    limits.check_memory(file.size * _MEMORY_PER_BYTE, file.name)
    report("Reading")
    with open_text(file, encoding) as stream:
        text = stream.read()
    try:
        documents = list(_documents(text))
        records = _records(documents[0] if len(documents) == 1 else documents)
        cells = _frame(records, file)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{file.name} is cut short or not valid JSON at {where}.") from error
    except RecursionError:
        raise InputError(f"{file.name} is nested too deeply to be a table.") from None
    return Source(lambda _: iter([RawChunk(cells)]), replace(options, encoding=encoding))


def _documents(text: str) -> Iterator[Any]:
    """JSON holds one document, and JSON Lines one on each line."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while (blanks := _BLANKS.match(text, end)) and blanks.end() < len(text):
        document, end = decoder.raw_decode(text, blanks.end())
        yield document


def _records(document: Any) -> list[Record]:
    """The rows, from the layouts in which programs write tables."""
    match document:
        case [[*names], *rows] if rows and _all(names, str) and not _all(rows[0], str):
            return [_record(row, names) for row in rows]
        case list():
            return [_record(row) for row in document if row is not None]
        case {"columns": [*names], "data": [*rows]}:
            records = [_record(row, names) for row in rows]
            return _indexed(records, document.get("index"), document.get("index_names"))
        case {"name": name, "index": [*index], "data": [*cells]}:  # a pandas Series
            return _indexed([{str(name or "value"): cell} for cell in cells], index)
        case {"data": [dict(), *_] as rows}:
            return _records(rows)
    values = list(document.values())
    if _all(values, list) and len(set(map(len, values))) == 1 and not _all(values[0], dict | list):
        return [_record(row, list(document)) for row in zip(*values, strict=True)]
    if tables := [rows for rows in _lists(document) if _all(rows, dict | list)]:
        longest = max(tables, key=len)
        if not _all(values, dict) or len(longest) >= len(values):
            return _records(longest)  # the rest is an envelope: status, paging, schema
    if _all(values, dict):
        if _are_columns(document):
            keys = list(dict.fromkeys(key for column in values for key in column))
            rows = [{name: column.get(key) for name, column in document.items()} for key in keys]
            return _indexed(rows, keys)
        if len(values) > 1:
            return _indexed(values, list(document), blank="key")
    maps = [each for each in values if isinstance(each, dict) and _holds_rows(each)]
    if maps and len(largest := max(maps, key=len)) > _MOST_FIELDS:
        return _records(largest)  # rows under their keys, in an envelope
    if len(values) == 1 and isinstance(values[0], dict):
        return _records(values[0])
    if _is_series(document):
        return _indexed([{"value": cell} for cell in values], list(document), blank="key")
    return [document]


def _are_columns(document: dict[str, Record]) -> bool:
    """Whether each object is a column, and not a row. Columns have the same keys."""
    first, *others = document.values()
    if any(other.keys() != first.keys() for other in others):
        cells = sum(map(len, document.values()))
        if len(set().union(first, *others)) * len(document) > 2 * cells:
            return False
    if _all([*first.values()], dict):
        return False
    if _are_labels(first) != _are_labels(document):
        return _are_labels(first)
    return len(first) > len(document) if others else _is_series(first)


def _are_labels(keys: Collection[str]) -> bool:
    """Numbers and dates name rows far more often than columns."""
    return bool(keys) and all(map(is_value, keys))


def _holds_rows(document: Record) -> bool:
    return _all([*document.values()], dict) or _is_series(document)


def _is_series(document: Record) -> bool:
    """Whether it is one column under its rows' labels, and not one row."""
    kinds = {float if type(cell) is int else type(cell) for cell in document.values()}
    alike = len(kinds - {type(None)}) == 1
    return alike and (_are_labels(document) or len(document) > _WIDEST_LONE_ROW)


def _indexed(
    records: list[Record], index: Any, names: Any = None, blank: str = "index"
) -> list[Record]:
    """With the rows' labels as first columns, unless they only count the rows."""
    if not isinstance(index, list) or len(index) != len(records):
        return records
    several = _all(index, list) and len(set(map(len, index))) == 1
    levels = list(map(list, zip(*index, strict=True))) if several else [index]
    names = names if isinstance(names, list) and len(names) == len(levels) else [None] * len(levels)
    if names == [None] and set(map(str, index)) == set(map(str, range(len(index)))):
        return records
    labels = index_labels(names, set().union(*records), blank)
    rows = zip(*map(_with_dates, levels), strict=True)
    pairs = zip(rows, records, strict=True)
    return [dict(zip(labels, row, strict=True)) | record for row, record in pairs]


def _with_dates(labels: list[Any]) -> list[Any]:
    """pandas writes a date as milliseconds since 1970."""
    if not all(_WHOLE_SECONDS.fullmatch(str(label)) for label in labels):
        return labels
    moments = np.array(list(map(int, labels)), "datetime64[ms]")
    if np.abs(moments.view(np.int64)).max() < 1e10:  # round numbers, and not the start of 1970
        return labels
    whole_days = (moments == moments.astype("datetime64[D]")).all()
    return np.datetime_as_string(moments, "D" if whole_days else "s").tolist()


def _all(values: Any, kind: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def _record(row: Any, names: Sequence[Any] = ()) -> Record:
    if isinstance(row, dict):
        return row
    cells = enumerate(row if isinstance(row, list | tuple) else [row])
    return {str(names[at]) if at < len(names) else f"column_{at + 1}": cell for at, cell in cells}


def _lists(document: Record) -> Iterator[list[Any]]:
    for value in document.values():
        if isinstance(value, list):
            yield value
        elif isinstance(value, dict):
            yield from _lists(value)


def _frame(records: list[Record], file: UnpackedFile) -> pd.DataFrame:
    """pandas.json_normalize would round a long integer beside a gap, and reorder the columns."""
    limits.check_rows(len(records), name := file.name)
    columns: dict[str, list[Any]] = {}
    for label, cells in _columns(records):
        if label in columns:
            raise InputError(f"{name} has the key {label!r} twice once its objects are flattened.")
        columns[label] = cells
        limits.check_columns(len(columns), name)
        if len(columns) * len(records) > max(_MOST_SPARSE_CELLS, _CELLS_PER_BYTE * file.size):
            raise InputError(
                f"The records of {name} share too few keys to make a table: "
                "save one record for each key and its value."
            )
    limits.check_memory(8 * len(columns) * len(records), name)
    return pd.DataFrame(columns, dtype=object)


def _columns(records: list[Record]) -> Iterator[tuple[str, list[Any]]]:
    """A nested object gives a column for each field. A map, such as prices by product, stays."""
    for key in dict.fromkeys(chain.from_iterable(records)):
        cells = [record.get(key) for record in records]
        nested = [_fields(cell) for cell in cells] if dict in map(type, cells) else []
        if not any(nested) or _are_maps(nested):
            yield key, cells
            continue
        others = [None if isinstance(cell, dict) else cell for cell in cells]
        if others.count(None) < len(others):  # a null in place of an object is a gap in each field
            yield key, others
        yield from ((f"{key}.{field}", own) for field, own in _columns(nested))


def _fields(cell: object) -> Record:
    return cell if isinstance(cell, dict) else {}


def _are_maps(objects: list[Record]) -> bool:
    """Whether the keys are data: they are many, and each is in few of the objects."""
    keys = len(set().union(*objects))
    # A large object that few records have is no map, as long as its columns cost little.
    count = len(objects) if keys * len(objects) > _MOST_SPARSE_CELLS else sum(map(bool, objects))
    return keys > _MOST_FIELDS and keys * count > 10 * sum(map(len, objects))
