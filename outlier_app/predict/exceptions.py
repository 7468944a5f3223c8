"""Whether the rows that break a rule are a kind of row to which it does not apply."""

from collections.abc import Iterable

import numpy as np

from outlier_app.arrays import Bools, Floats

FEWEST_ROWS = 3


def are_a_kind_of_row(broken: Bools, columns: Iterable[Floats]) -> bool:
    """Refunds are negative, and samples are free: one of the columns marks most such rows out."""
    if broken.sum() < FEWEST_ROWS:
        return False
    for column in columns:
        for marks in (np.nan_to_num(column, nan=-1), np.nan_to_num(column) != 0):
            codes = np.unique(marks, return_inverse=True)[1]
            within = np.bincount(codes, broken)
            marked = (within >= FEWEST_ROWS) & (within >= 0.5 * np.bincount(codes))
            if within[marked].sum() > 0.6 * broken.sum():
                return True
    return False
