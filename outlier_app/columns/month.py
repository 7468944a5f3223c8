"""Months as spreadsheets write them, such as Jan-24."""

import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime

import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.phrases import DAY
from outlier_app.table import Kind

from .cells import Conventions, as_moments, kind_of, mostly_match, parse_each
from .date import Date
from .kind import Slip
from .quantity import Ranges

_NAMES = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = re.compile(rf"({'|'.join(_NAMES)})[a-z]{{0,6}}\.?[-/ ]'?(\d\d|[12]\d\d\d)", re.I)
_FIRST_YEAR = 1969  # of those written with two digits, as in POSIX


class Month(Date):
    """A date that is always the first of its month."""

    key = "month"
    default_for = None

    @classmethod
    def recognise(cls, series: pd.Series, conventions: Conventions) -> str:
        return "months" if mostly_match(series, _MONTH) else ""

    @classmethod
    def cell_type(cls, series: pd.Series) -> Kind:
        return kind_of(series)

    @classmethod
    def parse(cls, series: pd.Series, conventions: Conventions) -> Floats:
        if kind_of(series) == "date":
            return as_moments(series, conventions)
        return parse_each(series, _seconds, conventions)

    @classmethod
    def slips(cls, values: Floats, expected: Floats) -> Iterator[Slip]:
        yield next(super().slips(values, expected))

    def cell(self, value: float) -> pd.Timestamp:
        return super().cell(value + 15 * DAY).normalize().replace(day=1)

    def format(self, value: float) -> str:
        first = self.cell(value)
        return f"{_NAMES[first.month - 1].title()} {first.year}"

    def worded(self, name: str, value: float, ranges: Ranges) -> tuple[str, list[str]]:
        return super(Date, self).worded(name, value, ranges)


def _seconds(text: str) -> float:
    if not (found := _MONTH.fullmatch(text)):
        return math.nan
    year = int(found[2])
    year = year if year > 99 else _FIRST_YEAR + (year - _FIRST_YEAR) % 100
    return datetime(year, _NAMES.index(found[1].lower()) + 1, 1, tzinfo=UTC).timestamp()
