"""Several amounts of one group on one day, each just under a round limit.

That is how a payment is split to avoid an approval. It counts when the group's other days make so
many amounts in so narrow a band unlikely, and the same seldom happens under limits that are not
round, as it does where orders have many lines at one price.

This check is about other rows by nature: it counts the rows that are scored together.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from outlier_app.arrays import Floats, Ints
from outlier_app.findings import Evidence
from outlier_app.phrases import DAY, listing, moment, number
from outlier_app.prepare.preparation import Prepared
from outlier_app.prepare.recognising import is_amount
from outlier_app.settings import Settings

from .events import EventCheck, Events, linked

FEWEST = 3
MOST_COLUMNS = 5
BANDS = (0.9, 0.95, 0.98)  # the lower ends of "just under", as shares of the limit
ROUND = {1: 1, 1.5: 4, 2: 2, 2.5: 2, 3: 2, 5: 1, 7.5: 4}  # each with the evidence that it takes
NOT_ROUND = (1.15, 1.3, 1.75, 3.5, 4.2, 5.8, 6.6, 8.5)
BY_CHANCE = 0.02  # divided by the number of days on which a group has several rows
DAYS = (20, 1_000)  # the bounds of that number
HABIT = 4  # what happens on this many days is usual
BORROWED_ROWS = 2.0  # the weight of the whole table in a group's share of a band
NEARBY = 3  # the limits on either side whose amounts also speak for a band

_LEADS = np.array(sorted([*ROUND, *NOT_ROUND]))
_LIMITS = np.outer(10.0 ** np.arange(2, 11), _LEADS).ravel().round()
_TAKES = np.resize([ROUND.get(lead, 0) for lead in _LEADS], len(_LIMITS))
_EDGES = np.outer(_LIMITS, [*BANDS, 1]).ravel().round(6)
_STRIDE = len(BANDS) + 1  # the bins under one limit, of which the first is not "just under"
_BINS = len(_EDGES) + 1


class _Bunch(NamedTuple):
    """For each day of a group with several amounts in a band."""

    occasions: Ints
    limits: Ints  # places in `_LIMITS`
    lowest: Ints  # the band's first bin
    chances: Floats


@dataclass(frozen=True)
class Amounts:
    """How many training amounts each group has in each bin, as running totals."""

    stored = ("cells", "totals", "least_chance")

    cells: Ints  # a group's place times `_BINS`, plus a bin; the table comes last
    totals: Ints
    least_chance: float = 0.0

    def count(self, places: Ints | int, starts: Ints | int, stops: Ints | int) -> Ints:
        ends = (np.clip(each, 0, _BINS) + places * _BINS for each in (starts, stops))
        before, after = (self.totals[np.searchsorted(self.cells, each)] for each in ends)
        return after - before


@dataclass(frozen=True, eq=False)
class SplitAmounts(EventCheck):
    key = "split_amounts"
    stored = ("amounts",)
    finds = "several amounts just under a round limit"
    hides_cells = True

    amounts: dict[str, Amounts] = field(default_factory=dict)
    in_training: list[Evidence] | None = None

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        if (events := Events.of(rows)) is None:
            return cls()
        numeric, occasions = rows.preparation.numeric, events.occasions()
        days = int(np.sum(np.bincount(occasions) >= FEWEST))
        amounts, found = {}, list[Evidence]()
        for name in ([each for each in numeric if is_amount(each)] or numeric)[:MOST_COLUMNS]:
            if not (bins := _bins(events, name)).any():
                continue
            own = (events.codes * _BINS + bins)[events.codes < events.known]
            cells, counts = np.unique(np.r_[own, events.known * _BINS + bins], return_counts=True)
            learnt = Amounts(cells, np.r_[0, counts.cumsum()])
            bunches = _bunches(events, occasions, bins, learnt, in_training=True)
            least = _least_chance(bunches, days)
            amounts[name] = replace(learnt, least_chance=least)
            found += _evidence(events, occasions, bins, name, bunches, least)
        return cls(amounts, found)

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        if self.amounts and (events := Events.of(rows)):
            occasions = events.occasions()
            for name, learnt in self.amounts.items():
                bunches = _bunches(events, occasions, bins := _bins(events, name), learnt, False)
                yield from _evidence(events, occasions, bins, name, bunches, learnt.least_chance)

    def find_in_training(self, rows: Prepared) -> list[Evidence]:
        return self.in_training or []


def _bins(events: Events, name: str) -> Ints:
    return np.searchsorted(
        _EDGES, np.nan_to_num(events.rows.values[name][events.positions]), "right"
    )


def _bunches(
    events: Events, occasions: Ints, bins: Ints, learnt: Amounts, in_training: bool
) -> _Bunch:
    sizes, parts = np.bincount(occasions), []
    codes = events.codes[np.cumsum(sizes) - 1]
    # Rows without a group have nothing in common, unless the table has no groups at all.
    linkable = (sizes >= FEWEST) & ((codes < len(events.names)) | (not events.names))
    for band, lower in enumerate(BANDS, start=1):
        inside = linkable[occasions] & (bins % _STRIDE >= band)
        keys, counts = np.unique(
            occasions[inside] * _BINS + bins[inside] // _STRIDE, return_counts=True
        )
        (own, limits), counts = np.divmod(keys[counts >= FEWEST], _BINS), counts[counts >= FEWEST]
        places, lowest, stop = (
            codes[own].clip(max=events.known),
            *(limits * _STRIDE + each for each in (band, _STRIDE)),
        )
        # A group's few such days are left out of its history; many are its habit, and stay in.
        _, alike, days = np.unique(codes[own] * _BINS + limits, False, True, True)
        left_out, rows_left_out = (
            in_training * np.where(days[alike] < HABIT, np.bincount(alike, each)[alike], each)
            for each in (counts, sizes[own])
        )
        shares = []
        for place in (places, events.known):
            in_band = learnt.count(place, lowest, stop) - left_out
            nearby = (
                learnt.count(place, stop - NEARBY * _STRIDE, stop + NEARBY * _STRIDE) - left_out
            )
            width = 2 * NEARBY * np.log(10) / len(_LEADS)
            others = learnt.count(place, 0, _BINS) - rows_left_out
            shares.append((np.maximum(in_band, nearby * -np.log(lower) / width), others))
        (hits, rows), (all_hits, all_rows) = shares
        common = (all_hits + 0.5) / (all_rows + 1)
        share = ((hits + BORROWED_ROWS * common) / (rows + BORROWED_ROWS)).clip(0, 1)
        parts.append(_Bunch(own, limits, lowest, bdtrc(counts - 1, sizes[own], share)))
    return _Bunch._make(map(np.concatenate, zip(*parts, strict=True)))


def _least_chance(bunches: _Bunch, days: int) -> float:
    """Far lower where bunches under limits that are not round show that amounts come in sets."""
    control = _TAKES[bunches.limits] == 0
    chances = pd.Series(bunches.chances[control]).groupby(bunches.occasions[control]).min()
    rank = 1 + days // 250  # which chance alone leaves above a thousandth
    common = np.sort(chances)[rank] if len(chances) > rank else 1.0
    return float(min(BY_CHANCE / np.clip(days, *DAYS), (100 * common) ** 3))


def _evidence(
    events: Events, occasions: Ints, bins: Ints, name: str, bunches: _Bunch, least: float
) -> Iterator[Evidence]:
    takes, incidents, strengths = _TAKES[bunches.limits], [], []
    chances = (bunches.chances * takes).clip(1e-300)
    chosen = np.flatnonzero((takes > 0) & (chances < least))
    chosen = chosen[np.argsort(chances[chosen], kind="stable")]
    # The bands under a limit overlap, and the least likely speaks for them.
    firsts = np.unique((bunches.occasions * _BINS + bunches.limits)[chosen], return_index=True)[1]
    for at in chosen[firsts].tolist():
        occasion, limit = bunches.occasions[at], bunches.limits[at]
        day = np.arange(*np.searchsorted(occasions, [occasion, occasion + 1]))
        own = day[(bins[day] >= bunches.lowest[at]) & (bins[day] // _STRIDE == limit)]
        values = events.rows.values[name][events.positions[own]]
        date, amounts = moment(events.times[own[0]] // DAY * DAY), [number(v, 9) for v in values]
        sentence = (
            f"{len(own):,} rows{events.whose(own[0])} on {date} have {name} just under "
            f"{number(_LIMITS[limit])}, and {number(values.sum(), 9)} together: {listing(amounts)}"
        )
        incidents.append(
            events.incident(own, name, "just under a limit", values.mean(), np.nan, sentence)
        )
        strengths.append(1.3 + np.log1p(np.log(least / chances[at])) / 2)
    return linked(incidents, strengths)
