import numpy as np
import pytest

from outlier_app.figures.plane import Plane, linear_axis


def plane_of(points, rows=None):
    return Plane(tuple(linear_axis("", along) for along in points.T), rows=rows)


@pytest.mark.parametrize("corners", [3, 8, 200])
def test_a_lasso_holds_the_points_that_it_winds_round(corners):
    random = np.random.default_rng(corners)
    points, angles = random.normal(size=(5000, 2)), np.linspace(0, 2 * np.pi, corners, False)
    outline = (random.uniform(0.3, 2, corners) * [np.cos(angles), np.sin(angles)]).T
    towards = (outline @ [1, 1j])[None] - (points @ [1, 1j])[:, None]
    turns = np.angle(np.roll(towards, 1, axis=1) / towards).sum(axis=1) / (2 * np.pi)
    inside = np.flatnonzero(turns.round())
    assert 100 < len(inside) < 4900
    assert plane_of(points).rows_inside(outline).tolist() == inside.tolist()
    assert plane_of(points, np.arange(5000) * 2).rows_inside(outline).tolist() == [*inside * 2]


def test_a_flat_lasso_holds_nothing():
    outline = np.array([[-1.0, 0], [0, 0], [1, 0]])
    assert not len(plane_of(np.zeros((3, 2))).rows_inside(outline))
