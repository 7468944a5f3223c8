"""The one step from findings to a score for each row, and to the cut."""

import math
from collections.abc import Sequence

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.detectors import Detector
from outlier_app.far_rows import raised_scores
from outlier_app.findings import Evidence
from outlier_app.prepare.preparation import Prepared
from outlier_app.top import parse_top

from .cut import NOTHING_STANDS_OUT, Cut, choose_cut

FLAGGED = 1.0  # under `auto`, the score from which a row is flagged
ROW_WEIGHT = 2.0  # of evidence on a whole row, beside that on its worst cell
HINT_WEIGHT = 0.1  # of evidence too weak to flag its row, beside the detector's score
DETECTOR_WEIGHT = 0.25  # of the detector's score, in the order of the flagged rows


def row_scores(
    evidence: Sequence[Evidence],
    rows: Prepared,
    score_range: tuple[float, float] | None = None,
    threshold: float = -math.inf,
) -> tuple[Floats, tuple[float, float]]:
    """The scores, and the range above which findings are put. A saved model gives its own.

    A named detector, whose evidence comes first, keeps its scores. Under `auto` a row is flagged
    for its strongest finding, and the detector only helps to order the rows.
    """
    whole_rows, *others = evidence
    scores = whole_rows.strengths
    if rows.preparation.for_checks:
        scores = _graded(scores, [each for each in others if not each.always_flagged])
        scores[rows.subtotals] = -FLAGGED
        others = [each for each in others if each.always_flagged]
    lowest, highest = score_range or (float(scores.min()), float(scores.max()))
    scores = scores.copy() if others else scores
    for each in others:
        floor = max(highest, threshold) if each.always_flagged else highest
        np.maximum.at(scores, each.rows, raised_scores(each.strengths, floor, highest - lowest))
    return scores, (lowest, highest)


def cut_scores(
    evidence: Sequence[Evidence], scores: Floats, top: str | float, by: Detector, rows: Prepared
) -> Cut:
    """The automatic cut of a named detector is set on its own scores; other findings lie above."""
    if not parse_top(top).automatic:
        return choose_cut(scores, top, by, rows.matrix)
    if rows.preparation.for_checks:
        cut = Cut(FLAGGED, (NOTHING_STANDS_OUT,))
    else:
        cut = choose_cut(evidence[0].strengths, top, by, rows.matrix)
    return Cut(cut.threshold) if (scores > cut.threshold).any() else cut


def _graded(detector_scores: Floats, evidence: Sequence[Evidence]) -> Floats:
    """Between -1 and 1 without a finding, and above 1 with one."""
    on_cells, on_row = np.zeros((2, len(detector_scores)))
    for each in evidence:
        np.maximum.at(on_cells if each.column else on_row, each.rows, each.strengths)
    total = on_cells + ROW_WEIGHT * on_row
    weak = np.sinh(np.arcsinh(detector_scores).clip(max=30) + HINT_WEIGHT * total.clip(max=3))
    flagged = total + DETECTOR_WEIGHT * np.logaddexp(0, detector_scores)
    return np.where(np.maximum(on_cells, on_row) >= 1, flagged, weak / (np.abs(weak) + 10))
