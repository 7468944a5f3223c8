import numpy as np

from outlier_app.far_rows import fit_fences, tail_penalty
from outlier_app.kernels.threads import map_rows

from ._base import Detector, Floats, Info, Paper

_ROWS_PER_BLOCK = 1 << 15


class ECOD(Detector):
    """A row is outlying when its values lie in the tails of their columns."""

    info = Info(
        key="ecod",
        name="Empirical tails (ECOD)",
        family="Statistical",
        paper=Paper(
            "Li, Zhao, Hu, Botta, Ionescu and Chen, 2022",
            "ECOD: unsupervised outlier detection using empirical cumulative distribution "
            "functions",
            doi="10.1109/TKDE.2022.3159580",
        ),
        thinks="For each column it asks what share of the rows lie at least as far out on that "
        "side. Small shares are surprising, and the surprises of all columns add up. There is "
        "nothing to tune.",
        fails="It sees one column at a time, and only its two ends. A broken relation between "
        "columns, or a point in a gap between groups, looks perfectly ordinary.",
        sample="doughnut",
        exact_rows=200_000,
        sample_rows=100_000,
        keeps_rows=True,
    )
    _stored = """
        ascending_:float[column,row] lower_fences_:float[column] upper_fences_:float[column]
        deviations_:float[column]
    """

    def _fit(self, X: Floats) -> None:
        self.ascending_ = np.sort(X.T.copy())
        self.lower_fences_, self.upper_fences_, self.deviations_ = fit_fences(self.ascending_)

    def _score(self, X: Floats) -> Floats:
        return map_rows(self._score_block, _ROWS_PER_BLOCK, X)

    def _score_block(self, X: Floats) -> Floats:
        n = self.ascending_.shape[1]
        scores = tail_penalty(X, self.lower_fences_, self.upper_fences_, self.deviations_)
        for ascending, values in zip(self.ascending_, X.T, strict=True):
            order = values.argsort()  # searches in rising order stay in the cache
            at_most = np.searchsorted(ascending, values[order], "right")
            at_least = n - np.searchsorted(ascending, values[order], "left")
            # A value beyond all the training values counts as half a row.
            scores[order] += np.log(n / np.minimum(at_most, at_least).clip(min=0.5))
        return scores
