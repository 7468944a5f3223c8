"""Recognises the rows that add up the rows above them, by their arithmetic."""

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats, Ints, with_gaps_as
from outlier_app.columns.cells import as_numbers
from outlier_app.kernels.threads import kernel, map_items

MOST_COLUMNS = 30
LABEL = r"(?i)total|\bsum|gesamt"
COVERED = 0.5  # without labels, the share of the rows that the subtotals must add up


def subtotal_rows(frame: pd.DataFrame) -> Ints:
    numbers = [cells for _, cells in frame.items() if cells.dtype.kind in "iuf"][:MOST_COLUMNS]
    if not numbers or len(frame) < 6:
        return np.zeros(0, np.int64)
    labelled = np.zeros(len(frame), bool)
    for _, cells in frame.items():
        # A table with subtotals shows one among its first rows; the rest is searched only then.
        if cells.dtype == "str" and 0 < cells[:5000].str.contains(LABEL).mean() <= 1 / 3:
            labelled |= cells.str.contains(LABEL).to_numpy(bool, na_value=False)

    def sums_in(cells: pd.Series) -> Ints:
        values = np.require(with_gaps_as(as_numbers(cells), 0), None, ["C", "W"])
        _count_terms(values, labelled, _rounding(values), terms := np.zeros(len(values), np.int32))
        sums = np.flatnonzero(terms > 0)
        chain = len(sums) >= 2 and terms[sums].sum() >= COVERED * (len(terms) - len(sums))
        # One value again and again adds up by chance, as 1, 1, 2 does.
        varied = chain and len(np.unique(values[:1000])) > min(5, len(values) // 2)
        return sums if varied and not _cancels(values, terms > 0) else sums[labelled[sums]]

    return np.unique(np.concatenate(map_items(sums_in, numbers, len(frame) // 10)))


def without_rows(frame: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """With gaps in these rows."""
    if not len(rows):
        return frame
    return frame.iloc[np.delete(np.arange(len(frame)), rows)].reindex(frame.index)


def _cancels(values: Floats, sums: Bools) -> bool:
    """Values that swing about zero keep a small running sum, which one of them meets by chance."""
    swings = min(np.mean(values < 0), np.mean(values > 0)) > 0.25
    return bool(
        swings and np.median(np.abs(values[sums])) < np.quantile(np.abs(values[~sums]), 0.9)
    )


def _rounding(values: Floats) -> float:
    """A sheet adds up unrounded amounts, and shows each to the cent."""
    sizes = np.abs(values[:1000]).clip(max=1e15)
    in_cents = (sizes % 1).any() and not (np.round(sizes * 100, 6) % 1).any()
    return 0.005 if in_cents and np.median(sizes[sizes > 0]) >= 1 else 0.0


@kernel()
def _count_terms(values: Floats, labelled: Bools, rounding: float, terms: np.ndarray) -> None:
    """For each row, how many rows it adds up: those since the last subtotal, or the last total."""
    part = whole = 0.0
    part_rows = whole_rows = 0
    for row, value in enumerate(values):
        slack = 1e-9 * abs(value)
        enough = 1 if labelled[row] else 2
        errors = np.sqrt(part_rows) if part_rows < 9 else 3.0
        if part_rows >= enough and abs(value - part) <= slack + rounding * errors:
            terms[row] = part_rows if value else 0
        elif not part_rows and whole_rows > 1 and abs(value - whole) <= slack + rounding * 6:
            terms[row], whole, whole_rows = 1 if value else 0, 0.0, 0
        if terms[row] or labelled[row]:  # a subtotal that is wrong must not hide the later ones
            part, part_rows = 0.0, 0
        else:
            part, part_rows = part + value, part_rows + (value != 0)
            whole, whole_rows = whole + value, whole_rows + 1
