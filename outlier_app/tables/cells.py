"""A column's cells as numbers, moments or category names, with NaN for every kind of gap."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints

Kind = Literal["number", "date", "text"]

DAY = 86_400.0


@dataclass(frozen=True)
class Missing:
    """The values that the user says stand for "no value", in each form a column may hold them."""

    words: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()
    moments: tuple[float, ...] = ()

    @classmethod
    def of(cls, values: Iterable[object]) -> Self:
        words = tuple(spelling(value) for value in values)
        numbers, moments = [], []
        for word in words:
            try:
                numbers.append(float(word))
            except ValueError:
                with suppress(ValueError):
                    moments.append(pd.Timestamp(word).timestamp())
        return cls(words, tuple(numbers), tuple(moments))


NOTHING_MISSING = Missing()


def kind_of(series: pd.Series) -> Kind:
    if series.dtype.kind == "M":
        return "date"
    return "number" if series.dtype.kind in "iufm" else "text"


def spelling(value: object) -> str:
    """A cell as text. Whole numbers lose their ".0", which depends on gaps elsewhere in a file."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return " ".join(str(value).split())


def category_key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def as_numbers(series: pd.Series, missing: Missing = NOTHING_MISSING) -> Floats:
    if series.dtype.kind == "m":
        series = series.dt.total_seconds()
    elif series.dtype.kind == "M":
        return as_moments(series, missing) / DAY
    elif series.dtype.kind not in "iufb":
        series = pd.to_numeric(series.astype(object), errors="coerce")
    values = series.to_numpy(np.float64, na_value=np.nan)
    if series.dtype.kind == "f" and series.dtype.itemsize == 4:
        return _without(values, np.float32(missing.numbers))  # -999.9 as such a column holds it
    return _without(values, missing.numbers)


def as_moments(series: pd.Series, missing: Missing = NOTHING_MISSING) -> Floats:
    """Seconds since 1970 by the local clock, so that weekdays and hours are the user's."""
    if series.dtype.kind != "M":
        series = pd.to_datetime(series.map(spelling), errors="coerce", format="ISO8601", utc=True)
    moments = series.dt.tz_localize(None).to_numpy("datetime64[us]")
    seconds = np.where(np.isnat(moments), np.nan, moments.view(np.int64) / 1e6)
    return _without(seconds, missing.moments)


def as_categories(series: pd.Series, missing: Missing = NOTHING_MISSING) -> tuple[Ints, list[str]]:
    """Each cell's position in a list of names, -1 for a gap. The commonest spelling names each."""
    codes, cells = pd.factorize(series.astype("str") if series.dtype == object else series)
    counts = np.bincount(codes + 1, minlength=len(cells) + 1)[1:]
    spellings = [spelling(cell) for cell in cells.tolist()]
    gaps = {"", *map(category_key, missing.words), *map(spelling, missing.numbers)}
    places: dict[str, int] = {}
    names: list[str] = []
    merged = np.full(len(cells) + 1, -1)
    for cell in np.argsort(-counts, kind="stable").tolist():
        key = category_key(spellings[cell])
        if key not in gaps:
            merged[cell] = places.setdefault(key, len(names))
            if len(places) > len(names):
                names.append(spellings[cell])
    return merged[codes], names


def present(values: Floats) -> Floats:
    gaps = np.isnan(values)
    return values[~gaps] if gaps.any() else values


def sample_of(values: np.ndarray, most: int) -> np.ndarray:
    """At most `most` rows, in their order. The same rows for every column of a table."""
    if len(values) <= most:
        return values
    stride = len(values) // most
    # A fixed stride alone would see one phase of a periodic table.
    offsets = np.random.default_rng(0).integers(stride, size=most)
    return values[np.arange(most) * len(values) // most + offsets]


def _without(values: Floats, codes: Iterable[float]) -> Floats:
    gaps = np.isinf(values)
    for code in codes:
        gaps |= values == code
    return np.where(gaps, np.nan, values) if gaps.any() else values
