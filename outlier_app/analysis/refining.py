"""Re-rank the rows after the user has marked some as real outliers or as fine."""

from collections.abc import Mapping

import numpy as np
from scipy.stats import rankdata

from outlier_app.arrays import Floats


def refined_scores(matrix: Floats, scores: Floats, marks: Mapping[int, bool], seed: int) -> Floats:
    """New scores: rows marked real come first, and rows marked fine last."""
    if not marks:
        return scores
    refined = rankdata(scores) / len(scores)
    for row, outlier in marks.items():
        likeness = np.exp(-np.abs(matrix - matrix[row]).mean(axis=1))
        refined += (likeness if outlier else -likeness) / len(marks)
    high, low = refined.max() + 0.1, refined.min() - 0.1
    for row, outlier in marks.items():
        refined[row] = high if outlier else low
    return refined
