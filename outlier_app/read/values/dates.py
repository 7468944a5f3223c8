"""Dates as people write them. Times with a zone become UTC."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Bools, Floats

from .shapes import Shapes

Dates = NDArray[np.datetime64]
Integers = NDArray[np.integer]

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
_CANDIDATE = r"^.{0,32}[09][09].{0,48}$"
_DIGIT_FIELDS = (
    *("year", "month", "day", "first", "next"),  # first and next: day and month, in either order
    *("hour", "minute", "second", "fraction", "zone_hour", "zone_minute"),
)
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")


@lru_cache(maxsize=4096)
def date_form(text: str) -> re.Match[str] | None:
    """Where the parts of a date stand in a cell or in its shape, if it is spelt like one."""
    for pattern in _PATTERNS:
        match = pattern.fullmatch(text)
        if match and ("name" not in pattern.groupindex or _month_number(match["name"])):
            return match
    return None


def date_forms(shapes: Shapes) -> dict[int, re.Match[str]]:
    candidates = shapes.matching(_CANDIDATE)
    # Identifiers and free text have a shape per cell; dates share a few thousand at the most.
    common = sorted(candidates, key=lambda at: -shapes.counts[at])[:5000]
    return {at: form for at in common if (form := date_form(candidates[at]))}


def part(form: re.Match[str], name: str) -> str | None:
    return form[name] if name in form.re.groupindex else None


def read_dates(shapes: Shapes, forms: Mapping[int, re.Match[str]]) -> dict[str, Dates]:
    """The cells read day first ("dmy") and month first ("mdy"); NaT where that is no date."""

    def per_shape(name: str, number: Callable[[re.Match[str]], int]) -> Integers:
        values = np.zeros(len(shapes.distinct), dtype=np.int32)
        for at, form in forms.items():
            if part(form, name) is not None:
                values[at] = number(form)
        return values

    def place(name: str) -> tuple[Integers, Integers]:
        starts = per_shape(name, lambda form: len(form.string[: form.start(name)].encode()))
        return starts, per_shape(name, lambda form: len(form[name]))

    places = {name: place(name) for name in _DIGIT_FIELDS}
    words = {name: per_shape(name, number) for name, number in _WORD_FIELDS.items()}
    pieces = []
    for piece in shapes.pieces():
        field: dict[str, Integers] = {name: piece.integers(*places[name]) for name in places}
        field |= {name: numbers[piece.index] for name, numbers in words.items()}
        width = {name: widths[piece.index] for name, (_, widths) in places.items()}
        pieces.append(_assemble(field, width))
    return {order: np.concatenate([piece[order] for piece in pieces]) for order in pieces[0]}


def _assemble(field: Mapping[str, Integers], width: Mapping[str, Integers]) -> dict[str, Dates]:
    year = field["year"]
    year = np.where(width["year"] == 2, year + np.where(year < 69, 2000, 1900), year)
    monthly = width["day"] + width["first"] == 0
    # 1234-05 and 12340506 are more likely codes than dates.
    doubtful = monthly | (field["compact"] > 0)
    valid = np.where(doubtful, (year >= 1900) & (year <= 2100), year >= 1)
    valid &= (field["hour"] <= 24) & (field["minute"] < 60) & (field["second"] <= 60)
    time = _time_of_day(field, width["fraction"])
    month, day = field["month"] + field["name"], field["day"] + monthly
    return {
        "dmy": _combine(year, month + field["next"], day + field["first"], time, valid),
        "mdy": _combine(year, month + field["first"], day + field["next"], time, valid),
    }


def from_serial(days: Floats) -> Dates:
    """Spreadsheets count days; an unformatted date column is saved as that count."""
    valid = (days >= 1) & (days < 100_000)
    microseconds = np.round(np.where(valid, days, 0) * 86_400).astype(np.int64) * 1_000_000
    return np.where(valid, _SPREADSHEET_EPOCH + microseconds, np.datetime64("NaT", "us"))


def _month_number(name: str) -> int:
    found = [
        number
        for number, names in enumerate(_MONTHS, 1)
        if any(full.startswith(name.lower()) for full in names.split())
    ]
    return found[0] if len(found) == 1 else 0


_WORD_FIELDS: dict[str, Callable[[re.Match[str]], int]] = {
    "name": lambda form: _month_number(form["name"]),
    "half": lambda form: 1 if form["half"] in "aA" else 2,
    "zone": lambda form: _ZONES[form["zone"].lower()],
    "side": lambda form: 1 if form["side"] == "+" else -1,
    "compact": lambda _: 1,
}


def _time_of_day(field: Mapping[str, Integers], fraction_width: Integers) -> Integers:
    """In microseconds, after the zone's offset."""
    hour = np.where(field["half"], field["hour"] % 12 + 12 * (field["half"] - 1), field["hour"])
    offset = field["zone"] * 60 + field["side"] * (field["zone_hour"] * 60 + field["zone_minute"])
    seconds = (hour * 60 + field["minute"] - offset) * 60 + field["second"]
    return seconds * 1_000_000 + field["fraction"] * 10 ** (6 - fraction_width)


def _combine(year: Integers, month: Integers, day: Integers, time: Integers, valid: Bools) -> Dates:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    valid = valid & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(valid, days.astype("datetime64[us]") + time, np.datetime64("NaT", "us"))
