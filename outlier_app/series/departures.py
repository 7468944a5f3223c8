"""Spikes and dips of any length: where a series leaves its running median."""

from collections.abc import Iterator

import numpy as np

from outlier_app.arrays import Floats

from .episodes import DIP, SPIKE
from .remainder import Found, Remainder
from .scan import limits_of, over_limits, standard_means, stretches

WIDTHS = (1, 3, 8, 20, 50, 125, 312, 780, 1950)  # in points
MOST_FOR_A_POINT, MOST_FOR_A_STRETCH = 25.0, 7.0  # limits, in standard deviations
SUSTAINED = 8  # points


def find_departures(
    rest: Remainder, window: int, level: Floats, spread: Floats, least: Floats
) -> Iterator[Found]:
    """`least` is the smallest mean departure to report, for each series."""
    panel, residuals, doubt = rest.panel, rest.values - level, _doubt(rest, window, level)
    standard = np.where(rest.odd, 0, residuals - residuals.clip(-doubt, doubt)) / spread
    known = np.where(rest.odd | rest.at_floor, np.nan, standard)
    limits = limits_of(known, len(known), MOST_FOR_A_POINT)
    # One spike must not carry a wide window.
    clipped = standard.clip(-0.7 * limits[0], 0.7 * limits[1])

    def ratios_at(width: int) -> Floats:
        if width == 1:
            ratios = over_limits(standard, limits)
        else:
            means = standard_means(panel, clipped, width)
            most = MOST_FOR_A_STRETCH + np.log10(panel.count)
            ratios = over_limits(means, limits_of(means, len(means) / width, most))
        centred = rest.ratios[width // 2 :]
        np.fmax(centred, np.abs(ratios[: len(centred)]), out=centred)
        return ratios

    widest = max(min(window / 2.8, panel.usual_length / 8), 1)
    by_width = ((width, ratios_at(width)) for width in WIDTHS if window / 60 <= width <= widest)
    for each in stretches(panel, standard, by_width):
        points, series = np.arange(each.start, each.stop), int(panel.series[each.start])
        if abs(residuals[points].mean()) >= least[series]:
            rest.repair(points, level[points])
            one_sided = np.mean(residuals[points] * each.ratio > 0) > 0.9
            rest.sustained[points] |= len(points) >= SUSTAINED and one_sided
            strength = max(abs(each.ratio), np.abs(over_limits(standard[points], limits)).max())
            yield Found(SPIKE if each.ratio > 0 else DIP, points, strength, series)


def _doubt(rest: Remainder, window: int, level: Floats) -> Floats:
    """How far a running median may be off where the level bends, and more so at the ends."""
    panel, lengths, half = rest.panel, np.diff(rest.starts), window // 2
    bends = panel.each(panel.spreads(panel.differences(panel.differences(level, half), half)))
    places = np.arange(len(level)) - np.repeat(rest.starts[:-1], lengths)
    from_end = np.minimum(places, np.repeat(lengths - 1, lengths) - places)
    return bends * np.maximum(1.65 - 3 / window * from_end, 0.15)
