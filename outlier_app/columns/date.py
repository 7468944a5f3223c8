"""Date columns: the place in time, and how rare the weekday and the hour are."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.notes import Note
from outlier_app.phrases import DAY, listing, moment, span, within_calendar
from outlier_app.read.values.dates import date_form, zone_offset
from outlier_app.settings import Scale
from outlier_app.table import Kind

from .category import rarities
from .cells import Conventions, as_moments, present
from .kind import Clause, Slip
from .quantity import Quantity, Ranges
from .scaling import Summary

YEAR = 365.25 * DAY
# A saved model is bound to meet later dates. For this long, being later does not count.
GRACE_PERIOD = 5 * YEAR
PLACEHOLDERS = ("0001-01-01", "1753-01-01", "1899-12-30", "1900-01-01", "1970-01-01", "9999-12-31")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def weekdays(seconds: Floats) -> Ints:
    """Monday is 0."""
    return (np.floor(np.nan_to_num(seconds) / DAY).astype(np.int64) + 3) % 7


def hours(seconds: Floats) -> Ints:
    return np.floor(np.nan_to_num(seconds) / 3600).astype(np.int64) % 24


@dataclass(frozen=True, kw_only=True)
class Date(Quantity):
    """Its values are seconds since 1970."""

    key = "date"
    stored = ("summary", "expiry", "weekday_rarity", "hour_rarity", "unit")
    default_for: ClassVar[tuple[Kind, str] | None] = ("date", "dates")
    directions = ("early", "late")

    expiry: float  # dates between the last ordinary one and this are merely "since the training"
    weekday_rarity: list[float]  # each of the two is empty unless some training row is rare in it
    hour_rarity: list[float]
    offset: int = 0  # in seconds, of the zone in which it words values

    @classmethod
    def cell_type(cls, series: pd.Series) -> Kind:
        return "date"

    @classmethod
    def parse(cls, series: pd.Series, conventions: Conventions) -> Floats:
        return as_moments(series, conventions)

    @classmethod
    def learn(cls, known: Floats, scale: Scale, log: bool) -> Self:
        summary = Summary.of(known)
        expiry = known[known > summary.bulk_high].min(initial=summary.bulk_high + GRACE_PERIOD)
        weekday, hour = weekdays(known), hours(known)
        by_weekday = rarities(np.bincount(weekday, minlength=7))
        by_hour = rarities(np.bincount(hour, minlength=24))
        # An hour next to an ordinary one is not rare.
        by_hour[(np.roll(by_hour, 1) == 0) | (np.roll(by_hour, -1) == 0)] = 0
        return cls(
            summary=summary,
            expiry=float(expiry),
            weekday_rarity=by_weekday.tolist() if by_weekday[weekday].any() else [],
            hour_rarity=by_hour.tolist() if by_hour[hour].any() else [],
        )

    @classmethod
    def notes(cls, own: Mapping[str, Self], scale: Scale) -> Iterator[Note]:
        uses = ["their place in time"]
        uses += ["rare weekdays"] * any(kind.weekday_rarity for kind in own.values())
        uses += ["rare hours"] * any(kind.hour_rarity for kind in own.values())
        text = f"Dates in {listing(list(own))} were scored by {listing(uses)}."
        yield Note("dates", text, tuple(own))

    @property
    def width(self) -> int:
        return 1 + bool(self.weekday_rarity) + bool(self.hour_rarity)

    def encode(self, values: Floats, out: Floats) -> None:
        super().encode(self.comparable(values), out)
        cycles = [(self.weekday_rarity, weekdays), (self.hour_rarity, hours)]
        for column, (rarity, phase) in enumerate([each for each in cycles if each[0]], start=1):
            out[:, column] = self.unit * np.take(rarity, phase(values)) * ~np.isnan(values)

    def excess(self, values: Floats) -> Floats:
        return super().excess(self.comparable(values))

    def missing_codes(self, values: Floats) -> dict[str, float]:
        seconds = {
            day: (date.fromisoformat(day) - date(1970, 1, 1)).days * DAY for day in PLACEHOLDERS
        }
        known = present(values)
        others = known[~np.isin(known, list(seconds.values()))]
        if len(others) in (0, len(known)):
            return {}
        low, high = np.quantile(others, [0.01, 0.99])
        return {day: at for day, at in seconds.items() if not low - 5 * YEAR < at < high + 5 * YEAR}

    @classmethod
    def slips(cls, values: Floats, expected: Floats) -> Iterator[Slip]:
        days = np.nan_to_num(values // DAY).astype("datetime64[D]")
        months = days.astype("datetime64[M]")
        day, month = (days - months).astype(np.int64), months.astype(np.int64) % 12

        def moved(by_months: Ints, to_day: Ints) -> Floats:
            first = (months + by_months).astype("datetime64[D]").astype(np.int64)
            return (first + to_day) * DAY + values % DAY

        years = np.round(np.nan_to_num(expected - values) / YEAR).clip(-9999, 9999).astype(np.int64)
        century = (np.abs(years) > 50) & (np.abs((years + 50) % 100 - 50) <= 5)
        years = np.where(century, np.round(years, -2), years)
        yield Slip("wrong year", moved(12 * years, day), 0.02)
        yield Slip(
            "day and month swapped", np.where(day < 12, moved(day - month, month), values), 0.05
        )

    def like(self, written: str | None) -> Self:
        return replace(self, offset=zone_offset((written or "").strip()))

    def cell(self, value: float) -> pd.Timestamp:
        return pd.Timestamp(np.datetime64(round(within_calendar(value)), "s"))

    def format(self, value: float) -> str:
        if not self.offset:
            return moment(value)
        local = moment(value + self.offset) + " 00:00" * (not (value + self.offset) % DAY)
        zone_hours, minutes = divmod(abs(self.offset) // 60, 60)
        return f"{local}{'-' if self.offset < 0 else '+'}{zone_hours:02}:{minutes:02}"

    def beyond(self, value: float, cell: Any) -> str:
        return self._as_written(super().beyond(value, cell), value, cell)

    def clause(self, name: str, value: float, cell: Any, peers: Floats, who: str) -> Clause:
        local = self.like(cell if isinstance(cell, str) else None)
        clause = local._rare_time(name, value) or Quantity.clause(
            local, name, value, cell, peers, who
        )
        rest = clause.text.removeprefix(f"{name} is ")
        return clause._replace(text=f"{name} is {local._as_written(rest, value, cell)}")

    def _rare_time(self, name: str, value: float) -> Clause | None:
        values = np.array([value])
        if self.excess(values)[0] or not self.summary.bulk_low <= value < self.expiry:
            return None
        stated, weekday = f"{name} is {self.format(value)}", weekdays(values)[0]
        if self.hour_rarity and self.hour_rarity[hours(values)[0]]:
            return Clause(f"{stated}, an hour that few rows have", f"{name} at a rare hour")
        if self.weekday_rarity and self.weekday_rarity[weekday]:
            # Weekdays are counted in UTC, where it may be another day than in the cell's zone.
            same_day = weekday == weekdays(values + self.offset)[0]
            day = f"a {WEEKDAYS[weekday]}, which few rows are"
            text = f"{stated}, {day if same_day else 'a time of the week that few rows have'}"
            return Clause(text, f"{name} on a rare weekday")
        return None

    def _as_written(self, text: str, value: float, cell: Any) -> str:
        """`text` begins with the value. A count of days, such as 45000, would tell less."""
        written = " ".join(cell.split()) if isinstance(cell, str) else ""
        return text.replace(self.format(value), written, 1) if date_form(written) else text

    def worded(self, name: str, value: float, ranges: Ranges) -> tuple[str, list[str]]:
        dated = not value % DAY and not self.offset
        whole_days = dated or bool(ranges and ranges[-1][1] - ranges[0][0] > 3 * DAY)

        def word(end: float) -> str:
            return moment((end + self.offset) // DAY * DAY) if whole_days else self.format(end)

        return self.format(value), [span(*map(word, ends)) for ends in ranges]

    def tick_labels(self, values: Floats) -> list[str]:
        unit: Any = "D" if values[-1] - values[0] > 5 * DAY else "m"
        stamps = np.datetime_as_string(values.astype("datetime64[s]"), unit=unit)
        return [stamp.replace("T", " ") for stamp in stamps]

    def comparable(self, values: Floats) -> Floats:
        """The dates, with a gap for those that are merely later than the training rows."""
        return np.where((values > self.summary.bulk_high) & (values < self.expiry), np.nan, values)
