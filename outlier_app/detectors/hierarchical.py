import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from outlier_app.arrays import Floats
from outlier_app.kernels.neighbours import build_index, nearest

from ._declaration import Info, Paper
from ._remoteness import RemotenessAware


class Hierarchical(RemotenessAware):
    """A row is outlying when its small group joins a much larger one as clusters merge.

    `linkage_` is SciPy's linkage matrix of the fitted rows, with the heights of R's `ward.D`.

    A new row joins, alone, the group that holds its nearest training row when the tree is cut at
    the distance between them. It earns what that merge and the group's later ones give. Beyond the
    reach of the data it earns at least as if it joined `remoteness` times the whole table.
    """

    info = Info(
        key="hierarchical",
        name="Hierarchical clustering",
        family="Clusters",
        paper=Paper("Torgo, 2007", "Resource-bounded fraud detection"),
        thinks="It merges the closest groups again and again, until one is left. An outlier "
        "resists: it stays alone or in a small group until it is swallowed by a large one. The "
        "more unequal that merge, the higher the score.",
        fails="Only the sizes of groups count, not the distances, so many rows tie and a far "
        "outlier may score no more than a near one. A small change can rebuild the whole tree.",
        sample="stars",
        score_range=(0, 1),
        exact_rows=8_000,
        sample_rows=5_000,
        keeps_rows=True,
    )

    def _fit(self, X: Floats) -> Floats:
        self._fit_reach(X)
        # SciPy's Ward squares what it is given, so square roots make it merge as ward.D does.
        distances = pdist(X)
        self.linkage_ = linkage(np.sqrt(distances, out=distances), "ward")
        self.linkage_[:, 2] **= 2
        self.rows_ = X
        self._rebuild()
        scores = self._later_earnings[: len(X)]
        return np.maximum(scores, self._remote_earnings(X)) if self.sampled_ else scores

    def _rebuild(self) -> None:
        """Describe each node of the tree: first the rows, then the groups as they were formed."""
        n = len(self.rows_)
        pairs, heights = self.linkage_[:, :2].astype(np.int64), self.linkage_[:, 2]
        self._index = build_index(self.rows_)
        self._sizes = np.concatenate([np.ones(n), self.linkage_[:, 3]])
        self._merge_heights = np.full(2 * n - 1, np.inf)
        self._merge_heights[pairs] = heights[:, None]
        self._parents = np.arange(2 * n - 1)
        self._parents[pairs] = np.arange(n, 2 * n - 1)[:, None]

        own, other = self._sizes[pairs], self._sizes[pairs[:, ::-1]]
        self._later_earnings = np.zeros(2 * n - 1)
        self._later_earnings[pairs] = _earnings(own, other) * (heights[:, None] > 0)
        for node in reversed(range(2 * n - 2)):
            parent = self._parents[node]
            self._later_earnings[node] = max(self._later_earnings[[node, parent]])
            if self._merge_heights[parent] == 0:  # a long chain of duplicates becomes one step
                self._parents[node] = self._parents[parent]

    def _score(self, X: Floats) -> Floats:
        found = nearest(self._index, 1, X)
        distances, groups = found[0].ravel(), found[1].ravel()
        climbing = np.arange(len(X))
        while len(climbing):
            climbing = climbing[self._merge_heights[groups[climbing]] < distances[climbing]]
            groups[climbing] = self._parents[groups[climbing]]
        earned = np.maximum(_earnings(1.0, self._sizes[groups]), self._later_earnings[groups])
        return np.maximum(earned, self._remote_earnings(X))

    def _remote_earnings(self, X: Floats) -> Floats:
        return _earnings(1.0, len(self.rows_) * self._remoteness(X))


def _earnings(own: Floats | float, other: Floats) -> Floats:
    """What each row of a group earns when it merges with another, given their sizes."""
    return ((other - own) / (other + own)).clip(min=0)
