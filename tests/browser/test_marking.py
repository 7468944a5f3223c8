"""Verdicts and notes, given faster than the server answers."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.network import let_a_reply_through, replies_held, slow_down

SELECTED = "#ranking .ag-row-selected [col-id=row]"


@pytest.fixture
def desk(tab, tmp_path, request):
    """A table that no other test has marked, with six sizes of zero."""
    random = np.random.default_rng(list(request.node.name.encode()))
    frame = pd.DataFrame(random.normal(50, 5, (300, 3)).round(2), columns=["size", "mass", "age"])
    frame.loc[[10, 50, 90, 130, 170, 210], "size"] = 0
    frame.to_csv(path := tmp_path / f"{request.node.name}.csv", index=False)
    slow_down(tab).open(path)
    expect(tab.page.locator(SELECTED)).to_have_text(str(current(tab)))
    return tab


def current(tab):
    return int(re.match(r"Row (\d+)", tab.page.locator("#why-title").text_content())[1])


def exported(tab, column):
    """By row number."""
    saved = pd.read_csv(tab.settle().press("Export").download("CSV, all rows").path())
    expect(tab.page.get_by_role("dialog", name="Export")).to_be_hidden()
    return {row + 1: value for row, value in saved.get(column, pd.Series()).dropna().items()}


def test_each_key_judges_the_row_that_is_shown(desk):
    expect(desk.page.locator("#keys")).to_be_in_viewport()
    judged = {}

    def press(keys, pause=0):
        for key in keys:
            judged[row := current(desk)] = {"o": "outlier", "f": "fine"}[key]
            desk.page.keyboard.press(key)
            assert current(desk) != row
            desk.page.wait_for_timeout(pause)  # the user's pace

    with replies_held(desk):
        listed = [int(desk.cell(index, "row").text_content()) for index in range(5)]
        press("ofof")
        assert [*judged, current(desk)] == listed
        expect(desk.page.locator(SELECTED)).to_have_text(str(listed[4]))
        expect(desk.cell(1, "mark").locator("[aria-pressed=true]")).to_have_text("✓")
    press("ofof", pause=300)
    press("ffoo")
    assert len(judged) == 12
    assert exported(desk, "outlier_mark") == judged

    *_, last = judged
    desk.page.keyboard.press("z")
    desk.says("#marking", "11 marked").says("#why-title", f"Row {last} ")


def test_the_list_follows_the_keys_and_skipped_rows_stay_behind(desk):
    desk.cell(0, "row").click()
    with replies_held(desk):
        for key in [*"j" * 20, *["ArrowDown"] * 12, "k", "ArrowUp"]:
            desk.page.keyboard.press(key)
        expect(desk.cell(30, "row")).to_be_in_viewport()
        expect(desk.cell(30, "row")).to_have_text(str(current(desk)))
        below = desk.cell(31, "row").text_content()
        desk.page.keyboard.press("o")
    desk.says("#marking", "1 marked").settle()
    expect(desk.page.locator(SELECTED)).to_have_text(below)
    desk.page.keyboard.press("ArrowRight")
    assert current(desk.settle()) == int(below)
    expect(desk.page.locator(SELECTED)).to_be_in_viewport()


def test_a_note_is_kept_with_or_without_a_verdict(desk):
    note, first = desk.page.get_by_placeholder("Note"), current(desk)
    with replies_held(desk):
        desk.press("Outlier")
        note.press_sequentially("Rang ")
        let_a_reply_through(desk)
        desk.says("#marking", "1 marked")
        note.press_sequentially("the shop", delay=40)
    expect(note).to_have_value("Rang the shop")
    note.press("Enter")
    desk.page.keyboard.press("u")
    desk.says("#marking", "1 noted").press("Fine").says("#marking", "1 marked")
    expect(note).to_have_value("Rang the shop")

    expect(desk.settle().cell(299, "row")).to_have_text(str(first))  # it has moved to the end
    desk.page.keyboard.type("knof use")
    second = current(desk)
    desk.page.keyboard.press("Escape")
    assert exported(desk, "outlier_note") == {first: "Rang the shop", second: "of use"}
    assert exported(desk, "outlier_mark") == {first: "fine"}


def test_a_pattern_or_a_filter_takes_one_verdict_that_is_undone_in_one_step(desk):
    with replies_held(desk):  # the key comes before the pattern's rows do
        desk.page.locator("#narrowing").get_by_role("button", name="zero").click()
        desk.page.keyboard.press("Shift+O")
    desk.says("#marking", "6 marked")
    zeros = dict.fromkeys([11, 51, 91, 131, 171, 211], "outlier")
    assert exported(desk, "outlier_mark") == zeros

    desk.page.locator("#narrowing [aria-pressed=true]").first.click()
    below = {"row": {"filterType": "number", "type": "lessThan", "filter": 10}}
    desk.page.evaluate("model => oa.grid().setFilterModel(model)", below)
    desk.press("All 9 listed: fine").says("#marking", "15 marked")
    desk.page.keyboard.press("Control+z")
    desk.says("#marking", "6 marked")
    assert exported(desk, "outlier_mark") == zeros


def test_marks_outlast_the_edits_of_a_drawing(tab, tmp_path):
    points = pd.DataFrame(np.random.default_rng(77).normal(size=(60, 2)), columns=["x", "y"])
    points.to_csv(tmp_path / "points.csv", index=False)
    tab.open(tmp_path / "points.csv", "detector=knn")
    (left, low), right = points.min() - 0.1, points.x.max() + 0.1
    tab.press("Select").drag((left, -1), (right, -1), (right, low), (left, low))
    before = {row + 1: "fine" for row in points.index[points.y < -1]}
    tab.press(f"All {len(before)} listed: fine").says("#marking", f"{len(before)} marked")

    tab.press("Draw").page.mouse.click(*tab.pixel(points.x.max(), points.y.max()))
    tab.says("#headline", "of 61 rows")
    tab.page.evaluate("oa.setView({selected: 60})")
    tab.settle().page.keyboard.press("o")
    tab.says("#marking", f"{len(before) + 1} marked")
    tab.page.evaluate("oa.drawing.remove([{row: 0}])")
    tab.says("#headline", "of 60 rows")
    moved_up = {row - 1: verdict for row, verdict in before.items() if row > 1}
    assert exported(tab, "outlier_mark") == moved_up | {60: "outlier"}
    tab.press("Clear all marks").says("#marking", "No marks")
