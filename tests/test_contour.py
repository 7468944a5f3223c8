"""Each star lies on the outlying side of the cut line, and every other row on the ordinary side."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import RegularGridInterpolator

import outlier_app as oa
from outlier_app.comparison.sweep import sweepable
from outlier_app.figures.plane import quick_plane
from outlier_app.figures.surface import (
    CUT_TOO_FINE,
    Surface,
    contour_traces,
    surface_ticks,
    surface_traces,
)
from outlier_app.figures.theme import LIGHT

KEYS = list(filter(oa.detectors.built_in, oa.detectors.keys()))


def line_of(result):
    return contour_traces(result, quick_plane(result.prepared), LIGHT)[1]


def beyond_the_line(result, points=None):
    """However a plot joins the grid's points: a cell with points on both sides gives neither."""
    line = line_of(result)
    points = result.table.frame[result.preparation.scored] if points is None else points
    outside = (line["z"] > line["contours"]["start"]).astype(float)
    share = RegularGridInterpolator((line["y"], line["x"]), outside)(np.array(points)[:, ::-1])
    return share.round(6).tolist()


@pytest.mark.parametrize("key", KEYS)
def test_stars_and_line_agree_at_the_default_and_at_both_ends_of_each_slider(key):
    sliders = sweepable(oa.detectors.get(key))
    sliders.pop("n_init", None)  # slow at its top, and only repeats the fit
    ends = [{name: end} for name, each in sliders.items() for end in each.param.slider]
    for params in ({}, *ends):
        result = oa.analyze("smiley", key, params=params, top="10%")
        assert beyond_the_line(result) == result.flags.tolist(), params


@pytest.mark.parametrize("name", ["stars", "animals", "two_densities", "corners", "subspace"])
@pytest.mark.parametrize(("key", "top"), [("auto", "auto"), ("lof", "50%"), ("knn", "100%")])
def test_stars_and_line_agree_on_other_tables_and_cuts(name, key, top):
    result = oa.analyze(name, key, top=top)
    assert beyond_the_line(result) == result.flags.tolist()


def test_a_row_that_is_flagged_for_something_other_than_its_place_has_the_line_round_it():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["x", "y"])
    frame.iloc[7], frame["paid"] = 0, np.arange(200) - 7
    result = oa.analyze(frame, "knn", ignore="paid", rules=["paid != 0"])
    assert result.flags[7]
    assert beyond_the_line(result) == result.flags.tolist()


def test_a_score_that_is_the_same_for_new_rows_keeps_its_line():
    result = oa.analyze("random", "mahalanobis", top=5)
    points = np.random.default_rng(0).uniform((-28, 1), (33, 13), (400, 2))
    new = result.preparation.transform(pd.DataFrame(points, columns=["x", "y"]))
    ratios = result.detector.outlier_score(new) / result.cut.threshold
    clear = np.abs(ratios - 1) > 0.1
    assert beyond_the_line(result, points[clear]) == (ratios[clear] > 1).tolist()


def test_a_tight_cluster_does_not_make_the_empty_plane_round_it_ordinary():
    assert beyond_the_line(oa.analyze("two_densities"), [(3, 0), (0, 3), (-2, -1.5)]) == [1, 1, 1]


def test_there_is_no_line_where_the_stars_are_too_mixed_with_the_rest_for_one():
    points = np.random.default_rng(0).normal(size=(6000, 2))
    line = line_of(oa.analyze(points, "lof", params={"n_neighbors": 2}, top="20%"))
    assert (line["name"], line["x"]) == (CUT_TOO_FINE, [None])


@pytest.mark.parametrize("viewport", [((3.4, 3.5), (5.0, 5.5)), ((3.4, 3.6), (6.2, 6.4))])
def test_a_view_of_no_row_or_of_one_star_is_all_beyond_the_cut(viewport):
    result = oa.analyze("stars", "mcd", top=4)
    plane = quick_plane(result.prepared)
    scores = Surface.of(result).scores(surface_ticks(result, plane, viewport))
    line = surface_traces(result, plane, viewport, scores, result.scores.min(), LIGHT)[1]
    assert (line["x"][0], line["x"][-1]) == viewport[0]
    assert (line["z"] > line["contours"]["start"]).all()
