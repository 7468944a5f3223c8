"""Re-rank the rows after the user has marked some as real outliers or as fine.

Each row starts with a belief that comes from its score. A Gaussian process then learns where that
belief is wrong: a real outlier should have 1, a fine row 0, and a random row is probably fine.
"""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels.spread import ColumnSpread
from outlier_app.kernels.threads import in_blocks

from .standing_out import height_of

TOP_BELIEF = 0.8  # below 1, so that rows like a real outlier can overtake the first row
CLEAR_HEIGHTS = 4.0  # a row this far above the others is a clear outlier
TREND = 0.3  # how much a mark says about rows that are odd in its direction, but less or more so
TREND_LIMIT = 3.0  # 10 standard deviations, once compressed: a trend is not followed beyond
BACKGROUND_ROWS = 100
MARK_NOISE = 0.1
BACKGROUND_NOISE = 3.0  # nobody has looked at these rows, so thirty weigh as much as one mark
MOST_MARKS = 1_000  # beyond this it learns from a sample of them
SPREAD_ROWS = 2_000
_BLOCK_ROWS = 8_192


def refined_scores(matrix: Floats, scores: Floats, marks: Mapping[int, bool], seed: int) -> Floats:
    """The same scores, shared out anew among the unmarked rows, so that a cut keeps its meaning.

    Rows marked real go above them all, and rows marked fine below.
    """
    if not marks:
        return scores
    marked = np.array(sorted(marks))
    real = np.array([bool(marks[row]) for row in marked])
    unmarked = np.delete(np.arange(len(scores)), marked)
    refined = np.empty(len(scores))
    if len(unmarked):
        beliefs = _beliefs(matrix, scores, marked, real, unmarked, np.random.default_rng(seed))
        places = rankdata(beliefs[unmarked], "max").astype(np.int64) - 1
        refined[unmarked] = _ladder(scores[unmarked])[places]
    low, middle, high, top = np.quantile(scores, [0, 0.5, 0.9, 1])
    for rows, edge, side in (marked[real], top, 1), (marked[~real], low, -1):
        step = max((high - middle) / 4, 1e-6 * abs(edge)) or 1e-6
        refined[rows] = edge + side * step * (1 + rankdata(side * scores[rows]) / len(marked))
    return refined


def _beliefs(
    matrix: Floats,
    scores: Floats,
    marked: Ints,
    real: Bools,
    unmarked: Ints,
    generator: np.random.Generator,
) -> Floats:
    def some(rows: Ints, most: int) -> Ints:
        return generator.choice(rows, min(most, len(rows)), replace=False)

    prior = _prior(scores)
    spread = ColumnSpread.of(matrix[some(np.arange(len(matrix)), SPREAD_ROWS)])
    background = some(unmarked, BACKGROUND_ROWS)
    used = some(np.arange(len(marked)), MOST_MARKS)
    examples = np.concatenate([background, marked[used]])
    targets = np.concatenate([np.zeros(len(background)), real[used]])
    noise = np.repeat([BACKGROUND_NOISE, MARK_NOISE], [len(background), len(used)])

    def points(rows: Floats) -> Floats:
        # Far out, rows are alike when they are odd in the same columns, by whatever amount.
        return np.arcsinh(spread.standardised(rows))

    anchors = points(matrix[examples])
    between = cdist(anchors, anchors, "cityblock")
    reach = np.median(between[between > 0]) if between.any() else 1.0
    directions = anchors.clip(-TREND_LIMIT, TREND_LIMIT)
    trend = TREND / matrix.shape[1]
    covariance = np.exp(-between / reach) + trend * directions @ directions.T + np.diag(noise)
    weights = np.linalg.solve(covariance, targets - prior[examples])
    slopes = trend * weights @ directions

    def correction(start: int, stop: int) -> Floats:
        rows = points(matrix[start:stop])
        likeness = np.exp(cdist(rows, anchors, "cityblock") / -reach)
        along = rows.clip(-TREND_LIMIT, TREND_LIMIT) * slopes
        # Sums, unlike BLAS products, are the same for equal rows.
        return (likeness * weights).sum(axis=1) + along.sum(axis=1)

    blocks = in_blocks(correction, len(matrix), _BLOCK_ROWS, "Learning from the marks")
    return prior + np.concatenate(blocks)


def _prior(scores: Floats) -> Floats:
    """Mostly how far a row stands out; its rank keeps the order where that levels off."""
    with np.errstate(over="ignore"):
        heights = (scores - np.median(scores)).clip(0) / height_of(scores)
    by_rank = 1 - np.log(rankdata(-scores)) / np.log(len(scores))
    return TOP_BELIEF * (3 * np.tanh(heights / CLEAR_HEIGHTS) + by_rank) / 4


def _ladder(scores: Floats) -> Floats:
    """Ascending, with ties parted in their last digits so that they can carry a new order."""
    ordered = np.sort(scores)
    from_top_of_tie = np.searchsorted(ordered, ordered, side="right") - np.arange(len(ordered)) - 1
    return np.sort(ordered - from_top_of_tie * 4 * np.spacing(np.abs(ordered) + 1e-100))
