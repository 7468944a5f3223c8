import math
from typing import Annotated

import numpy as np
from scipy.stats import median_abs_deviation

from outlier_app.arrays import Bools, Floats
from outlier_app.kernels.proximity import count_hits, find_leaves, sum_squared_shares
from outlier_app.kernels.proximity_trees import Forest, Nodes, grow_forest
from outlier_app.kernels.threads import in_blocks

from ._declaration import Info, Paper, Param
from ._remoteness import RemotenessAware

_ROWS_PER_BLOCK = 512


class RFProximity(RemotenessAware):
    """A row is outlying when a forest that learns the table's structure seldom pairs it up.

    A new row is run down the first 37% of the trees, as many as leave a training row out of their
    bootstrap, so that its proximities are on the same scale. Beyond the reach of the data its raw
    measure gains `remoteness` times the largest value that a training row can have.
    """

    info = Info(
        key="rf_proximity",
        name="Random forest proximity",
        family="Trees",
        paper=Paper("Breiman, 2001", "Random forests", doi="10.1023/A:1010933404324"),
        thinks="It trains a forest to tell the real rows from fakes made by shuffling each column. "
        "Two rows are close if they often end in the same leaf. A row that is close to no other "
        "does not fit the structure that the forest found.",
        fails="Trees see only the order of the values, so it ignores how far out a training row "
        "lies. It is noisy, and outliers in a tight group keep each other company.",
        sample="smiley",
        score_range=(-math.inf, math.inf),
        exact_rows=5_000,
        sample_rows=1_500,
    )
    n_trees: Annotated[
        int, Param("Trees in the forest.", ge=1, le=5000, slider=(50, 2000), log=True)
    ] = 500

    def _fit(self, X: Floats) -> Floats:
        self._fit_reach(X)
        seeds = self._generator().integers(2**64, size=self.n_trees, dtype=np.uint64)
        forest, left_out = grow_forest(X, seeds)
        leaves = find_leaves(X, forest)
        nowhere = len(forest.cuts)  # one more leaf, left empty, for rows in a tree's bootstrap
        leaves[~left_out] = nowhere
        starts, members = _leaf_members(leaves, left_out, nowhere + 1)
        raw = len(X) / _training_closeness(leaves, starts, members, left_out)
        self.raw_median_ = float(np.median(raw))
        self.raw_deviation_ = float(1.4826 * median_abs_deviation(raw)) or 1.0

        n_trees = math.ceil(self.n_trees / math.e)
        n_nodes = np.append(forest.roots, len(forest.cuts))[n_trees]
        self.roots_ = forest.roots[:n_trees].copy()
        self.columns_ = forest.columns[:n_nodes].copy()
        self.cuts_ = forest.cuts[:n_nodes].copy()
        self.children_ = forest.children[:n_nodes].copy()
        self.starts_ = starts[: n_nodes + 1].copy()
        self.members_ = members[: starts[n_nodes]].copy()
        self.trials_ = left_out[:, :n_trees].sum(axis=1, dtype=np.float64).clip(min=1)
        return self._standardised(raw + len(X) * self._remoteness(X) if self.sampled_ else raw)

    def _score(self, X: Floats) -> Floats:
        forest = Forest(self.roots_, self.columns_, self.cuts_, self.children_)
        n = len(self.trials_)

        def closeness(start: int, stop: int) -> Floats:
            hits = count_hits(find_leaves(X[start:stop], forest), self.starts_, self.members_, n)
            return 1 + sum_squared_shares(hits, self.trials_)

        raw = n / np.concatenate(in_blocks(closeness, len(X), _ROWS_PER_BLOCK))
        return self._standardised(raw + n * self._remoteness(X))

    def _standardised(self, raw: Floats) -> Floats:
        return (raw - self.raw_median_) / self.raw_deviation_


def _leaf_members(leaves: Nodes, left_out: Bools, n_nodes: int) -> tuple[Nodes, Nodes]:
    """Where each node's out-of-bootstrap rows begin, and those rows end to end."""
    rows, trees = np.nonzero(left_out)
    homes = leaves[rows, trees]
    starts = np.concatenate([[0], np.bincount(homes, minlength=n_nodes).cumsum()])
    return starts.astype(np.uint32), rows[homes.argsort(kind="stable")].astype(np.uint32)


def _training_closeness(leaves: Nodes, starts: Nodes, members: Nodes, left_out: Bools) -> Floats:
    """Each training row's sum of squared proximities."""
    chances = left_out.astype(np.float32)

    def closeness(start: int, stop: int) -> Floats:
        trials = (chances[start:stop] @ chances.T).clip(min=1)
        hits = count_hits(leaves[start:stop], starts, members, len(leaves))
        proximities = np.divide(hits, trials, dtype=np.float64)
        np.fill_diagonal(proximities[:, start:], 1)
        return np.einsum("ij,ij->i", proximities, proximities)

    return np.concatenate(in_blocks(closeness, len(leaves), _ROWS_PER_BLOCK))
