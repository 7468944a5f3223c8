import pickle
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

from outlier_app import progress
from outlier_app.errors import InputError
from outlier_app.figures import projections
from outlier_app.figures.projections import pca, tsne


def tsne_on_arm_linux(matrix):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "openTSNE", None)
        return tsne(matrix)


def two_groups(rows=120, columns=6):
    group = np.arange(rows) % 2
    return np.random.default_rng(0).normal(size=(rows, columns)) + 6 * group[:, None], group


def test_pca_matches_scikit_learn_on_ordinary_data():
    matrix = two_groups()[0] * [1, 2, 3, 1, 1, 1]
    reference = PCA(3).fit(matrix)
    picture = pca(matrix, 3)
    centred = picture.points - picture.points.mean(axis=0)
    np.testing.assert_allclose(np.abs(centred), np.abs(reference.transform(matrix)), atol=1e-8)
    assert f"{reference.explained_variance_ratio_[0]:.0%}" in picture.axes[0]
    assert picture.notes == ()
    np.testing.assert_allclose(picture.place(matrix[:5], matrix), picture.points[:5])


@pytest.mark.parametrize("project", [pca, tsne, tsne_on_arm_linux])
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


@pytest.mark.parametrize("project", [pca, tsne, tsne_on_arm_linux])
@pytest.mark.parametrize("change", [lambda x: x * 1e-9, lambda x: x + 1.7e9])
def test_units_do_not_matter(project, change):
    matrix, group = two_groups()
    points = project(change(matrix)).points
    assert silhouette_score(points / points.std(), group) > 0.6


@pytest.mark.parametrize("project", [pca, tsne, tsne_on_arm_linux])
@pytest.mark.parametrize("shape", [(3, 5), (5, 3), (30, 1), (8, 300)])
def test_small_tables_get_a_point_for_each_row(project, shape):
    points = project(np.random.default_rng(1).normal(size=shape)).points
    assert np.isfinite(points).all()
    assert len(np.unique(points, axis=0)) == shape[0]


@pytest.mark.parametrize("project", [pca, tsne, tsne_on_arm_linux])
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


@pytest.mark.skipif(not find_spec("openTSNE"), reason="only openTSNE gives previews")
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


def test_tsne_samples_a_large_table_and_keeps_the_rows_asked_for(monkeypatch):
    monkeypatch.setattr(projections, "TSNE_ROWS", 100)
    matrix, group = two_groups(3000)
    picture = tsne(matrix, include=np.array([2999, 5, 1234]))
    assert len(picture.rows) == len(picture.points) == 100
    assert {5, 1234, 2999} <= set(picture.rows)
    assert "100 of 3,000 rows" in picture.notes[0]

    centre = picture.place(np.full((1, 6), 6.0), matrix)
    nearest = np.linalg.norm(picture.points - centre, axis=1).argsort()[:10]
    assert group[picture.rows[nearest]].all()


def test_umap_names_its_extra_when_it_is_missing(monkeypatch):
    monkeypatch.setattr(projections, "has_umap", lambda: False)
    with pytest.raises(InputError, match=r"outlier-app\[umap\]"):
        projections.umap(two_groups()[0])
