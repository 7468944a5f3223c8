from dataclasses import replace

import numpy as np

from outlier_app.kernels.pairwise import squared_distances

from ._base import Floats, Info, Paper
from ._fuzzy import Fuzziness, relative_memberships
from ._kmeans import MOST_ROUNDS, CentreDetector
from ._whitening import centred

_TOLERANCE = 1e-6  # on the root mean square change of a row's memberships


class FuzzyClassic(CentreDetector):
    """A row is outlying when it is far from the centres among which it is shared."""

    info = Info(
        key="fuzzy_classic",
        name="Fuzzy c-means, classic",
        family="Fuzzy clusters",
        paper=Paper(
            "Bezdek, Ehrlich and Full, 1984",
            "FCM: the fuzzy c-means clustering algorithm",
            "10.1016/0098-3004(84)90020-7",
        ),
        thinks="Each row is shared out in full among the centres, the nearer the more. Its score "
        "is its distance to them, averaged by those shares, so a row torn between two clusters "
        "scores higher than one as far from a single centre.",
        fails="There is no noise cluster, so outliers pull on the centres like any other row. "
        "Clusters are taken to be round and equally wide.",
        sample="between",
        exact_rows=20_000,
    )
    _stored = "n_iter_:index radii_:float[cluster]"
    m: Fuzziness = 2.0

    def _fit(self, X: Floats) -> None:
        from skfuzzy.cluster import cmeans  # slow to import, and only this detector needs it

        partition = self._partition(X, self._generator())
        mean, gaps = centred(X[partition.kept])
        # scikit-fuzzy has a fixed floor under distances, so they must be of the order of 1.
        scale = partition.radii().max()
        start = np.eye(len(self.centres_))[:, partition.labels[partition.kept]]
        centres, *_, self.n_iter_, _ = cmeans(
            gaps.T / scale,
            len(start),
            self.m,
            error=_TOLERANCE * np.sqrt(len(gaps)),
            maxiter=MOST_ROUNDS,
            init=start,
        )
        self.centres_ = np.ascontiguousarray(mean + scale * centres)
        self.radii_ = replace(partition, centres=self.centres_).radii()

    def _score(self, X: Floats) -> Floats:
        distances = squared_distances(X, self.centres_)
        shares = relative_memberships(distances.clip(min=np.finfo(float).tiny), self.m)[1]
        return (shares * np.sqrt(distances)).sum(axis=1) / shares.sum(axis=1)
