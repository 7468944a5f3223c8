import math
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import outlier_app as oa


def flagged(tab):
    return len(tab.traces().get("Flagged", {"x": []})["x"])


def test_the_first_screen_shows_a_result_without_scrolling(tab):
    tab.go("/")
    result = oa.analyze("stars")
    assert len(tab.points()) == 47
    assert flagged(tab) == result.flags.sum()
    assert tab.traces()["Score"]["type"] == "contour"
    expect(tab.cell(0, "row")).to_have_text(str(result.order[0] + 1))
    expect(tab.cell(0, "reason")).to_have_text(result.to_frame().outlier_reason[result.order[0]])
    expect(tab.cell(0, "reason").locator(".reason")).to_be_in_viewport(ratio=1)
    assert tab.page.evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_settings_live_in_the_address(tab):
    tab.go("/?dataset=stars&detector=lof&scale=none&n_neighbors=20&top=5")
    result = oa.analyze("stars", "lof", params={"n_neighbors": 20}, scale="none", top=5)
    expect(tab.cell(0, "score")).to_have_text(f"{result.scores.max():.4g}")
    before = tab.points(), tab.pixel(4, 5)

    tab.page.get_by_role("slider", name="n_neighbors").press("ArrowLeft")
    expect(tab.page).to_have_url(re.compile("n_neighbors=19"))
    tab.page.get_by_role("switch", name="Scaling").click()
    tab.choose("Detector", "K-means, Euclidean").settle()
    assert tab.page.url.endswith("?dataset=stars&detector=kmeans_euclidean&scale=standard&top=5")
    assert len(tab.traces()["Centre"]["x"]) > 1
    assert (tab.points(), tab.pixel(4, 5)) == before

    tab.page.go_back()
    expect(tab.page.get_by_role("textbox", name="n_neighbors")).to_have_value("19")

    slider = tab.settle().page.get_by_role("slider", name="n_neighbors")
    slider.hover()
    tab.page.mouse.down()
    tab.page.mouse.move(600, slider.bounding_box()["y"], steps=3)
    highest = slider.get_attribute("aria-valuemax")
    expect(slider).to_have_attribute("aria-valuenow", highest)
    assert "n_neighbors=19" in tab.page.url
    tab.page.mouse.up()
    expect(tab.page).to_have_url(re.compile(f"n_neighbors={highest}"))

    search = tab.settle().page.get_by_role("combobox", name="Detector")
    search.click()
    search.press_sequentially("knn")
    options = tab.page.get_by_role("listbox").get_by_role("option")
    expect(options).to_have_text(["k-nearest neighbours", "PyOD KNN"])


def test_going_back_before_the_answer_restores_the_control(tab):
    tab.go("/?dataset=stars")
    tab.page.route("**/update/*", lambda route: None, times=1)  # never answered
    tab.choose("Detector", "Isolation forest").page.go_back()
    expect(tab.page.get_by_role("combobox", name="Detector")).to_have_value("Automatic")
    assert tab.settle().page.url.endswith("?dataset=stars")


def test_a_bad_setting_gives_a_message_beside_the_last_result(tab):
    tab.go("/?dataset=stars&detector=lof")
    box = tab.page.get_by_role("textbox", name="n_neighbors")
    box.fill("0")
    box.press("Enter")
    tab.says("#message", "n_neighbors must be a whole number").settle()
    assert len(tab.points()) == 47
    box.fill("500")
    box.press("Enter")
    tab.says("#notes", "n_neighbors was lowered from 500 to 46")
    expect(tab.page.locator("#message")).to_be_hidden()

    tab.go("/?dataset=smiley&detector=nonsense").says("#message", "no detector 'nonsense'")
    assert len(tab.points()) == 60


