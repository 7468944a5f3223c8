"""The measures of far rows, on cases worked by hand."""

import numpy as np
import pytest

from outlier_app import far_rows

LINE = np.arange(-100.0, 101)[:, None]


def test_remoteness_starts_at_the_reach_which_a_far_row_does_not_move():
    median, reach = far_rows.fit_reach(np.r_[LINE, [[1e9], [-1e9]]])
    assert (median, reach) == (0, 100)
    rows = np.array([[50.0], [100], [-150], [200]])
    assert far_rows.remoteness(rows, median, reach).tolist() == [0, 0, 1, 2]


def test_the_tail_penalty_starts_at_the_fences_and_grows_like_a_normal_tail():
    lower, upper, deviation = far_rows.fit_fences(LINE.T)
    assert (lower, upper) == (-196, 196)
    rows = np.array([upper, upper + deviation, lower - 2 * deviation])
    assert far_rows.tail_penalty(rows, lower, upper, deviation) == pytest.approx([0, 0.5, 2])


@pytest.mark.parametrize("span", [0.0, 3.0])
def test_raised_scores_are_finite_above_the_floor_and_rise_with_the_excess(span):
    scores = far_rows.raised_scores(np.array([0, np.e - 1, 1e300, np.inf]), 5.0, span)
    assert 5 < scores[0] < scores[1] < scores[2] < scores[3] < np.inf
    assert scores[1] == pytest.approx(5 + (span or 1))
