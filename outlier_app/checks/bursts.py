"""Many more rows of one group in a short time than it has otherwise.

A group is expected to keep its share of the table's rows, so a rush in all groups is no burst. Nor
is a batch, where the group or many others have such batches again and again.

This check is about other rows by nature: it counts the rows that are scored together.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.findings import Evidence
from outlier_app.incidents import Incident
from outlier_app.phrases import DAY, duration, moment, number
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .events import SECONDS_A_DAY, EventCheck, Events, linked

WINDOWS = (600, 3_600, 86_400, 3 * 86_400)  # in seconds
FEWEST_WINDOWS = 10  # in the time that the table covers
FEWEST_EVENTS, FEWEST_IN_BURST = 50, 5
REFIT_EVENTS = 1_000
TIMES_EXPECTED = 2.5
BEYOND_CHANCE = 5.0  # in log likelihood, above the logarithm of the number of events
HABIT = 3  # what a group has done this often is its habit
SHARED_HABIT = (10, 0.02)  # and what this many groups, and this share of them, have done is usual
OWN_DAYS = 8  # from which a group can show that it does not share the others' habit
BATCHED = 0.1  # the share of the rows that repeat a time, from which a batch counts once
TIMES_HABIT = 2.5  # in log likelihood


class _Counted(NamedTuple):
    """For each event, the window that ends with it."""

    firsts: Ints
    lasts: Ints
    expected: Floats
    surprise: Floats  # the log likelihood ratio of a higher Poisson rate


@dataclass(frozen=True, eq=False)
class Bursts(EventCheck):
    """Arrays have an entry for each group, and a last one for rare and new groups."""

    key = "bursts"
    stored = ("windows", "daily", "batched", "dispersion", "rates", "odds", "limits")
    finds = "a burst of rows in one group"

    windows: tuple[int, ...] = ()
    daily: float = 0.0  # the rows of a typical day
    batched: Bools = field(default_factory=lambda: np.zeros(0, bool))
    dispersion: float = 1.0  # the rows that come together, and count as one
    rates: Floats = field(default_factory=lambda: np.zeros(0))  # events in a second
    odds: Floats = field(default_factory=lambda: np.zeros(0))  # its events for each of the others'
    limits: Floats = field(default_factory=lambda: np.zeros(0))  # of the surprise, for each window
    in_training: list[Evidence] | None = None

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings | None = None) -> Self:
        events = Events.of(rows) if len(rows.preparation.groups) > 1 else None
        if events is None or (size := len(events.times)) < FEWEST_EVENTS:
            return cls()
        covered = float(np.ptp(np.quantile(events.times, [0.01, 0.99])))
        shortest = 0 if (events.times % DAY).any() else DAY
        windows = tuple(each for each in WINDOWS if shortest <= each <= covered / FEWEST_WINDOWS)
        if not windows:
            return cls()
        daily, batched = float(np.median(_daily(events))), _batched(events) & (not shortest)
        events = _postings(events, batched)
        size = len(events.times)
        edges = np.searchsorted(events.codes, np.arange(events.known + 1))
        if not (counts := np.diff(edges)).any():
            return cls()
        # A group that joined late, or left early, is measured by its own time.
        active = events.times[edges[1:] - 1] - events.times[edges[:-1].clip(max=size - 1)]
        active = active.clip(covered / FEWEST_WINDOWS, covered)
        odds = counts * covered / active / np.maximum(size - counts, 1)
        # A new group may be as busy as the busiest.
        rates, odds = (np.append(each, each.max()) for each in (counts / active, odds))
        rates[:-1][counts == 0], odds[:-1][counts == 0] = rates[-1], odds[-1]
        check = cls(windows, daily, batched, _dispersion(events), rates, odds)
        counted = list(check._counted(events))
        least = np.log(size) + BEYOND_CHANCE
        limits = [
            np.maximum(least, TIMES_HABIT * _habits(events, each.surprise, 3 * window, covered))
            for window, each in zip(windows, counted, strict=True)
        ]
        check = replace(check, limits=np.array(limits))
        return replace(check, in_training=list(check._evidence(events, counted)))

    def find(self, rows: Prepared) -> Iterable[Evidence]:
        if not self.windows or (events := Events.of(rows)) is None:
            return ()
        # A random sample, as of a file that is too large to fit on, hides the groups' batches.
        if len(events.times) >= REFIT_EVENTS and np.median(_daily(events)) > 2 * self.daily:
            return self.fit(rows).find_in_training(rows)
        events = _postings(events, self.batched)
        return self._evidence(events, list(self._counted(events)))

    def find_in_training(self, rows: Prepared) -> list[Evidence]:
        return self.in_training or []

    def _counted(self, events: Events) -> Iterator[_Counted]:
        times, places = events.times - events.times.min(), events.codes.clip(max=events.known)
        keys = events.codes * (times.max() + max(self.windows) + 1) + times
        by_time = np.argsort(times)
        ordered, in_table = times[by_time], np.empty_like(times)
        lasts, ends = (np.searchsorted(each, each, "right") for each in (keys, ordered))
        for window in self.windows:
            firsts = np.searchsorted(keys, keys - window, "right")
            in_table[by_time] = ends - np.searchsorted(ordered, ordered - window, "right")
            counts = lasts - firsts
            expected = np.maximum(
                self.rates[places] * window, self.odds[places] * (in_table - counts + 1)
            ).clip(1e-9)
            # The event that ends the window is given.
            more = np.maximum(counts - self.dispersion, expected)
            surprise = (more * np.log(more / expected) - more + expected) / self.dispersion
            yield _Counted(firsts, lasts, expected, surprise * (events.codes < len(events.names)))

    def _evidence(self, events: Events, counted: list[_Counted]) -> Iterator[Evidence]:
        places = events.codes.clip(max=events.known)
        ratios, opened = np.zeros((len(counted), len(places))), np.zeros(len(places) + 1)
        for own, limits, each in zip(ratios, self.limits, counted, strict=True):
            enough = each.lasts - each.firsts >= np.maximum(
                FEWEST_IN_BURST, TIMES_EXPECTED * each.expected
            )
            own[:] = enough * each.surprise / limits[places]
            # Overlapping windows make one burst; windows that only touch may be of two groups.
            np.add.at(opened, each.firsts[own > 1], 1)
            np.add.at(opened, each.lasts[own > 1] - 1, -1)
        runs = np.flatnonzero(np.diff(np.r_[False, opened.cumsum() > 0])).reshape(-1, 2)
        incidents, strengths = [], []
        for first, last in runs.tolist():
            own = ratios[:, first : last + 1]
            at, peak = np.unravel_index(own.argmax(), own.shape)
            incidents.append(
                _incident(events, first, last, first + int(peak), counted[at], self.windows[at])
            )
            strengths.append(1.2 + np.log(own.max()))
        return linked(incidents, strengths)


def _habits(events: Events, surprise: Floats, apart: float, covered: float) -> Floats:
    """The surprise that each group reaches at several separate times, or many groups once."""
    starts = np.flatnonzero(np.diff(events.codes, prepend=-1))
    owners = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(surprise)))
    peaks = []
    for _ in range(HABIT):
        peaks.append(np.maximum.reduceat(surprise, starts))
        at_peak = np.where(surprise == peaks[-1][owners], events.times, events.times.min())
        distances = np.abs(events.times - np.maximum.reduceat(at_peak, starts)[owners])
        surprise = surprise * (distances > max(apart, covered / 50))
    fewest = max(SHARED_HABIT[0], int(SHARED_HABIT[1] * len(starts)))
    ranked = (np.sort(np.r_[each, np.zeros(fewest)])[::-1] for each in (peaks[0], peaks[1]))
    shared = max(each[rank - 1] for each, rank in zip(ranked, (fewest, 2), strict=True))
    days = np.add.reduceat(np.diff(events.occasions(), prepend=-1), starts)
    steady = (days >= OWN_DAYS) & (peaks[1] < np.log(days) + 2)
    habits = np.zeros(len(events.names) + 1)
    habits[events.codes[starts]] = np.maximum(peaks[-1], shared * ~steady)
    return np.append(habits[: events.known], habits.max())


def _daily(events: Events) -> Ints:
    """The number of events on each day that has any."""
    return np.bincount(pd.factorize(events.times // SECONDS_A_DAY)[0])


def _dispersion(events: Events) -> float:
    """By how much a typical group's daily counts vary more than Poisson counts do."""
    occasions = events.occasions()
    sizes, owners = np.bincount(occasions), events.codes[np.diff(occasions, prepend=-1) > 0]
    largest = np.zeros(owners[-1] + 1)  # which is left out, as it may be a burst
    np.maximum.at(largest, owners, sizes)
    counts = np.bincount(owners, sizes) - largest
    pairs = np.bincount(owners, sizes * (sizes - 1)) - largest * (largest - 1)
    days = _daily(events)
    by_chance = (counts / days.sum()) ** 2 * np.sum(days * (days - 1))
    excess = ((pairs - by_chance) / counts.clip(1))[counts >= FEWEST_EVENTS / 5]
    return 1 + max(float(np.median(excess)), 0.0) if len(excess) else 1.0


