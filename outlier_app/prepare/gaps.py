"""Fill gaps with values that go with the rest of their row.

A column's median would put a row off a correlation, or between two clusters, and so make it an
outlier. Instead the rows are summarised as a few local Gaussians, each of many rows, and a gap
takes its expected value under the one that fits the row best.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from outlier_app.arrays import HUGE, Floats, Ints, with_gaps_as
from outlier_app.columns.cells import present
from outlier_app.columns.scaling import Summary
from outlier_app.kernels.filling import Mixture, expect_gaps
from outlier_app.kernels.threads import in_blocks, map_rows, one_blas_thread

MOST_GAUSSIANS = 16
EXACT_COLUMNS = 64  # up to here a Gaussian has a full covariance, so that a total stays a total
FACTORS = 16  # beyond, it has this many principal axes
MOST_COST = 2**17  # of filling one row: Gaussians times factors cubed
ROWS_PER_COLUMN = 8  # what a Gaussian needs for a usable covariance
FEWEST_ROWS = 5  # in a Gaussian, so that none describes a single row
LEAST_VARIANCE = 1e-9
FARTHEST = 10.0  # standard deviations; rows beyond are left out of the fit
LANDMARKS = 16
BLOCK_CELLS = 1 << 16


def sample_size(columns: int) -> int:
    return int(np.clip(500_000 // columns, 300, 4_000))


@dataclass(frozen=True)
class GapFiller:
    stored = ("centres", "spreads", "landmarks", "weights", "means", "loadings", "noises")

    centres: Annotated[Floats, "float[column]"]
    spreads: Annotated[Floats, "float[column]"]
    landmarks: Annotated[
        Floats, "float[column,landmark]"
    ]  # each column's quantiles; this and the rest are in standard deviations
    weights: Annotated[Floats, "float[part]"]
    means: Annotated[Floats, "float[part,column]"]
    loadings: Annotated[Floats, "float[part,column,factor]"]
    noises: Annotated[Floats, "float[part,column]"]

    @classmethod
    @one_blas_thread()
    def fit(cls, sample: Floats) -> "GapFiller":
        known = [each if len(each) else np.zeros(1) for each in map(present, sample.T)]
        summaries = [Summary.of(each) for each in known]
        centres = np.array([summary.mean for summary in summaries])
        spreads = np.array([summary.deviation or 1.0 for summary in summaries])
        middles = (np.arange(LANDMARKS) + 0.5) / LANDMARKS
        quantiles = np.array([np.sort(each)[(middles * len(each)).astype(int)] for each in known])
        landmarks = _standardised(quantiles.T, centres, spreads).T.copy()

        rows = _standardised(sample, centres, spreads)
        near = ~(np.abs(rows) > FARTHEST).any(axis=1)
        rows = rows[near] if near.mean() > 0.5 else rows.clip(-FARTHEST, FARTHEST)
        complete = rows[~np.isnan(rows).any(axis=1)]

        def fitted(filled: Floats, labels: Ints) -> "GapFiller":
            return cls(centres, spreads, landmarks, *_mixture(filled, labels))

        if len(complete) >= min(len(rows) / 2, FEWEST_ROWS + 2 * rows.shape[1]):
            filler = fitted(complete, _clusters(complete))
        else:
            # Too few complete rows: alternate between filling the gaps and fitting one Gaussian.
            together = np.zeros(len(rows), np.int64)
            filler = fitted(with_gaps_as(rows, 0), together)
            for _ in range(5):
                filler = fitted(filler._estimate(rows), together)
        if len(complete) >= min(len(rows) / 2, MOST_GAUSSIANS * ROWS_PER_COLUMN * rows.shape[1]):
            return filler
        filled = filler._estimate(rows)
        return fitted(filled, _clusters(filled))

    def fill(self, matrix: Floats, rows: Ints) -> None:
        """Replace the NaNs in those rows of `matrix`."""

        def fill_block(start: int, stop: int) -> None:
            block = matrix[rows[start:stop]]
            estimates = self._estimate(_standardised(block, self.centres, self.spreads))
            with np.errstate(over="ignore"):
                values = (estimates * self.spreads + self.centres).clip(-HUGE, HUGE)
            matrix[rows[start:stop]] = with_gaps_as(block, values)

        in_blocks(fill_block, len(rows), self._block_rows, "Filling gaps")

    @cached_property
    def _components(self) -> Mixture:
        return Mixture.of(self.weights, self.means, self.loadings, self.noises)

    def _estimate(self, rows: Floats) -> Floats:
        if not np.isnan(rows).any():  # which spares a table without gaps the kernel's compiling
            return rows
        parts = self._components, self.landmarks, FARTHEST
        return map_rows(lambda own: expect_gaps(own, *parts), self._block_rows, rows)

    @property
    def _block_rows(self) -> int:
        return max(64, BLOCK_CELLS // len(self.centres))


def _standardised(rows: Floats, centres: Floats, spreads: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(((rows - centres) / spreads).clip(-1e3, 1e3))


def _factors(columns: int) -> int:
    return columns if columns <= EXACT_COLUMNS else FACTORS


def _clusters(rows: Floats) -> Ints:
    """k-means, in which a cluster that is too small is dropped."""
    factors = _factors(rows.shape[1])
    affordable = min(MOST_GAUSSIANS, MOST_COST // factors**3)
    count = max(1, min(len(rows) // (ROWS_PER_COLUMN * max(2, rows.shape[1])), affordable))
    if count == 1:
        return np.zeros(len(rows), np.int64)
    fewest = min(FEWEST_ROWS + factors, len(rows))
    centres = rows[np.random.default_rng(0).choice(len(rows), count, replace=False)]
    for _ in range(12):
        labels = ((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1)
        members = labels == np.arange(len(centres))[:, None]
        members = members[members.sum(axis=1) >= fewest]
        centres = members @ rows / members.sum(axis=1, keepdims=True)
    return np.where(members.any(axis=0), members.argmax(axis=0), -1)


def _mixture(rows: Floats, labels: Ints) -> tuple[Floats, Floats, Floats, Floats]:
    """Weights, means, loadings and noise variances of each cluster's principal axes."""
    groups = [rows[labels == label] for label in range(labels.max() + 1)]
    rank = _factors(rows.shape[1])
    if len(rows) < 2 * rank:
        rank = max(1, len(rows) // 5)  # nearly as many factors as rows would copy the rows
    means, loadings, noises = [], [], []
    for group in groups:
        means.append(group.mean(axis=0))
        offsets = (group - means[-1]) / np.sqrt(len(group))
        loadings.append(_principal_axes(offsets, rank))
        unexplained = (offsets**2).sum(axis=0) - (loadings[-1] ** 2).sum(axis=1)
        noises.append(unexplained.clip(LEAST_VARIANCE))
    weights = np.array([len(group) / len(rows) for group in groups])
    return weights, np.array(means), np.ascontiguousarray(loadings), np.array(noises)


def _principal_axes(offsets: Floats, rank: int) -> Floats:
    """Each as long as the deviation along it. The smaller product is far quicker than an SVD."""
    wide = len(offsets) < offsets.shape[1]
    variances, axes = np.linalg.eigh(offsets @ offsets.T if wide else offsets.T @ offsets)
    variances, axes = variances[::-1][:rank], axes[:, ::-1][:, :rank]
    return offsets.T @ axes if wide else axes * np.sqrt(variances.clip(0))
