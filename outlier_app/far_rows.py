"""Measures of how far out a row lies, so that a far row ranks high under every detector.

Scores built on counts, ranks or trees stop rising at the edge of the data, and a far row that lands
in a training sample makes those near it look normal. Each measure here rests on quantiles, which a
few far rows cannot move, and leaves ordinary rows' scores unchanged.
"""

import numpy as np
from scipy.special import ndtri

from .arrays import Bools, Floats, Ints
from .kernels.spread import LARGEST_VALUE, ColumnSpread, height_margin, robust_height, usual_sizes
from .kernels.threads import kernel

TAIL_SHARE = 0.01
LARGE_TABLE = 50_000  # the default isolation forest draws about this many rows in all
RANGE_SAMPLE = 10_000
RANGE_TRIM = 10  # values left off each end of that sample
SAMPLE_ROWS = 2_000
FAR_HEIGHTS = 4.0  # about 5 standard deviations of normal data


def fit_reach(X: Floats) -> tuple[Floats, float]:
    """The column medians, and the distance from them that holds 99% of the rows."""
    median = np.median(X, axis=0)
    return median, float(np.quantile(nonzero_distances(X, median), 1 - TAIL_SHARE, method="lower"))


def nonzero_distances(X: Floats, median: Floats) -> Floats:
    distances = np.linalg.norm(X - median, axis=1)
    return distances[distances > 0] if distances.any() else np.ones(1)


def remoteness(X: Floats, median: Floats, reach: float) -> Floats:
    """For scores with a ceiling: 0 within the reach, 1 at 1.5 times the reach, and rising."""
    return (2 * (np.linalg.norm(X - median, axis=1) / reach - 1)).clip(0, 1e100)


def fit_fences(ascending: Floats) -> tuple[Floats, Floats, Floats]:
    """Lower fences, upper fences and standard deviations, from each column's sorted values.

    The fences lie half of the span from the 1st to the 99th percentile outside those percentiles.
    """
    tail = int(np.ceil(TAIL_SHARE * (ascending.shape[1] - 1)))
    low, high = ascending[:, tail], ascending[:, -1 - tail]
    margin, z = (high - low) / 2, -ndtri(TAIL_SHARE)
    flat = margin == 0
    margin[flat] = z * ascending[flat].std(axis=1)
    return low - margin, high + margin, np.maximum(margin / z, np.finfo(float).tiny)


def tail_penalty(X: Floats, lower: Floats, upper: Floats, deviations: Floats) -> Floats:
    """For scores from counts: minus the log density of a normal tail beyond the fences."""
    beyond = np.minimum(np.abs(X - X.clip(lower, upper)), LARGEST_VALUE * deviations)
    return ((beyond / deviations) ** 2).sum(axis=1) / 2


def fit_ranges(X: Floats, generator: np.random.Generator) -> tuple[Floats, Floats]:
    """Each column's middle and width: unbounded if it is nearly constant, or X is small."""
    unbounded = np.full(X.shape[1], 2 * LARGEST_VALUE)
    if len(X) <= LARGE_TABLE:
        return np.zeros(X.shape[1]), unbounded
    sample = X[generator.integers(len(X), size=RANGE_SAMPLE)].T.copy()
    sample.sort()
    low, high = sample.T[[RANGE_TRIM, -1 - RANGE_TRIM]].clip(-LARGEST_VALUE, LARGEST_VALUE)
    return (low + high) / 2, np.where(low < high, high - low, unbounded)


@kernel()
def range_ratios(X: Floats, middles: Floats, widths: Floats) -> Floats:
    """For rows that no tree saw: the largest offset from a middle, in widths, and at least 1."""
    ratios = np.empty(len(X))
    for row in range(len(X)):
        largest, outside = 1.0, 0
        for column in range(X.shape[1]):  # this loop vectorises, and few rows need the next
            outside += abs(X[row, column] - middles[column]) > widths[column]
        for column in range(X.shape[1] if outside else 0):
            offset = abs(min(max(X[row, column], -LARGEST_VALUE), LARGEST_VALUE) - middles[column])
            if offset > largest * widths[column]:
                largest = offset / widths[column]
        ratios[row] = largest
    return ratios


def are_far(matrix: Floats, rows: Ints) -> Bools:
    """For the cut: which of these rows are far from the median in standardised distance."""
    sample = matrix[np.random.default_rng(0).permutation(len(matrix))[:SAMPLE_ROWS]]
    median = np.median(sample, axis=0)
    spread = ColumnSpread(median, usual_sizes(sample - median))
    usual, distances = (
        np.linalg.norm(spread.standardised(each), axis=1) for each in (sample, matrix[rows])
    )
    margin = FAR_HEIGHTS * robust_height(usual) * height_margin(len(usual))
    return distances > np.median(usual) + margin


def raised_scores(excess: Floats, floor: float, span: float) -> Floats:
    """For new rows outside the training range: scores above `floor` that rise with the excess."""
    return np.nextafter(floor, np.inf) + (span or 1.0) * np.log1p(np.nan_to_num(excess))
