"""The ordinary rows that an odd row is compared with."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.columns.cells import present, sample_of
from outlier_app.columns.scaling import LARGEST
from outlier_app.prepare.preparation import Prepared

MOST_ROWS = 1_500
FEWEST_ROWS = 100
MOST_CELLS = 80_000
GROUP_ROWS = 6  # the fewest rows behind an anonymous one
FARTHEST = 1e3  # standard deviations


@dataclass(frozen=True, eq=False)
class Background:
    stored = ("matrix", "values", "categorical", "rows")

    matrix: Floats
    values: Floats  # a column for each scored input column
    categorical: Bools  # which of those hold categories
    rows: Ints  # positions in the table; empty once anonymous

    @classmethod
    def of(cls, prepared: Prepared, flags: Bools) -> Self:
        ordinary = np.flatnonzero(~flags) if (~flags).sum() >= 2 else np.arange(len(flags))
        size = int(np.clip(MOST_CELLS // prepared.matrix.shape[1], FEWEST_ROWS, MOST_ROWS))
        rows = sample_of(ordinary, size)
        values = np.column_stack([each[rows] for each in prepared.values.values()])
        categorical = np.array([kind.discrete for kind in prepared.preparation.kinds.values()])
        return cls(prepared.matrix[rows], values, categorical, rows)

    def anonymous(self) -> Self:
        """Averages over small groups of similar rows, in place of the rows."""
        if not len(self.rows):
            return self
        groups = list(_groups(self.standard.astype(np.float64), np.arange(len(self.matrix))))
        matrix = np.repeat([_mean(self.matrix[group]) for group in groups], 2, axis=0)
        # Each group gives a low and a high row, as plain means would understate every range.
        values = [
            np.transpose(list(map(_low_and_high, self.values[group].T, self.categorical)))
            for group in groups
        ]
        return type(self)(matrix, np.concatenate(values), self.categorical, self.rows[:0])

    @cached_property
    def standard(self) -> np.ndarray:
        return self.standardised(self.matrix)

    def standardised(self, points: Floats) -> np.ndarray:
        """Points in the ordinary rows' own standard deviations, whatever the scaling was."""
        centre, spread = self._centre_and_spread
        with np.errstate(over="ignore"):
            standard = (points - centre) / spread
        return standard.clip(-FARTHEST, FARTHEST).astype(np.float32)

    @cached_property
    def _centre_and_spread(self) -> tuple[Floats, Floats]:
        bounded = self.matrix.clip(-LARGEST, LARGEST)
        centre = np.median(bounded, axis=0)
        distances = np.abs(bounded - centre)
        # The mean absolute deviation cannot overflow. It is capped against unflagged extremes.
        usual = np.quantile(distances, 0.9, axis=0, method="lower")
        capped = np.where(usual > 0, np.minimum(distances, 4 * usual), distances)
        spread = np.sqrt(np.pi / 2) * capped.mean(axis=0)
        return centre, spread.clip(np.finfo(np.float64).tiny)


def _mean(values: Floats) -> Any:
    return values.clip(-LARGEST, LARGEST).mean(axis=0)


def _groups(points: Floats, rows: Ints) -> Iterator[Ints]:
    """Halve the rows along their main direction until they are few."""
    if len(rows) < 2 * GROUP_ROWS:
        yield rows
        return
    offsets = points[rows] - points[rows].mean(axis=0)
    along = offsets[:, offsets.var(axis=0).argmax()]
    ordered = rows[np.argsort(offsets @ (along @ offsets), kind="stable")]
    for half in np.array_split(ordered, 2):
        yield from _groups(points, half)


def _low_and_high(values: Floats, categorical: bool) -> tuple[float, float]:
    known = np.sort(present(values))
    if len(known) < 2:
        return np.nan, np.nan
    if categorical:
        commonest = float(np.bincount(known.astype(np.int64)).argmax())
        return commonest, commonest
    half = max(GROUP_ROWS // 2, len(known) // 2)
    return _mean(known[:half]), _mean(known[-half:])
