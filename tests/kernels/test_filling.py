import numpy as np
import pytest
from scipy.stats import multivariate_normal

from outlier_app.kernels.filling import LANDMARK_REACH, Mixture, expect_gaps


@pytest.mark.parametrize(("columns", "rank"), [(4, 4), (20, 20), (40, 5)])
def test_a_gap_gets_its_conditional_mean_or_a_landmark_within_reach(columns, rank):
    random = np.random.default_rng(0)
    weights, means = np.array([0.3, 0.7]), random.normal(size=(2, columns))
    loadings, noises = random.normal(size=(2, columns, rank)), random.uniform(0.1, 1, (2, columns))
    landmarks = np.sort(random.normal(0, 3, (columns, 3)))
    rows = random.normal(size=(40, columns))
    rows[:, 1:][random.random((40, columns - 1)) < 0.5] = np.nan
    covariances = loadings @ loadings.mT + noises[:, None] * np.eye(columns)

    filled = expect_gaps(rows, Mixture.of(weights, means, loadings, noises), landmarks, np.inf)
    moved = []
    for row, found in zip(rows, filled, strict=True):
        gaps, known = np.isnan(row), ~np.isnan(row)
        fits = [
            np.log(weight) + multivariate_normal.logpdf(row[known], mean[known], S[known][:, known])
            for weight, mean, S in zip(weights, means, covariances, strict=True)
        ]
        mean, S = means[np.argmax(fits)], covariances[np.argmax(fits)]
        slopes = S[gaps][:, known] @ np.linalg.inv(S[known][:, known])
        expected = mean[gaps] + slopes @ (row - mean)[known]
        variances = np.diag(S[gaps][:, gaps] - slopes @ S[known][:, gaps])
        nearest = landmarks[gaps, np.abs(landmarks[gaps].T - expected).argmin(axis=0)]
        moved += list(moves := (nearest - expected) ** 2 <= LANDMARK_REACH * variances)
        assert found[gaps] == pytest.approx(np.where(moves, nearest, expected))
        assert (found[known] == row[known]).all()
    assert 0 < np.mean(moved) < 1
