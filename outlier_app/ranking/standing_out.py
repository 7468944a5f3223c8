"""Count the rows that stand out from the rest. docs/auto.md has the method.

Scores are measured in heights: the median is 0 and the 90th percentile 1. Above that, noise is
modelled with an exponential tail, and the excess of rows over that model is flagged.
"""

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.far_rows import SAMPLE_ROWS, are_far
from outlier_app.kernels.spread import height_margin, robust_height

MAX_SHARE = 0.25  # of the rows
STANDARDISED_HEIGHTS = (1.0, 1.3)  # on noise, standardised scores have a height of about 1.3
POISSON_DEVIATIONS = 2.75  # Poisson standard deviations to subtract from the excess count
MIN_LIFT = 1.7  # rows are flagged while they are this many times as frequent as in noise
MAX_EXCESS_MULTIPLE = 1.5  # the most rows to flag, as a multiple of the excess count


def count_high_scores(scores: Floats, columns: int, standardised: bool) -> int:
    """`standardised` scores have a known height and tail on noise."""
    median, quartile, high = np.quantile(scores, [0.5, 0.75, 0.9], method="lower").tolist()
    decay = (1 + 1 / columns) / 3  # distances in few columns have longer tails
    unit = robust_height(scores)
    if standardised:
        unit = float(np.clip(unit, *STANDARDISED_HEIGHTS))
    elif quartile > median:
        # Scores with a heavy tail below the 90th percentile have one above it too.
        decay *= np.clip((high - median) / (quartile - median) / 2, 1, 1.5) ** 2
    levels, counts = _levels(scores[scores > median + unit], MAX_SHARE * len(scores))
    if not len(levels):
        return 0

    def expected(unit: float) -> Floats:
        with np.errstate(over="ignore"):
            return 0.1 * len(scores) * np.exp((1 - (levels - median) / unit) / decay)

    at_most = expected(unit * height_margin(len(scores)))
    excess = round((counts - at_most - POISSON_DEVIATIONS * np.sqrt(at_most)).max())
    if excess < 1:
        return 0
    gains = counts - MIN_LIFT * expected(unit)
    return int(counts[np.where(counts <= MAX_EXCESS_MULTIPLE * excess, gains, -np.inf).argmax()])


def count_far_rows(scores: Floats, matrix: Floats) -> int:
    """The length of the top of the ranking in which far rows most outnumber the others.

    Rows with tied scores count once, as far if any of them is.
    """
    levels, counts = _levels(scores, len(scores) / 2)
    if not len(levels):
        return 0
    last = max(0, int(np.searchsorted(counts, SAMPLE_ROWS)) - 1)
    top = np.flatnonzero(scores >= levels[last])
    far = are_far(matrix, top[np.argsort(-scores[top])])
    far_ties = np.logical_or.reduceat(far, np.append(0, counts[:last]))
    balance = np.cumsum(np.where(far_ties, 1, -1))
    return int(counts[balance.argmax()]) if balance.max() > 0 else 0


def _levels(scores: Floats, most_rows: float) -> tuple[Floats, Ints]:
    """The highest distinct scores, descending, and the number of rows at or above each."""
    levels, sizes = np.unique(scores, return_counts=True)
    counts = np.cumsum(sizes[::-1])
    kept = counts <= max(1, most_rows)
    return levels[::-1][kept], counts[kept]