def test_the_plot_and_the_table_select_each_other(tab):
    tab.go("/?dataset=stars&detector=lof")
    result = oa.analyze("stars", "lof")
    frame, last = result.table.frame, int(result.order[-1])
    tab.page.mouse.click(*tab.pixel(*frame.iloc[last]))
    tab.says("#why-title", f"rank {result.ranks[last]}").settle()
    expect(tab.page.locator("#ranking .ag-row-selected [col-id=rank]")).to_be_in_viewport()
    assert "Its neighbours" in tab.traces()

    tab.cell(44, "row").click()
    tab.says("#why-title", f"Row {result.order[44] + 1} ").settle()
    ring = tab.traces()["Selected"]
    assert ring["x"] + ring["y"] == frame.iloc[result.order[44]].tolist()

    tab.press("Select").drag((3.4, 5.5), (3.6, 5.5), (3.6, 6.4), (3.4, 6.4))
    tab.says("#narrowing", "4 selected")
    expect(tab.page.locator("#ranking .ag-center-cols-container .ag-row")).to_have_count(4)


def test_the_ring_follows_the_row_without_a_new_figure(tab):
    tab.go("/?dataset=stars&top=4")
    result, figure = oa.analyze("stars"), "document.querySelector('#plot .js-plotly-plot').data"
    tab.page.evaluate(f"void (window.drawn = {figure})")
    ring = tab.page.locator("#plot .scatterlayer .point:only-child").last
    for row in result.order[1:3]:
        tab.page.keyboard.press("j")
        tab.says("#why-title", f"Row {row + 1} ").settle()
        box = ring.bounding_box()
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        assert math.dist(middle, tab.pixel(*result.table.frame.iloc[row])) < 1.5
    assert tab.page.evaluate(f"window.drawn === {figure}")


def test_the_cut_can_be_dragged(tab):
    tab.go("/?dataset=smiley&top=3")
    chart = tab.page.locator("#sorted .nsewdrag").bounding_box()
    middle = chart["y"] + chart["height"] / 2
    tab.page.mouse.move(chart["x"] + 20, middle)
    tab.page.mouse.down()
    tab.page.mouse.move(chart["x"] + chart["width"] * 20.5 / 61, middle, steps=3)
    tab.page.mouse.up()
    tab.says("#headline", "20 of 60").settle()
    assert flagged(tab) == 20
    assert "top=20" in tab.page.url


def test_a_wide_table_is_projected_once(tab):
    tab.go("/?dataset=ionosphere&detector=knn&tab=map").says("#plot", "t-SNE 1")
    embedded = tab.points()
    assert len(embedded) == 351
    tab.choose("Detector", "Isolation forest").settle()
    assert tab.points() == embedded
    tab.press("PCA").says("#plot", "PC 1")
    tab.press("Columns").choose("x", "V7").says("#plot", "V7").settle()
    expected = np.sort(oa.analyze("ionosphere", "knn").to_frame()["V7"])
    assert [x for x, _ in tab.points()] == pytest.approx(expected)
    tab.choose("z", "V9").settle()
    assert tab.traces()["Not flagged"]["type"] == "scatter3d"


def test_digits_are_shown_as_pictures_and_a_hierarchy_as_a_tree(tab):
    tab.go("/?dataset=digits&detector=hierarchical&view=pca")
    expect(tab.cell(0, "image").locator("img")).to_be_visible()
    expect(tab.page.get_by_alt_text("Shares")).to_be_visible()
    tab.press("Dendrogram").says("#plot", "Height of the merge")
    expect(tab.page.locator("#tools")).to_be_hidden()


def test_the_table_sorts_and_filters_on_the_server(tab):
    tab.go("/?dataset=animals")
    tab.page.locator("#ranking .ag-header-cell[col-id=row] .ag-header-cell-text").click()
    expect(tab.cell(0, "row")).to_have_text("1")
    for word, rows in (("no such animal", 0), ("MONKEY", 2)):
        condition = {"c0": {"filterType": "text", "type": "contains", "filter": word}}
        tab.page.evaluate(
            "model => dash_ag_grid.getApi('ranking').setFilterModel(model)", condition
        )
        expect(tab.page.locator("#ranking .ag-center-cols-container .ag-row")).to_have_count(rows)


def test_the_page_stacks_on_a_phone_and_follows_a_dark_system(new_tab):
    tab = new_tab(viewport={"width": 390, "height": 800}, color_scheme="dark").go("/")
    assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    plot, grid = (tab.page.locator(part).bounding_box() for part in ("#plot", "#ranking"))
    assert grid["y"] > plot["y"] + plot["height"]
    expect(tab.page.locator("body")).to_have_css("background-color", "rgb(23, 27, 34)")
