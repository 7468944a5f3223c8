"""Test tables, timing and Markdown output, shared by the benchmarks."""

import math
import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from outlier_app.arrays import Floats, Ints

CLUSTERS = 5
NOISE_SHARE = 0.01
CENTRE_RANGE = 10.0
NOISE_RANGE = 15.0
FAR_ROWS = 20


def clusters(rows: int, columns: int = 10, seed: int = 0) -> Floats:
    """Five Gaussian clusters of unit variance with 1% uniform noise, in random order."""
    random = np.random.default_rng(seed)
    centres = random.uniform(-CENTRE_RANGE, CENTRE_RANGE, (CLUSTERS, columns))
    X = random.standard_normal((rows, columns))
    X += centres[random.integers(CLUSTERS, size=rows)]
    noise = random.choice(rows, round(rows * NOISE_SHARE), replace=False)
    X[noise] = random.uniform(-NOISE_RANGE, NOISE_RANGE, (len(noise), columns))
    return X


def plant_far_rows(X: Floats, seed: int = 0) -> Ints:
    """Move random rows, in place, to 10 to 20 times the noise's range in every column."""
    random = np.random.default_rng([seed, FAR_ROWS])
    planted = random.choice(len(X), FAR_ROWS, replace=False)
    shape = FAR_ROWS, X.shape[1]
    X[planted] = random.choice([-1, 1], shape) * random.uniform(10, 20, shape) * NOISE_RANGE
    return planted


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_seconds(work: Callable[[], object], repeats: int = 3, budget: float = 3.0) -> float:
    """The fastest of up to `repeats` runs; no run starts once `budget` seconds are spent."""
    best, spent = math.inf, 0.0
    for _ in range(repeats):
        taken = seconds(work)
        best, spent = min(best, taken), spent + taken
        if spent >= budget:
            break
    return best


def format_seconds(taken: float) -> str:
    return f"{taken:.3g} s" if taken >= 1 else f"{taken * 1000:.3g} ms"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
