import math
from typing import Annotated

import numpy as np

from outlier_app.far_rows import fit_reach, remoteness
from outlier_app.kernels.pairwise import log_kernel_sums

from ._base import Detector, Floats, Info, Paper, Param


class OCSVM(Detector):
    """A row is outlying when it lies outside a smooth boundary drawn round most rows."""

    info = Info(
        key="ocsvm",
        name="One-class SVM",
        family="Boundary and reconstruction",
        paper=Paper(
            "Schölkopf, Platt, Shawe-Taylor, Smola and Williamson, 2001",
            "Estimating the support of a high-dimensional distribution",
            doi="10.1162/089976601750264965",
        ),
        thinks="It draws the tightest smooth boundary that leaves about a given share of the rows "
        "outside. The rows on and beyond it hold the boundary in place. A row's score is how far "
        "outside it would be without its own support.",
        fails="The boundary is as smooth as the table is wide, so it misses small holes and "
        "narrow gaps. A group of outliers can hold up a boundary of its own.",
        sample="eyes",
        score_range=(-math.inf, math.inf),
        exact_rows=10_000,
        sample_rows=5_000,
        keeps_rows=True,
    )
    _stored = """
        median_:float[column] reach_:positive width_:positive support_vectors_:point[point,column]
        weights_:float[point] rho_:float
    """
    nu: Annotated[
        float,
        Param("Share of the rows left outside the boundary.", gt=0, lt=1, slider=(0.01, 0.9)),
    ] = 0.1

    def _fit(self, X: Floats) -> Floats:
        self.median_, self.reach_ = fit_reach(X)
        self.width_ = math.sqrt(X.var(axis=0, ddof=1).sum()) or 1.0
        from sklearn.svm import OneClassSVM  # slow to import

        # libsvm expands squared distances, which is accurate only near the origin.
        machine = OneClassSVM(nu=self.nu, gamma=1.0, tol=1e-9).fit((X - self.median_) / self.width_)
        self.support_vectors_ = X[machine.support_]
        self.weights_ = machine.dual_coef_[0].copy()
        self.rho_ = float(machine.offset_[0])
        own_support = np.zeros(len(X))
        own_support[machine.support_] = self.weights_
        return self._score(X) + own_support

    def _score(self, X: Floats) -> Floats:
        kernels = self.support_vectors_, self.weights_, self.width_
        support = np.exp(log_kernel_sums(X, *kernels, leave_out=False))
        if self.sampled_:  # a far row in the sample would otherwise support its whole group
            support -= self.rho_ * remoteness(X, self.median_, self.reach_)
        return self.rho_ - support
