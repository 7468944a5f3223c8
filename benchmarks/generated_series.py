"""Panels with planted incidents, and clean series, for `benchmarks.series` and the tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from outlier_app.arrays import Floats

WEEKDAYS = np.array([-0.1, -0.15, -0.1, 0, 0.15, 0.35, -0.2])
# What is done to a series, for how many steps, and the kind of incident that it should give.
FAULTS = (
    ("outage", 3, "outage"),
    ("outage", 1, "outage"),
    ("drop", 5, "dip"),
    ("drop", 14, "dip"),
    ("spike", 1, "spike"),
    ("stuck", 8, "stuck"),
    ("missing", 7, "missing period"),
    ("shift", 1, "level shift"),
)


class Planted(NamedTuple):
    group: str
    kind: str
    start: pd.Timestamp
    end: pd.Timestamp


@dataclass(frozen=True)
class Shops:
    """Sales of shops of very different sizes, each with its own rhythm and trend."""

    groups: int = 40
    steps: int = 730
    frequency: str = "D"
    noise: float = 0.08  # as a share of the level; 0 for Poisson counts
    growth: float = 0.15  # the spread of the shops' growth over the whole time
    season: float = 0.15
    closed_sundays: float = 0.0  # the share of the shops
    holiday: float = 0.0  # the share of the shops that sell a third on one day
    ragged: bool = False  # some shops open late or close early, and some have a few rows

    @property
    def times(self) -> pd.DatetimeIndex:
        return pd.date_range("2023-01-02", periods=self.steps, freq=self.frequency)

    def table(
        self, seed: int, faults: Sequence[tuple[str, int, str]] = FAULTS, after: int = 0
    ) -> tuple[pd.DataFrame, list[Planted]]:
        """In shuffled rows. Each fault is in another shop, and later than step `after`."""
        random, times = np.random.default_rng(seed), self.times
        means = self._means(random)
        if self.noise:
            sales = (means * random.lognormal(0, self.noise, means.shape)).round(2)
        else:
            sales = random.poisson(means).astype(float)
        # In a few sales a day, half as many is chance.
        order = np.argsort(-means.mean(axis=1))[: max(self.groups // 2, len(faults))]
        order = random.permutation(self.groups if self.noise else order)
        planted, margin = [], (self.steps - after) // 10
        for shop, (fault, length, kind) in zip(order, faults, strict=False):
            starts = np.arange(after + margin, self.steps - length - margin)
            start = random.choice(
                starts[means[shop, starts] * means[shop, starts + length - 1] > 0]
            )
            _plant(sales[shop], fault, slice(start, start + length))
            planted.append(Planted(f"s{shop}", kind, times[start], times[start + length - 1]))
        for place, shop in enumerate(order[len(faults) :][:6] if self.ragged else ()):
            length = (self.steps // 2, self.steps // 8, 3)[place // 2]
            sales[shop, slice(length, None) if place == 0 else slice(-length)] = np.nan
        names = np.repeat([f"s{shop}" for shop in range(self.groups)], self.steps)
        columns = {"shop": names, "day": np.tile(times, self.groups), "sales": sales.ravel()}
        table = pd.DataFrame(columns).dropna().sample(frac=1, random_state=seed)
        return table.reset_index(drop=True), planted

    def _means(self, random: np.random.Generator) -> Floats:
        times, each = self.times, (self.groups, 1)
        logs = random.normal(6.5 if self.noise else 4.5, 1.1, each)
        logs = logs + random.normal(0, self.growth, each) * np.linspace(0, 1, self.steps)
        years = times.day_of_year.to_numpy() / 365.25
        logs += self.season * np.sin(2 * np.pi * years + random.normal(0, 0.3, each))
        if times[1] - times[0] <= pd.Timedelta(days=1):
            logs += (WEEKDAYS + random.normal(0, 0.08, (self.groups, 7)))[:, times.day_of_week]
            logs -= 0.6 * np.cos(np.pi * times.hour.to_numpy() / 12 + random.normal(0, 0.3, each))
        means = np.exp(logs)
        means[: round(self.groups * self.holiday), self.steps - 3] /= 3
        means[: round(self.groups * self.closed_sundays), times.day_of_week == 6] = 0
        return means


def _plant(sales: Floats, fault: str, steps: slice) -> None:
    if fault == "stuck":
        sales[steps] = sales[steps.start]
        return
    factor = {"outage": 0, "drop": 0.5, "spike": 3, "missing": np.nan, "shift": 1.6}[fault]
    steps = slice(steps.start, None) if fault == "shift" else steps
    digits = 2 * bool(np.any(sales % 1))
    sales[steps] = (sales[steps] * factor).round(digits)


def matches(incidents: pd.DataFrame, planted: Planted, slack: pd.Timedelta) -> pd.Series:
    """Which of the incidents touch the planted one."""
    near = (incidents["start"] <= planted.end + slack) & (incidents["end"] >= planted.start - slack)
    return near & (incidents["group"] == planted.group)


def _wave(steps: Floats, length: float) -> Floats:
    return np.sin(2 * np.pi * steps / length)


# By name: the frequency, and the values from the steps' numbers, normal noise and a generator.
CLEAN: dict[str, tuple[str, Callable[[Floats, Floats, np.random.Generator], Floats]]] = {
    "noise": ("D", lambda t, e, r: 50 + e),
    "trend": ("D", lambda t, e, r: 3 + 0.2 * t + e),
    "growth": ("D", lambda t, e, r: 100 * np.exp(3 * t / len(t) + 0.05 * e)),
    "random walk": ("D", lambda t, e, r: 500 + e.cumsum()),
    "autoregression": ("h", lambda t, e, r: lfilter([1], [1, -0.9], e)),
    "daily rhythm": ("h", lambda t, e, r: 20 + 5 * _wave(t, 24) + 0.5 * e),
    "weather": ("D", lambda t, e, r: 10 + 12 * _wave(t, 365.25) + lfilter([2], [1, -0.7], e)),
    "smooth season": ("D", lambda t, e, r: 100 + 50 * _wave(t, 365.25) + 0.3 * e),
    "small counts": ("D", lambda t, e, r: r.poisson(2, len(t)) * 1.0),
    "hourly counts": ("h", lambda t, e, r: r.poisson(11 + 10 * _wave(t, 24)) * 1.0),
    "skewed": ("D", lambda t, e, r: np.exp(e + 4)),
    "months": ("MS", lambda t, e, r: 100 * np.exp(t / len(t) + 0.2 * _wave(t, 12) + 0.03 * e)),
    "solar power": ("h", lambda t, e, r: _wave(t, 24).clip(0) * r.uniform(50, 100, len(t))),
    "meter reading": ("D", lambda t, e, r: r.gamma(3, 2, len(t)).cumsum()),
    "own period": ("min", lambda t, e, r: _wave(t, 45.9) + 0.05 * e),
    "price": ("B", lambda t, e, r: 100 * np.exp(0.01 * r.standard_t(5, len(t)).cumsum())),
    "rain": ("D", lambda t, e, r: r.gamma(0.7, 6, len(t)) * (r.random(len(t)) < 0.25)),
    "closed on Sundays": ("D", lambda t, e, r: (t % 7 != 6) * np.exp(5 + t / len(t) + 0.1 * e)),
    "sawtooth": ("h", lambda t, e, r: t % 50 + 0.5 * e),
}


def clean_series(recipe: str, rows: int, seed: int) -> pd.DataFrame:
    random, (frequency, values) = np.random.default_rng(seed), CLEAN[recipe]
    made = values(np.arange(rows, dtype=float), random.normal(size=rows), random)
    times = pd.date_range("2015-01-05", periods=rows, freq=frequency)
    return pd.DataFrame({"time": times, "value": made.round(2)})
