"""What each column is for: as the user says, or as its name and values suggest."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.columns import default_kind
from outlier_app.columns.cells import (
    TEXT_SAMPLE,
    Conventions,
    as_categories,
    as_numbers,
    filled_sample,
    kind_of,
    present,
    sample_of,
)
from outlier_app.columns.kind import ColumnKind
from outlier_app.errors import InputError
from outlier_app.kernels.threads import map_items
from outlier_app.phrases import listing, quoted
from outlier_app.read.earlier import earlier_columns
from outlier_app.table import RESULT_PREFIX, Role

UNSCORED = ("identifier", "text", "label", "ignored")
LAST_RESORT = "the only column left to score"

# Words that end the name of an identifier; the second kind also ends names of measurements.
_ALWAYS_ID = re.compile(
    r"id|uuid|guid|zip|zipcode|postcode|postalcode|plz|fips|areacode|phone|ssn|isbn|ean|sku|iban"
)
_OFTEN_ID = re.compile(
    r"no|nr|num|number|#|\w*nummer|n[uú]m[eé]ro|key|code|ref|reference|serial|identifier|account"
    r"|(row|customer|user|order|item|product|client|patient|record|case|transaction|emp\w*)id"
)
_AREA = re.compile(r"(zip|post|postal|area|pin|dial|dialling|fips) code|(\w+ )?postal")
_COUNTER = re.compile(r"index|idx|row|rownames|unnamed( \d+)?")
_MEASUREMENT = re.compile(
    r"[xyzt]|(year|month|week|day|hour|minute|second|age|amount|price|value|dose)s?"
    r"|time|timestamp|temp|temperature|depth|height|weight|length|distance|speed|size"
)
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\dA-Z_]*|\d+|#")


def all_roles() -> list[Role]:
    kinds = ColumnKind.registry()
    return [*sorted(kinds, key=lambda key: not kinds[key].numeric), *UNSCORED]


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)] or [""]


def check_names(names: list[str], columns: pd.Index, purpose: str) -> None:
    for name in names:
        if name not in columns:
            known = listing([quoted(column) for column in columns], most=12)
            raise InputError(f"There is no column {quoted(name)} {purpose}. The table has {known}.")


def assign_roles(
    columns: Mapping[str, pd.Series],
    given: Mapping[str, tuple[Role, str]],
    conventions: Conventions,
) -> dict[str, tuple[Role, str]]:
    """Every column's role, with the reason for it in a few words."""
    roles: dict[str, tuple[Role, str]] = {}
    exported = earlier_columns(columns.items())
    for name in columns:
        if name in given and given[name][0] not in all_roles():
            known = listing(all_roles(), most=20, joiner="or")
            raise InputError(f"The role of {quoted(name)} must be {known}; got {given[name][0]!r}.")
        if name in exported and given.get(name, ("",))[0] != "label":
            roles[name] = "ignored", "from an earlier export"
        elif name.startswith(RESULT_PREFIX) and name not in given:
            roles[name] = "ignored", "named like a verdict on outliers"
        elif name in given:
            roles[name] = given[name]
    open_names = [name for name in columns if name not in roles]
    rows = max(map(len, columns.values()), default=0)
    guesses = map_items(
        lambda x: _guess(columns[x], columns, conventions.of(x)), open_names, rows // 10
    )
    roles |= zip(open_names, guesses, strict=True)
    roles = {name: roles[name] for name in columns}
    if all(role in UNSCORED for role, _ in roles.values()):
        for name in reversed(roles):
            guessed = name not in given and roles[name][0] == "identifier"
            if guessed and kind_of(columns[name]) == "number":
                roles[name] = default_kind(columns[name])[0].key, LAST_RESORT
                break
    return roles


