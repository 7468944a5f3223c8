"""The neighbour detectors written straight from their definitions, with all distances at hand.

Each function returns the scores of the rows of X, followed by those of the `new` rows.
"""

import numpy as np
from scipy.spatial.distance import cdist


def distances_to_others(X, new):
    distances = cdist(np.vstack([X, new]), X)
    np.fill_diagonal(distances, np.inf)
    return distances


def knn(X, new, k):
    return np.sort(distances_to_others(X, new))[:, k - 1]


def lof(X, new, k):
    distances = distances_to_others(X, new)
    k_distances = np.sort(distances)[:, k - 1]
    around = distances <= k_distances[:, None] * (1 + 1e-9)
    distinct = np.unique(X, axis=0)
    usual_gap = np.median(knn(distinct, X[:0], 1))
    floor = min(usual_gap, np.sqrt(X.var(axis=0, ddof=1).sum()))
    piled = (distances[: len(X)] == 0).any(axis=1)
    raised = np.maximum(k_distances[: len(X)], floor * piled)
    reach = np.mean(np.maximum(raised, distances), axis=1, where=around)
    return np.mean(reach[:, None] / reach[: len(X)], axis=1, where=around)


def sod(X, new, k, size, alpha, tie_break, no_subspace):
    distances = distances_to_others(X, new)
    is_neighbour = np.zeros(distances.shape)
    np.put_along_axis(is_neighbour, np.argsort(distances, kind="stable")[:, :k], 1, axis=1)
    similarity = is_neighbour @ is_neighbour[: len(X)].T
    np.fill_diagonal(similarity, -1)
    ties = distances if tie_break == "distance" else np.zeros(distances.shape)
    references = np.lexsort((ties, -similarity))[:, :size]
    scores = []
    for row, chosen in zip(np.vstack([X, new]), references, strict=True):
        offsets = X[chosen] - X[chosen[0]]
        variances = offsets.var(axis=0)
        relevant = (variances < alpha * variances.mean()) | (not offsets.any())
        if not relevant.any() and no_subspace == "all":
            relevant[:] = True
        residual = (row - X[chosen[0]] - offsets.mean(axis=0))[relevant]
        scores.append(np.linalg.norm(residual) / max(relevant.sum(), 1))
    # Identical rows score alike.
    _, group = np.unique(np.vstack([X, new]), axis=0, return_inverse=True)
    return (np.bincount(group, scores) / np.bincount(group))[group]
