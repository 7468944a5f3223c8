"""Only for `make test-lowest`, which installs the lowest versions and every extra."""

import os
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest
from packaging.version import Version

import outlier_app as oa
from outlier_app import cli
from outlier_app.figures.projections import tsne
from tests.requirements import requirements

UMAP = """
import numpy as np
from sklearn.metrics import silhouette_score
from outlier_app.figures.projections import umap

group = np.arange(30) % 2
points = umap(np.random.default_rng(0).normal(size=(30, 4)) + 9 * group[:, None]).points
assert silhouette_score(points, group) > 0.6
"""
X = np.r_[np.random.default_rng(0).normal(size=(80, 3)), [[9, -9, 9]]]


@pytest.mark.parametrize("key", ["autoencoder", "fuzzy_classic", "mcd", "ocsvm", "pyod:COPOD"])
def test_a_detector_that_rests_on_a_library_finds_the_far_row(key):
    assert oa.detectors.create(key).fit(X).decision_scores_.argmax() == 80


def test_tsne_places_every_row():
    assert len(np.unique(tsne(X).points, axis=0)) == len(X)


def test_a_command_saves_reports_and_scores_on_dask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("x.csv", X, delimiter=",", header="a,b,c", comments="")
    assert cli.run(["score", "x.csv", "-d", "pca", "--save", "x.model", "--report", "x.html"]) == 0
    assert cli.run(["apply", "x.model", "x.csv", "-o", "out.csv", "--scheduler", "local"]) == 0
    assert oa.read_table("out.csv")["outlier_score"].argmax() == 80


def test_umap_keeps_two_groups_apart():
    uncompiled = os.environ | {"NUMBA_DISABLE_JIT": "1"}  # compiling UMAP takes a minute
    subprocess.run([sys.executable, "-c", UMAP], env=uncompiled, check=True)


@pytest.mark.parametrize("name", sorted({each.name for each in requirements()}))
def test_the_lower_bound_is_what_is_installed(name):
    """The installer goes above a bound that another package rules out, which is then untested."""
    limits = [limit for each in requirements() if each.name == name for limit in each.specifier]
    (bound,) = (limit.version for limit in limits if limit.operator in (">=", "~="))
    assert Version(version(name)) == Version(bound)
