"""Re-rank the rows after the user has marked some as real outliers or as fine.

Each row's score gives it a prior. A Gaussian process on the columns then corrects the prior toward
1 near real outliers, 0 near fine rows and, weakly, 0 near random rows.
"""

from collections.abc import Mapping

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels.spread import ColumnSpread, height_of
from outlier_app.kernels.threads import map_rows

MAX_PRIOR = 0.8  # below 1, so that rows like a real outlier can overtake the first row
CLEAR_HEIGHTS = 4.0  # the prior levels off at about this height
LINEAR_WEIGHT = 0.3  # of the linear kernel, which carries a mark to rows odd in the same direction
LINEAR_LIMIT = 3.0  # the arcsinh of 10 standard deviations
BACKGROUND_ROWS = 100
MARK_NOISE = 0.1
BACKGROUND_NOISE = 3.0  # these rows are unchecked, so thirty weigh as much as one mark
MOST_MARKS = 1_000  # beyond this it learns from a sample of them
SPREAD_ROWS = 2_000
_BLOCK_ROWS = 8_192


def refined_scores(matrix: Floats, scores: Floats, marks: Mapping[int, bool], seed: int) -> Floats:
    """The same scores, permuted among the unmarked rows, so that a cut keeps its meaning.

    Rows marked real go above them all, and rows marked fine below.
    """
    if not marks:
        return scores
    marked = np.array(sorted(marks))
    real = np.array([bool(marks[row]) for row in marked])
    unmarked = np.delete(np.arange(len(scores)), marked)
    refined = pinned_scores(scores, marks)
    if len(unmarked):
        posterior = _posterior(matrix, scores, marked, real, unmarked, seed)
        places = _places(posterior[unmarked])[1]
        refined[unmarked] = _sorted_without_ties(scores[unmarked])[places]
    return refined


def pinned_scores(scores: Floats, marks: Mapping[int, bool]) -> Floats:
    """With the rows marked real above all others and those marked fine below, and no more."""
    marked, refined = np.array(list(marks), np.int64), scores.copy()
    real = np.array(list(marks.values()), bool)
    low, middle, high, top = np.quantile(scores, [0, 0.5, 0.9, 1])
    for rows, edge, side in (marked[real], top, 1), (marked[~real], low, -1):
        step = max((high - middle) / 4, 1e-6 * abs(edge)) or 1e-6
        refined[rows] = edge + side * step * (1 + _mid_ranks(side * scores[rows]) / len(marked))
    return refined


def _posterior(
    matrix: Floats, scores: Floats, marked: Ints, real: Bools, unmarked: Ints, seed: int
) -> Floats:
    from scipy.spatial.distance import cdist  # slow to import

    generator = np.random.default_rng(seed)

    def sample(rows: Ints, most: int) -> Ints:
        return generator.choice(rows, min(most, len(rows)), replace=False)

    prior = _prior(scores)
    spread = ColumnSpread.of(matrix[sample(np.arange(len(matrix)), SPREAD_ROWS)])
    background = sample(unmarked, BACKGROUND_ROWS)
    used = sample(np.arange(len(marked)), MOST_MARKS)
    examples = np.concatenate([background, marked[used]])
    targets = np.concatenate([np.zeros(len(background)), real[used]])
    noise = np.repeat([BACKGROUND_NOISE, MARK_NOISE], [len(background), len(used)])

    def points(rows: Floats) -> Floats:
        # arcsinh makes far rows similar when they are odd in the same columns, by any amount.
        return np.arcsinh(spread.standardised(rows))

    inputs = points(matrix[examples])
    between = cdist(inputs, inputs, "cityblock")
    scale = np.median(between[between > 0]) if between.any() else 1.0
    directions = inputs.clip(-LINEAR_LIMIT, LINEAR_LIMIT)
    linear = LINEAR_WEIGHT / matrix.shape[1]
    covariance = np.exp(-between / scale) + linear * directions @ directions.T + np.diag(noise)
    weights = np.linalg.solve(covariance, targets - prior[examples])
    slopes = linear * weights @ directions

    def correction(block: Floats) -> Floats:
        rows = points(block)
        similarity = np.exp(cdist(rows, inputs, "cityblock") / -scale)
        along = rows.clip(-LINEAR_LIMIT, LINEAR_LIMIT) * slopes
        # Sums, unlike BLAS products, are the same for equal rows.
        return (similarity * weights).sum(axis=1) + along.sum(axis=1)

    return prior + map_rows(correction, _BLOCK_ROWS, matrix, stage="Learning from the marks")


def _prior(scores: Floats) -> Floats:
    """Mostly how far a row stands out; its rank keeps the order where that levels off."""
    with np.errstate(over="ignore"):
        heights = (scores - np.median(scores)).clip(0) / height_of(scores)
    by_rank = 1 - np.log(_mid_ranks(-scores)) / np.log(len(scores))
    return MAX_PRIOR * (3 * np.tanh(heights / CLEAR_HEIGHTS) + by_rank) / 4


def _places(values: Floats) -> tuple[Ints, Ints]:
    """The first and the last place of each value among the sorted ones, from 0."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    ends = counts.cumsum()
    return (ends - counts)[level], (ends - 1)[level]


def _mid_ranks(values: Floats) -> Floats:
    return np.mean(_places(values), axis=0) + 1


def _sorted_without_ties(scores: Floats) -> Floats:
    """Ties are separated in their last digits, so that tied rows can be reordered."""
    ordered = np.sort(scores)
    from_top_of_tie = np.searchsorted(ordered, ordered, side="right") - np.arange(len(ordered)) - 1
    return np.sort(ordered - from_top_of_tie * 4 * np.spacing(np.abs(ordered) + 1e-100))
