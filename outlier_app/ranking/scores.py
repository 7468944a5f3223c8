"""The one step from findings to a score for each row, and to the cut."""

import math
from collections.abc import Sequence

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.detectors import Detector
from outlier_app.far_rows import raised_scores
from outlier_app.findings import Evidence
from outlier_app.top import parse_top

from .cut import Cut, choose_cut


def row_scores(
    evidence: Sequence[Evidence],
    score_range: tuple[float, float] | None = None,
    threshold: float = -math.inf,
) -> Floats:
    """The detector's scores, with the rows of other findings above its `score_range` in training.

    The detector's evidence comes first. A saved model gives its own range and its cut.
    """
    whole_rows, *others = evidence
    scores = whole_rows.strengths.copy() if others else whole_rows.strengths
    lowest, highest = score_range or (scores.min(), scores.max())
    for each in others:
        floor = max(highest, threshold) if each.always_flagged else highest
        np.maximum.at(scores, each.rows, raised_scores(each.strengths, floor, highest - lowest))
    return scores


def cut_scores(
    evidence: Sequence[Evidence], scores: Floats, top: str | float, by: Detector, matrix: Floats
) -> Cut:
    """The automatic cut is set on the detector's own scores, so other findings lie above it."""
    if not parse_top(top).automatic:
        return choose_cut(scores, top, by, matrix)
    cut = choose_cut(evidence[0].strengths, top, by, matrix)
    return Cut(cut.threshold) if (scores > cut.threshold).any() else cut
