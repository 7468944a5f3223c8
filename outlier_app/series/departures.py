"""Spikes and dips of any length: where a series leaves its running median."""

from collections.abc import Iterator

import numpy as np

from outlier_app.arrays import Bools, Floats

from .episodes import DIP, SPIKE
from .panel import Panel
from .remainder import Found, Remainder
from .scan import Stretch, limits_of, over_limits, standard_means, stretches

WIDTHS = (1, 3, 8, 20, 50, 125, 312, 780, 1950)  # in points
MOST_FOR_A_POINT, MOST_FOR_A_STRETCH = 25.0, 7.0  # limits, in standard deviations
SUSPECT = 4.0  # likewise
WANDERING = (1.5, 4.5)  # in a level's usual moves: for one that returns, and for a random walk
SUSTAINED = 8  # points


def find_departures(
    rest: Remainder, window: int, level: Floats, spread: Floats, least: Floats
) -> Iterator[Found]:
    """`least` is the smallest mean departure to report, for each series."""
    panel, residuals, doubt = rest.panel, rest.values - level, _doubt(rest, window, level)
    standard = np.where(rest.odd, 0, residuals - residuals.clip(-doubt, doubt)) / spread
    suspect = _suspect(panel, standard)
    known = np.where(rest.odd | rest.at_floor | suspect, np.nan, standard)
    limits = limits_of(known, len(known), MOST_FOR_A_POINT)
    suspect |= np.abs(over_limits(standard, limits)) > 1
    # One spike must not carry a wide window.
    clipped = standard.clip(-0.7 * limits[0], 0.7 * limits[1])

    def ratios_at(width: int) -> Floats:
        if width == 1:
            ratios = over_limits(standard, limits)
        else:
            means, clean = standard_means(panel, clipped, width, suspect)
            most = MOST_FOR_A_STRETCH + np.log10(panel.count)
            ratios = over_limits(means, limits_of(clean, len(means) / width, most))
        centred = rest.ratios[width // 2 :]
        np.fmax(centred, np.abs(ratios[: len(centred)]), out=centred)
        return ratios

    widest = max(min(window / 2.8, panel.usual_length / 7), 1)
    by_width = ((width, ratios_at(width)) for width in WIDTHS if window / 60 <= width <= widest)
    for each in stretches(panel, standard, by_width):
        points, series = np.arange(each.start, each.stop), int(panel.series[each.start])
        strength = max(abs(each.ratio), np.abs(over_limits(standard[points], limits)).max())
        if abs(residuals[points].mean()) >= max(least[series], _wandering(rest, each)):
            rest.repair(points, level[points])
            one_sided = np.mean(residuals[points] * each.ratio > 0) > 0.9
            rest.sustained[points] |= len(points) >= SUSTAINED and one_sided
            yield Found(SPIKE if each.ratio > 0 else DIP, points, strength, series)


def _wandering(rest: Remainder, stretch: Stretch) -> float:
    """How far the series' level may wander in the time of this stretch, beyond its noise."""
    (low, high), lag = rest.panel.bounds(stretch.start), stretch.stop - stretch.start
    before = rest.values[max(low, stretch.start - 2000) : stretch.start]
    parts = before, rest.values[stretch.stop : min(high, stretch.stop + 2000)]
    if lag < 3 or sum(max(len(each) - lag, 0) for each in parts) < 2 * lag:
        return 0
    longest = max(sum(map(len, parts)) // 8, lag)
    near, own, far = (
        1.5 * np.median(np.abs(np.concatenate([each[by:] - each[:-by] for each in parts])))
        for by in (1, lag, longest)
    )
    # A random walk has no level to return to: its changes grow with the root of the time.
    likeness = far / (near * np.sqrt(longest) or 1)
    return float(np.sqrt(max(own**2 - near**2, 0)) * np.interp(likeness, [0.3, 0.45], WANDERING))


def _suspect(panel: Panel, standard: Floats) -> Bools:
    """Points in a row on one side, which must not lengthen the tails that they are judged by."""
    width, suspect = 5, np.zeros(len(standard), bool)
    means = standard_means(panel, standard.clip(-3, 3), width, suspect)[0]
    firsts = np.flatnonzero(np.abs(means) > SUSPECT)
    suspect[(firsts[:, None] + np.arange(width)).ravel()] = True
    return suspect


def _doubt(rest: Remainder, window: int, level: Floats) -> Floats:
    """How far a running median may be off where the level bends, and more so at the ends."""
    panel, lengths, half = rest.panel, np.diff(rest.starts), window // 2
    bends = panel.each(panel.spreads(panel.differences(panel.differences(level, half), half)))
    places = np.arange(len(level)) - np.repeat(rest.starts[:-1], lengths)
    from_end = np.minimum(places, np.repeat(lengths - 1, lengths) - places)
    return bends * np.maximum(1.65 - 3 / window * from_end, 0.15)
