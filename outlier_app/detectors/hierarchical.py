import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from outlier_app.array_specs import require
from outlier_app.far_rows import fit_reach, remoteness
from outlier_app.kernels.neighbours import build_index, nearest

from ._base import Detector, Floats, Info, Paper


class Hierarchical(Detector):
    """A row is outlying when its small group joins a much larger one as clusters merge."""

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
        score_range=(0, 1),
        exact_rows=8_000,
        sample_rows=5_000,
        keeps_rows=True,
    )
    _stored = """
        median_:float[column] reach_:positive rows_:point[row,column] linkage_:float[row-1,4]
    """

    def _fit(self, X: Floats) -> Floats:
        self.median_, self.reach_ = fit_reach(X)
        # SciPy's Ward squares what it is given, so square roots make it merge as ward.D does.
        distances = pdist(X)
        self.linkage_ = linkage(np.sqrt(distances, out=distances), "ward")
        self.linkage_[:, 2] **= 2
        self.rows_ = X
        self._rebuild()
        scores = self._node_scores[: len(X)]
        return np.maximum(scores, self._far_scores(X)) if self.sampled_ else scores

    def _check_state(self) -> None:
        """Each node merges once, after it was formed, or a walk up the tree might never end."""
        n, pairs = len(self.rows_), self.linkage_[:, :2]
        require(np.sort(pairs, axis=None) == np.arange(2 * n - 2), "linkage_")
        require(np.arange(n, 2 * n - 1) > pairs.T, "linkage_")

    def _rebuild(self) -> None:
        """Nodes are the rows, then the groups. A node scores the highest of its later merges."""
        n = len(self.rows_)
        pairs, heights = self.linkage_[:, :2].astype(np.int64), self.linkage_[:, 2]
        self._index = build_index(self.rows_)
        self._sizes = np.concatenate([np.ones(n), self.linkage_[:, 3]])
        self._merge_heights = np.full(2 * n - 1, np.inf)
        self._merge_heights[pairs] = heights[:, None]
        self._parents = np.arange(2 * n - 1)
        self._parents[pairs] = np.arange(n, 2 * n - 1)[:, None]

        own, other = self._sizes[pairs], self._sizes[pairs[:, ::-1]]
        self._node_scores = np.zeros(2 * n - 1)
        self._node_scores[pairs] = _merge_scores(own, other) * (heights[:, None] > 0)
        for node in reversed(range(2 * n - 2)):
            parent = self._parents[node]
            self._node_scores[node] = max(self._node_scores[[node, parent]])
            if self._merge_heights[parent] == 0:  # a long chain of duplicates becomes one step
                self._parents[node] = self._parents[parent]

    def _score(self, X: Floats) -> Floats:
        """A new row joins the group of its nearest row, with the tree cut at their distance."""
        found = nearest(self._index, 1, X)
        distances, groups = found[0].ravel(), found[1].ravel()
        active = np.arange(len(X))
        while len(active):
            active = active[self._merge_heights[groups[active]] < distances[active]]
            groups[active] = self._parents[groups[active]]
        scores = np.maximum(_merge_scores(1.0, self._sizes[groups]), self._node_scores[groups])
        return np.maximum(scores, self._far_scores(X))

    def _far_scores(self, X: Floats) -> Floats:
        return _merge_scores(1.0, len(self.rows_) * remoteness(X, self.median_, self.reach_))


def _merge_scores(own: Floats | float, other: Floats) -> Floats:
    """Torgo's outlyingness of a group that merges with another, given their sizes."""
    return ((other - own) / (other + own)).clip(min=0)
