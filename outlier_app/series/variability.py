"""Stretches in which a series varies much more than usual, or much less."""

from collections.abc import Iterator

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.kernels.running import window_means

from .episodes import VARIABILITY
from .panel import Panel
from .remainder import Found, Remainder
from .scan import Stretch, lasting_means, over_limits, stretches

VARIABILITY_LIMIT = 5.5  # in standard deviations
LEAST_FACTOR, BRIEF_FACTOR = 2.0, 2.5  # by which the noise must change, for long or briefly
FIRST_WIDTH = 16
USUAL_CHANGES = 5  # a series with more is like that


def find_variability(rest: Remainder) -> Iterator[Found]:
    """A long change also sets the noise that later steps judge by."""
    panel, changes = rest.panel, rest.changes()
    spread = np.maximum(panel.each(panel.spreads(changes)), rest.least) + 1e-300
    found = _stretches(panel, changes / spread)
    counts = np.bincount([panel.series[each.start] for each, _ in found], minlength=panel.count)
    for each, factor in found:
        series, (low, high) = int(panel.series[each.start]), panel.bounds(each.start)
        points, edge = np.arange(each.start, each.stop), (high - low) // 20
        from_start, to_end = each.start - low <= edge, high - each.stop <= edge
        if not (brief := len(points) < (high - low) / 6 and not from_start and not to_end):
            rest.factors[points] *= factor
        if counts[series] > USUAL_CHANGES or (brief and factor < BRIEF_FACTOR):
            continue
        # A change that lasts is reported where it happens.
        if from_start:
            points, factor = points[-1:], 1 / factor
        elif to_end:
            points = points[:1]
        yield Found(VARIABILITY, points, abs(each.ratio), series, factor)
    if found:  # where most of a series has changed, the factors would count that twice
        rest.factors /= panel.each(panel.means(rest.factors))


def _stretches(panel: Panel, changes: Floats) -> list[tuple[Stretch, float]]:
    """Stretches in which the standardised changes are larger or smaller, with the factor."""
    sizes = np.log(np.abs(changes).clip(max=8) + 0.25)
    counted = ~np.isnan(sizes)
    usual = panel.means(np.nan_to_num(sizes)) / panel.means(counted).clip(1e-9)
    sizes = np.where(counted, sizes - panel.each(usual), 0) / 0.6  # 0.6 is their spread in noise
    sizes -= counted * panel.each(panel.medians(window_means(sizes, panel.starts, FIRST_WIDTH), 8))
    widths = FIRST_WIDTH * 3 ** np.arange(6)
    limits = np.full(2, VARIABILITY_LIMIT + np.log10(panel.count) / 3)
    by_width = (
        (width, over_limits(lasting_means(panel, sizes, width), limits))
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
