"""Whether a table is a series, or a series for each group, and which columns make it so."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.cells import Conventions, as_numbers, kind_of, present
from outlier_app.columns.date import Date
from outlier_app.columns.kind import ColumnKind
from outlier_app.errors import InputError
from outlier_app.notes import Note
from outlier_app.phrases import DAY, duration, listing, number, quoted
from outlier_app.settings import AUTOMATIC, Settings
from outlier_app.table import Role

from .recognising import is_amount, recognise_event_time, recognise_group
from .roles import check_names

FEWEST_STEPS = 12  # in the group of a typical row
UNIQUE = 0.95  # the share of the rows that have a moment of their own in their group
UNIQUE_IF_REGULAR = 0.75
REGULAR = 0.6  # the share of the steps that have the usual length
PERSISTENT = 0.3  # the autocorrelation from which a column follows time
MONTH = 365.25 / 12 * DAY
SAMPLE_ROWS = 20_000
MOST_CANDIDATES = 30
MOST_MEASURES = 50
MANY_NAMES = 1_000
_CALENDAR = ("year", "quarter", "month", "day", "day_of_week", "day_of_year", "hour", "minute")


@dataclass(frozen=True)
class Shape:
    """With a time but no step, the rows are events, as in a ledger."""

    stored = ("time", "group", "step", "regular", "dated", "measures")

    time: str | None = None
    group: str | None = None
    step: float = 0.0  # the usual time between a group's rows
    regular: bool = False  # whether most steps have that length
    dated: bool = True  # whether the time is a date, and not a number
    measures: tuple[str, ...] = ()  # the columns that are judged as series

    @property
    def columns(self) -> set[str]:
        """Those that the series account for."""
        return {*filter(None, (self.time, self.group)), *self.measures} if self.measures else set()

    def notes(self) -> Iterator[Note]:
        names = tuple(filter(None, (self.time, self.group)))
        if self.measures:
            step = duration(self.step) if self.dated else number(self.step)
            each = f" for each {self.group}" if self.group else ""
            text = f"Read as a series{each}, in steps of {'' if self.regular else 'about '}{step}"
            yield Note("shape", f"{text} by {self.time}: {listing(self.measures)}.", names)
        elif names:
            uses = [f"within their {self.group}"] * bool(self.group)
            uses += [f"as events in time, by {self.time}"] * bool(self.time)
            yield Note("shape", f"Rows were judged {listing(uses)}.", names)


def find_shape(
    columns: Mapping[str, pd.Series],
    roles: Mapping[str, Role],
    conventions: Conventions,
    settings: Settings,
) -> Shape:
    """As the settings name it. What they leave open is recognised, for `auto` alone."""
    time, group = (None if name == AUTOMATIC else name for name in (settings.time, settings.group))
    for name, purpose in ((time, "to take the time from"), (group, "to group by")):
        check_names([name] if name else [], pd.Index(columns), purpose)
    if time and time == group:
        raise InputError(f"{quoted(time)} cannot be both the time and the group.")
    kinds = ColumnKind.registry()
    dates = {n: kinds[r] for n, r in roles.items() if issubclass(kinds.get(r, object), Date)}
    if time and time not in dates and kind_of(columns[time]) != "number":
        raise InputError(f"{quoted(time)} cannot be the time: it holds neither dates nor numbers.")
    named = Shape(time, group, dated=not time or time in dates)
    if not settings.runs_checks:
        return named
    groups = [group]
    if settings.group == AUTOMATIC:
        groups += [n for n, role in roles.items() if role in ("category", "identifier", "number")]
    for name in [time] if time else list(dates)[: 3 if settings.time else 0]:
        parse = getattr(dates.get(name), "parse", as_numbers)
        times = parse(columns[name], conventions.of(name))
        others = [each for each in groups[:MOST_CANDIDATES] if each != name]
        for shape, order in _series_by(times, {n: columns.get(n or "") for n in others}):
            shape = replace(shape, time=name, dated=name in dates)
            if measures := _measures(shape, order, times, columns, roles, conventions, bool(time)):
                return replace(shape, measures=measures)
    if settings.group == AUTOMATIC:
        settled = {time, *(name for name, role in settings.roles.items() if role != "category")}
        free = {name: role for name, role in roles.items() if name not in settled}
        group = recognise_group(columns, free, conventions)
    if settings.time == AUTOMATIC:
        time = recognise_event_time(columns, roles, conventions, group)
    return replace(named, time=time, group=group)


def _series_by(
    times: Floats, groups: Mapping[str | None, pd.Series | None]
) -> Iterator[tuple[Shape, tuple[Ints, Ints]]]:
    """Each grouping that leaves a row to a moment, with its first rows and their groups."""
    known = np.flatnonzero(~np.isnan(times))
    if len(known) < FEWEST_STEPS:
        return
    # The earliest rows rule most columns out, at little cost.
    last = min(SAMPLE_ROWS, len(known) - 1)
    early = known[times[known] <= np.partition(times[known], last)[last]]
    moments = pd.factorize(times[early])[0]
    shares = [_share_alone(moments, None if x is None else x.iloc[early]) for x in groups.values()]
    ranked = cache(lambda: pd.factorize(times[known], sort=True))
    # A period that was loaded twice leaves a series, but a column that explains it comes first.
    for name, share in sorted(zip(groups, shares, strict=True), key=lambda each: each[1] < UNIQUE):
        if share < UNIQUE_IF_REGULAR:
            continue
        if (cells := groups[name]) is not None and _seldom_repeats(cells):
            continue
        codes = np.zeros(len(times), np.int64) if cells is None else pd.factorize(cells)[0] + 1
        sizes = np.bincount(codes)
        if sizes.max() < FEWEST_STEPS or np.median(sizes[codes]) < FEWEST_STEPS:
            continue
        # Sorting one number for each row is many times quicker than finding the rows' order.
        ranks, levels = ranked()
        bits = len(levels).bit_length()
        ordered = np.sort(keys := codes[known] << bits | ranks)
        steps = np.diff(levels[ordered & (1 << bits) - 1])[np.diff(ordered >> bits) == 0]
        if (unique := np.mean(steps > 0)) >= UNIQUE_IF_REGULAR:
            step = _usual_step(steps[steps > 0])
            usual = np.abs(steps / step - 1) < 0.12
            if unique >= UNIQUE or usual.mean() >= UNIQUE * unique:
                regular = usual.mean() >= REGULAR or _is_sampled(steps, step)
                first = np.flatnonzero(keys <= ordered[last])
                order = known[first[np.argsort(keys[first], kind="stable")[:SAMPLE_ROWS]]]
                yield Shape(group=name, step=step, regular=bool(regular)), (order, codes[order])


def _share_alone(moments: Ints, cells: pd.Series | None) -> float:
    """Of the rows that have a moment to themselves in their group; 0 for a measurement."""
    codes, names = (0, ()) if cells is None else pd.factorize(cells)
    # Fractions may name series, as latitudes do, but then each is there at most moments.
    is_sparse = len(names) > MANY_NAMES and len(names) * (moments.max() + 1) > 2 * len(moments)
    if is_sparse and cells is not None and cells.dtype.kind == "f" and (cells % 1).any():
        return 0.0
    return len(pd.unique(moments * (len(moments) + 1) + codes + 1)) / len(moments)


def _seldom_repeats(cells: pd.Series) -> bool:
    """If half the rows were in groups long enough, so many random ones would hold 1,000 pairs."""
    if (size := int(20 * len(cells) ** 0.5)) > len(cells) / 4:
        return False
    rows = np.sort(np.random.default_rng(0).choice(len(cells), size, replace=False))
    return cells.iloc[rows].is_unique


def _usual_step(steps: Floats) -> float:
    """Rows that were sampled from a series still show its step, as the shortest."""
    short, step = np.quantile(steps, [0.02, 0.5], method="lower")
    if np.mean(steps == step) < REGULAR and np.mean(steps % short == 0) >= UNIQUE:
        step = short
    months = round(step / MONTH)
    return float(months * MONTH if months and abs(step - months * MONTH) < 1.5 * DAY else step)


def _is_sampled(steps: Floats, step: float) -> bool:
    """Events that often fall on adjacent steps would often share one, too."""
    adjacent = np.sum(steps == step)
    return adjacent >= 30 and np.sum(steps < step) <= adjacent / 50


def _measures(
    shape: Shape,
    ordered: tuple[Ints, Ints],
    times: Floats,
    columns: Mapping[str, pd.Series],
    roles: Mapping[str, Role],
    conventions: Conventions,
    is_named: bool,
) -> tuple[str, ...]:
    """The numbers that follow time; or all of them, where nothing else could explain them."""
    order, groups = ordered
    others = {name: role for name, role in roles.items() if name not in (shape.time, shape.group)}
    is_ledger = bool(shape.group) or any(map(is_amount, others))
    plain = "category" not in others.values() and (shape.regular or (is_named and not is_ledger))
    if plain and shape.group and not is_named:
        # Series run side by side. A category that comes and goes, like the weather, names none.
        plain = bool(np.median(np.diff(np.sort(present(times)))) < 0.9 * shape.step)
    lags = {1, *(round(days * DAY / shape.step) for days in (1, 7, 365.25) if shape.dated)} - {0}
    stamps = pd.DatetimeIndex(times[order].astype("datetime64[s]"))
    calendar = [np.asarray(getattr(stamps, part)) for part in _CALENDAR if shape.dated]
    measures = []
    for name in [name for name, role in others.items() if role == "number"][:MOST_MEASURES]:
        values = as_numbers(columns[name].iloc[order], conventions.of(name))
        levels = len(pd.unique(present(values)))
        offsets = (present(values - part) for part in calendar)
        if levels < 3 or any(np.mean(each == np.median(each)) >= UNIQUE for each in offsets):
            continue
        if plain or _autocorrelation(values, groups, lags) > max(PERSISTENT, 4 / len(order) ** 0.5):
            measures.append(name)
        elif is_amount(name) and not shape.regular:  # a ledger, whose balance follows time too
            return ()
    return tuple(measures)


def _autocorrelation(values: Floats, groups: Ints, lags: set[int]) -> float:
    """The highest at these lags, of the ranks within each group."""
    ranks = pd.Series(values).groupby(groups).rank(pct=True)
    centred = (ranks - ranks.groupby(groups).transform("mean")).fillna(0).to_numpy()
    centred = centred.round(9)  # a column that its group fixes leaves only rounding errors
    products = [np.mean(centred[lag:] * centred[:-lag]) for lag in lags if lag < len(values) / 2]
    return max(products, default=0) / (centred.var() or 1)
