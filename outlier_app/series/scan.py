"""Stretches of a series, of any length, whose mean lies too far from zero."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.columns.cells import present, sample_of
from outlier_app.kernels.running import best_stretch, window_means
from outlier_app.predict.tails import Tails

from .panel import Panel

FALSE_ALARMS = 0.05  # to expect in a table, for each width and side
LEAST_LIMIT = 5.0  # in standard deviations
SAMPLE_POINTS = 100_000


class Stretch(NamedTuple):
    start: int
    stop: int
    ratio: float  # of its mean to the limit, with its sign


def limits_of(standard: Floats, tries: float, most: float) -> Floats:
    """Below and above: how far standardised values ordinarily reach in this many tries."""
    if len(sample := present(sample_of(standard, SAMPLE_POINTS))) < 5:
        return np.full(2, most)
    tails = Tails.fit(sample, 0.6)
    reach = -tails.scales * stdtrit(tails.degrees, min(FALSE_ALARMS / max(tries, 1), 0.01))
    return reach.clip(LEAST_LIMIT, most)


def over_limits(standard: Floats, limits: Floats) -> Floats:
    return standard / np.where(standard > 0, limits[1], limits[0])


def peaks(ratios: Floats, series: Ints) -> Ints:
    """The highest point of each run that is over the limit on one side."""
    over = np.flatnonzero(np.abs(ratios) >= 1)
    apart = (np.diff(over) > 1) | (np.diff(series[over]) > 0) | np.diff(ratios[over] > 0)
    runs = np.cumsum(np.r_[0, apart])[: len(over)]
    order = np.lexsort((-np.abs(ratios[over]), runs))
    return over[order[np.diff(runs[order], prepend=-1) > 0]]


def stretches(
    panel: Panel, values: Floats, by_width: Iterable[tuple[int, Floats]]
) -> list[Stretch]:
    """`by_width` gives, for the windows of each width, the ratios of their means to the limit."""
    found: dict[tuple[int, int], float] = {}
    signed = {True: values, False: -values}
    for width, ratios in by_width:
        for at in peaks(ratios, panel.series).tolist():
            ratio = float(ratios[at])
            ends = best_stretch(signed[ratio > 0], at, at + width, *panel.bounds(at))
            found[ends] = max(found.get(ends, 0), ratio, key=abs)

    def weight(each: Stretch) -> float:
        return abs(values[each.start : each.stop].sum()) / np.sqrt(each.stop - each.start)

    taken, kept = np.zeros(len(values), bool), []
    for each in sorted((Stretch(*ends, ratio) for ends, ratio in found.items()), key=weight)[::-1]:
        own = slice(each.start, each.stop)
        # A wide window also rises over a short stretch inside it, which is then all there is.
        if taken[own].any():
            rest = signed[each.ratio > 0][own][~taken[own]]
            if rest.sum() <= LEAST_LIMIT * np.sqrt(len(rest)):
                continue
        taken[own] = True
        kept.append(each)
    return kept


def standard_means(
    panel: Panel, values: Floats, width: int, suspect: Bools
) -> tuple[Floats, Floats]:
    """The windows' means over their spread, which neighbours that move together make wider.

    The second array has NaN for the windows with a suspect point, which the spread is free of too.
    """
    means = window_means(values, panel.starts, width)
    clean = means
    if suspect.any():
        clean = np.where(window_means(suspect * 1.0, panel.starts, width) > 0, np.nan, means)
    spread = panel.each(_cautious(panel, panel.spreads(clean), width))
    return means / spread, clean / spread


def lasting_means(panel: Panel, values: Floats, width: int) -> Floats:
    """Over a spread from changes between shorter windows, which a lasting change hardly widens."""
    short = max(width // 3, min(width, 8))
    changes = panel.differences(window_means(values, panel.starts, short), short)
    spread = panel.spreads(changes) * np.sqrt(short / width / 2)
    return window_means(values, panel.starts, width) / panel.each(_cautious(panel, spread, width))


def _cautious(panel: Panel, spreads: Floats, width: int) -> Floats:
    """Few windows say little of a spread, so a series is given no less than the others have."""
    least = max(np.median(spreads[panel.lengths >= panel.usual_length]), 1 / np.sqrt(width))
    return np.maximum(spreads, least) * (1 + 2 * width / panel.lengths.clip(1))
