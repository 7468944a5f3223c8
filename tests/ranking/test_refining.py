import numpy as np
import pytest

import outlier_app as oa
from outlier_app.ranking.refining import refined_scores

LOUD, QUIET = slice(0, 20), slice(20, 40)


@pytest.fixture(scope="module")
def result():
    """Two groups of odd rows, of which the loud one ranks first."""
    X = np.random.default_rng(0).normal(size=(800, 5))
    X[LOUD, :2] += 9
    X[QUIET, 2:4] -= 4
    found = oa.analyze(X)
    assert (found.ranks[LOUD] <= 20).all()
    return found


def test_rows_like_one_marked_real_rise(result):
    ranks = result.refine({20: True, 21: True}).ranks
    assert np.median(ranks[QUIET]) < np.median(ranks[LOUD])


def test_rows_like_one_marked_fine_fall(result):
    ranks = result.refine({0: False, 1: False}).ranks
    assert (ranks[LOUD] > 20).mean() >= 0.9
    assert (ranks[QUIET] <= 25).all()


def test_marked_rows_go_to_the_ends_and_the_others_share_out_their_scores(result):
    refined = result.refine({0: False, 500: True})
    assert (refined.ranks[500], refined.ranks[0]) == (1, 800)
    assert refined.flags[500] and not refined.flags[0]
    before, after = (np.sort(np.delete(each.scores, [0, 500])) for each in (result, refined))
    assert after == pytest.approx(before)


def test_marks_lead_to_outliers_that_the_detector_ranks_low():
    def gain(seed):
        random = np.random.default_rng(seed)
        X = random.standard_t(3, size=(2000, 6))
        X[:50, :3] = random.normal([4, -4, 4], 0.7, (50, 3))
        first, marks = oa.analyze(X), {}
        for _ in range(10):
            unseen = [int(row) for row in first.refine(marks).order if row not in marks]
            marks |= {row: row < 50 for row in unseen[:5]}
        return sum(marks.values()) - (first.order[:50] < 50).sum()

    gains = [gain(seed) for seed in (1, 4, 5)]
    assert min(gains) > 0
    assert sum(gains) >= 15


def test_tied_scores_can_be_reordered_but_equal_rows_stay_tied():
    matrix = np.array([[0.0], [0.0], [1.0], [2.0], [8.0], [9.0]])
    refined = refined_scores(matrix, np.zeros(6), {5: True}, seed=0)
    assert refined[5] > refined[4] > refined[3] > refined[0] == refined[1]


def test_the_order_of_marking_does_not_matter(result):
    marks = {20: True, 0: False, 300: False}
    forwards, backwards = (
        refined_scores(result.matrix, result.scores, dict(each), seed=0)
        for each in (marks.items(), reversed(marks.items()))
    )
    assert (forwards == backwards).all()


@pytest.mark.parametrize("extreme", [0.0, 1e39, 1e300])
@pytest.mark.parametrize("marks", [{1: True}, {0: False}, dict(enumerate([False, True] * 3))])
def test_constant_columns_extremes_and_a_fully_marked_table(extreme, marks):
    matrix, scores = np.zeros((6, 2)), np.zeros(6)
    matrix[0, 0] = scores[0] = extreme
    refined = refined_scores(matrix, scores, marks, seed=0)
    assert np.isfinite(refined).all()
    assert marks.get(refined.argmax(), True) and not marks.get(refined.argmin(), False)
