"""Recognise a closing row of totals by its arithmetic, whatever it is labelled."""

import re

import numpy as np
import pandas as pd

_LEAST_TERMS = 3
_LABEL = re.compile(r"\b(totals?|sum|gesamt|all|overall)\b", re.IGNORECASE)


def ends_in_totals(frame: pd.DataFrame, cells: pd.DataFrame) -> bool:
    """`frame` is the typed form of `cells`. Rows of data can add up by chance, but are complete."""
    last = cells.iloc[-1]
    labelled = any(isinstance(cell, str) and _LABEL.search(cell) for cell in last)
    if not labelled and last.notna().all():
        return False
    numbers = [column.to_numpy() for _, column in frame.items() if column.dtype.kind in "if"]
    sums = [_is_sum(values) for values in numbers if not np.isnan(values[-1])]
    if labelled:
        return any(sums)
    # Without a label, it must hold nothing but sums, and leave blank what others fill.
    unusual = (last.isna().to_numpy() & cells.iloc[:-1].notna().all().to_numpy()).any()
    return bool(unusual) and 0 < sum(sums) == last.count()


def _is_sum(values: np.ndarray) -> bool:
    terms = values[:-1][np.isfinite(values[:-1]) & (values[:-1] != 0)]
    if len(terms) < _LEAST_TERMS or abs(values[-1]) <= np.abs(terms).max():
        return False
    # A sheet adds up unrounded values, and then saves them rounded.
    return bool(np.isclose(values[-1], terms.sum(dtype=float), rtol=1e-4, atol=0))
