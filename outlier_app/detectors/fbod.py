import math
from functools import reduce
from itertools import combinations
from typing import Annotated

import numpy as np

from outlier_app import progress
from outlier_app.array_specs import require
from outlier_app.kernels.neighbours import build_index
from outlier_app.kernels.neighbours_density import fit_densities, outlier_factors
from outlier_app.kernels.threads import in_blocks, map_rows

from ._base import Bools, Floats, Info, Paper, Param
from ._neighbours import NeighbourDetector

_ROWS_PER_BLOCK = 1 << 14  # their lists of neighbours stay in the cache


class FeatureBagging(NeighbourDetector):
    """A row is outlying when its local outlier factor is high in many subsets of the columns."""

    info = Info(
        key="fbod",
        name="Feature bagging (FBOD)",
        family="Neighbours",
        paper=Paper(
            "Lazarevic and Kumar, 2005",
            "Feature bagging for outlier detection",
            "10.1145/1081870.1081891",
        ),
        thinks="It computes the local outlier factor many times, each time on a random half or "
        "more of the columns, and averages the results. A row that is odd in a few columns shows "
        "clearly in the subsets that keep those and drop the noisy ones.",
        fails="It never looks at all columns together. With two, it sees each alone, and misses a "
        "row whose values are ordinary but whose combination is not.",
        sample="subspace",
        exact_rows=30_000,
        sample_rows=3_000,
        keeps_rows=True,
    )
    _stored = """
        subspaces_:flag[subspace,column] weights_:float[subspace] densities_:float[subspace,3,row]
    """
    n_subspaces: Annotated[
        int, Param("How many subsets of the columns to average.", ge=1, le=500, slider=(1, 100))
    ] = 30

    def _fit(self, X: Floats) -> Floats:
        self._keep(X)
        self.subspaces_, self.weights_ = self._choose_subspaces(X.shape[1])
        # Kept by row: each subspace has its own number of distinct points.
        self.densities_ = np.empty((len(self.subspaces_), 3, len(X)))
        scores = np.zeros(len(X))
        for number, columns in enumerate(self.subspaces_):
            progress.report("Searching subspaces", number / len(self.subspaces_))
            with progress.listening(None):
                index = build_index(X[:, columns])
                fitted = fit_densities(index, self.n_neighbors_)
            self.densities_[number] = fitted[:, index.point_of_row]
            scores += self.weights_[number] * self.densities_[number, -1]
        return scores

    def _check_state(self) -> None:
        super()._check_state()
        require(self.subspaces_.any(axis=1), "subspaces_")

    def _score_batch(self, X: Floats) -> Floats:
        def score_in(start: int, _: int) -> Floats:
            columns = self.subspaces_[firsts[start]]
            # Built afresh: that is quick, and keeping them all would multiply the table's memory.
            index = build_index(self.rows_[:, columns])
            fitted = self.densities_[firsts[start]][:, index.first_rows]

            def factors(rows: Floats) -> Floats:
                projected = rows.compress(columns, axis=1)
                return outlier_factors(index, self.n_neighbors_, fitted, projected)

            return map_rows(factors, _ROWS_PER_BLOCK, X)

        # With few columns the widest subspaces, which are the slowest, are often drawn twice.
        _, firsts, drawn = np.unique(
            self.subspaces_, axis=0, return_index=True, return_inverse=True
        )
        found = in_blocks(score_in, len(firsts), 1)
        weighted = zip(self.weights_, drawn, strict=True)
        return reduce(np.add, (weight * found[number] for weight, number in weighted))

    def _choose_subspaces(self, width: int) -> tuple[Bools, Floats]:
        """A mask of columns for each subspace, and its weight in the mean."""
        if width == 1:
            return np.ones((1, 1), bool), np.ones(1)
        sizes = range(width // 2, width)
        counts = (math.comb(width, size) for size in sizes)
        if width <= self.n_subspaces and sum(counts) <= self.n_subspaces:
            subsets = [subset for size in sizes for subset in combinations(range(width), size)]
            weights = [1 / len(sizes) / math.comb(width, len(subset)) for subset in subsets]
            return np.array([np.isin(range(width), each) for each in subsets]), np.array(weights)
        random = self._generator()
        masks = [
            random.permutation(width) < size for size in random.choice(sizes, self.n_subspaces)
        ]
        return np.array(masks), np.full(self.n_subspaces, 1 / self.n_subspaces)
