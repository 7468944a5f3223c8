"""How many rows to flag: a count, a share, or as many as stand out."""

import math
from dataclasses import dataclass
from decimal import ROUND_HALF_UP

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.detectors import Detector
from outlier_app.kernels.spread import height_of
from outlier_app.top import Top, parse_top

from .standing_out import count_far_rows, count_high_scores

NOTHING_STANDS_OUT = "Nothing stands out: no clear gap parts the highest scores from the rest."


@dataclass(frozen=True)
class Cut:
    """The rows with `scores > threshold` are flagged."""

    threshold: float
    notes: tuple[str, ...] = ()


def choose_cut(
    scores: Floats,
    top: Top | str | float,
    detector: Detector | None = None,
    matrix: Floats | None = None,
) -> Cut:
    """`detector` gave the `scores` for `matrix`; only the automatic cut needs the matrix."""
    top = parse_top(top)
    ranked = np.sort(scores)[::-1]
    if top.automatic:
        count = _count_standing_out(scores, detector, matrix)
        if detector:  # scores that are nearly equal can stand out by their last digits
            count = min(count, int((scores > detector.info.ordinary_up_to).sum()))
        notes: tuple[str, ...] = () if count else (NOTHING_STANDS_OUT,)
    else:
        asked = _rows_asked(top, len(ranked))
        count = _whole_ties(ranked, min(asked, len(ranked)))
        notes = () if count == asked else (_mismatch_note(asked, count, len(ranked)),)
    ceiling = detector.info.score_range[1] if detector else math.inf
    return Cut(threshold_for(ranked, count, ceiling), notes)


def _count_standing_out(scores: Floats, detector: Detector | None, matrix: Floats | None) -> int:
    standardised = detector is not None and detector.info.standardised
    if matrix is None:
        return count_high_scores(scores, 1, standardised)
    columns = max(1, int((matrix != matrix[0]).any(axis=0).sum()))
    return max(count_high_scores(scores, columns, standardised), count_far_rows(scores, matrix))


def _rows_asked(top: Top, rows: int) -> int:
    if not top.share:
        return top.count or 0
    return max(1, int((top.share * rows).to_integral_value(ROUND_HALF_UP)))


def _whole_ties(ranked: Floats, asked: int) -> int:
    """The nearest count that splits no tie. A tie at the top counts, up to half of the rows."""
    if asked == 0:
        return 0
    last = ranked[asked - 1]
    fewer, more = int((ranked > last).sum()), int((ranked >= last).sum())
    if fewer == 0 and more <= len(ranked) / 2:
        return more
    return more if more - asked <= asked - fewer else fewer


def _mismatch_note(asked: int, flagged: int, rows: int) -> str:
    why = "that is the whole table" if asked > rows else "rows with tied scores are treated alike"
    return f"Asked for the top {asked:,} and flagged {flagged:,}: {why}."


def threshold_for(ranked: Floats, count: int, ceiling: float) -> float:
    """A threshold below the first `count` of the descending scores, and below `ceiling`.

    It lies just above the next score, so that one extreme row does not raise it for new rows.
    """
    margin = height_of(ranked) / 2
    if count == len(ranked):
        return float(min(ranked[-1] - margin, np.nextafter(ranked[-1], -math.inf)))
    below = float(ranked[count])
    above = float(ranked[count - 1]) if count else max(ceiling, below)
    threshold = below + min(margin, (above - below) / 2)
    return threshold if threshold < above else below
