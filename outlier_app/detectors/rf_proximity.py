import math
from typing import Annotated

import numpy as np

from outlier_app.array_specs import require
from outlier_app.far_rows import fit_reach, remoteness
from outlier_app.kernels import proximity
from outlier_app.kernels.proximity import Forest, Nodes, count_hits, find_leaves
from outlier_app.kernels.threads import in_blocks, map_rows

from ._base import Bools, Detector, Floats, Info, Paper, Param

_ROWS_PER_BLOCK = 512


class RFProximity(Detector):
    """A row is outlying when a forest that learns the table's structure seldom pairs it up."""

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
    _stored = """
        median_:float[column] reach_:positive raw_median_:float raw_deviation_:positive
        cuts_:float[node] columns_:index[node]<column children_:index[node]<node
        roots_:index[tree]<node trials_:positive[row] members_:index[member?]<row
        starts_:index[node+1]<=member
    """
    n_trees: Annotated[
        int, Param("Trees in the forest.", ge=1, le=5000, slider=(50, 2000), log=True)
    ] = 500

    def _fit(self, X: Floats) -> Floats:
        self.median_, self.reach_ = fit_reach(X)
        seeds = self._generator().integers(2**64, size=self.n_trees, dtype=np.uint64)
        forest, left_out = proximity.grow_forest(X, seeds)
        leaves = find_leaves(X, forest)
        in_bag = len(forest.cuts)  # one more leaf, left empty, for rows in a tree's bootstrap
        leaves[~left_out] = in_bag
        starts, members = _leaf_members(leaves, left_out, in_bag + 1)
        raw = len(X) / _training_sums(leaves, starts, members, left_out)
        self.raw_median_ = float(np.median(raw))
        self.raw_deviation_ = float(1.4826 * np.median(np.abs(raw - self.raw_median_))) or 1.0

        # New rows use as many trees as leave a training row out of bag, for the same scale.
        n_trees = math.ceil(self.n_trees / math.e)
        n_nodes = np.append(forest.roots, len(forest.cuts))[n_trees]
        self.roots_ = forest.roots[:n_trees].copy()
        self.columns_ = forest.columns[:n_nodes].copy()
        self.cuts_ = forest.cuts[:n_nodes].copy()
        self.children_ = forest.children[:n_nodes].copy()
        self.starts_ = starts[: n_nodes + 1].copy()
        self.members_ = members[: starts[n_nodes]].copy()
        self.trials_ = left_out[:, :n_trees].sum(axis=1, dtype=np.float64).clip(min=1)
        return self._standardised(raw + self._far_penalty(X) if self.sampled_ else raw)

    def _check_state(self) -> None:
        """Every walk ends at a leaf."""
        nodes, children = np.arange(len(self.cuts_)), self.children_
        is_leaf = (children == nodes) & (self.cuts_ == np.inf)
        require(is_leaf | ((nodes < children) & (children < nodes[-1])), "children_")

    def _score(self, X: Floats) -> Floats:
        forest = Forest(self.roots_, self.columns_, self.cuts_, self.children_)
        n = len(self.trials_)

        def proximity_sums(rows: Floats) -> Floats:
            hits = count_hits(find_leaves(rows, forest), self.starts_, self.members_, n)
            return 1 + proximity.sum_squared_shares(hits, self.trials_)

        raw = n / map_rows(proximity_sums, _ROWS_PER_BLOCK, X)
        return self._standardised(raw + self._far_penalty(X))

    def _far_penalty(self, X: Floats) -> Floats:
        return len(self.trials_) * remoteness(X, self.median_, self.reach_)

    def _standardised(self, raw: Floats) -> Floats:
        return (raw - self.raw_median_) / self.raw_deviation_


def _leaf_members(leaves: Nodes, left_out: Bools, n_nodes: int) -> tuple[Nodes, Nodes]:
    """Where each node's out-of-bootstrap rows begin, and those rows end to end."""
    rows, trees = np.nonzero(left_out)
    row_leaves = leaves[rows, trees]
    starts = np.concatenate([[0], np.bincount(row_leaves, minlength=n_nodes).cumsum()])
    return starts.astype(np.uint32), rows[row_leaves.argsort(kind="stable")].astype(np.uint32)


def _training_sums(leaves: Nodes, starts: Nodes, members: Nodes, left_out: Bools) -> Floats:
    """Each training row's sum of squared proximities."""
    out_of_bag = left_out.astype(np.float32)

    def sums(start: int, stop: int) -> Floats:
        trials = (out_of_bag[start:stop] @ out_of_bag.T).clip(min=1)
        hits = count_hits(leaves[start:stop], starts, members, len(leaves))
        proximities = np.divide(hits, trials, dtype=np.float64)
        np.fill_diagonal(proximities[:, start:], 1)
        return np.einsum("ij,ij->i", proximities, proximities)

    return np.concatenate(in_blocks(sums, len(leaves), _ROWS_PER_BLOCK))
