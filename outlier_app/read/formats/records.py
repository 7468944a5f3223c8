"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from flatten_dict import flatten

from outlier_app.errors import InputError
from outlier_app.progress import report
from outlier_app.settings import ReadOptions

from .. import limits
from .source import RawChunk, Source
from .text import open_text
from .unpacking import UnpackedFile

# Blanks, comments and Markdown code fences.
_BLANKS = re.compile(r"(?:\s|(?://|#|```).*)*+")
_START = re.compile(_BLANKS.pattern + r'(\{\s*["}]|\[\s*([\[{\]"]|(-?\d[\d.eE+-]*|null)\s*[,\]]))')
_MEMORY_PER_BYTE = 4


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
        cells = _frame(records, file.name)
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


def _records(document: Any) -> list[dict[str, Any]]:
    """The rows, from the layouts in which programs write tables."""
    match document:
        case [[*names], *rows] if rows and _all(names, str) and not _all(rows[0], str):
            return [_record(row, names) for row in rows]
        case list():
            return [_record(row) for row in document if row is not None]
        case {"columns": [*names], "data": [*rows]}:
            return [_record(row, names) for row in rows]
        case {"data": [dict(), *_] as rows}:
            return _records(rows)
    values = list(document.values())
    if _all(values, list) and len(set(map(len, values))) == 1 and not _all(values[0], dict | list):
        return [_record(row, list(document)) for row in zip(*values, strict=True)]
    if tables := [rows for rows in _lists(document) if _all(rows, dict | list)]:
        return _records(max(tables, key=len))  # the rest is an envelope: status, paging, schema
    if _all(values, dict):
        if all(key.isdigit() for key in values[0]) or len(values[0]) > len(values) > 1:
            keys = dict.fromkeys(key for column in values for key in column)
            return [{name: column.get(key) for name, column in document.items()} for key in keys]
        if len(values) == 1:
            return _records(values[0])
        if all(map(str.isdigit, document)):
            return values
        return [{"key": key} | row for key, row in document.items()]
    return [document]


def _all(values: Any, kind: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def _record(row: Any, names: Sequence[Any] = ()) -> dict[str, Any]:
    if isinstance(row, dict):
        return row
    cells = enumerate(row if isinstance(row, list | tuple) else [row])
    return {str(names[at]) if at < len(names) else f"column_{at + 1}": cell for at, cell in cells}


def _lists(document: dict[str, Any]) -> Iterator[list[Any]]:
    for value in document.values():
        if isinstance(value, list):
            yield value
        elif isinstance(value, dict):
            yield from _lists(value)


def _frame(records: list[dict[str, Any]], name: str) -> pd.DataFrame:
    """pandas.json_normalize would round a long integer beside a gap, and reorder the columns."""
    limits.check_rows(len(records), name)
    try:
        rows = [flatten(row, "dot") if dict in map(type, row.values()) else row for row in records]
    except ValueError as error:
        raise InputError(f"{name} has a {error} once its objects are flattened.") from error
    labels = list(dict.fromkeys(label for row in rows for label in row))
    # A null in place of a nested object is a gap in each of its fields, not a column.
    parents = {label.rpartition(".")[0] for label in labels}
    labels = [x for x in labels if x not in parents or any(r.get(x) is not None for r in rows)]
    limits.check_columns(len(labels), name)
    limits.check_memory(8 * len(rows) * len(labels), name)
    return pd.DataFrame({label: [row.get(label) for row in rows] for label in labels}, dtype=object)
