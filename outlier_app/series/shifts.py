"""Lasting changes in the level of a series."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.kernels.running import running_median

from .episodes import DIP, SHIFT, SPIKE
from .panel import Panel
from .remainder import USUAL_WINDOW, WINDOWS, Found, Remainder
from .scan import peaks

SHIFT_LIMIT = 5.5  # in standard deviations of the difference between adjacent windows
LEAST_SHIFT = 1.0  # in standard deviations of the noise
LASTING = 10  # most of a shift must hold for this part of its series, on either side
FEWEST_WINDOWS, PRIOR_WINDOWS = 4, 20
MIDDLE_WINDOW = 27  # long enough to calm the noise, and short beside a season
USUAL_SHIFTS = 5  # a series with more moves in steps, and only its largest count


class Shift(NamedTuple):
    point: int  # the first at the new level
    size: float
    ratio: float  # to the limit


def find_shifts(rest: Remainder) -> Iterator[Found]:
    """Parts the series at them. Two that soon undo each other are one dip or rise."""
    panel, parts = rest.panel, []
    noise = np.maximum(panel.spreads(rest.changes()), panel.means(rest.least)) + 1e-300
    shifts = _shifts(panel, rest.values, noise, rest.windows)
    for series, of_series in groupby(shifts, lambda each: int(panel.series[each.point])):
        if len(own := list(of_series)) > USUAL_SHIFTS:
            usual = np.median([abs(each.size) for each in own])
            own = [each for each in own if abs(each.size) > 3 * usual]
        while own:
            first = own.pop(0)
            soon = own and own[0].point - first.point < panel.lengths[series] / 5
            if soon and -2 < own[0].size / first.size < -0.5:
                yield _excursion(rest, first, own.pop(0))
                continue
            if other := _other_end(rest, first, noise[series]):
                yield _excursion(rest, *sorted([first, other]))
                continue
            parts.append(first.point)
            before = rest.values[max(first.point - WINDOWS[0], panel.starts[series]) : first.point]
            rest.expect(point := np.array([first.point]), np.median(before, keepdims=True))
            yield Found(SHIFT, point, first.ratio, series, first.size)
    rest.starts = np.union1d(panel.starts, parts).astype(np.int64)


def _other_end(rest: Remainder, shift: Shift, noise: float) -> Shift | None:
    """A step the other way, soon after it or before, that is too faint to be found by itself."""
    (low, high), point, edge = rest.panel.bounds(shift.point), shift.point, WINDOWS[0] // 2
    reach = (high - low) // 4
    after = rest.values[point : min(point + reach, high)]
    before = rest.values[max(point - reach, low) : point][::-1]
    for side, inside, outside in ((1, after, before), (-1, before, after)):
        raised = side * (inside - np.median(outside[: WINDOWS[0]])) / shift.size
        length = 1 + int(np.cumsum(raised.clip(0, 1) - 0.5).argmax())
        if edge <= length <= len(raised) - edge and not rest.odd[point + side * length // 2]:
            last, back = raised[length - edge : length], raised[length : length + 2 * edge]
            if np.median(last) - np.median(back) > max(0.7, 3 * noise / abs(shift.size)):
                return Shift(point + side * length, -shift.size, shift.ratio)
    return None


def _excursion(rest: Remainder, first: Shift, last: Shift) -> Found:
    points = np.arange(first.point, last.point)
    level = running_median(rest.values[points], np.array([0, len(points)]), USUAL_WINDOW, False)
    rest.repair(points, level - np.linspace(first.size, -last.size, len(points)))
    rest.sustained[points], series = True, int(rest.panel.series[first.point])
    return Found(SPIKE if first.size > 0 else DIP, points, max(first.ratio, last.ratio), series)


def _shifts(panel: Panel, values: Floats, noise: Floats, windows: list[int]) -> list[Shift]:
    """In the order of their points. `noise` is each series' spread from one point to the next."""
    found: dict[int, list[Shift]] = defaultdict(list)
    fitting = [
        each
        for each in sorted([*windows, MIDDLE_WINDOW])
        if FEWEST_WINDOWS * each <= panel.usual_length
    ]
    for window in fitting or [max(panel.usual_length // FEWEST_WINDOWS, 5) | 1]:
        contrasts = _contrasts(panel, values, window)
        spread = _spread(panel, contrasts, 1.25 * noise * np.sqrt(2 / window), window)
        limit = (
            SHIFT_LIMIT * spread * (1 + 2 * window / panel.lengths.clip(1) / np.sqrt(panel.count))
        )
        ratios = contrasts / panel.each(np.maximum(limit, LEAST_SHIFT * noise))
        points = peaks(ratios, panel.series)
        for point in points[np.argsort(-np.abs(ratios[points]), kind="stable")].tolist():
            own = found[panel.series[point]]
            if all(abs(each.point - point) > window for each in own):
                shift = _located(values, point, window, panel.bounds(point), ratios[point])
                own += [shift] if shift else []
    return sorted(each for own in found.values() for each in own)


def _spread(panel: Panel, contrasts: Floats, least: Floats, window: int) -> Floats:
    """A shift widens the spread of a series with few windows, which so leans on the others'."""
    excess = np.log(np.maximum(panel.spreads(contrasts), least)) - np.log(least)
    usual = np.median(excess[panel.lengths >= panel.usual_length])
    trust = panel.lengths / (panel.lengths + PRIOR_WINDOWS * window)
    return least * np.exp(usual + trust * (excess - usual))


def _contrasts(panel: Panel, values: Floats, window: int) -> Floats:
    """The median from each point on, less that before it, less what a trend would give."""
    half = window // 2
    medians = panel.level(values, window)
    steps = np.roll(panel.differences(medians, window), -half)
    before, after = (np.roll(steps, by) for by in (window, -window))
    before, after = (
        np.where(np.isnan(before), after, before),
        np.where(np.isnan(after), before, after),
    )
    trend = np.where(before * after > 0, np.where(abs(before) < abs(after), before, after), 0)
    return steps - trend.clip(np.minimum(steps, 0), np.maximum(steps, 0))


def _located(
    values: Floats, point: int, window: int, bounds: tuple[int, int], ratio: float
) -> Shift | None:
    """At the best place between the two levels. None if it does not last."""

    def levels(at: int, reach: int) -> tuple[float, float]:
        before, after = (
            values[max(at - reach, bounds[0]) : at],
            values[at : min(at + reach, bounds[1])],
        )
        return float(np.median(before)), float(np.median(after))

    low, high = max(point - window, bounds[0] + 1), min(point + window, bounds[1] - 1)
    if not bounds[0] < point < bounds[1] or low >= high:
        return None
    before, after = levels(point, window)
    near = values[low:high]
    point = low + int(np.r_[0, np.cumsum(np.abs(near - before) - np.abs(near - after))].argmin())
    reaches = (window, max(window // 4, 2), max(4 * window, (bounds[1] - bounds[0]) // LASTING))
    size, abrupt, lasting = (np.diff(levels(point, reach))[0] for reach in reaches)
    # A season that was already falling may hide a rise, and the other way round.
    if point - reaches[2] >= bounds[0]:
        half = reaches[2] // 2
        lasting = max(
            lasting, lasting - 2 * np.diff(levels(point - half, half))[0], key=size.__mul__
        )
    # What lasts only because the series ends too soon to tell is left to the other stretches.
    room = min(point - bounds[0], bounds[1] - point)
    if size * ratio <= 0 or min(abrupt / size, lasting / size) < 0.55 or room < window:
        return None
    return Shift(point, float(size), abs(float(ratio)))
