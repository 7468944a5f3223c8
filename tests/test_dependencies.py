"""What the code assumes of other libraries. `make test-lowest` runs this at their lower bounds."""

import ast
import sys
import unicodedata
from importlib.metadata import packages_distributions

import numpy as np
import pytest
from packaging.utils import canonicalize_name

from outlier_app.read.sources import load_table
from outlier_app.ui.components.listing import Listing, table_columns
from tests.requirements import ROOT, requirements


def imported_packages():
    for path in (ROOT / "outlier_app").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (each.name.partition(".")[0] for each in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    declared = {canonicalize_name(each.name) for each in requirements(platform_machine="x86_64")}
    providers = {"umap": ["umap-learn"]} | packages_distributions()
    for name in set(imported_packages()) - sys.stdlib_module_names - {"outlier_app"}:
        assert declared & set(map(canonicalize_name, providers.get(name, [name]))), name


def test_platforms_are_not_asked_for_releases_that_lack_their_wheels():
    def allows(name, version, **platform):
        own = [each for each in requirements(**platform) if each.name == name]
        return bool(own) and all(version in each.specifier for each in own)

    intel_mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    assert allows("llvmlite", "0.45.1", **intel_mac) and not allows("llvmlite", "0.46", **intel_mac)
    assert allows("numba", "0.62.1", **intel_mac) and not allows("numba", "0.63", **intel_mac)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_filter_finds_a_word_with_an_accent(tmp_path, form):
    text = unicodedata.normalize(form, "city,n\nBern,1\nZürich,2\nZurich,3\nGenève,4\n")
    (tmp_path / "cities.csv").write_text(text, "utf-8")
    listing = Listing(table_columns(load_table(tmp_path / "cities.csv")), np.arange(4))
    condition = {"filterType": "text", "type": "contains", "filter": "Zürich"}
    assert listing.arranged([], {"c0": condition}).tolist() == [1]
