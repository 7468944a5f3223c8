"""Runs of one value that are too long for chance, as from a frozen sensor or a closed shop."""

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats

from .panel import Panel
from .scan import Stretch

SHORTEST = 3
BY_CHANCE = 0.002  # such runs to expect in a table
HABIT = 3  # a series with this many other runs, a third as long or more, is like that


def stuck_runs(panel: Panel, values: Floats) -> list[Stretch]:
    starts = np.flatnonzero(panel.differences(values) != 0)
    lengths, series = np.diff(starts, append=len(values)), panel.series[starts]
    if lengths.max(initial=0) < SHORTEST:
        return []
    # How readily other runs go on: those of its series, or those of its own value if more so.
    by_value = pd.factorize(pd.factorize(values[starts])[0] * panel.count + series)[0]
    long = np.flatnonzero(lengths >= SHORTEST)
    chances = []
    for keys, prior in ((series, 0.5), (by_value, 0.0)):
        points = np.bincount(keys, lengths.clip(max=SHORTEST))[keys[long]] - SHORTEST
        runs = np.bincount(keys)[keys[long]] - 1
        chances.append((points - runs + prior) / (points + 4))
    needed = np.log(BY_CHANCE / len(values)) / np.log(np.maximum(*chances).clip(1e-4, 0.999))
    # A smooth series lingers where it turns, so repeats come together more than chance would have.
    ratios = (lengths[long] - 1) / needed / (1 + np.maximum(*chances) * 3)
    found = []
    for at, ratio in zip(long[ratios >= 1].tolist(), ratios[ratios >= 1].tolist(), strict=True):
        own = lengths[slice(*np.searchsorted(series, [series[at], series[at] + 1]))]
        alike = np.sum(own >= max(lengths[at] / 3, SHORTEST)) - 1
        if alike < HABIT and lengths[at] < own.sum() / 2:
            found.append(Stretch(int(starts[at]), int(starts[at] + lengths[at]), ratio))
    return found
