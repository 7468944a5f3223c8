"""Times of day and durations, such as 09:12:34, 2:10 PM or 36:00."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.phrases import DAY
from outlier_app.read.values.times import TIME, time_seconds
from outlier_app.settings import Scale

from .cells import Conventions, mostly_match, parse_each, present
from .kind import Slip
from .quantity import Quantity
from .scaling import Summary


@dataclass(frozen=True, kw_only=True)
class Time(Quantity):
    """Its values are seconds. Those before `day_start` count as late in the day before."""

    key = "time"
    stored = ("summary", "unit", "day_start", "has_seconds")

    day_start: float = 0.0
    has_seconds: bool = True

    @classmethod
    def recognise(cls, series: pd.Series, conventions: Conventions) -> str:
        return "times or durations" if mostly_match(series, TIME) else ""

    @classmethod
    def parse(cls, series: pd.Series, conventions: Conventions) -> Floats:
        return parse_each(series, time_seconds, conventions)

    @classmethod
    def fit(
        cls, series: pd.Series, conventions: Conventions, scale: Scale, log: bool
    ) -> tuple[Self, Floats] | None:
        if not len(known := present(values := cls.parse(series, conventions))):
            return None
        kind = cls(
            summary=Summary.of(known),
            day_start=_day_start(known),
            has_seconds=bool((known % 60).any()),
        )
        values = kind._unwrapped(values)
        return replace(kind, summary=Summary.of(present(values))), values

    def read(self, series: pd.Series, conventions: Conventions) -> Floats:
        return self._unwrapped(self.parse(series, conventions))

    @classmethod
    def slips(cls, values: Floats, expected: Floats) -> Iterator[Slip]:
        yield Slip("am and pm confused", values + np.sign(expected - values) * DAY / 2, 0.05)

    def format(self, value: float) -> str:
        value = value % DAY if self.day_start else value
        minutes, seconds = divmod(round(abs(value)), 60)
        text = f"{'-' if value < 0 else ''}{minutes // 60:02}:{minutes % 60:02}"
        return f"{text}:{seconds:02}" if self.has_seconds else text

    def roughly(self, name: str, value: float, other: float) -> str:
        days = int((value - self.day_start) // DAY) if self.day_start else 0
        return self.format(value) + " on the next day" * (days > 0) + " a day earlier" * (days < 0)

    def _unwrapped(self, values: Floats) -> Floats:
        return values + DAY * ((values >= 0) & (values < self.day_start))


def _day_start(known: Floats) -> float:
    """The quietest hour, for times that gather on both sides of midnight, as a night shift's do."""
    if np.mean(known > DAY) > 0.02:  # durations
        return 0.0
    counts = np.bincount((known.clip(0, DAY) // 3600).astype(np.int64) % 24, minlength=24)
    around = counts + np.roll(counts, 1)  # in the two hours around each full hour
    quietest = np.flatnonzero(around == around.min())
    crosses = min(counts[:4].sum(), counts[20:].sum()) > max(2, 0.001 * len(known))
    if not crosses or around[0] <= 5 * around.min():
        return 0.0
    return 3600.0 * quietest[len(quietest) // 2]
