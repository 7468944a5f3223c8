"""Date columns: the place in time, and how rare the weekday and the hour are."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.phrases import moment, span

from .category import rarities
from .cells import DAY, Conventions, as_moments, present
from .scaling import Scaler, Summary

# A saved model meets later dates as a matter of course. For this long, they count for nothing.
SHELF_LIFE = 5 * 365.25 * DAY


def weekdays(seconds: Floats) -> Ints:
    """Monday is 0."""
    return (np.floor(np.nan_to_num(seconds) / DAY).astype(np.int64) + 3) % 7


def hours(seconds: Floats) -> Ints:
    return np.floor(np.nan_to_num(seconds) / 3600).astype(np.int64) % 24


@dataclass(frozen=True)
class DateEncoder:
    role: ClassVar[str] = "date"

    summary: Summary
    expiry: float  # dates between the last ordinary one and this are "since the training"
    weekday_rarity: list[float]  # each of the two is empty unless some training row is rare in it
    hour_rarity: list[float]
    unit: float

    @classmethod
    def fit(cls, values: Floats, unit: float) -> Self:
        known = present(values)
        summary = Summary.of(known)
        expiry = known[known > summary.bulk_high].min(initial=summary.bulk_high + SHELF_LIFE)
        weekday, hour = weekdays(known), hours(known)
        by_weekday = rarities(np.bincount(weekday, minlength=7))
        by_hour = rarities(np.bincount(hour, minlength=24))
        # Just after closing time is not the middle of the night.
        by_hour[(np.roll(by_hour, 1) == 0) | (np.roll(by_hour, -1) == 0)] = 0
        return cls(
            summary,
            float(expiry),
            by_weekday.tolist() if by_weekday[weekday].any() else [],
            by_hour.tolist() if by_hour[hour].any() else [],
            unit,
        )

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**{**state, "summary": Summary(**state["summary"])})

    @property
    def width(self) -> int:
        return 1 + bool(self.weekday_rarity) + bool(self.hour_rarity)

    def read(self, series: pd.Series, conventions: Conventions) -> Floats:
        return as_moments(series, conventions)

    def encode(self, values: Floats, out: Floats) -> None:
        scaler = Scaler(self.summary.mean, self.summary.deviation / 2)
        out[:, 0] = self.unit * scaler.apply(self.timeline(values))
        cycles = [(self.weekday_rarity, weekdays), (self.hour_rarity, hours)]
        for column, (rarity, phase) in enumerate([each for each in cycles if each[0]], start=1):
            out[:, column] = self.unit * np.take(rarity, phase(values)) * ~np.isnan(values)

    def timeline(self, values: Floats) -> Floats:
        """The dates, with a gap for those that are merely later than the training rows."""
        return np.where((values > self.summary.bulk_high) & (values < self.expiry), np.nan, values)

    def excess(self, values: Floats) -> Floats:
        return self.summary.excess(self.timeline(values))

    def beyond(self, cell: Any) -> str:
        had = span(moment(self.summary.low), moment(self.summary.high))
        return f"{moment(cell)}; the training rows had {had}"
