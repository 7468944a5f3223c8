"""What the series of a panel do together, as in bad weather or on a holiday."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .departures import find_departures
from .episodes import MANY, SPIKE
from .panel import Panel
from .remainder import USUAL_WINDOW, Found, Remainder

FEWEST_SERIES, FEWEST_MOMENTS = 4, 12
LEAST_SPREAD = 0.3  # however many series agree, it must show in a single one


def find_common(rest: Remainder) -> Iterator[Found]:
    """Their median at each moment is searched as a series of its own, and then taken out."""
    panel = rest.panel
    if panel.count < FEWEST_SERIES:
        return
    slots, moments = pd.factorize(panel.slots, sort=True)
    counts = np.bincount(slots)
    if len(moments) < FEWEST_MOMENTS or np.median(counts) < FEWEST_SERIES:
        return
    level = panel.level(rest.values, USUAL_WINDOW, rest.starts)
    spread = rest.spread(rest.values - level)
    standard = (rest.values - level) / spread
    common = pd.Series(standard).groupby(slots).median().to_numpy() * (counts >= FEWEST_SERIES)
    single, ones = Panel.single(moments * panel.step, panel.step), np.ones(len(common))
    own = Remainder(single, common, ones == 0, LEAST_SPREAD * ones, ones)
    found = list(find_departures(own, USUAL_WINDOW, 0 * ones, own.spread(common), np.zeros(1)))

    shared = np.where(own.odd, 0, common)[slots]
    # Independent series have a median too, which is only noise.
    if (trust := 1 - 3 / np.median(counts) / max(np.mean(shared**2), 1e-9)) > 0:
        loadings = panel.sums(standard.clip(-3, 3) * shared) / panel.sums(shared**2).clip(1e-9)
        rest.take_out(trust * panel.each(loadings.clip(0, 1.5)) * shared * spread)
    for each in found:
        points = np.flatnonzero((slots >= each.points[0]) & (slots <= each.points[-1]))
        moves = pd.Series(standard[points] * (1 if each.kind == SPIKE else -1))
        by_series = moves.groupby(panel.series[points]).transform("mean").to_numpy()
        # A group that went on as usual is not part of it.
        if len(points := points[by_series > min(2, np.abs(common[each.points]).mean() / 2)]):
            rest.repair(points, level[points])
            groups = len(np.unique(panel.series[points]))
            yield Found(each.kind, points, each.strength, MANY, groups=groups)