def _guess(
    series: pd.Series, columns: Mapping[str, pd.Series], conventions: Conventions
) -> tuple[Role, str]:
    for kind in ColumnKind.registry().values():
        if why := kind.recognise(series, conventions):
            return kind.key, why
    words = words_of(str(series.name))
    unscored = None if series.notna().any() else ("ignored", "empty")
    if kind_of(series) == "text":
        unscored = _unscored_text(series, words, conventions)
    elif kind_of(series) == "number":
        unscored = _unscored_numbers(series, words, columns, conventions)
    kind, why = default_kind(series)
    return unscored or (kind.key, why)


def _unscored_numbers(
    series: pd.Series, words: list[str], columns: Mapping[str, pd.Series], conventions: Conventions
) -> tuple[Role, str] | None:
    values = present(as_numbers(series, conventions))
    if not len(values):
        return "ignored", "empty"
    if _is_whole(values[:100]) and _is_whole(values):
        if _is_named_identifier(words, values):
            return "identifier", "named like an identifier"
        if not any(map(_MEASUREMENT.fullmatch, words)):
            # Whole floats without gaps were written as 1.0, 2.0, as measurements are.
            integers = series.dtype.kind in "iu" or series.hasnans
            if integers and _counts_rows(series, values, columns):
                return "identifier", "counts the rows"
            if integers and _is_long_code(values):
                return "identifier", "long numbers, all different"
    return None


def _unscored_text(
    series: pd.Series, words: list[str], conventions: Conventions
) -> tuple[Role, str] | None:
    codes, names = as_categories(filled_sample(series), conventions)
    if not names:
        return "ignored", "empty"
    variety = len(names) / np.count_nonzero(codes >= 0)
    wordiness = np.mean([name.count(" ") + 1 for name in names[:1000]])
    if wordiness > 3 and variety > 0.5:
        return "text", "free text"
    if variety > 0.9 and len(names) > 2:
        return "identifier", "different in nearly every row"
    if variety > 0.5 and _ALWAYS_ID.fullmatch(words[-1]):
        return "identifier", "named like an identifier"
    return None


def _is_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all() and np.abs(values).max() < 2.0**64)


def _all_different(values: Floats) -> bool:
    sample = sample_of(values, TEXT_SAMPLE)
    return len(np.unique(sample)) >= 0.95 * len(sample)


def _is_named_identifier(words: list[str], values: Floats) -> bool:
    if words[0] == "id" or _ALWAYS_ID.fullmatch(words[-1]) or _AREA.fullmatch(" ".join(words[-2:])):
        return words[0] not in ("has", "is")
    often = _OFTEN_ID.fullmatch(words[-1]) or _COUNTER.fullmatch(" ".join(words))
    return bool(often) and values.min() >= 0 and _all_different(values)


def _is_long_code(values: Floats) -> bool:
    low, high = values.min(), values.max()
    same_length = low >= 1e11 and len(str(int(low))) == len(str(int(high)))
    return bool(same_length and len(values) >= 20 and _all_different(values))


def _counts_rows(series: pd.Series, values: Floats, columns: Mapping[str, pd.Series]) -> bool:
    if len(values) < 5 or values.min() < 0:
        return False
    from_start = values.min() <= 1
    consecutive = from_start and values.max() - values.min() == len(values) - 1
    if consecutive and len(values) >= 20 and len(np.unique(values)) == len(values):
        return True
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    step = steps.min()
    # Deleted rows leave small holes in a counter.
    if step <= 0 or np.mean(steps == step) < 0.7 or steps.max() > 10 * step:
        return False
    # Evenly spaced values may be the axis of a series, such as doses.
    others = (other for other in columns.values() if other is not series)
    return bool(from_start and step == 1) or not any(map(_follows_row_order, others))


def _follows_row_order(series: pd.Series) -> bool:
    if kind_of(series) != "number":
        return False
    values = present(as_numbers(series.iloc[:TEXT_SAMPLE])) / 4
    if len(values) < 5 or len(np.unique(np.diff(values))) == 1:
        return False
    step, spread = np.abs(np.diff(values)), np.abs(values - np.median(values))
    return bool(np.median(step) < 0.7 * np.median(spread))
