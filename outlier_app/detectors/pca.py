from typing import Annotated, Literal

import numpy as np

from ._base import Detector, Floats, Info, Mechanism, Paper, Param
from ._whitening import SMALLEST_SCALE, Ellipse, centred, principal_axes, pull_in

EXPLAINED = 0.95
# No training row can score much above the root of the row count, and an ordinary row scores the
# root of the number of directions. So an outlier stands out only if directions are far fewer.
ROWS_PER_DIRECTION = 10
_SMALLEST_SHARE = 1e-14  # of the largest variance: below this, an eigenvalue is rounding noise


class PCA(Detector):
    """A row is outlying when it leaves the plane that most rows lie in, or lies far along it."""

    info = Info(
        key="pca",
        name="Principal components",
        family="Boundary and reconstruction",
        paper=Paper(
            "Tipping and Bishop, 1999",
            "Probabilistic principal component analysis",
            "10.1111/1467-9868.00196",
        ),
        thinks="It finds the few directions in which the rows vary most and rebuilds each row from "
        "them. The score joins how far out the rebuilt row lies and how far the row is from it, "
        "each against what is usual. It works with more columns than rows.",
        fails="It sees only straight relations and one cloud, so the middle of a ring looks "
        "ordinary. Outliers can turn the directions toward themselves. With two columns it is "
        "the Mahalanobis distance.",
        sample="animals",
    )
    _stored = "mean_:float[column] axes_:float[column,axis?] variances_:float[axis?] rest_:float"
    n_components: Annotated[
        int | Literal["auto"],
        Param(
            'Directions that rebuild a row. "auto" takes enough for 95% of the variance.',
            ge=1,
            slider=(1, 20),
        ),
    ] = "auto"

    def _fit(self, X: Floats) -> None:
        self.mean_, gaps = centred(pull_in(X))
        variances, axes = principal_axes(gaps)
        floor = max(_SMALLEST_SHARE * variances[0], SMALLEST_SCALE)
        most_directions = max(1, len(X) // ROWS_PER_DIRECTION)
        most = min(X.shape[1], len(X) - 1) - 1  # leave at least one residual direction
        if self.n_components == "auto":
            enough = int(np.searchsorted(variances.cumsum(), EXPLAINED * variances.sum())) + 1
            count = min(enough, most_directions, most)
        else:
            count = self._cap("n_components", most)
        self.axes_ = axes[:, :count].copy()
        self.variances_ = variances[:count].clip(min=floor)
        directions_left = min(X.shape[1] - count, most_directions)
        self.rest_ = float(max(variances[count:].sum() / directions_left, floor))

    def _score(self, X: Floats) -> Floats:
        ellipse = Ellipse(self.axes_, self.variances_, self.rest_)
        return np.sqrt(ellipse.squared_distances(X - self.mean_))

    def _mechanism(self, row: Floats) -> Mechanism:
        return Mechanism(reconstruction=self.mean_ + self.axes_ @ ((row - self.mean_) @ self.axes_))
