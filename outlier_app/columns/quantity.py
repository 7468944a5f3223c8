"""The base of the kinds whose values lie on a line. A new one need only parse and format them."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.phrases import span
from outlier_app.settings import Scale

from .cells import PLAIN, Conventions, present
from .kind import Clause, ColumnKind, Histogram
from .scaling import LARGEST, Logarithm, Scaler, Summary

BINS = 24

Ranges = list[tuple[float, float]]


@dataclass(frozen=True, kw_only=True)
class Quantity(ColumnKind):
    stored: ClassVar[tuple[str, ...]] = ("summary", "unit")
    directions: ClassVar[tuple[str, str]] = ("low", "high")

    summary: Summary

    @classmethod
    def parse(cls, series: pd.Series, conventions: Conventions) -> Floats:
        raise NotImplementedError

    def cell(self, value: float) -> Any:
        return self.format(value)

    @classmethod
    def learn(cls, known: Floats, scale: Scale, log: bool) -> Self:
        return cls(summary=Summary.of(known))

    @classmethod
    def fit(
        cls, series: pd.Series, conventions: Conventions, scale: Scale, log: bool
    ) -> tuple[Self, Floats] | None:
        known = present(values := cls.parse(series, conventions))
        return (cls.learn(known, scale, log), values) if len(known) else None

    @classmethod
    def histogram(cls, series: pd.Series, log: bool = False) -> Histogram:
        """Gross extremes are counted in the outer bars."""
        values = present(cls.parse(series, PLAIN))
        if not len(values):
            return Histogram(np.zeros(0, np.int64), lambda _: None)
        transform = Logarithm.of(values).apply if log else np.asarray
        summary = Summary.of(transform(values).clip(-LARGEST, LARGEST))
        low, high, bins = summary.bulk_low, summary.bulk_high, BINS if summary.deviation else 1

        def bars(values: Floats) -> np.ndarray:
            shares = (transform(values).clip(low, high) - low) / ((high - low) or 1)
            return (shares * bins).astype(np.int64).clip(max=bins - 1)

        counts = np.bincount(bars(values), minlength=bins)
        return Histogram(
            counts, lambda cell: next(iter(bars(present(cls.parse(cell, PLAIN)))), None)
        )

    def read(self, series: pd.Series, conventions: Conventions) -> Floats:
        return self.parse(series, conventions)

    def encode(self, values: Floats, out: Floats) -> None:
        out[:, 0] = self.unit * Scaler(self.summary.mean, self.summary.deviation / 2).apply(values)

    def excess(self, values: Floats) -> Floats:
        return self.summary.excess(values)

    def beyond(self, value: float, cell: Any) -> str:
        had = span(self.format(self.summary.low), self.format(self.summary.high))
        return f"{self.format(value)}; the training rows had {had}"

    def clause(self, name: str, value: float, cell: Any, peers: Floats, who: str) -> Clause:
        if not len(peers):
            stated = self.worded(name, value, [])[0]
            return Clause(f"{name} is {stated}; {who} have none", f"unusual {name}")
        trim = len(peers) // 10
        peers = peers[trim : len(peers) - trim]
        low, high = float(peers[0]), float(peers[-1])
        ranges, stands_out = [(low, high)], not low <= value <= high
        below, above = peers[peers < value], peers[peers > value]
        if len(below) and len(above) and len(below) + len(above) == len(peers):
            hole = float(above[0]) / 2 - float(below[-1]) / 2
            if hole > (high / 2 - low / 2) / 3:
                ranges, stands_out = [(low, float(below[-1])), (float(above[0]), high)], True
        stated, spans = self.worded(name, value, ranges)
        lower, higher = self.directions
        direction = lower if value < low else higher if value > high else "unusual"
        text = f"{name} is {stated}; {who} have {' or '.join(spans)}"
        return Clause(text, f"{direction} {name}", stands_out)

    def worded(self, name: str, value: float, ranges: Ranges) -> tuple[str, list[str]]:
        """A value, and the ranges that it is compared with."""
        return self.format(value), [span(*map(self.format, ends)) for ends in ranges]

    def roughly(self, name: str, value: float, other: float) -> str:
        return self.worded(name, other, [(value, value)])[1][0]

    def tick_labels(self, values: Floats) -> list[str]:
        return list(map(self.format, values))
