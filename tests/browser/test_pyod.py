"""PyOD's detectors in the pages' detector boxes and addresses."""

from urllib.parse import parse_qs, urlsplit

import outlier_app as oa


def detectors_in_address(tab):
    return parse_qs(urlsplit(tab.page.url).query)["detector"][0]


def test_explore_offers_them(tab):
    tab.go("/?dataset=stars&detector=knn&top=4").choose("Detector", "PyOD COPOD")
    assert detectors_in_address(tab) == "pyod:COPOD"
    tab.says("#notes", "PyOD COPOD scores rows against each other")
    first = oa.analyze("stars", "pyod:COPOD").order[0] + 1
    assert tab.settle().cell(0, "row").inner_text() == str(first)


def test_a_panel_keeps_its_key_apart_from_its_parameters(tab):
    tab.go("/compare?dataset=stars&detector=pyod:KNN:n_neighbors=3,lof")
    tab.choose("Detector of panel B", "PyOD PCA").says("#panel-1-head", "PyOD PCA")
    tab.settle().press("Robust").settle()
    assert detectors_in_address(tab) == "pyod:KNN:n_neighbors=3:scale=robust,pyod:PCA"
    tab.says("#summary", "pyod:KNN (n_neighbors=3, scale=robust)")
