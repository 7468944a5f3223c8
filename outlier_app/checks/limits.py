"""Limits that nearly every row keeps: a sign, a bound, an order of two columns, and never zero.

Each is a margin that should be positive. It counts as a rule only where the values stop abruptly,
so the thin end of an ordinary tail that happens to cross zero is left alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.columns.cells import present
from outlier_app.findings import Evidence
from outlier_app.predict.exceptions import are_a_kind_of_row
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Cell, Check, roughly

FEWEST_ROWS = 30
SAMPLE_ROWS = 50_000
MOST_ORDERED_COLUMNS = 30
ORDER_ROWS = 1_000
MOST_LEVELS = 20
RARE = 0.025  # the largest share of the rows that may break a rule
CLIFF = 10  # times as many rows just inside a limit as just outside


@dataclass(frozen=True)
class Limit:
    """`column` lies above the bound, or below it. The bound is a number or another column."""

    stored = ("column", "above", "bound", "other", "is_zero", "exceptions")

    column: str
    above: bool = True
    bound: float = 0.0
    other: str | None = None
    is_zero: bool = False  # it forbids a margin of zero, and not a negative one
    exceptions: float = 0.0  # the share of the training rows that break it

    def margins(self, rows: Prepared, positions: Ints | slice = slice(None)) -> Floats:
        bound = rows.values[self.other][positions] if self.other else self.bound
        return (rows.values[self.column][positions] / 2 - bound / 2) * (2 if self.above else -2)

    @property
    def text(self) -> str:
        sign = "≠" if self.is_zero else "≥" if self.above else "≤"
        return f"{self.column} {sign} {self.other or format(self.bound, 'g')}"

    def broken(self, margins: Floats) -> Bools:
        return margins == 0 if self.is_zero else margins < 0


@dataclass(frozen=True, eq=False)
class Limits(Check):
    key = "limits"
    stored = ("limits",)
    finds = "a wrong sign, bound or order"
    stage = 5

    limits: list[Limit]

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        sample, limits = rows.sample(SAMPLE_ROWS), []
        kinds = rows.preparation.kinds
        categories = [rows.values[name][sample] for name in kinds if kinds[name].discrete]
        for limit in cls.candidates(rows):
            margins = limit.margins(rows, sample)
            known, broken = present(margins), limit.broken(margins)
            if np.sum(known > 0) < FEWEST_ROWS or np.sum(known < 0) > 2 + RARE * np.sum(known > 0):
                continue
            # Two numbers are often in order by custom alone, so their rule must be plainer.
            custom = limit.other in rows.preparation.numeric
            holds = (
                _never_zero(known, bool(limit.other))
                if limit.is_zero
                else _stops_at_zero(known, CLIFF * (1 + 4 * custom))
            )
            holds &= not custom or broken.sum() <= 2 + RARE / 5 * len(known)
            if holds and not are_a_kind_of_row(broken, categories):
                limits.append(Limit(**vars(limit) | {"exceptions": broken.sum() / len(known)}))
        return cls(limits)

    @classmethod
    def candidates(cls, rows: Prepared) -> Iterator[Limit]:
        sample = rows.sample(ORDER_ROWS)
        for name in rows.preparation.numeric:
            yield Limit(name)
            values = present(rows.values[name][sample])
            if np.mean(values == values.min(initial=0)) < 0.3:  # or centring made it negative
                yield Limit(name, above=False)
            if (ceiling := _ceiling(present(rows.values[name]))) is not None:
                yield Limit(name, above=False, bound=ceiling)
                continue
            for bound in (1.0, 100.0):  # of shares and percentages, if they come close to it
                near = np.sum((values > 0.95 * bound) & (values <= bound))
                if (
                    near >= max(5, 0.01 * len(values))
                    and np.mean(values < 0) < RARE
                    and len(np.unique(values[values <= bound])) > 3
                ):
                    yield Limit(name, above=False, bound=bound)
        yield from ordered_pairs(rows)

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        broken = [limit.broken(limit.margins(rows)) for limit in self.limits]
        signs = [own for own, limit in zip(broken, self.limits, strict=True) if _is_sign(limit)]
        for limit, own in zip(self.limits, broken, strict=True):
            # A row in which several amounts change sign together is a refund.
            found = np.flatnonzero(own & (np.sum(signs, axis=0) < 2) if _is_sign(limit) else own)
            kind, expected = _kind(limit), None if limit.other else np.full(len(found), np.nan)
            if _is_sign(limit):
                expected = -rows.values[limit.column][found]
            strength = 1.05 + (0.1 if limit.other else 0.4) * (1 - limit.exceptions / RARE)
            strengths, beside = (
                np.full(len(found), max(strength, 1.01)),
                tuple(filter(None, [limit.other])),
            )
            yield Evidence(
                kind, limit.column, found, strengths, expected, beside, limit, rule=limit.text
            )

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        limit: Limit = cell.detail
        kind = rows.preparation.kinds[cell.column].like(cell.written)
        others = "nearly all other rows" if limit.exceptions else "the other rows"
        if cell.kind == "wrong sign":
            side = "positive" if limit.above else "negative"
            return f"{cell.stated}, though {others} are {side}: expect {kind.format(cell.expected)}"
        if limit.other:
            greater = "greater" if kind.numeric else "later"
            relation = "the same as" if limit.is_zero else "less than" if kind.numeric else "before"
            text = f"{cell.stated}, {relation} {cell.context}, though in {others} it is {greater}"
        elif limit.is_zero:
            text = f"{cell.stated}, though {others} have more"
        else:
            text = f"{cell.stated}, though {others} have at most {limit.bound:g}"
        return text if cell.expected is None else f"{text}: expect about {roughly(cell, rows)}"


def ordered_pairs(rows: Prepared) -> Iterator[Limit]:
    """Columns of one kind whose ranges overlap, so that an order between them is no accident."""
    kinds, sample = rows.preparation.kinds, rows.sample(ORDER_ROWS)
    names = [n for n in rows.preparation.plain if not kinds[n].discrete][:MOST_ORDERED_COLUMNS]
    values = {name: rows.values[name][sample] for name in names}
    mixed = np.random.default_rng(0).permutation(len(sample))
    for later, earlier in permutations(names, 2):
        high, low = values[later], values[earlier]
        if kinds[later].key == kinds[earlier].key and np.sum(high < low) <= 2 + RARE * np.sum(
            high > low
        ):
            tried = np.sum(~np.isnan(high) & ~np.isnan(low))
            zeros = max(np.sum(high == 0), np.sum(low == 0))
            if np.sum(high[mixed] < low) > 0.15 * tried > zeros and np.sum(high > low) > tried / 2:
                yield Limit(later, other=earlier)


def _is_sign(limit: Limit) -> bool:
    return not (limit.other or limit.is_zero or limit.bound)


def _kind(limit: Limit) -> str:
    if limit.other:
        return f"same as {limit.other}" if limit.is_zero else f"out of order with {limit.other}"
    return "zero" if limit.is_zero else f"above {limit.bound:g}" if limit.bound else "wrong sign"


def _ceiling(values: Floats) -> float | None:
    """The top of a short scale of whole numbers, such as 5 stars, if the values end there."""
    if len(np.unique(values[:ORDER_ROWS])) > MOST_LEVELS:
        return None
    levels, counts = np.unique(values, return_counts=True)
    many = np.flatnonzero(counts >= max(CLIFF, RARE / 2 * len(values)))
    if len(many) < 2 or (ceiling := levels[many[-1]]) <= 0 or ceiling % 1:
        return None
    below, top, beyond = counts[many[-2]], counts[many[-1]], counts[many[-1] + 1 :].sum()
    if not beyond or levels[many[-1] + 1] <= 2 * ceiling + 1:
        # Counts thin out step by step, so values just beyond need a far steeper fall.
        fall = 10 * CLIFF if ceiling + 1 in levels else 2 * CLIFF
        if top < max(fall * beyond, FEWEST_ROWS, 2 * RARE * len(values)):
            return None
    gradual = top < below / 4 and len(many) > 2
    return None if top < CLIFF * beyond or gradual else float(ceiling)


def _stops_at_zero(margins: Floats, cliff: float) -> bool:
    depths = np.sort(-margins[margins < 0])
    # The exceptions must be outnumbered by their mirror images, the nearer half of them too.
    return all(
        np.sum((margins >= 0) & (margins <= depths[at])) >= cliff * np.sum(depths <= depths[at])
        for at in {len(depths) // 4, len(depths) // 2, len(depths) - 1}
        if len(depths)
    )


def _never_zero(margins: Floats, are_durations: bool) -> bool:
    """Whether zeros are rare, and no continuation of how the smallest values thin out."""
    positive, zeros = np.sort(margins[margins > 0]), int(np.sum(margins == 0))
    if zeros > max(2, RARE * len(margins)) or len(positive) < 2 * (few := max(zeros, 5)):
        return False
    # Nothing is cut off at a duration of zero, so more of them than of the next few is a sign.
    if (
        are_durations
        and zeros >= 3
        and np.sum(positive <= 10 * positive[0]) < 10 * zeros < len(positive) / 20
    ):
        return True
    edge = positive[few - 1]
    first, both = np.searchsorted(positive, [edge * 1.000001, min(edge, 1e300) * 2.000001])
    if edge == positive[0] and first >= 20 * few:
        return both - first < 2 * first or zeros > 3 * first**2 / (both - 2 * first + 1)
    growth = (both - first) / first
    if growth <= 1:
        return False
    # By a power law through the smallest values, this many would be rounded to zero.
    steps = np.diff(np.unique(positive[: 10 * few]))
    rounded = first * (steps.min(initial=edge) / 2 / edge) ** np.log2(1 + growth)
    return min(first / (growth - 1), 100 * rounded) < max(zeros, 1) / 3
