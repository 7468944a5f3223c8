"""Seeded tables with the ties, piles and scales on which a neighbour search can go wrong."""

import numpy as np


def _piles(random):
    rows = np.vstack([random.normal(size=(150, 3)), np.zeros((90, 3)), np.full((4, 3), 0.5)])
    return random.permutation(rows)


def _islands(random):
    """Far-apart groups too small to supply their own neighbours."""
    return np.repeat(random.normal(size=(40, 4)) * 50, 3, axis=0) + random.normal(size=(120, 4))


_MAKERS = {
    "normal": lambda random: random.normal(size=(300, 4)),
    "one column": lambda random: random.normal(size=(100, 1)),
    "wide": lambda random: random.normal(size=(70, 150)),
    "heavy tails": lambda random: random.standard_cauchy(size=(300, 3)),
    "far from zero": lambda random: 1.7e9 + random.integers(4096, size=(200, 2)) / 1024,
    "small grid": lambda random: random.integers(4, size=(330, 3)).astype(float),
    "large grid": lambda random: random.integers(25, size=(330, 2)).astype(float),
    "all equally far": lambda random: np.eye(70),
    "two points": lambda random: np.array([[0.0, 0.0], [3.0, 4.0]])[random.integers(2, size=50)],
    "piles": _piles,
    "islands": _islands,
}
NAMES = list(_MAKERS)


def table(name):
    return _MAKERS[name](np.random.default_rng(1))


def new_rows(X):
    """Rows amid and around X. Halves keep the distances on grids exact, and tied."""
    random = np.random.default_rng(2)
    steps = random.integers(-3, 4, size=(60, X.shape[1])) + 0.5
    return X[random.integers(len(X), size=60)] + steps
