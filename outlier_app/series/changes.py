"""Lasting changes of a series: in its level, and in how much it varies."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Floats

from .panel import Panel
from .scan import Stretch, over_limits, peaks, standard_means, stretches

SHIFT_LIMIT = 5.5  # in standard deviations of the difference between adjacent windows
LEAST_SHIFT = 1.0  # in standard deviations of the noise
LASTING = 10  # most of a shift must hold for this part of its series, on either side
FEWEST_WINDOWS = 6
VARIABILITY_LIMIT = 5.5
LEAST_FACTOR = 2.0  # by which the noise must grow or shrink
FIRST_WIDTH = 16


class Shift(NamedTuple):
    point: int  # the first at the new level
    size: float
    ratio: float  # to the limit


def find_shifts(panel: Panel, values: Floats, noise: Floats, windows: list[int]) -> list[Shift]:
    """In the order of their points. `noise` is each series' spread from one point to the next."""
    found: dict[int, list[Shift]] = defaultdict(list)
    fitting = [each for each in windows if FEWEST_WINDOWS * each <= panel.usual_length]
    for window in fitting or [max(panel.usual_length // FEWEST_WINDOWS, 5) | 1]:
        contrasts = _contrasts(panel, values, window)
        spread = np.maximum(panel.spreads(contrasts), 1.25 * noise * np.sqrt(2 / window))
        limit = SHIFT_LIMIT * spread * (1 + 2 * window / panel.lengths.clip(1))
        ratios = contrasts / panel.each(np.maximum(limit, LEAST_SHIFT * noise))
        points = peaks(ratios, panel.series)
        for point in points[np.argsort(-np.abs(ratios[points]), kind="stable")].tolist():
            own = found[panel.series[point]]
            if all(abs(each.point - point) > window for each in own):
                shift = _located(values, point, window, panel.bounds(point), ratios[point])
                own += [shift] if shift else []
    return sorted(each for own in found.values() for each in own)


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
    # What lasts only because the series ends too soon to tell is left to the other stretches.
    room = min(point - bounds[0], bounds[1] - point)
    if size * ratio <= 0 or min(abrupt / size, lasting / size) < 0.55 or room < window:
        return None
    return Shift(point, float(size), abs(float(ratio)))


def find_variability(panel: Panel, changes: Floats) -> list[tuple[Stretch, float]]:
    """Stretches in which the standardised changes are larger or smaller, with the factor."""
    sizes = np.log(np.abs(changes).clip(max=8) + 0.25)
    counted = ~np.isnan(sizes)
    usual = panel.means(np.nan_to_num(sizes)) / panel.means(counted).clip(1e-9)
    sizes = np.where(counted, sizes - panel.each(usual), 0) / 0.6  # 0.6 is their spread in noise
    widths = FIRST_WIDTH * 3 ** np.arange(6)
    limits = np.full(2, VARIABILITY_LIMIT + np.log10(panel.count) / 3)
    by_width = (
        (width, over_limits(standard_means(panel, sizes, width, by_changes=True), limits))
        for width in widths[widths * 4 <= panel.usual_length].tolist()
    )
    found = []
    for each in stretches(panel, sizes, by_width):
        low, high = panel.bounds(each.start)
        inside = changes[each.start : each.stop]
        outside = np.r_[changes[low : each.start], changes[each.stop : high]]
        if min(len(inside), len(outside)) >= FIRST_WIDTH / 2:
            own, other = (np.nanmedian(np.r_[0.01, np.abs(at)]) + 0.05 for at in (inside, outside))
            found += [(each, own / other)] * bool(max(own / other, other / own) >= LEAST_FACTOR)
    return found
