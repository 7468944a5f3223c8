import numpy as np
import pytest
from scipy.spatial import KDTree

from outlier_app.kernels import probing
from outlier_app.kernels.attraction import affinities
from outlier_app.kernels.repulsion import curve_order, repulsion


@pytest.mark.parametrize("count", [5, 16, 17, 65, 1500])
@pytest.mark.parametrize("spread", [0.01, 3, 60])
def test_the_repulsion_is_close_to_the_sum_over_all_pairs(count, spread):
    random = np.random.default_rng(count)
    points = random.normal(size=(count, 2)) + random.integers(3, size=(count, 2)) * 5
    points = (points * spread / 5).astype(np.float32)
    differences = points[:, None].astype(float) - points
    q = 1 / (1 + np.square(differences).sum(axis=2))
    exact, forces = (differences * q[..., None] ** 2).sum(axis=1), np.empty_like(points)
    total = repulsion(points, forces)
    assert total == pytest.approx(q.sum() - count, rel=0.03)
    assert np.linalg.norm(forces - exact) < 0.05 * np.linalg.norm(exact)


def test_the_curve_steps_from_each_square_of_a_grid_to_an_adjacent_one():
    grid = np.indices((16, 16), np.float32).reshape(2, -1).T.copy()
    assert (np.abs(np.diff(grid[curve_order(grid)], axis=0)).sum(axis=1) == 1).all()


@pytest.mark.parametrize("unit", [1e-20, 1, 1e6])
def test_affinities_have_the_perplexity_asked_for(unit):
    squares = np.sort(np.random.default_rng(0).lognormal(0, 2, (200, 90))) * unit
    shares = affinities(squares.astype(np.float32), 30).astype(float)
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(np.exp(-(shares * np.log(shares)).sum(axis=1)), 30, rtol=0.01)


def test_equally_far_neighbours_get_equal_shares():
    np.testing.assert_allclose(affinities(np.ones((2, 90), np.float32), 30), 1 / 90, rtol=1e-5)


@pytest.mark.parametrize(("cell", "probes"), [(512, 16), (64, 16), (2, 3)])
def test_probing_finds_nearly_all_true_neighbours(monkeypatch, cell, probes):
    monkeypatch.setattr(probing, "POINTS_PER_CELL", cell)
    monkeypatch.setattr(probing, "PROBES", probes)
    points = np.random.default_rng(0).standard_t(4, size=(5000, 6))
    order, squares, found = probing.approximate_nearest(points, 20, "")
    points = points[order]
    assert sorted(order) == list(range(5000))
    measured = np.square(points[found] - points[:, None]).sum(axis=2)
    np.testing.assert_allclose(squares, measured, rtol=1e-5)
    assert (np.diff(np.sort(found)) > 0).all()
    true = KDTree(points).query(points, 21)[1][:, 1:]
    assert (true[:, :, None] == found[:, None]).any(axis=2).mean() > 0.95
