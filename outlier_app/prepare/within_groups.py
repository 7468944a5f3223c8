"""Puts each row on its own group's terms, so that one detector can score all groups alike."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtri

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.scaling import LARGEST
from outlier_app.kernels.threads import in_blocks, map_items, one_blas_thread

from .pooling import Estimates, Pooled, sample_by_group

SAMPLE_CELLS = 5_000_000
MOST_RELATED_COLUMNS = 30
FEWEST_RELATED_ROWS = 10  # and two for each column: a smaller group takes the common relations
DIFFERENT = 0.5  # between two correlations, after Fisher's transformation and beyond chance
LEAST_VARIANCE = 1e-3  # along any direction, where a column's is 1
NORMAL_REACH, FAR = 3.3, 3.0  # of all but a thousandth of the rows, in spreads; and a multiple
BLOCK_CELLS = 250_000


@dataclass(frozen=True)
class WithinGroups:
    """Arrays have an entry for each group, the largest first, and a last one for all others."""

    stored = ("columns", "levels", "spreads", "whitening", "reaches")

    columns: Ints  # of the matrix
    levels: Floats
    spreads: Floats
    whitening: Floats  # a matrix for each large group; none if the columns relate alike in all
    reaches: Floats  # how far from their levels each column's training rows lay, in spreads

    @classmethod
    def fit(cls, matrix: Floats, zeros: Mapping[int, float], codes: Ints, groups: int) -> Self:
        """`zeros` has the columns to adjust, and where each has its zero."""
        sample = sample_by_group(codes, SAMPLE_CELLS // max(len(zeros), 1))
        matrix, codes = matrix[sample], codes[sample]

        def fit_one(column: int) -> Pooled | None:
            return Pooled.of(Estimates.of(codes, matrix[:, column], groups), zeros[column])

        tried = zip(zeros, map_items(fit_one, list(zeros), len(codes) // 5), strict=True)
        fits = {column: pooled for column, pooled in tried if pooled}
        levels, spreads = np.empty((2, groups + 1, len(fits)))
        for at, each in enumerate(fits.values()):
            levels[:, at] = each.levels
            spreads[:, at] = np.sqrt((each.spreads * each.widenings) ** 2 + each.variances)
        columns = np.array(list(fits), np.int64)
        standard = _standardised(matrix[:, columns], levels[codes], spreads[codes])
        reaches = np.nanquantile(np.abs(standard), 0.999, axis=0) if fits else np.zeros(0)
        within = cls(columns, levels, spreads, np.zeros((0, 0, 0)), reaches)
        if not 2 <= len(fits) <= MOST_RELATED_COLUMNS:
            return within
        whole = ~np.isnan(standard).any(axis=1) & (codes < groups)
        return replace(within, whitening=_whitening(standard[whole], codes[whole]))

    def apply(self, matrix: Floats, codes: Ints) -> Floats:
        """In place. A row with gaps is standardised, but not whitened."""

        def in_block(start: int, stop: int) -> None:
            own = codes[rows := slice(start, stop)]
            standard = _standardised(
                matrix[rows, self.columns], self.levels[own], self.spreads[own]
            )
            if len(self.whitening):
                # Sums, unlike BLAS products, do not depend on the rows beside them.
                white = (self._matrices(own) * standard[:, None]).sum(axis=2)
                standard = np.where(np.isnan(white), standard, white)
            matrix[rows, self.columns] = standard

        block = BLOCK_CELLS // max(len(self.columns), self.whitening[:1].size, 1) + 1
        in_blocks(in_block, len(matrix), block)
        return matrix

    def excess(self, encoded: Floats, codes: Ints) -> Floats:
        """For rows from before `apply`: 0, or more than 1 for cells far outside their group."""
        standard = _standardised(encoded[:, self.columns], self.levels[codes], self.spreads[codes])
        ratios = np.abs(np.nan_to_num(standard)) / (FAR * self.reaches.clip(NORMAL_REACH))
        return np.where(ratios > 1, 1 + np.log(ratios.clip(1)), 0)

    def restore(self, matrix: Floats, code: int) -> Floats:
        """The reverse of `apply`: these rows as they would be in one group."""
        standard, restored = matrix[:, self.columns], matrix.copy()
        if len(self.whitening):
            standard[:] = np.linalg.solve(self._matrices(code), standard.T).T
        restored[:, self.columns] = standard * self.spreads[code] + self.levels[code]
        return restored

    def filled(self, encoded: Floats, matrix: Floats, codes: Ints) -> Floats:
        """The rows from before `apply`, with the values that their gaps have in `matrix`."""
        filled = matrix.copy()
        filled[:, self.columns] *= self.spreads[codes]
        filled[:, self.columns] += self.levels[codes]
        return np.where(np.isnan(encoded), filled, encoded)

    def _matrices(self, codes: Ints | int) -> Floats:
        return self.whitening[np.minimum(codes, len(self.whitening) - 1)]


def _standardised(values: Floats, levels: Floats, spreads: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return ((values - levels) / spreads).clip(-LARGEST, LARGEST)


@one_blas_thread()
def _whitening(standard: Floats, codes: Ints) -> Floats:
    """The symmetric kind (ZCA), under which each column stays closest to itself."""
    width = standard.shape[1]
    large = np.flatnonzero(np.bincount(codes) >= FEWEST_RELATED_ROWS + 2 * width)
    if len(large) < 2:
        return np.zeros((0, 0, 0))
    groups = int(large[-1]) + 1
    order = np.argsort(codes, kind="stable")[: np.count_nonzero(codes < groups)]
    parts = np.split(standard[order].clip(-10, 10), np.bincount(codes)[: groups - 1].cumsum())
    counts = np.array([len(each) for each in parts])[:, None, None]
    own = np.array([_correlations(each) for each in parts])
    common = np.average(own, axis=0, weights=counts.ravel())
    apart = np.abs(np.arctanh(0.99 * own) - np.arctanh(0.99 * common))
    if not (apart > DIFFERENT + 5 / np.sqrt((counts - 3).clip(1))).any():
        return np.zeros((0, 0, 0))
    shrunk = (counts * own + width * common) / (counts + width)
    variances, axes = np.linalg.eigh(np.concatenate([shrunk, common[None]]))
    return (axes / np.sqrt(variances.clip(LEAST_VARIANCE))[:, None]) @ axes.transpose(0, 2, 1)


def _correlations(rows: Floats) -> Floats:
    """Without the rows that break them, which are found by their Mahalanobis distance."""
    width, kept = rows.shape[1], rows
    floor = LEAST_VARIANCE * np.eye(width)
    if len(rows) <= width:
        return np.eye(width)
    for _ in range(3):
        centre = kept.mean(axis=0)
        covariance = (kept - centre).T @ (kept - centre) / len(kept) + floor
        squares = ((rows - centre) @ np.linalg.inv(covariance) * (rows - centre)).sum(axis=1)
        kept = rows[squares <= max(chdtri(width, 0.005), np.median(squares))]
    spreads = np.sqrt(np.diag(covariance))
    return covariance / np.outer(spreads, spreads)
