"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from outlier_app.errors import InputError
from outlier_app.progress import report
from outlier_app.settings import ReadOptions

from .. import limits
from .source import Source
from .stored import Stored
from .text import encoding_notes, open_text

# What stands around the values in a file that was annotated, or copied with its code fence.
_BLANKS = re.compile(r"(?:\s|(?://|#|```).*)*+")
_START = re.compile(_BLANKS.pattern + r'(\{\s*["}]|\[\s*([\[{\]"]|(-?\d[\d.eE+-]*|null)\s*[,\]]))')
_MEMORY_PER_BYTE = 4


def is_json(stored: Stored, encoding: str) -> bool:
    with open_text(stored, encoding, "replace") as stream:
        return bool(_START.match(stream.read(1000)))


def open_json(stored: Stored, encoding: str, options: ReadOptions) -> Source:
    limits.check_memory(stored.size * _MEMORY_PER_BYTE, stored.name)
    report("Reading")
    with open_text(stored, encoding) as stream:
        text = stream.read()
    try:
        documents = list(_documents(text))
        records = _records(documents[0] if len(documents) == 1 else documents)
        cells = _frame(records, stored.name)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{stored.name} is cut short or not valid JSON at {where}.") from error
    except RecursionError:
        raise InputError(f"{stored.name} is nested too deeply to be a table.") from None
    return Source(
        lambda _: iter([(cells, [])]), replace(options, encoding=encoding), encoding_notes(encoding)
    )


def _documents(text: str) -> Iterator[Any]:
    """One for JSON, one a line for JSON Lines."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while (blanks := _BLANKS.match(text, end)) and blanks.end() < len(text):
        document, end = decoder.raw_decode(text, blanks.end())
        yield document


def _records(document: Any) -> list[dict[str, Any]]:
    """The rows, from the layouts in which programs write tables."""
    match document:
        case [[*names], *rows] if rows and _all(names, str) and not _all(rows[0], str):
            return _named(names, rows)
        case list():
            return [_record(row) for row in document if row is not None]
        case {"columns": [*names], "data": [*rows]}:
            return _named(names, rows)
        case {"data": [dict(), *_] as rows}:
            return _records(rows)
    values = list(document.values())
    if _all(values, list) and len(set(map(len, values))) == 1 and not _all(values[0], dict | list):
        return _named(list(document), list(zip(*values, strict=True)))
    if tables := [rows for rows in _lists(document) if _all(rows, dict | list)]:
        return _records(max(tables, key=len))  # the rest is an envelope: status, paging, schema
    if _all(values, dict):
        if all(key.isdigit() for key in values[0]) or len(values[0]) > len(values) > 1:
            keys = dict.fromkeys(key for column in values for key in column)
            return [{name: column.get(key) for name, column in document.items()} for key in keys]
        if len(values) == 1:
            return _records(values[0])
        return (
            values
            if all(map(str.isdigit, document))
            else [{"key": key} | row for key, row in document.items()]
        )
    return [document]


def _all(values: Any, kind: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def _named(names: list[Any], rows: list[Any]) -> list[dict[str, Any]]:
    return [_record(row, names) for row in rows]


def _record(row: Any, names: list[Any] | None = None) -> dict[str, Any]:
    if isinstance(row, dict):
        return row
    cells = row if isinstance(row, list | tuple) else [row]
    labels = [
        *map(str, names or []),
        *(f"column_{at + 1}" for at in range(len(names or []), len(cells))),
    ]
    return dict(zip(labels, cells, strict=False))


def _lists(document: dict[str, Any]) -> Iterator[list[Any]]:
    for value in document.values():
        if isinstance(value, list):
            yield value
        elif isinstance(value, dict):
            yield from _lists(value)


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _frame(records: list[dict[str, Any]], name: str) -> pd.DataFrame:
    """Cells stay Python objects, so that a long integer beside a gap is not rounded."""
    limits.check_rows(len(records), name)
    rows = [dict(_flat(record)) for record in records]
    labels = list(dict.fromkeys(label for row in rows for label in row))
    # A null in place of a nested object is a gap in each of its fields, not a column.
    parents = {label.rpartition(".")[0] for label in labels}
    labels = [x for x in labels if x not in parents or any(r.get(x) is not None for r in rows)]
    limits.check_columns(len(labels), name)
    limits.check_memory(8 * len(rows) * len(labels), name)
    return pd.DataFrame({label: [row.get(label) for row in rows] for label in labels}, dtype=object)
