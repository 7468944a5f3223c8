"""Small two-column shapes to try detectors on. Each function draws its rows from a generator."""

import numpy as np
from numpy.random import Generator

from outlier_app.arrays import Floats


def cloud(rng: Generator) -> Floats:
    steps = np.tile(np.arange(1.0, 11.0), 3)
    return steps[:, None] + rng.normal(0, (15, 2), (30, 2))


def corners(rng: Generator) -> Floats:
    boxes = [((1, 30), (10, 40), 4), ((1, 80), (10, 90), 4), ((30, 80), (40, 90), 5)]
    groups = [rng.integers(low, high, (rows, 2), endpoint=True) for low, high, rows in boxes]
    return np.vstack(groups, dtype=np.float64)


def doughnut(rng: Generator) -> Floats:
    rings = [
        radius * _directions(rng.uniform(0, 2 * np.pi, rows)) + rng.normal(0, noise, (rows, 2))
        for rows, radius, noise in [(30, 2, 0.05), (20, 1, 0.01)]
    ]
    points = np.vstack(rings)
    return (points - points.mean(axis=0)) / points.std(axis=0, ddof=1)


def smiley(rng: Generator) -> Floats:
    both_eyes = [rng.normal((x, 1), 0.1, (10, 2)) for x in (-0.8, 0.8)]
    heights = rng.uniform(0, 0.75, 15)
    nose = np.column_stack([rng.uniform(-0.2, 0.2, 15) * (1 - heights), heights])
    across = rng.uniform(-1, 1, 25)
    mouth = np.column_stack([across, across**2 - 1 + rng.normal(0, 0.05, 25)])
    return np.vstack([*both_eyes, nose, mouth])


def spiral(rng: Generator) -> Floats:
    turn = np.arange(30)[:, None] / 30
    outward = _directions(2 * np.pi * turn.ravel())
    arms = [
        side * outward * ((2 * turn + 1) / 3 + rng.normal(0, 0.02, (30, 1))) for side in (1, -1)
    ]
    return np.vstack(arms)


def eyes(rng: Generator) -> Floats:
    return np.vstack([rng.normal((-0.8, 1), 0.06, (6, 2)), rng.normal((0.8, 1), 0.16, (12, 2))])


def butterfly(_: Generator) -> Floats:
    """The first and last rows are the outliers."""
    left_wing = [(-3, -2), (-3, 0), (-3, 2), (-2, -1), (-2, 0), (-2, 1), (-1, 0)]
    right_wing = sorted((-x, y) for x, y in left_wing)
    return np.array([(0, -8), *left_wing, (0, 0), *right_wing, (0, 8)], dtype=np.float64)


def subspace(rng: Generator) -> Floats:
    """The last ten rows are the outliers."""
    upright = rng.normal((0.65, 0.6), (0.003, 0.07), (25, 2))
    level = rng.normal((0.29, 0.25), (0.11, 0.003), (25, 2))
    scattered = rng.uniform(0, 1, (100, 2))
    # A point that fell in line with a streak would not be an outlier.
    off_both = (np.abs(scattered - (0.65, 0.25)) > 0.08).all(axis=1)
    return np.vstack([upright, level, scattered[off_both][:10]]).clip(0, 1)


def two_densities(rng: Generator) -> Floats:
    """The last three rows are the outliers: far from the tight cluster only by its own measure."""
    tight = _disc(rng, 60, radius=0.3)
    loose = np.array([7.0, 7.0]) + _disc(rng, 60, radius=4)
    strays = 1.1 * _directions(rng.uniform(0, 2 * np.pi) + np.arange(3) * 2 * np.pi / 3)
    return np.vstack([tight, loose, strays])


def between(rng: Generator) -> Floats:
    """The last row is the outlier, half-way from one cluster to the other."""
    clusters = [rng.normal((centre, centre), 0.6, (50, 2)) for centre in (-3, 3)]
    return np.vstack([*clusters, [(0, 0)]])


def _directions(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _disc(rng: Generator, rows: int, radius: float) -> Floats:
    """Evenly filled, so that it has no stragglers of its own."""
    distances = radius * np.sqrt(rng.uniform(0, 1, (rows, 1)))
    return distances * _directions(rng.uniform(0, 2 * np.pi, rows))