def _repeats_a_time(events: Events) -> Bools:
    return np.diff(events.occasions(1), prepend=-1) == 0


def _batched(events: Events) -> Bools:
    """The groups that often have several rows at one instant; all, if most groups do."""
    places, repeats = events.codes.clip(max=events.known), _repeats_a_time(events)
    counts, repeated, batches = (
        np.bincount(places, weights, events.known + 1)
        for weights in (None, repeats, repeats & ~np.roll(repeats, 1))
    )
    often = (repeated > BATCHED * counts) & (batches >= HABIT)
    often[-1] = often.any()
    return often | (
        counts[often].sum() > counts.sum() / 2 and often.sum() > np.sum(counts >= 20) / 2
    )


def _postings(events: Events, batched: Bools) -> Events:
    """With one event for each batch."""
    kept = ~(_repeats_a_time(events) & batched[events.codes.clip(max=events.known)])
    return replace(
        events, positions=events.positions[kept], times=events.times[kept], codes=events.codes[kept]
    )


def _incident(
    events: Events, first: int, last: int, peak: int, counted: _Counted, window: int
) -> Incident:
    """Of the events from `first` to `last`, those that are likelier at the burst's rate."""
    times, dated = events.times, not (events.times[first : last + 1] % DAY).any()
    inside = times[counted.firsts[peak] : counted.lasts[peak]]
    usual = counted.expected[peak] / window
    half = np.ptp(np.quantile(inside, [0.25, 0.75]))
    rate = max(len(inside) / (2 * half + (DAY if dated else 1)), TIMES_EXPECTED * usual)
    gaps = np.diff(times[first : last + 1], prepend=times[first])
    gains = np.cumsum(np.log(rate / usual) - (rate - usual) * gaps)
    end = int((gains - np.minimum.accumulate(gains)).argmax())
    start = int(gains[: end + 1].argmin())
    if end - start + 1 < len(inside) / 2:  # batches at the same instant make any gap look long
        start, end = 0, last - first
    own = np.arange(first + start, first + end + 1)
    length = float(np.ptp(times[own])) + DAY * dated
    expected = usual * max(length, 60)
    unit = 60 if length < 3 * 3600 else 3600 if length < 3 * DAY else DAY
    within = duration(max(np.ceil(length / unit), 1) * unit)
    when = "on" if dated and length == DAY else f"within {within} from"
    about = "fewer than 1" if expected < 1 else f"about {number(expected, 2)}"
    sentence = (
        f"a burst of {len(own):,} rows{events.whose(first)} {when} {moment(float(times[own[0]]))}, "
        f"where {about} would be usual"
    )
    return events.incident(own, events.time, "burst", len(own), expected, sentence)
