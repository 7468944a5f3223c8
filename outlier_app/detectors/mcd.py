import numpy as np
from scipy.special import chdtr, chdtri

from outlier_app import progress

from ._base import Floats, Info, Ints, Paper
from ._effort import affordable, covariance_cost
from ._gaussian import Normal, RobustEllipse

STARTS = 500
FIRST_STEPS = 3
STARTS_PER_CANDIDATE = 50
MOST_STEPS = 200
COVERAGE = 0.975
_VALUES_PER_BATCH = 1 << 18


class MCD(RobustEllipse):
    """Mahalanobis distance from the tightest half of the rows, which outliers cannot stretch."""

    info = Info(
        key="mcd",
        name="Robust Mahalanobis (MCD)",
        family="Statistical",
        paper=Paper(
            "Rousseeuw and Van Driessen, 1999",
            "A fast algorithm for the minimum covariance determinant estimator",
            "10.1080/00401706.1999.10485670",
        ),
        thinks="It searches for the half of the rows that fits in the smallest ellipse, takes back "
        "the rows that agree with that half, and measures every row against them. Even a large "
        "group of outliers has no say in the ellipse.",
        fails="The model is one ellipse: of several clusters it keeps about half the rows and "
        "flags the rest. If most rows share a value in some column, all others look extreme.",
        exact_rows=10_000,
    )

    def _fit_normal(self, columns: Floats) -> Normal:
        dimensions, rows = columns.shape
        half = min(rows, (rows + dimensions + 1) // 2)
        tightest = self._search(columns, half) if half < rows else np.arange(rows)
        raw = _normal_of(columns, tightest, _consistency(half / rows, dimensions))
        kept = np.flatnonzero(raw.squared_distances(columns) < chdtri(dimensions, 1 - COVERAGE))
        return _normal_of(columns, kept, _consistency(len(kept) / rows, dimensions))

    def _search(self, columns: Floats, half: int) -> Ints:
        """The subset of this size with the smallest covariance determinant found."""
        dimensions, rows = columns.shape
        cost = covariance_cost(rows, dimensions)
        starts = affordable(cost * FIRST_STEPS, STARTS)
        if starts < STARTS:
            self.notes_.append(
                f"With {dimensions:,} columns, MCD made {starts} of its usual {STARTS} starts."
            )
        generator = self._generator()
        batch = max(1, _VALUES_PER_BATCH // columns.size)
        halves, determinants = np.empty((starts, half), np.int64), np.empty(starts)
        for first in range(0, starts, batch):
            progress.report("Searching for the tightest half", first / starts)
            draws = generator.random((min(batch, starts - first), rows))
            subsets = _smallest(draws, dimensions + 1)
            normals = _normal_of(columns, subsets)
            for _ in range(FIRST_STEPS):
                subsets = _smallest(normals.squared_distances(columns), half)
                normals = _normal_of(columns, subsets)
            halves[first : first + batch] = subsets
            determinants[first : first + batch] = normals.log_determinant

        candidates = halves[determinants.argsort()[: max(1, starts // STARTS_PER_CANDIDATE)]]
        steps = affordable(cost * len(candidates), MOST_STEPS)
        converged = [_concentrate(columns, subset, steps) for subset in candidates]
        return min(converged, key=lambda found: found[0])[1]


def _concentrate(columns: Floats, subset: Ints, steps: int) -> tuple[float, Ints]:
    """C-steps until the determinant stops falling; the subset may never settle, given ties."""
    normal = _normal_of(columns, subset)
    for _ in range(steps):
        nearest = np.sort(_smallest(normal.squared_distances(columns), len(subset)))
        tighter = _normal_of(columns, nearest)
        if tighter.log_determinant >= normal.log_determinant:
            break
        subset, normal = nearest, tighter
    return float(normal.log_determinant), subset


def _smallest(values: Floats, count: int) -> Ints:
    return values.argpartition(count - 1)[..., :count]


def _normal_of(columns: Floats, subsets: Ints, inflation: float = 1.0) -> Normal:
    """Fit one subset of the rows, or each of a stack of subsets."""
    gaps = np.moveaxis(columns.take(subsets, axis=1), 0, -2)
    mean = gaps.mean(axis=-1)
    gaps -= mean[..., None]
    return Normal.of(mean, gaps @ gaps.mT * (inflation / max(subsets.shape[-1] - 1, 1)))


def _consistency(share: float, dimensions: int) -> float:
    """By how much the covariance of this innermost share of a normal sample is too small."""
    return share / chdtr(dimensions + 2, chdtri(dimensions, 1 - share))
