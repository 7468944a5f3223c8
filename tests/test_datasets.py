import numpy as np
import pytest

from outlier_app.datasets.catalogue import DATASETS, load_dataset
from outlier_app.errors import InputError

# Rows, number columns and known outliers, from datasets/SOURCES.md and the samples' definitions.
SIZES = {
    "random": (30, 2, None),
    "corners": (13, 2, None),
    "doughnut": (50, 2, None),
    "smiley": (60, 2, None),
    "spiral": (60, 2, None),
    "eyes": (18, 2, None),
    "butterfly": (17, 2, 2),
    "subspace": (60, 2, 10),
    "stars": (47, 2, 4),
    "two_densities": (123, 2, 3),
    "between": (101, 2, 1),
    "hbk": (75, 3, 14),
    "animals": (28, 2, 3),
    "flights": (365, 1, None),
    "glass": (214, 9, 9),
    "ionosphere": (351, 34, 126),
    "breast_cancer": (699, 9, 241),
    "satellite": (6435, 36, 2036),
    "shuttle": (49097, 9, 3511),
    "digits": (187, 64, 9),
}


def points(key, sample=0):
    return load_dataset(key, sample).frame.to_numpy()


@pytest.mark.parametrize("key", DATASETS)
def test_size_and_known_outliers(key):
    table = load_dataset(key)
    numbers = list(table.roles.values()).count("number")
    outliers = table.known_outliers.sum() if DATASETS[key].labelled else table.known_outliers
    assert (len(table), numbers, outliers) == SIZES[key]


@pytest.mark.parametrize("key", DATASETS)
def test_only_random_datasets_change_with_the_sample(key):
    first, again, other = (load_dataset(key, sample).fingerprint for sample in (1, 1, 2))
    assert first == again
    assert (first != other) == DATASETS[key].random


def test_the_known_outliers_are_the_ones_described():
    animals, stars = load_dataset("animals"), load_dataset("stars")
    dinosaurs = animals.frame["animal"][animals.known_outliers]
    assert set(dinosaurs) == {"Dipliodocus", "Triceratops", "Brachiosaurus"}
    assert np.array_equal(stars.known_outliers, stars.frame["log.Te"] < 3.6)
    assert points("butterfly")[[0, -1]].tolist() == [[0, -8], [0, 8]]


def test_the_shapes_are_the_ones_described():
    assert points("doughnut").std(axis=0, ddof=1) == pytest.approx(1, abs=1e-3)
    x, y = points("smiley")[35:].T
    assert y == pytest.approx(x**2 - 1, abs=0.2)
    one_arm, other_arm = np.split(points("spiral"), 2)
    assert one_arm == pytest.approx(-other_arm, abs=0.12)
    assert points("subspace")[:25, 0] == pytest.approx(0.65, abs=0.012)
    assert points("subspace")[25:50, 1] == pytest.approx(0.25, abs=0.012)


def test_an_unknown_key_lists_the_known_ones():
    with pytest.raises(InputError, match=r"no dataset 'star'.*stars"):
        load_dataset("star")
