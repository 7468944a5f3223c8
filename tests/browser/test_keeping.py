"""Nothing that the user did is lost to a reply, to Back, or to a visit to another page."""

import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.network import let_a_reply_through, replies_held, slow_down


def visit(tab, page):
    tab.page.get_by_role("navigation", name="Pages").get_by_role("link", name=page).click()
    expect(tab.page.locator("body")).to_have_attribute("data-page", page.lower())
    return tab.settle()


def box(tab, label):
    return tab.page.get_by_role("combobox", name=label, exact=True)


def test_a_drawing_outlasts_back_and_another_dataset(tab):
    slow_down(tab).go("/?dataset=stars").choose("Dataset", "Blank canvas").settle()
    for place in range(4):
        tab.page.mouse.click(*tab.pixel(1 + place, 2 + place**2 / 3))
    tab.page.keyboard.press("Control+z")  # the Dataset box had the focus
    tab.says("#headline", "of 3 rows").choose("Detector", "Local outlier factor")
    tab.page.evaluate("oa.drawing.add([...Array(27).keys()].map(at => [at / 3, 9 - at % 5]))")
    drawn = tab.says("#headline", "of 30 rows").settle().points()

    tab.page.go_back()
    expect(box(tab, "Detector")).to_have_value("Automatic")
    assert tab.settle().points() == drawn
    tab.page.go_back()
    tab.says("#headline", "of 47 rows").page.go_forward()
    assert tab.says("#headline", "of 30 rows").settle().points() == drawn

    tab.choose("Dataset", "Smiley").says("#headline", "of 60 rows")
    tab.choose("Dataset", "Blank canvas").says("#headline", "three points")
    tab.page.keyboard.press("Control+z")
    assert tab.says("#headline", "of 30 rows").settle().points() == drawn


def test_each_page_is_found_as_it_was_left(tab):
    tab.go("/?dataset=stars&detector=knn&n_neighbors=4")
    tab.page.locator("#ranking .ag-header-cell[col-id=row] .ag-header-cell-text").click()
    expect(tab.cell(0, "row")).to_have_text("1")
    tab.cell(2, "row").click()
    visit(tab, "Compare").choose("Detector of panel A", "Mahalanobis distance")
    visit(tab, "Learn")
    visit(tab, "Compare")
    expect(box(tab, "Detector of panel A")).to_have_value("Mahalanobis distance")
    visit(tab, "Explore").says("#why-title", "Row 3 ")
    expect(tab.page.get_by_role("textbox", name="n_neighbors")).to_have_value("4")
    expect(tab.cell(0, "row")).to_have_text("1")

    link = visit(tab, "Learn").page.locator("#learn-knn a.go")
    link.scroll_into_view_if_needed()
    place = link.bounding_box()
    link.click()
    tab.says("#headline", "flagged").page.go_back()
    expect(link).to_be_in_viewport()
    assert link.bounding_box() == place


def test_quick_presses_add_up(tab, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(5).normal(size=(200, 2)), columns=["a", "b"])
    frame.loc[:5, "a"], frame.loc[10:15, "b"] = -999, 9999
    frame.to_csv(tmp_path / "codes.csv", index=False)
    slow_down(tab).open(tmp_path / "codes.csv", "detector=knn&scale=robust")
    switch = tab.says("#headline", "of 200").settle().page.get_by_role("switch", name="Scaling")
    with replies_held(tab):
        tab.press("Treat -999 as missing").press("Treat 9,999 as missing")
    assert max(abs(value) for point in tab.settle().points() for value in point) < 9

    switch.click()
    expect(switch).not_to_be_checked()
    with replies_held(tab):
        switch.click(click_count=3)
    expect(tab.page.get_by_role("button", name="Robust")).to_have_attribute("aria-pressed", "true")

    tracks = visit(tab, "Compare").page.get_by_role("group", name="Datasets").get_by_role("button")
    off = [each for each in tracks.all() if each.get_attribute("aria-pressed") == "false"][:2]
    with replies_held(tab):
        for chip in off:
            chip.click()
    for chip in off:
        expect(chip).to_have_attribute("aria-pressed", "true")


def test_a_reply_spares_what_is_being_typed_and_colour_spares_the_lasso(tab):
    slow_down(tab).go("/?dataset=stars&detector=kmeans_euclidean")
    tab.press("Select").drag((3.4, 5.5), (3.6, 5.5), (3.6, 6.4), (3.4, 6.4))
    tab.says("#narrowing", "4 selected").press("Cluster").settle().says("#narrowing", "4 selected")

    clusters = tab.page.get_by_role("textbox", name="n_clusters")
    with replies_held(tab):
        tab.page.get_by_role("slider", name="n_clusters").press("ArrowRight")
        expect(tab.page).to_have_url(re.compile("n_clusters"))
        clusters.fill("1")
        let_a_reply_through(tab)
    clusters.press("2")
    clusters.press("Enter")
    expect(tab.page).to_have_url(re.compile("n_clusters=12"))
    tab.settle()
    expect(clusters).to_have_value("12")


def test_typing_in_a_dropdown_starts_a_search(tab):
    tab.go("/?dataset=hbk&detector=knn&view=columns")
    expect(tab.page.get_by_placeholder("e.g. distance > 0")).to_be_attached()
    detector, axis = box(tab, "Detector"), box(tab, "x")
    detector.focus()
    for text, name in (*[("lof", "Local outlier factor")] * 2, ("iso", "Isolation forest")):
        tab.page.keyboard.type(text)  # after the first time, the box still has the focus
        expect(detector).to_have_value(text)
        tab.page.get_by_role("option", name=name, exact=True).click()
        expect(tab.page).to_have_url(re.compile("detector=(lof|iforest)"))
        tab.settle()
    expect(detector).to_have_value("Isolation forest")
    axis.click()
    tab.page.keyboard.type("X3")
    expect(axis).to_have_value("X3")
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator("#plot .xtitle")).to_have_text("X3")
    assert parse_qs(urlsplit(tab.page.url).query)["detector"] == ["iforest"]
