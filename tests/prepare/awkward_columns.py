"""Seeded tables that mix every kind of column that is hard to prepare."""

import numpy as np
import pandas as pd

LARGEST = np.finfo(float).max


def _numbers(random, rows):
    noise = random.normal(size=rows)
    once = np.arange(rows) == random.integers(rows)
    return [
        noise,
        noise * 1e-300,
        noise * 1e-320,
        noise * 1e300,
        noise + 1.7e9,
        random.uniform(-1, 1, rows) * LARGEST,
        random.choice([-LARGEST, LARGEST], rows),
        np.where(once, LARGEST, noise),
        np.where(once, -LARGEST, noise * 1e-200),
        np.where(once, 1.0, 0.0),
        np.where(once, 5.0, np.nan),
        np.where(once, np.inf, noise),
        np.full(rows, 0.1),
        np.full(rows, LARGEST),
        np.zeros(rows),
        random.lognormal(0, 5, rows),
        random.poisson(0.3, rows),
        random.integers(0, 2**63, rows),
    ]


def _others(random, rows):
    start = pd.Timestamp("2024-01-01")
    dates = pd.Series(start + pd.to_timedelta(random.integers(0, 10**7, rows), "s"))
    return [
        random.choice(["a", "b", "c"], rows),
        random.choice(["a", "b", "=1+1"], rows, p=[0.6, 0.39, 0.01]),
        np.full(rows, "same"),
        random.random(rows) < 0.3,
        dates,
        dates.dt.normalize().mask(random.random(rows) < 0.03, pd.Timestamp("9999-12-31")),
        np.full(rows, start),
    ]


def awkward_frame(seed):
    random = np.random.default_rng(seed)
    rows = random.choice([3, 4, 7, 30, 150])
    options = _numbers(random, rows) + _others(random, rows)
    chosen = random.choice(len(options), random.choice([1, 2, 4, 13]))
    frame = pd.DataFrame({f"c{at}": options[option] for at, option in enumerate(chosen)})
    gaps = random.random(frame.shape) < random.choice([0, 0.1, 0.6])
    gaps[0] = False
    return frame.mask(gaps).assign(plain=random.normal(size=rows))
