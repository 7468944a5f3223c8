"""Changes to the table itself since the last run, each with the numbers for a picture."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import BaseModel

from outlier_app.arrays import Bools
from outlier_app.phrases import counted, listing, number, number_range, quoted

from .matching import Match
from .profile import FEWEST_ROWS, ColumnProfile, Distribution, Profile, Profiler

LEAST_SHIFT = 0.2  # the share of a column's cells that have moved
LEAST_FACTOR = 1.4  # by which all quartiles have moved, for half that share to do
LEAST_GAPS = 0.04
MORE_ROWS, FEWER_ROWS, CUT_SHORT = 1.8, 0.6, 0.8
BARS = 12
DECADES = (10, 100, 1000, 10_000, 1_000_000)
CONVERSIONS = (1.609, 2.205, 2.54, 3.281, 3.785, 12, 24, 25.4, 60, 3600)


class Picture(BaseModel):
    """A pair of bars for each label."""

    labels: list[str]
    before: list[float]
    after: list[float]
    unit: Literal["share", "rows"] = "share"


class Change(BaseModel):
    kind: str
    column: str | None = None
    sentence: str
    value: str | None = None  # what it is now, in a word
    picture: Picture
    is_new: bool = True  # False when the same rows are run again


def find_changes(
    match: Match, before: Profile, now: Profile, profiler: Profiler, flags: Bools
) -> Iterator[Change]:
    """`before` has the columns under their earlier names."""
    yield from _row_count(match, before, now)
    for old, earlier in before.columns.items():
        (name,) = match.names([old])
        if old in match.table.hidden_columns:
            continue
        if name not in now.columns:
            picture = _rows_picture(old, before.rows, 0)
            yield Change(kind="column gone", column=old, sentence=f"{old} is gone", picture=picture)
            continue
        if name != old:
            picture = Picture(labels=[old, name], before=[1, 0], after=[0, 1])
            text = f"{old} is now called {name}"
            yield Change(
                kind="column renamed", column=old, sentence=text, value=name, picture=picture
            )
        types = earlier.type, now.columns[name].type
        if len(set(types)) > 1 and "empty" not in types and set(types) not in _ALIKE:
            picture = Picture(labels=list(types), before=[1, 0], after=[0, 1])
            text = f"{name} held {types[0]}, and now holds {types[1]}"
            yield Change(
                kind="column retyped", column=name, sentence=text, value=types[1], picture=picture
            )
        elif earlier.whole and now.columns[name].whole:
            yield from _Column(match, name, earlier, now.columns[name], profiler).changes(flags)


_ALIKE = ({"codes", "numbers"}, {"codes", "text"})  # a sheet drops a code's leading zeros


def _row_count(match: Match, before: Profile, now: Profile) -> Iterator[Change]:
    added = match.pairing.added
    sizes = [run.summary["rows"] for run in match.runs]
    if 2 * len(added) > now.rows and 2 * match.pairing.removed > before.rows:  # each period anew
        jumped = not FEWER_ROWS * min(sizes) < now.rows < MORE_ROWS * max(sizes)
    elif now.rows < before.rows:
        jumped = now.rows <= CUT_SHORT * before.rows
    else:
        additions = [run.summary["new_rows"] for run in match.runs if run.number > 1]
        copies = match.hashes.numbered(match.hashes.cells)[1][added]
        usual = now.rows - before.rows <= 2 * max(additions, default=0)
        usual |= before.days > 0 and now.days >= 0.7 * before.days * now.rows / before.rows
        loaded_twice = np.count_nonzero(copies) > max(before.rows / 4, 0.95 * len(added))
        jumped = now.rows >= MORE_ROWS * before.rows and not usual
        jumped |= bool(loaded_twice and np.count_nonzero(copies == 1) > len(added) / 2)
    if jumped and abs(now.rows - before.rows) > 3 * math.sqrt(max(now.rows, before.rows)):
        text = f"The table has {counted(now.rows, 'row')}, where it had {before.rows:,}"
        picture = _rows_picture("rows", before.rows, now.rows)
        yield Change(kind="row count", sentence=text, value=str(now.rows), picture=picture)


def _rows_picture(label: str, before: int, after: int) -> Picture:
    return Picture(labels=[label], before=[before], after=[after], unit="rows")


class _Column:
    """A change in the new rows would be lost in a long table, so they are also judged alone."""

    def __init__(
        self,
        match: Match,
        name: str,
        earlier: ColumnProfile,
        now: ColumnProfile,
        profiler: Profiler,
    ) -> None:
        assert earlier.whole and now.whole
        self.name, self.earlier, self.now, self.before = name, earlier, now, earlier.whole
        self.cells, self.added = match.hashes.cells[name], match.pairing.added
        # Each has what to call its rows, and all that it must differ from.
        self.samples = [("", now.whole, [self.before])]
        if FEWEST_ROWS <= len(self.added) < len(self.cells):
            # New rows may always differ from old ones, as open claims do from settled ones.
            usual = list(filter(None, (self.before, earlier.recent)))
            fresh = profiler.distribution(name, self.added)
            self.samples.append((f" in the {len(self.added):,} new rows", fresh, usual))

    def changes(self, flags: Bools) -> Iterator[Change]:
        if change := self._first(self._more_gaps):
            yield change
        if change := self._new_categories(flags) or self._first(self._other_unit, self._shift):
            yield change

    def _first(
        self, *tests: Callable[[str, Distribution, Sequence[Distribution]], Change | None]
    ) -> Change | None:
        """The new rows speak more clearly, if they show it."""
        found = (test(*sample) for test in tests for sample in reversed(self.samples))
        return next(filter(None, found), None)

    def _change(self, kind: str, sentence: str, value: str | None, picture: Picture) -> Change:
        return Change(kind=kind, column=self.name, sentence=sentence, value=value, picture=picture)

    def _more_gaps(
        self, where: str, after: Distribution, usual: Sequence[Distribution]
    ) -> Change | None:
        rise = min(each.more_gaps_in(after, 0) for each in usual)
        beyond_chance = all(each.more_gaps_in(after, 4) > 0 for each in usual)
        drift = min(2 * self.earlier.gap_drift, (1 - self.before.gaps) * 0.9)
        if rise < LEAST_GAPS + drift or not beyond_chance:
            return None
        was, now = self.before.gaps, after.gaps
        text = f"{now:.0%} of {self.name} is empty{where}, where {was:.0%} was"
        picture = Picture(labels=["filled", "empty"], before=[1 - was, was], after=[1 - now, now])
        return self._change("more gaps", text, f"{now:.0%}", picture)

    def _new_categories(self, flags: Bools) -> Change | None:
        known, names = self.earlier.categories, self.now.categories
        if not known or not (unknown := [each for each in names if each not in known]):
            return None
        rows = np.flatnonzero(np.isin(self.cells, unknown))
        # A column in which many rows are alone keeps bringing new names. A typo has its own flag.
        expected = self.earlier.singles * max(len(self.added), 1)
        counts = Counter(self.cells[rows].tolist()).most_common()
        told = set(self.cells[rows]) - set(self.cells[rows[~flags[rows]]])
        counts = [
            (each, count)
            for each, count in counts
            if count > 5 * expected and not (each in told and count < 3)
        ]
        if not counts or self._names_periods([names[each] for each, _ in counts], len(rows)):
            return None
        found = [f"{quoted(names[each])} in {counted(count, 'row')}" for each, count in counts]
        noun = "a new category" if len(found) == 1 else "new categories"
        picture = _shares_picture(self.before, self.samples[-1][1], names, [x for x, _ in counts])
        text = f"{self.name} has {noun}: {listing(found)}"
        return self._change("new category", text, names[counts[0][0]], picture)

    def _names_periods(self, new: Sequence[str], rows: int) -> bool:
        """Whether all new rows have the next of a run of names, such as W14 after W13."""
        stems = {re.sub(r"\d+", "#", name) for name in (*new, *self.earlier.categories.values())}
        return rows >= 0.8 * len(self.added) > 0 and len(stems) == 1

    def _other_unit(
        self, where: str, after: Distribution, usual: Sequence[Distribution]
    ) -> Change | None:
        before = self.before
        if not (before.values and after.values):
            return None
        if before.sign and after.sign and all(each.sign != after.sign for each in usual):
            text = f"{self.name} is in {after.sign}{where}, where it was in {before.sign}"
            picture = Picture(labels=[before.sign, after.sign], before=[1, 0], after=[0, 1])
            return self._change("changed unit", text, after.sign, picture)
        if not self._has_moved(after, usual, drift=0):
            return None
        sizes = [np.abs([x for x in each.values if x] or [np.nan]) for each in (before, after)]
        ratio = float(np.median(sizes[1]) / np.median(sizes[0]))
        times, factors = max(ratio, 1 / ratio), list[float](DECADES)
        if self._has_moved(after, usual, self.earlier.drift):
            # Many a shift is by about 2.5 times, but not in all quartiles at once.
            quartiles = [np.quantile(each, [0.25, 0.5, 0.75]) for each in sizes]
            by = (quartiles[1] / quartiles[0]) ** (1 if ratio > 1 else -1)
            factors += [each for each in CONVERSIONS if np.allclose(by, each, rtol=0.03)]
        factor = min(factors, key=lambda each: abs(math.log(times / each)))
        rest = before.distance(after, factor if ratio > 1 else 1 / factor)
        fits = rest < 0.1 + before.noise_beside(after) or rest < self.earlier.drift / 2
        if not (fits and abs(math.log(times / factor)) < 0.5):
            return None
        text = (
            f"{self.name} is about {number(factor)} times {'larger' if ratio > 1 else 'smaller'}"
            f"{where}: {_typical(before, after)}. Its unit may have changed"
        )
        value = f"{'×' if ratio > 1 else '÷'}{number(factor)}"
        return self._change("changed unit", text, value, _values_picture(before, after))

    def _shift(
        self, where: str, after: Distribution, usual: Sequence[Distribution]
    ) -> Change | None:
        before, names = self.before, self.earlier.categories | self.now.categories
        constant = len(set(before.values)) == 1 or len(before.shares) == 1  # such as the week
        if constant or not self._has_moved(after, usual, self.earlier.drift):
            return None
        if before.values:
            text = f"{self.name} has shifted{where}: {_typical(before, after)}"
            value = number(float(np.median(after.values)), 3)
            return self._change("shifted", text, value, _values_picture(before, after))
        most = max(after.shares, key=lambda each: after.shares[each] - before.shares.get(each, 0))
        if most not in self.earlier.categories:
            return None
        text = (
            f"{self.name} has shifted{where}: {quoted(names[most])} is {after.shares[most]:.0%} "
            f"of it, where it was {before.shares.get(most, 0):.0%}"
        )
        return self._change("shifted", text, names[most], _shares_picture(before, after, names))

    def _has_moved(self, after: Distribution, usual: Sequence[Distribution], drift: float) -> bool:
        comparable = [
            x for x in usual if (x.values and after.values) or (x.shares and after.shares)
        ]
        return self.before in comparable and all(
            each.distance(after) > 2 * drift + _least_shift(each, after) for each in comparable
        )


def _least_shift(before: Distribution, after: Distribution) -> float:
    """Skewed numbers still overlap widely when all of them have grown by half."""
    least = LEAST_SHIFT
    if before.values and after.values:
        was, now = (np.quantile(each.values, [0.25, 0.5, 0.75]) for each in (before, after))
        if min(was[0], now[0]) > 0 and max(min(now / was), min(was / now)) >= LEAST_FACTOR:
            least /= 2
    return max(least, 1.4 * before.noise_beside(after))


def _typical(before: Distribution, after: Distribution) -> str:
    was, now = (
        number_range(*np.quantile(each.values, [0.1, 0.9], method="nearest"))
        for each in (before, after)
    )
    return f"most rows have {now}, where they had {was}"


def _values_picture(before: Distribution, after: Distribution) -> Picture:
    """Bars of equal width, on a log scale if the values span decades; the ends take the rest."""
    ends = np.quantile([*before.values, *after.values], [0.01, 0.99])
    on_log_scale = ends[1] > 30 * ends[0] > 0
    edges = (np.geomspace if on_log_scale else np.linspace)(ends[0], ends[1], BARS + 1)
    shares = [
        np.bincount(np.searchsorted(edges[1:-1], each.values), minlength=BARS) / len(each.values)
        for each in (before, after)
    ]
    labels = [number_range(low, high) for low, high in pairwise(edges)]
    return Picture(labels=labels, before=shares[0].tolist(), after=shares[1].tolist())


def _shares_picture(
    before: Distribution, after: Distribution, names: Mapping[int, str], first: Sequence[int] = ()
) -> Picture:
    totals = Counter(before.shares) + Counter(after.shares)
    common = (each for each, _ in totals.most_common() if each in names)
    shown = list(dict.fromkeys([*first, *common]))[:BARS]
    was, now = ([own.shares.get(each, 0.0) for each in shown] for own in (before, after))
    return Picture(labels=[names[each] for each in shown], before=was, after=now)
