import pickle

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_score
from sklearn.neighbors import kneighbors_graph

from outlier_app import progress
from outlier_app.errors import InputError
from outlier_app.figures import projections
from outlier_app.figures import tsne as method
from outlier_app.figures.projections import pca, tsne


def two_groups(rows=120, columns=6):
    group = np.arange(rows) % 2
    return np.random.default_rng(0).normal(size=(rows, columns)) + 6 * group[:, None], group


@pytest.mark.parametrize("repeats", [1, 30])
def test_pca_matches_scikit_learn_on_ordinary_data(repeats):
    matrix = two_groups(columns=6 * repeats)[0] * ([1, 2, 3, 1, 1, 1] * repeats)
    reference = PCA(3, svd_solver="full").fit(matrix)
    picture = pca(matrix, 3)
    centred = picture.points - picture.points.mean(axis=0)
    np.testing.assert_allclose(np.abs(centred), np.abs(reference.transform(matrix)), atol=1e-8)
    assert f"{reference.explained_variance_ratio_[0]:.0%}" in picture.axes[0]
    assert picture.notes == ()
    np.testing.assert_allclose(picture.place(matrix[:5], matrix), picture.points[:5])


@pytest.mark.parametrize("project", [pca, tsne])
@pytest.mark.parametrize("extreme", [1e6, 1e39, 1e300])
def test_one_gross_extreme_leaves_the_rest_readable(project, extreme):
    matrix, group = two_groups()
    matrix[0, 3] = extreme
    points = project(matrix).points
    assert silhouette_score(points[1:], group[1:]) > 0.6
    assert np.ptp(points[1:], axis=0).max() > np.ptp(points, axis=0).max() / 10


def test_pca_says_that_it_drew_an_extreme_closer():
    matrix = two_groups()[0]
    matrix[7] = 1e9
    picture = pca(matrix)
    assert np.abs(picture.points).max(axis=1).argmax() == 7
    assert "1 extreme row" in picture.notes[0]


@pytest.mark.parametrize("project", [pca, tsne])
@pytest.mark.parametrize("change", [lambda x: x * 1e-9, lambda x: x + 1.7e9])
def test_units_do_not_matter(project, change):
    matrix, group = two_groups()
    points = project(change(matrix)).points
    assert silhouette_score(points / points.std(), group) > 0.6


@pytest.mark.parametrize("project", [pca, tsne])
@pytest.mark.parametrize("shape", [(3, 5), (5, 3), (30, 1), (8, 300)])
def test_small_tables_get_a_point_for_each_row(project, shape):
    points = project(np.random.default_rng(1).normal(size=shape)).points
    assert np.isfinite(points).all()
    assert len(np.unique(points, axis=0)) == shape[0]


@pytest.mark.parametrize("project", [pca, tsne])
@pytest.mark.parametrize("distinct", [1, 2, 12])
def test_copies_share_a_point(project, distinct):
    matrix = np.tile(np.random.default_rng(2).normal(size=(distinct, 4)), (20, 1))
    points = project(matrix).points
    assert np.isfinite(points).all()
    assert len(np.unique(points.round(9), axis=0)) == distinct


def test_tsne_lowers_the_perplexity_of_twenty_rows():
    picture = tsne(np.random.default_rng(3).normal(size=(20, 5)))
    assert picture.points.shape == (20, 2)
    assert "lowered from 30 to 6" in picture.notes[0]


def test_tsne_is_seeded_and_shows_itself_converging():
    matrix = two_groups(40)[0]
    reports = []
    with progress.listening(reports.append):
        picture = tsne(matrix, seed=4)
    previews = [pickle.loads(pickle.dumps(each.preview)) for each in reports if each.preview]
    assert reports[-1].fraction == 1
    gaps = [np.abs(each.points - picture.points).max() for each in previews]
    assert gaps[-1] < gaps[0] / 100
    np.testing.assert_array_equal(tsne(matrix, seed=4).points, picture.points)


def test_tsne_keeps_as_many_neighbours_as_scikit_learn(monkeypatch):
    digits = load_digits().data[:700]

    def kept(points):
        return kneighbors_graph(digits, 10).multiply(kneighbors_graph(points, 10)).sum() / 7000

    reference = kept(TSNE(max_iter=600, random_state=0).fit_transform(digits))
    assert kept(tsne(digits).points) > reference - 0.02
    monkeypatch.setattr(method, "EXACT_ROWS", 100)
    assert kept(tsne(digits).points) > reference - 0.02


def test_tsne_lays_out_every_row_of_a_long_table(monkeypatch):
    monkeypatch.setattr(projections, "_PLACING_ROWS", 500)
    monkeypatch.setattr(method, "EXACT_ROWS", 500)
    matrix, group = two_groups(12_000)
    picture = tsne(matrix)
    assert "lowered from 30 to 20" in picture.notes[0]
    assert len(np.unique(picture.points, axis=0)) == len(matrix)
    assert silhouette_score(picture.points, group, sample_size=1000, random_state=0) > 0.4
    np.testing.assert_array_equal(picture.place(matrix[-9:], matrix), picture.points[-9:])
    centre = picture.place(np.full((1, 6), 6.0), matrix)
    assert group[np.linalg.norm(picture.points - centre, axis=1).argsort()[:10]].all()


def test_rows_beyond_the_limit_lie_apart_and_in_their_own_cluster(monkeypatch):
    monkeypatch.setattr(projections, "TSNE_ROWS", 100)
    group = np.arange(600) % 3
    picture = tsne(np.random.default_rng(0).normal(size=(600, 6)) + 8 * np.eye(6)[group])
    points = picture.points
    assert "lays out 100 of 600 rows" in picture.notes[0]
    assert len(np.unique(points, axis=0)) == 600
    centres = np.array([points[group == each].mean(axis=0) for each in range(3)])
    assert (np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1) == group).all()


def test_umap_names_its_extra_when_it_is_missing(monkeypatch):
    monkeypatch.setattr(projections, "has_umap", lambda: False)
    with pytest.raises(InputError, match=r"outlier-app\[umap\]"):
        projections.umap(two_groups()[0])
