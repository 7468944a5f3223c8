"""Spikes and dips that a series has so often, or so regularly, that they are part of it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.phrases import DAY

from .episodes import DIP, SPIKE, Episode
from .panel import Panel
from .rhythm import WEEK

ALIKE = 0.8  # another is like it from this share of its size
MOST_ALIKE = 8
BUSY = 0.02  # the share of a series' points in such episodes, from which they may be a habit
JITTER = 0.015  # of a day or a week, by which a regular job may move
FEWEST_TURNS = 4


def without_habits(episodes: list[Episode], values: Floats, panel: Panel) -> Iterator[Episode]:
    """`values` are by row."""
    by_kind = defaultdict(list)
    for each in episodes:
        by_kind[each.series, each.kind].append(each)
    for (series, kind), own in by_kind.items():
        if kind not in (SPIKE, DIP) or len(own) < FEWEST_TURNS:
            yield from own
            continue
        sizes, areas = np.array(
            [
                (at.max(), at.sum())
                for at in (np.abs(values[each.rows] - each.expected) for each in own)
            ]
        ).T
        starts, ordered = np.array([each.start for each in own]), np.sort(sizes)
        busy = series >= 0 and sum(len(each.rows) for each in own) > BUSY * panel.lengths[series]
        # Among many, the very largest still deserve a look, and so does the one that began them.
        habitual = (len(own) - np.searchsorted(ordered, ALIKE * sizes) > MOST_ALIKE) & busy
        habitual &= (areas < np.sort(areas)[-2]) & (sizes < ordered[-1])
        habitual[np.argmax(sizes >= ordered[-1] / 2)] = False
        for length in (DAY, WEEK):
            turns = np.ptp(panel.times) / length
            if length > 2 * panel.step and len(own) >= max(turns / 2, FEWEST_TURNS):
                habitual |= _turns_with_one(starts, sizes, length) >= max(turns / 2, FEWEST_TURNS)
        yield from (each for each, usual in zip(own, habitual, strict=True) if not usual)


def _turns_with_one(starts: Floats, sizes: Floats, length: float) -> Floats:
    """For each episode, how many others of its size begin at its time of the day or week."""
    phases = starts % length / length
    order = np.argsort(phases)
    around = np.r_[phases[order] - 1, phases[order], phases[order] + 1]
    lows, highs = np.searchsorted(around, [phases - JITTER, phases + JITTER])
    tiled = np.tile(sizes[order], 3)
    pairs = zip(lows, highs, sizes, strict=True)
    return np.array([np.sum(tiled[low:high] >= ALIKE * size) for low, high, size in pairs])
