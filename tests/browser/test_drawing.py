import pandas as pd
import pytest
from playwright.sync_api import expect


def test_five_quick_clicks_give_five_points_and_can_be_undone(tab):
    tab.go("/?dataset=blank")
    places = [(1, 1), (2, 1.5), (3, 1), (2, 3), (9, 9)]
    for pixel in [tab.pixel(*place) for place in places]:
        tab.page.mouse.click(*pixel)
    tab.says("#headline", "of 5 rows").settle()
    for drawn, place in zip(tab.points(), sorted(places), strict=True):
        assert drawn == pytest.approx(place, abs=0.06)
    expect(tab.cell(0, "row")).to_have_text("5")

    tab.press("Undo").press("Undo").says("#headline", "of 3 rows")
    tab.page.keyboard.press("Control+z")
    tab.says("#headline", "three points or more").settle()
    assert len(tab.points()) == 2
    tab.press("Redo").says("#headline", "of 3 rows")
    tab.press("Reset").says("#headline", "three points or more")
    tab.press("Undo").says("#headline", "of 3 rows")


def test_every_tool_edits_and_looking_does_not(tab):
    tab.go("/?dataset=butterfly&detector=knn")
    original = tab.points()
    tab.page.mouse.click(*tab.pixel(2, 6))
    tab.drag((-3.2, -9), (3.2, 9)).press("Reset zoom").settle()
    assert "drawing" not in tab.page.url

    tab.press("Draw").page.mouse.click(*tab.pixel(0, 8))
    tab.says("#headline", "of 16 rows").settle()
    assert set(original) - set(tab.points()) == {(0, 8)}
    tab.drag((0, -8), (2, -6)).settle()
    (moved,) = set(tab.points()) - set(original)
    assert moved == pytest.approx((2, -6), abs=0.1)

    tab.press("Erase box").drag((-3.3, -3), (-2.5, 3)).says("#headline", "of 13 rows")
    tab.press("Erase lasso").drag((2.5, -3), (3.4, -3), (3.4, 3), (2.5, 3))
    tab.says("#headline", "of 10 rows")
    tab.press("Spray").drag((-2, 6), (-1, 6)).settle()
    assert len(tab.points()) >= 15


def test_a_drawing_travels_in_its_link_and_nowhere_else(new_tab):
    author, other = new_tab().go("/?dataset=stars"), new_tab().go("/?dataset=stars")
    author.press("Draw").page.mouse.click(*author.pixel(3.7, 4.2))
    author.says("#headline", "of 48 rows").settle()
    drawn = author.points()

    other.choose("Detector", "Isolation forest").settle()
    assert len(other.points()) == 47
    author.page.reload()
    assert author.settle().points() == drawn
    assert new_tab().go(author.page.url.removeprefix(author.url)).points() == drawn


def test_a_drawing_too_large_for_a_link_is_offered_as_csv(tab):
    edits = "".join(f"a{step % 97 / 10}_{step % 89 / 10}" for step in range(1200))
    tab.go(f"/?dataset=blank&detector=mahalanobis&drawing=v1{edits}")
    assert len(pd.read_csv(tab.download("Download it as CSV").path())) == 1200
