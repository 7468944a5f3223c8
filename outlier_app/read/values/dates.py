"""Dates as people write them. Times with a zone become UTC."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Floats, Ints
from outlier_app.kernels.texts import Bytes

from .shapes import Shapes
from .texts import text_bytes

Dates = NDArray[np.datetime64]

# English, German, French, Spanish, Italian, Portuguese and Dutch; any beginning of a name counts.
_MONTHS = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}

_WEEKDAY = r"(?:[^\W\d]{2,10}\.?,? +)??"
_NAME = r"(?P<name>[^\W\d]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:T|_|,? +(?:at )?)(?P<hour>\d\d?)"
    r"(?:[:.]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?)?"
    r"(?:\s*(?P<half>[ap])\.?m\.?)?"
    rf"\s*(?P<zone>{'|'.join(_ZONES)})?"
    r"(?:(?P<side>[-+])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?)?"
)
# "first" and "next" are the day and the month, in either order.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<year>\d{{4}})(?P<by>[-/.]) ?(?P<month>\d\d?)(?P=by) ?(?P<day>\d\d?)\.?{_TIME}",
        rf"{_WEEKDAY}(?P<first>\d\d?)(?P<by>[-/])(?P<next>\d\d?)(?P=by){_YEAR}{_TIME}",
        rf"{_WEEKDAY}(?P<first>\d\d?)(?P<dot>\.) ?(?P<next>\d\d?)\. ?(?P<year>\d{{4}})\.?{_TIME}",
        # A short year needs padded parts, or versions such as 1.2.10 would be dates.
        rf"(?P<first>\d\d)(?P<dot>\.)(?P<next>\d\d)\.(?P<year>\d\d){_TIME}",
        rf"{_WEEKDAY}{_DAY}[-/ ]?(?:de |of )?{_NAME},?[-/ ]?(?:de )?{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME}[-/ ]+{_DAY}[-/, ]+{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME} +{_DAY}{_TIME} (?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}{_TIME}",
        rf"(?P<year>\d{{4}})[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]{_TIME}",
        rf"(?P<compact>)(?P<year>\d{{4}})(?P<month>\d\d)(?P<day>\d\d){_TIME}",
        r"(?P<year>\d{4})[-/](?P<month>\d\d)",
        r"(?P<month>\d\d)/(?P<year>\d{4})",
        rf"{_NAME}[- ](?P<year>\d{{4}})",
    )
]
# Before a date's digits stand at most two words, and after them at most AM or PM and a zone.
_CANDIDATE = (
    r"(?i)^(?:[^09 ]+[-/ ]+){0,2}(?:[09].*)?[09][09](?:.*[09])?"
    rf"[^09a-z]*(?:[ap]\.?m[^09a-z]*)?(?:{'|'.join(_ZONES)})?$"
)
_FIRST_SHORT_YEAR = 69  # two digits stand for 1969 to 2068, as in POSIX
_NO_DATE = np.datetime64("NaT", "us")
SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")


@lru_cache(maxsize=4096)
def date_form(text: str) -> re.Match[str] | None:
    """Where the parts of a date stand in a cell or in its shape, if it is spelt like one."""
    for pattern in _PATTERNS:
        match = pattern.fullmatch(text)
        if match and ("name" not in pattern.groupindex or _month_number(match["name"])):
            return match
    return None


def date_forms(shapes: Shapes) -> dict[int, re.Match[str]]:
    candidates = shapes.matching(_CANDIDATE) if ord("9") in text_bytes(shapes.distinct)[0] else {}
    # Identifiers and free text have a shape per cell; dates share a few thousand at the most.
    common = sorted(candidates, key=lambda at: -shapes.counts[at])[:5000]
    return {at: form for at in common if (form := date_form(candidates[at]))}


def read_dates(shapes: Shapes, forms: Mapping[int, re.Match[str]]) -> dict[str, Dates]:
    """The cells read day first ("dmy") and month first ("mdy"); NaT where that is no date."""
    dmy = np.full(len(shapes.index), _NO_DATE)
    mdy = dmy.copy() if any("first" in form.re.groupindex for form in forms.values()) else dmy
    for form, rows, cells in shapes.batches(forms):
        dmy[rows], mdy[rows] = _read_shape(cells, form)
    return {"dmy": dmy, "mdy": mdy}


def _read_shape(digits: Bytes, form: re.Match[str]) -> tuple[Dates, Dates]:
    parts = {name: text for name, text in form.groupdict().items() if text is not None}

    def number(name: str) -> Any:
        """For each cell; a plain 0 for a part that the shape lacks."""
        start = len(form.string[: form.start(name)].encode()) if name in parts else 0
        value: Any = np.int32(0)
        for at in range(start, start + len(parts.get(name, ""))):
            value = value * 10 + (digits[:, at] - ord("0"))
        return value

    year, hour, minute, second = map(number, ("year", "hour", "minute", "second"))
    if len(parts["year"]) == 2:
        year += np.where(year < _FIRST_SHORT_YEAR, 2000, 1900)
    monthly = "day" not in parts and "first" not in parts
    # 1234-05 and 12340506 are more likely codes than dates.
    valid = (year >= 1900) & (year <= 2100) if monthly or "compact" in parts else year >= 1
    valid &= (hour <= 24) & (minute < 60) & (second <= 60)
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"] in "pP")
    offset = number("zone_hour") * 60 + number("zone_minute")
    minute += offset if parts.get("side") == "-" else -offset
    hour -= _ZONES[parts.get("zone", "utc").lower()]
    microseconds = number("fraction") * 10 ** (6 - len(parts.get("fraction", "")))
    microseconds = microseconds + ((hour * 60 + minute) * 60 + second) * np.int64(1_000_000)

    def dates(month: Ints | int, day: Ints) -> Dates:
        months, starts = year * 12 + month, _month_starts()
        days = starts.take(months - 1, mode="clip") + (day - 1)
        real = valid & (month >= 1) & (month <= 12)
        real &= (day >= 1) & (days < starts.take(months, mode="clip"))
        moments = days * 86_400_000_000 + microseconds
        return np.where(real, moments.view("datetime64[us]"), _NO_DATE)

    if "first" in parts:
        return dates(number("next"), number("first")), dates(number("first"), number("next"))
    month = _month_number(parts["name"]) if "name" in parts else number("month")
    unambiguous = dates(month, number("day") + monthly)
    return unambiguous, unambiguous


@cache
def _month_starts() -> Ints:
    """In days since 1970, for every month from the year 0 on. NumPy is slow to work them out."""
    return (
        np.arange("0000-01", "10000-02", dtype="datetime64[M]")
        .astype("datetime64[D]")
        .view(np.int64)
    )


def year_first(text: str, order: str) -> str:
    """03/04/2025 9:30 as 2025-04-03 9:30, which has one reading. Other text stays as it is."""
    form = date_form(text.strip())
    if not form or "first" not in form.re.groupindex:
        return text
    day, month = form.group("first", "next") if order == "dmy" else form.group("next", "first")
    year = int(form["year"])
    if len(form["year"]) == 2:
        year += 2000 if year < _FIRST_SHORT_YEAR else 1900
    return f"{year:04}-{month:0>2}-{day:0>2}{form.string[form.end('year') :]}"


def zone_offset(text: str) -> int:
    """How many seconds the zone that a time is written in is ahead of UTC."""
    parts = form.groupdict("") if (form := date_form(text)) else {}
    if not (parts.get("zone") or parts.get("side")):
        return 0
    minutes = int(parts["zone_hour"] or 0) * 60 + int(parts["zone_minute"] or 0)
    named = _ZONES[parts["zone"].lower() or "utc"]
    return 3600 * named + 60 * (-minutes if parts["side"] == "-" else minutes)


def from_serial(days: Floats) -> Dates:
    """Spreadsheets count days; an unformatted date column is saved as that count."""
    valid = (days >= 1) & (days < 100_000)
    microseconds = np.round(np.where(valid, days, 0) * 86_400).astype(np.int64) * 1_000_000
    return np.where(valid, SPREADSHEET_EPOCH + microseconds, _NO_DATE)


def _month_number(name: str) -> int:
    found = [
        number
        for number, names in enumerate(_MONTHS, 1)
        if any(full.startswith(name.lower()) for full in names.split())
    ]
    return found[0] if len(found) == 1 else 0
