"""The Time view, as it is drawn."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_desk import PHONE, centre
from tests.ui.weekly_shops import SPIKE, row_of, weekly_shops

TITLES, TICKS = "#plot .annotation-text", "#plot .xtick"
CHOSEN = "#incidents [aria-pressed='true']"


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    path = tmp_path_factory.mktemp("time") / "shops.csv"
    weekly_shops().to_csv(path, index=False)
    return path


def test_incidents_rows_and_the_plot_follow_one_another(new_tab, shops):
    tab = new_tab(timezone_id="Pacific/Auckland").open(shops)
    page, ring = tab.page, tab.page.locator("#plot .point[style*='fill-opacity: 0']")
    expect(page.locator(TITLES)).to_have_count(4)
    expect(page.locator("#plot .shapelayer path")).to_have_count(3)
    expect(page.locator(".incident")).to_have_count(3)

    tab.choose("Show one shop", "s2").settle()
    expect(page.locator(TITLES)).to_have_text(["s2 sales"])
    star = centre(page.locator("#plot .point").first)
    assert star[0] == pytest.approx(tab.pixel("2023-02-21", 0)[0], abs=0.5)
    assert star[0] == pytest.approx(centre(page.locator("#plot .shapelayer path"))[0], abs=1)
    page.mouse.click(*star)
    tab.says("#why-title", f"Row {row_of(*SPIKE) + 1}").says(CHOSEN, "spike").settle()

    tab.drag(("2023-06-01", 500), ("2023-06-20", 500))
    expect(page.locator("#reset-zoom")).to_be_visible()
    assert 19 <= len(tab.settle().traces()["Rows"]["x"]) <= 22

    page.locator(".incident", has_text="outage").click()
    expect(page.locator(TITLES)).to_have_text(["s5 sales", "s2 sales"])
    tab.says(CHOSEN, "outage").says("#sentences", '"s5"').settle()
    shaded = page.locator("#plot .shapelayer path").first.bounding_box()
    assert shaded["width"] > 25
    assert shaded["x"] < centre(ring)[0] < shaded["x"] + shaded["width"]

    tab.press("Reset zoom")
    expect(page.locator(TICKS).last).to_contain_text("Jul")


def test_the_group_and_the_time_can_be_named_and_turned_off(tab, shops):
    page = tab.open(shops).page
    tab.press("Ignore the time").settle()
    expect(page).to_have_url(re.compile("&time=$"))
    expect(page.get_by_role("combobox", name="Time", exact=True)).to_have_value("None")
    expect(page.get_by_role("tab", name="Time")).to_have_count(0)
    tab.choose("Time", "day").says("#incidents", "3 incidents").settle()
    tab.choose("Time", "Detect").settle()
    assert "time=" not in page.url
    tab.choose("Group", "None").settle().press("Export").says("#exports", "--no-group")


def test_it_fits_a_phone(new_tab):
    tab = new_tab(color_scheme="dark", **PHONE).go("/?dataset=flights")
    tab.page.locator(".incident", has_text="2013-11-28").tap()
    expect(tab.page.locator(TICKS).first).to_contain_text(re.compile("Oct|Nov"))
    assert tab.page.locator("#plot .nsewdrag").bounding_box()["width"] > 280
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 390
