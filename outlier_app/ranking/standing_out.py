"""Count the rows that stand out from the rest. docs/auto.md has the method.

Values are measured in heights: the median is at 0 and the 90th percentile at 1. Above that, chance
is taken to thin out exponentially, and what counts is the surplus of rows over chance.
"""

import numpy as np
from scipy.special import ndtri

from outlier_app.arrays import Floats, Ints
from outlier_app.kernels.spread import ColumnSpread, usual_sizes

MOST_SHARE = 0.25  # more rows than this are a part of the table, not exceptions to it
HANDFUL = 20  # so many rows can be outliers even where they are over a tenth of the table
AUTO_HEIGHTS = (1.0, 1.3)  # auto's scores are standardised: on noise their height is about 1.3
DEVIATIONS = 2.75  # a surplus is certain by as much as it exceeds this much Poisson noise
PRICE = 1.7  # flagging goes on while rows are this many times as frequent as by chance,
GROWTH = 1.5  # and up to this many times the certain surplus
FAR = 4.0  # in heights of distance from the median: about 5 standard deviations of normal data
SKEW_ROOM = 1.15  # distances are skewed, so their height is a little more than a normal's would be
SAMPLE_ROWS = 2_000


def count_high_scores(scores: Floats, columns: int, standardised: bool) -> int:
    """`standardised` says that these are auto's scores, whose tail on noise is known."""
    median, quartile, high = _percentiles(scores)
    decay = (1 + 1 / columns) / 3  # distances in few columns have longer tails
    unit = _unmasked_height(scores)
    if standardised:
        unit = float(np.clip(unit, *AUTO_HEIGHTS))
    elif quartile:
        # Scores that already fan out below the 90th percentile will go on doing so above it.
        decay *= np.clip(high / quartile / 2, 1, 1.5) ** 2
    levels, counts = _levels(scores[scores > median + unit], MOST_SHARE * len(scores))
    if not len(levels):
        return 0

    def by_chance(unit: float) -> Floats:
        with np.errstate(over="ignore"):
            return 0.1 * len(scores) * np.exp((1 - (levels - median) / unit) / decay)

    at_most = by_chance(unit * _doubt(len(scores)))
    certain = round((counts - at_most - DEVIATIONS * np.sqrt(at_most)).max())
    if certain < 1:
        return 0
    gains = np.where(counts <= GROWTH * certain, counts - PRICE * by_chance(unit), -np.inf)
    return int(counts[gains.argmax()])


def count_far_leaders(scores: Floats, matrix: Floats) -> int:
    """How many of the top rows to flag because they lie far out, however close their scores.

    A bounded score cannot show how far a row is. This takes the longest lead of the ranking in
    which far rows outnumber the others; a tie counts as its farthest row.
    """
    levels, counts = _levels(scores, len(scores) / 2)
    if not len(levels):
        return 0
    last = max(0, int(np.searchsorted(counts, SAMPLE_ROWS)) - 1)
    leaders = np.flatnonzero(scores >= levels[last])
    leaders = leaders[np.argsort(-scores[leaders])]
    sample = matrix[np.random.default_rng(0).permutation(len(matrix))[:SAMPLE_ROWS]]
    median = np.median(sample, axis=0)
    spread = ColumnSpread(median, usual_sizes(sample - median))
    usual, distances = (
        np.linalg.norm(spread.standardised(rows), axis=1) for rows in (sample, matrix[leaders])
    )
    far = distances > np.median(usual) + FAR * _unmasked_height(usual) * _doubt(len(usual))
    far_ties = np.logical_or.reduceat(far, np.append(0, counts[:last]))
    lead = np.cumsum(np.where(far_ties, 1, -1))
    return int(counts[lead.argmax()]) if lead.max() > 0 else 0


def height_of(values: Floats) -> float:
    """From the median to the 90th percentile; never zero, and never mere rounding."""
    median, _, height = _percentiles(values)
    above = values[values > median] - median
    if not height and len(above):
        height = float(np.median(above)) * len(above) / len(values)
    return max(height, 1e-9 * abs(median)) or 1.0


def _unmasked_height(values: Floats) -> float:
    """In a small table the 90th percentile may be an outlier, so a lower one has its say too."""
    height = height_of(values)
    share = 1 - min(MOST_SHARE, HANDFUL / len(values))
    if share >= 0.9:
        return height
    median, lower = np.quantile(values, [0.5, share], method="lower")
    implied = SKEW_ROOM * (lower - median) * ndtri(0.9) / ndtri(share)
    return float(np.clip(implied, height / (2 * FAR), height))


def _doubt(rows: int) -> float:
    """The factor by which a height measured on so few rows may be too low."""
    return 1 + 5 / max(1, rows - 3)


def _percentiles(values: Floats) -> tuple[float, float, float]:
    """The median, and how far above it the 75th and the 90th lie."""
    median, quartile, high = np.quantile(values, [0.5, 0.75, 0.9], method="lower").tolist()
    return median, quartile - median, high - median


def _levels(scores: Floats, most_rows: float) -> tuple[Floats, Ints]:
    """The highest distinct scores, descending, and the number of rows at or above each."""
    levels, sizes = np.unique(scores, return_counts=True)
    counts = np.cumsum(sizes[::-1])
    kept = counts <= max(1, most_rows)
    return levels[::-1][kept], counts[kept]
