"""Bring any finite table into a range where the detectors' arithmetic stays finite."""

import numpy as np

from outlier_app.arrays import Bools, Floats
from outlier_app.kernels.spread import LARGEST_VALUE


def unit_of(X: Floats) -> float:
    """1, unless typical values are so large or small that their squares leave float64's range."""
    sizes = np.abs(X[:: max(1, len(X) // 1000)]).max(axis=1)
    sizes = np.sort(sizes[sizes > 0])
    typical = float(sizes[len(sizes) // 2]) if len(sizes) else 1.0
    return 1.0 if 1e-40 < typical < 1e40 else typical


def bounded(X: Floats, unit: float) -> Floats:
    with np.errstate(over="ignore"):
        rows = np.divide(X, unit, order="C")
    return rows.clip(-LARGEST_VALUE, LARGEST_VALUE, out=rows)


def varying_columns(X: Floats, unit: float) -> Bools:
    # Most columns show that they vary in their first rows, which spares a pass over a large table.
    varying = np.ptp(bounded(X[:1000], unit), axis=0) > 0
    varying[~varying] = np.ptp(bounded(X[:, ~varying], unit), axis=0) > 0
    return varying
