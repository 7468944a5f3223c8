"""Pictures and texts as they are drawn, with the real networks."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.test_desk import PHONE, centre, show
from tests.embed import samples
from tests.ui import faulty_photos as faults

CURRENT = ".tile[aria-selected=true]"
LOADED = """selector => {
    const images = [...document.querySelectorAll(selector)];
    return images.length && images.every(each => each.src.includes("jpeg") && each.naturalWidth);
}"""


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return faults.faulty_photos(tmp_path_factory.mktemp("gallery") / "photos")


def drop(tab, path):
    session = tab.context.new_cdp_session(tab.page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 300, "data": data})
    return tab


def tile(tab, name):
    return tab.page.locator(".tile", has_text=name)


def loaded(tab, selector):
    tab.page.wait_for_function(LOADED, arg=selector)
    return tab.page.locator(selector)


def test_a_dropped_folder_opens_on_its_pictures_with_their_reasons(tab, photos):
    page = drop(tab.go("/"), photos).says("#message", "Passed over 1 file").press("Dismiss").page
    tab.says("#gallery-count", "24 pictures, oddest first").says(CURRENT, "cut off").settle()
    expect(page.get_by_role("tab", name="Pictures")).to_have_attribute("aria-selected", "true")

    tile(tab, faults.MISFILED).click()
    tab.says(CURRENT, "misfiled → flower").says(".peers", 'It is like these in "flower"')
    folders = loaded(tab, ".peer img").evaluate_all(
        "all => all.map(each => each.alt.split('/')[0])"
    )
    assert folders == ["flower"] * 4 + ["china"] * 4
    tile(tab, faults.COPY).click()
    tab.says(".likeness", "Its twin: china/03.jpg")

    tile(tab, faults.STAMPED).click()
    tab.says("#sentences", "at the top right").settle()
    with_heat = loaded(tab, ".large img").get_attribute("src")
    page.keyboard.press("h")
    expect(page.locator(".large img")).not_to_have_attribute("src", with_heat)
    page.keyboard.press("Enter")
    assert page.locator(".large img").bounding_box()["height"] > 380
    page.keyboard.press("Escape")

    page.locator("#narrowing .chip", has_text="duplicate").click()
    expect(page.locator(".tile .name")).to_have_text([faults.COPY])
    page.keyboard.press("f")
    tab.says("#marking", "1 marked").settle()
    expect(page.locator(".tile .fine")).to_have_attribute("aria-pressed", "true")

    page.locator("#narrowing [aria-pressed=true]").click()
    show(tab, "Table")
    first, second = (tab.cell(index, "picture").bounding_box() for index in (1, 2))
    assert second["y"] - first["y"] >= loaded(tab, "[row-index='1'] img").bounding_box()["height"]
    page.get_by_role("link", name="Compare").click()
    loaded(tab, ".compare [row-index='3'] img")


def test_a_long_gallery_holds_only_what_is_in_view_and_follows_the_keys(tab, photos, tmp_path):
    many, asked = shutil.copytree(photos / "flower", tmp_path / "many"), set()
    for number in range(289):
        shutil.copy(many / f"0{number % 10}.jpg", many / f"copy {number}.jpg")
    page = tab.go("/").page
    page.on(
        "request",
        lambda sent: (
            sent.url.endswith("/thumbnails") and asked.update(sent.post_data_json["pictures"])
        ),
    )
    tab.upload(many, "Open folder").says("#gallery-count", "300 pictures").settle()
    loaded(tab, ".tile img")
    for key, place in (
        ("ArrowRight", 2),
        ("ArrowDown", 7),
        ("k", 6),
        ("End", 300),
        ("ArrowUp", 295),
    ):
        page.keyboard.press(key)
        expect(page.locator(CURRENT)).to_have_attribute("aria-posinset", str(place))
        expect(page.locator(CURRENT)).to_be_in_viewport(ratio=0.99)
    tab.says(".likeness figcaption >> nth=0", page.locator(f"{CURRENT} .name").inner_text())
    assert loaded(tab, ".tile img").count() <= 35 and len(asked) < 80

    page.keyboard.press("Home")
    expect(page.locator(CURRENT)).to_have_attribute("aria-posinset", "1")
    for _ in range(3):
        page.keyboard.press("o")
    tab.says("#marking", "3 marked").settle().page.keyboard.press("Home")
    expect(page.locator(".tile .outlier[aria-pressed=true]")).to_have_count(3)

    page.set_viewport_size(PHONE["viewport"])
    page.locator(".tile[aria-posinset='2']").click()
    expect(loaded(tab, ".large img").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_thumbnails_lie_on_their_points_and_fill_in_as_one_zooms(tab, photos, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "photos", "zip", photos))
    page = tab.open(archive, "view=pca").page
    expect(page.locator(".on-map").first).to_be_visible()
    rows = "all => all.map(each => Number(each.dataset.picture))"
    before = set(tab.settle().page.locator(".on-map img").evaluate_all(rows))
    chosen = page.locator(".on-map:not(.current):not(.flagged) img").last
    row, spot = int(chosen.get_attribute("data-picture")), centre(chosen)
    page.mouse.click(*spot)
    tab.says("#why-title", f"Row {row + 1} ").settle()
    loaded(tab, ".on-map.current img")

    area = page.locator("#plot .nsewdrag").bounding_box()
    page.get_by_role("switch", name="Thumbnails").click()
    expect(page.locator(".on-map")).to_have_count(0)
    traces, plain = tab.settle().traces(), page.locator("#plot .nsewdrag").bounding_box()
    point = tab.pixel(traces["Selected"]["x"][0], traces["Selected"]["y"][0])
    for at, (start, side) in enumerate((("x", "width"), ("y", "height"))):
        share = (point[at] - plain[start]) / plain[side]
        assert (spot[at] - area[start]) / area[side] == pytest.approx(share, abs=0.01)

    page.get_by_role("switch", name="Thumbnails").click()
    expect(page.locator(".on-map.current")).to_be_visible()
    tab.settle().page.mouse.move(*spot)
    for _ in range(25):
        page.mouse.wheel(0, -100)
    page.wait_for_selector("[data-zoomed=true]")
    assert set(tab.settle().page.locator(".on-map img").evaluate_all(rows)) - before

    corner = page.locator("#plot").bounding_box()
    spots = [centre(each) for each in loaded(tab, ".on-map:not(.current) img").all()]
    saved = np.asarray(Image.open(tab.press("Export").download("PNG").path()).convert("RGB"))
    inside = [
        (x, y)
        for x, y in spots
        if 0 < y - area["y"] < area["height"] and 0 < x - area["x"] < area["width"]
    ]
    assert len(inside) > 1
    for x, y in inside:  # each thumbnail is saved where it is shown, at twice the size
        across, down = round(2 * (x - corner["x"])), round(2 * (y - corner["y"]))
        assert saved[down - 20 : down + 20, across - 20 : across + 20].std() > 15


def test_free_text_is_scored_on_request_and_shown_beside_its_like(tab, tmp_path):
    tickets = samples.tickets()
    tickets.loc[108] = "When will the courier bring my <b> parcel?", "login"
    tickets.to_csv(tmp_path / "tickets.csv", index=False)
    page = tab.open(tmp_path / "tickets.csv").page
    page.get_by_role("button", name='Check what "text" says').first.click()
    tab.says("#sentences", 'my <b> parcel?" reads like "delivery"')
    expect(page.locator(".peers h3")).to_have_text([re.compile("delivery"), re.compile("login")])
    page.locator(".peer").first.click()
    tab.says("#record", "delivery").says(".peers", "Nearest ordinary texts")
