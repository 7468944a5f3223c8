import math
from typing import Annotated

import numpy as np
from scipy.special import expit

from outlier_app import progress

from ._base import Floats, Info, Paper, Param
from ._effort import affordable, covariance_cost
from ._gaussian import Normal, RobustEllipse

MOST_ROUNDS = 2000
TOLERANCE = 1e-10
SMALLEST_WEIGHT = 1e-6
SMALLEST_INFLATION = 0.5  # without heavy tails the two parts would merge, and all scores with them
_VALUES_PER_REPORT = 10_000_000


class EM(RobustEllipse):
    """The log-odds that a row comes from a wide cloud of errors around the clean data."""

    info = Info(
        key="em",
        name="EM contamination model",
        family="Statistical",
        paper=Paper(
            "Di Zio and Guarnera, 2013",
            "A contamination model for selective editing",
            "10.2478/jos-2013-0039",
        ),
        thinks="It explains the table as two bell-shaped clouds with one centre and shape: a "
        "narrow one of clean rows and a wide one of errors. It learns how wide and how common the "
        "errors are. Above a score of 0, the model takes a row for an error.",
        fails="It is one ellipse, blind to clusters and curves. Errors that lie together on one "
        "side can pass for clean data, and without heavy tails it ranks like Mahalanobis.",
        score_range=(-math.inf, math.inf),
        exact_rows=20_000,
    )
    _stored = "weight_:positive inflation_:positive"
    weight: Annotated[
        float, Param("First guess at the share of errors.", gt=0, lt=1, slider=(0.01, 0.5))
    ] = 0.05
    inflation: Annotated[
        float,
        Param(
            "First guess at the errors' extra variance, in multiples of the clean variance.",
            gt=0,
            le=1e12,
            slider=(0.5, 100),
            log=True,
        ),
    ] = 3.0

    def _fit_normal(self, columns: Floats) -> Normal:
        dimensions, rows = columns.shape
        most = affordable(covariance_cost(rows, dimensions), MOST_ROUNDS, least=3)
        self.weight_, self.inflation_ = float(self.weight), float(self.inflation)
        posterior = self._posterior(np.square(columns).sum(axis=0), dimensions)
        for rounds in range(most):
            if rounds * columns.size % _VALUES_PER_REPORT < columns.size:
                progress.report("Separating errors from clean rows", rounds / most)
            total = float(posterior.sum())
            self.weight_ = min(max(total / rows, SMALLEST_WEIGHT), 1 - SMALLEST_WEIGHT)
            weights = 1 - posterior + posterior / (1 + self.inflation_)
            mean = columns @ weights / weights.sum()
            gaps = (columns - mean[:, None]) * np.sqrt(weights)
            normal = Normal.of(mean, gaps @ gaps.T / rows)
            squares = normal.squared_distances(columns)
            excess = float(posterior @ squares) / (dimensions * total) - 1
            self.inflation_ = max(SMALLEST_INFLATION, excess)
            previous, posterior = posterior, self._posterior(squares, dimensions)
            if np.abs(posterior - previous).max() < TOLERANCE:
                return normal
        if most < MOST_ROUNDS:
            self.notes_.append(f"With {dimensions:,} columns, EM stopped after {most:,} rounds.")
        return normal

    def _posterior(self, squares: Floats, dimensions: int) -> Floats:
        """The probability of being an error. Never zero, as it serves as a weight."""
        return expit(np.maximum(self._log_odds(squares, dimensions), -700))

    def _log_odds(self, squares: Floats, dimensions: int) -> Floats:
        prior = math.log(self.weight_ / (1 - self.weight_))
        at_centre = prior - dimensions / 2 * math.log1p(self.inflation_)
        return at_centre + squares * (self.inflation_ / (1 + self.inflation_) / 2)

    def _score(self, X: Floats) -> Floats:
        return self._log_odds(self._squared_distances(X), self.whitening_.shape[1])
