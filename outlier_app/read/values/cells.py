"""Single cells and whole columns of any type, as text."""

import datetime as dt
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outlier_app.table import cell_text

from .dates import date_form
from .formatted import Amount
from .numbers import number_form
from .texts import TEXT, from_bytes, text_bytes, without_nulls

FORMULA_ERRORS = frozenset(
    {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#wert!", "#zahl!", "#bezug!"}
)
# What a sheet holds until it is calculated. ="007" is only a way to quote text.
FORMULA = r'^=(\(|[^"].*\(|[^"]*[A-Z]\$?[0-9])'
GAPS = FORMULA_ERRORS | {"#n/a", "#na", "#nv"}  # a lookup that found nothing is no fault
GAPS |= {"", "n/a", "nan", "null", "nat", "<na>", "\\n", "(null)"}
# In a text column these can be real values: NA is Namibia, and None an answer.
GAPS_AMONG_VALUES = GAPS | {"na", "n.a.", "none", "nil", "missing", "-nan", "?", ".", ".."}
GAPS_AMONG_VALUES |= {"-", "--", "---", "–", "—"}
BOOLEANS = frozenset({"true", "false"})


def is_gap(text: str) -> bool:
    return text.lower() in GAPS_AMONG_VALUES or is_failed_formula(text)


def is_failed_formula(text: str) -> bool:
    return text.lower() in FORMULA_ERRORS or bool(text[:1] == "=" and re.match(FORMULA, text))


def is_value(text: str) -> bool:
    """Whether trimmed text is spelt like a number or a date."""
    return len(text) < 80 and bool(number_form(text) or date_form(text))


def exact_text(cell: object) -> str | None:
    """Like `cell_text`, but a stored 1.234 gets an exponent, so that no decimal mark alters it."""
    if isinstance(cell, dt.timedelta) and not pd.isna(cell):
        cell = cell.total_seconds()
    text = cell_text(cell)
    if isinstance(cell, Amount):
        return cell.spelt("e0" if "." in str(text) else "")
    fractional = text and "." in text and isinstance(cell, float | np.floating | Decimal)
    return f"{text}e0" if fractional and "e" not in str(text).lower() else text


def empty_as_null(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The text itself is not copied."""
    if pc.min(pc.binary_length(cells)).as_py() != 0:
        return cells
    chunks = []
    for data, offsets in map(text_bytes, map(without_nulls, cells.chunks)):
        filled = np.packbits(offsets[:-1] < offsets[1:], bitorder="little")
        chunks.append(from_bytes(data, offsets, pa.py_buffer(filled)))
    return pa.chunked_array(chunks, TEXT)


def column_text(column: pd.Series, *, exact: bool = False) -> pa.ChunkedArray:
    if isinstance(column.array, pd.arrays.ArrowStringArray):
        return column.array.__arrow_array__()
    if isinstance(column.dtype, pd.CategoricalDtype):
        names = column_text(column.cat.categories.to_series(), exact=exact)
        codes = column.cat.codes.to_numpy()
        return names.take(pa.array(codes, mask=codes < 0))
    if pd.api.types.infer_dtype(column) in ("string", "integer"):
        try:
            cells = pa.array(column).cast(pa.large_string())
            return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
        except (OverflowError, UnicodeError, pa.ArrowException):
            pass  # integers past 64 bits, or broken text
    texts = map(exact_text if exact else cell_text, column.tolist())
    encoded = [text if text is None else text.encode(errors="replace") for text in texts]
    return pa.chunked_array([pa.array(encoded, pa.large_string())])
