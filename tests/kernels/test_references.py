import numpy as np
import pytest
from scipy.spatial.distance import cdist

from outlier_app.kernels.references import measure, nearest_references


@pytest.mark.parametrize("seed", range(5))
def test_distances_match_a_full_distance_matrix(seed):
    random = np.random.default_rng(seed)
    X, references = random.normal(size=(23, 1 + seed)), random.normal(size=(40, 1 + seed))
    samples = random.integers(40, size=(6, 9))
    full = cdist(X, references, "cityblock")
    found = measure(X, references, samples, 7)
    assert (found.nearest == full.argsort(axis=1)[:, :7]).all()
    assert found.distances == pytest.approx(np.sort(full, axis=1)[:, :7])
    assert found.to_samples == pytest.approx(full[:, samples].min(axis=1).mean(axis=1))


def test_a_reference_is_measured_against_its_copies_but_not_itself():
    references = np.array([[0.0], [0.0], [3.0], [10.0]])
    assert nearest_references(references, 2).tolist() == [[0, 3], [0, 3], [3, 3], [7, 10]]
    assert measure(references[3:], references, np.array([[2], [3]]), 1).to_samples.tolist() == [7]
