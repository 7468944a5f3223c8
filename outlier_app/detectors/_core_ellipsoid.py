"""The ellipsoid that holds the core of a table: a quick, regularised relative of MCD."""

import numpy as np

from outlier_app.arrays import Bools, Floats
from outlier_app.kernels.linear import project

CORE_SHARE = 0.75  # as is usual for MCD: a quarter of the rows may be outliers
REFITS = 3
GROUP_COLUMNS = 256  # wider tables are whitened in groups, which keeps the time linear
LEAST_VARIANCE = 0.01  # of a column in the core, as a share of its variance in the table
RIDGE = 1e-3  # even an exact relation between columns is allowed this much variance


def in_core(scores: Floats) -> Bools:
    return scores <= np.quantile(scores, CORE_SHARE)


def fit_ellipsoid(Z: Floats, core: Floats) -> tuple[Floats, Floats]:
    """Centre and whitening for standardised rows with median 0, starting from the rows `core`."""
    # A column that is mostly one value is constant in the core, which must not magnify the rest.
    least_variances = np.maximum(LEAST_VARIANCE, (Z == 0).mean(axis=0))
    for _ in range(REFITS - 1):
        core = Z[in_core(strains(Z, *_whitening(core, least_variances))[0])]
    return _whitening(core, least_variances)


def strains(Z: Floats, centre: Floats, whitening: Floats) -> tuple[Floats, Floats]:
    """Each whitened row's length, which is its Mahalanobis distance, and its largest entry."""
    total, largest = np.zeros(len(Z)), np.zeros(len(Z))
    for group in _groups(Z.shape[1]):
        block = whitening[group]
        squares = project(Z[:, group], centre[group], block[:, : len(block)]) ** 2
        total += squares.sum(axis=1)
        largest = np.maximum(largest, squares.max(axis=1))
    return np.sqrt(total), np.sqrt(largest)


def _whitening(core: Floats, least_variances: Floats) -> tuple[Floats, Floats]:
    """The groups' square matrices are stacked, a row for each column of the table."""
    centre = core.mean(axis=0)
    deviations = np.sqrt(np.maximum(core.var(axis=0), least_variances))
    whitening = np.zeros((len(centre), min(len(centre), GROUP_COLUMNS)))
    for group in _groups(len(centre)):
        scaled = (core[:, group] - centre[group]) / deviations[group]
        correlations = scaled.T @ scaled / len(core)
        np.fill_diagonal(correlations, 1)
        variances, directions = np.linalg.eigh(correlations)
        # With few rows for each column, the smallest variances are small by chance.
        variances += RIDGE + (len(variances) / len(core)) ** 2
        # Turning back after the scaling leaves each entry as near to its own column as it can be.
        inverse_root = directions / np.sqrt(variances) @ directions.T
        whitening[group, : len(variances)] = inverse_root / deviations[group, None]
    return centre, whitening


def _groups(columns: int) -> list[slice]:
    return [slice(start, start + GROUP_COLUMNS) for start in range(0, columns, GROUP_COLUMNS)]
