"""One column of a panel: what to expect at each point, and the episodes that depart from it.

The rhythms, the drift, the level shifts and what all series do together are taken out in turn. What
is left is compared with running medians, from the longest to the shortest.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.phrases import DAY

from .common import find_common
from .departures import MOST_FOR_A_STRETCH, find_departures
from .episodes import SHIFT, STUCK, VARIABILITY, Episode
from .panel import Panel
from .power import Power
from .remainder import USUAL_WINDOW, Found, Remainder
from .rhythm import WEEK, Cycle, Noise, Rhythm, closing_times, fit_rhythms
from .shifts import find_shifts
from .stuck import stuck_runs
from .variability import find_variability

FLOOR_SHARE = 0.1  # a lowest value that is this common says nothing of the noise
ABOVE_WANDERING = 3.0  # a departure from a short level must be large beside that level's own moves


@dataclass(frozen=True, eq=False)
class Analysis:
    """Arrays are by point and on the scale of `power`, unless they say otherwise."""

    panel: Panel
    power: Power
    rhythms: list[Rhythm]
    noise: Noise
    closing: Rhythm | None
    floors: Floats  # by series: its lowest value if that is common, or NaN
    left: Floats  # the values without the rhythms
    centres: Floats
    spreads: Floats
    ratios: Floats  # to the limit
    ordinary: Bools  # in no episode, and not idle
    episodes: list[Episode]


def analyse(
    panel: Panel,
    values: Floats,
    precision: float,
    cycles: list[Cycle],
    categories: Mapping[str, Floats],
) -> Analysis:
    lags = [round(each.length / panel.step) for each in cycles if each.length in (DAY, WEEK)]
    lags = [1, *(lag for lag in lags if 2 * lag < panel.usual_length)]
    power = Power.fit(panel, values, precision, lags)
    bent = power.apply(values)
    rhythms, added = fit_rhythms(panel, bent, cycles, categories)
    left = bent - added
    rough = panel.level(left, USUAL_WINDOW) + added

    lowest = np.minimum.reduceat(np.r_[bent, np.inf], panel.starts[:-1])
    floor_shares = panel.means(bent == panel.each(lowest))
    floors = np.where(floor_shares >= FLOOR_SHARE, lowest, np.nan)
    at_floor = bent == panel.each(floors)
    closing = closing_times(panel, at_floor, cycles)
    idle = at_floor & is_idle(closing, panel.series, panel.times, rough - bent, added)
    stuck = [at for at in stuck_runs(panel, values) if not idle[at.start : at.stop].all()]
    kept = ~idle
    for each in stuck:
        kept[each.start : each.stop] = False
    places = np.flatnonzero(kept := kept | (not kept.any()))

    noise = Noise.fit(panel, np.where(kept & ~at_floor, bent - rough, np.nan), cycles)
    rounding = precision / 2 * power.slope(power.invert(rough[kept]))
    part = panel.take(kept)
    rest = Remainder(part, left[kept], at_floor[kept], rounding, noise.at(part.times))
    searched, *fitted = _search(rest)
    nearest = _nearest_kept(panel, kept)
    centres, spreads, ratios = (each[nearest] for each in (*fitted, rest.ratios))
    centres = np.where(idle, bent, centres + added)

    found = [each._replace(points=places[each.points]) for each in searched]
    for each in stuck:
        points = np.arange(each.start, each.stop)
        off = np.median(np.abs(bent[points] - centres[points]) / spreads[points])
        strength = max(each.ratio**0.25, off / MOST_FOR_A_STRETCH)
        found.append(Found(STUCK, points, strength, int(panel.series[each.start])))
    episodes = [_episode(each, panel, power, centres) for each in found]
    ordinary = kept & ~rest.odd[nearest]
    fits = (left, centres, spreads, ratios * kept, ordinary)
    return Analysis(panel, power, rhythms, noise, closing, floors, *fits, episodes)


def is_idle(
    closing: Rhythm | None, series: Ints, times: Floats, short: Floats, added: Floats
) -> Bools:
    """Whether the rhythm explains a point at the floor, as on a shop's Sunday.

    Such a point shows nothing of the level. It falls `short` of its centre, of which the rhythms
    have `added` a part.
    """
    return (short < -added / 3) | (closing is not None and closing.at(series, times, {}) > 0)


def _search(rest: Remainder) -> tuple[list[Found], Floats, Floats]:
    """What is odd, and each point's centre and spread."""
    panel = rest.panel
    rest.take_out(_drift(panel, rest.values))
    found = [*find_shifts(rest), *find_common(rest), *find_variability(rest)]
    best, longer = np.inf, None
    for window in rest.windows[::-1]:
        level = panel.level(rest.values, window, rest.starts)
        spread = rest.spread(rest.values - level)
        # The band follows the longest level that a shorter one does not much improve on.
        size = np.log(panel.means(spread)[panel.lengths > 0]).mean()
        if longer is None or size < best - 0.2 or window == USUAL_WINDOW:
            best, centres, spreads = size, level + rest.taken_out, spread
        wandering = np.zeros(panel.count) if longer is None else panel.spreads(level - longer)
        found += find_departures(rest, window, level, spread, ABOVE_WANDERING * wandering)
        longer = level
    # Noise explains the spikes within it, but not a sustained departure.
    found = [
        at for at in found if at.kind != VARIABILITY or rest.sustained[at.points].mean() < 0.15
    ]
    return found, np.where(rest.odd, rest.expected, centres), spreads


def _drift(panel: Panel, values: Floats) -> Floats:
    """On a steady slope a running median would be the values themselves."""
    lag = max(panel.usual_length // 8, 1)
    slopes = panel.differences(values, lag) / panel.differences(panel.times, lag).clip(panel.step)
    slope = panel.medians(slopes, lag // 16 + 1)
    return panel.each(slope) * (panel.times - panel.each(panel.means(panel.times)))


def _nearest_kept(panel: Panel, kept: Bools) -> Ints | slice:
    """For each point, the place among the kept ones of the last before it, or of the first."""
    if kept.all():
        return slice(None)
    counts = np.r_[0, np.cumsum(kept)]
    return np.maximum(counts[1:] - 1, panel.each(counts[panel.starts[:-1]])).clip(0, counts[-1] - 1)


def _episode(found: Found, panel: Panel, power: Power, centres: Floats) -> Episode:
    times, own, change = panel.times[found.points], centres[found.points], found.change
    if found.kind == SHIFT:
        change = float(power.invert(own + change)[0] - power.invert(own)[0])
    rows, span = panel.rows[found.points], (float(times.min()), float(times.max()))
    fields = (found.kind, found.series, rows, power.invert(own), found.strength)
    return Episode(*fields, *span, change, found.groups)
