"""A row at a time of day when the table, or the row's group, has hardly any.

An hour is unusual when it lies far from the usual ones, measured against how sharply those end:
an evening is unusual after an office's closing time, but not where rows thin out gradually.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.findings import Evidence
from outlier_app.phrases import counted, moment
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .events import SECONDS_A_DAY, EventCheck, Events, linked

SLOTS, SLOT = 48, 1_800  # in a day, and in seconds
FEWEST_OCCASIONS = 30
NEAREST = 4  # in slots: any closer to the usual hours is an early or a late day, or a clock change
TIMES_EDGE = (2.0, 2.5)  # for the table, and for a group, of which there are many to err in
OWN_HABIT = (3, 0.1)  # the occasions, and their share, that make an hour usual for one group
USUAL_SHARE = 0.95


@dataclass(frozen=True, eq=False)
class Hours(EventCheck):
    """Arrays have a row for each group, and a last one for the table."""

    key = "hours"
    stored = ("counts", "strengths")
    finds = "an unusual hour"

    counts: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # occasions in each slot
    strengths: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        moments = rows.values.get(rows.preparation.shape.time or "", np.zeros(0)) / SECONDS_A_DAY
        if not (moments > np.floor(moments)).any() or (events := Events.of(rows)) is None:
            return cls()
        # A batch counts once, however many rows it has.
        firsts = np.flatnonzero(np.diff(events.occasions(SLOT), prepend=-1))
        if len(firsts := firsts[_has_hour(events.times[firsts])]) < FEWEST_OCCASIONS:
            return cls()
        cells = events.codes[firsts].clip(max=events.known) * SLOTS + _slots(events.times[firsts])
        counts = np.bincount(cells, minlength=(events.known + 1) * SLOTS).reshape(-1, SLOTS)
        counts[-1] = counts.sum(axis=0)
        in_table = _strengths(counts[-1:], TIMES_EDGE[0])
        near = sum(np.roll(counts, by, axis=1) for by in range(-2, 3))
        totals = counts.sum(axis=1, keepdims=True)
        strengths = in_table * (near < np.maximum(OWN_HABIT[0], OWN_HABIT[1] * totals))
        large = np.flatnonzero(totals[:-1, 0] >= FEWEST_OCCASIONS)
        strengths[large] = np.maximum(strengths[large], _strengths(counts[large], TIMES_EDGE[1]))
        strengths[-1] = in_table
        return cls(counts, strengths) if strengths.any() else cls()

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        if not len(self.counts) or (events := Events.of(rows)) is None:
            return
        strengths = self.strengths[events.codes.clip(max=events.known), _slots(events.times)]
        odd = np.flatnonzero(strengths * _has_hour(events.times))
        parts = np.split(odd, np.flatnonzero(np.diff(events.occasions()[odd])) + 1)
        incidents = []
        for own in parts if len(odd) else ():
            first, time = own[0], events.times[own[0]]
            place = min(events.codes[first], events.known)
            of_group = place < events.known and not self.strengths[-1, _slots(time)]
            start, length = _usual_slots(self.counts[place if of_group else -1])
            whose, hours = events.whose(first), f"{_clock(start)} to {_clock(start + length)}"
            stated = f"{events.time} is {moment(float(time))}, an unusual hour"
            if len(own) > 1:
                stated = f"{counted(len(own), 'row')}{whose} at an unusual hour, from "
                stated += moment(float(time))
            sentence = f"{stated}: most rows{whose * bool(of_group)} are from {hours}"
            hour, middle = time % SECONDS_A_DAY / 3600, (start + length / 2) % SLOTS * SLOT / 3600
            incidents.append(
                events.incident(own, events.time, "unusual hour", hour, middle, sentence)
            )
        for each in linked(incidents, np.ones(len(incidents))):
            each.strengths[:] = strengths[odd]  # a row's own, whatever other rows its day has
            yield each


def _has_hour(times: Ints) -> np.ndarray:
    """Midnight sharp is a date without a time."""
    return times % SECONDS_A_DAY > 0


def _slots(times: Ints) -> Ints:
    return times % SECONDS_A_DAY // SLOT


def _strengths(counts: Ints, times_edge: float) -> Floats:
    """Above 1 for the slots that are unusual in each row of counts, and 0 for the others."""
    strays = np.floor(2 + 0.15 * np.sqrt(counts.sum(axis=1, keepdims=True)))
    near, (to_edge, to_inside) = counts.copy(), np.zeros((2, *counts.shape))
    for distance in range(1, SLOTS // 2 + 1):
        to_edge += near <= strays
        to_inside += near <= strays + np.maximum(8 * strays, 20)
        near += np.roll(counts, distance, axis=1) + np.roll(counts, -distance, axis=1)
    ratios = to_edge / np.maximum(NEAREST, times_edge * (to_inside - to_edge))
    return np.where(ratios >= 1, 1.1 + np.log(ratios.clip(1)) / 2, 0)


def _usual_slots(counts: Ints) -> tuple[int, int]:
    """The start and length of the shortest stretch that holds nearly all."""
    sums = np.r_[0, np.tile(counts, 2).cumsum()]
    lengths = np.searchsorted(sums, sums[:SLOTS] + USUAL_SHARE * counts.sum()) - np.arange(SLOTS)
    return int(lengths.argmin()), int(lengths.min())


def _clock(slot: int) -> str:
    hours, minutes = divmod(slot % SLOTS * SLOT // 60, 60)
    return f"{hours:02}:{minutes:02}"
