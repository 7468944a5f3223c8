"""The Compare and Learn pages, in a real browser."""

import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import outlier_app as oa
from outlier_app.comparison.lessons import LESSONS
from outlier_app.figures.compare_tables import SUMMARY_COLUMNS
from tests.browser.plots import flagged, plot

STARS = "/compare?dataset=stars&detector=lof,iforest&top=4"
ROW_7 = (3.84, 4.65)
AROUND_THE_GIANTS = [(3.42, 5.6), (3.6, 5.6), (3.6, 6.4), (3.42, 6.4), (3.42, 5.65)]


def rows_of(flags):
    return list(np.flatnonzero(flags) + 1)


def setting(tab, name):
    return parse_qs(urlsplit(tab.page.url).query)[name][0]


def test_the_page_has_the_numbers_of_compare(tab):
    tab.go(STARS)
    expected = oa.compare("stars", ["lof", "iforest"], top=4).drop(columns="seconds")
    for place, (key, row) in enumerate(expected.iterrows()):
        cells = tab.page.locator("#summary tbody tr").nth(place).locator("td").all_inner_texts()
        forms = {name: form for name, (_, form, _) in SUMMARY_COLUMNS.items() if name in row}
        assert cells[:-1] == [format(row[name], form) for name, form in forms.items()]
        assert flagged(tab, place) == rows_of(oa.analyze("stars", key, top=4).flags)
        for name, column in (("Hit", "hits"), ("Miss", "misses"), ("False alarm", "false_alarms")):
            marked = plot(tab, f"panel-{place}", f"[trace('{name}').x?.length ?? 0]")
            assert marked == [row[column]]
    correlation = plot(tab, "agreement", "graph.data[0].z[0][1]")
    assert correlation == pytest.approx(expected["rank_agreement"].iloc[0])
    assert plot(tab, "roc", "graph.data.length") == 3

    expect(tab.cell(0, "row")).to_have_text("34")
    tab.press("Most disputed")
    expect(tab.cell(0, "votes")).to_have_text("1")


def test_zoom_hover_and_selection_are_linked(tab):
    tab.go(STARS)
    tab.page.mouse.move(*tab.pixel(*ROW_7), steps=3)
    tab.says("#panel-1 .hoverlayer", "Row 7")
    tab.page.mouse.click(*tab.pixel(*ROW_7))
    tab.says("#panel-1-head", f"Row 7: rank {oa.analyze('stars', 'iforest').ranks[6]}")
    assert plot(tab, "panel-1", "trace('Selected')?.x[0]") == ROW_7[0]
    expect(tab.page.locator("#ranking .ag-row-selected [col-id=row]")).to_have_text("7")
    tab.cell(0, "row").click()
    tab.says("#panel-0-head", "Row 34: rank 1")

    tab.press("Select").settle()
    plot(tab, "panel-0", "graph.layout.dragmode === 'lasso'")
    tab.drag(*AROUND_THE_GIANTS).says("#row-order", "4 selected")
    chosen = "graph._fullData.flatMap(t => t.selectedpoints?.map(at => t.customdata[at][0]) ?? [])"
    plot(tab, "panel-1", "trace('Lasso')")
    assert sorted(plot(tab, "panel-1", chosen)) == [11, 20, 30, 34]
    expect(tab.page.locator("#ranking [col-id=row].ag-cell")).to_have_count(4)

    tab.press("Clear selection").press("Zoom").settle()
    plot(tab, "panel-0", "graph.layout.dragmode === 'zoom'")
    tab.drag((4.2, 4.0), (4.6, 5.5))
    # The other panel's contour is drawn anew for the part in view.
    plot(tab, "panel-1", "trace('Score')?.x[0] > 4")
    view = plot(tab, "panel-1", "graph._fullLayout.xaxis.range")
    assert view == pytest.approx([4.2, 4.6], abs=0.02)
    tab.press("Reset zoom")
    plot(tab, "panel-1", "graph._fullLayout.xaxis.range[0] < 3.5")


def test_each_panel_has_settings_of_its_own_which_travel_in_the_link(new_tab):
    tab = new_tab().go("/compare?dataset=smiley&detector=lof,iforest&top=6")
    tab.press("Copy A").says("#panel-2-head", "Local outlier factor").settle()
    box = tab.page.get_by_role("textbox", name="n_neighbors")
    box.fill("3")
    box.press("Enter")
    tab.says("#panel-2-head", "n_neighbors 3")
    tab.page.get_by_role("switch", name="Scaling").click()
    tab.says("#panel-2-head", "unscaled").choose("Detector of panel B", "k-nearest neighbours")
    tab.says("#panel-1-head", "k-nearest").press("Remove panel A")
    assert setting(tab, "detector") == "knn,lof:n_neighbors=3:scale=none"

    other = new_tab().go(tab.page.url.removeprefix(tab.url))
    expected = oa.analyze("smiley", "lof", params={"n_neighbors": 3}, scale="none", top=6)
    assert flagged(other, 1) == rows_of(expected.flags)
    expect(other.page.locator(".panel")).to_have_count(2)


def test_a_failing_panel_says_why_and_the_rest_finish(tab):
    tab.go("/compare?dataset=smiley&detector=lof:n_neighbors=0,knn,lofty&top=5")
    tab.says("#panel-0-state", "n_neighbors must be").says("#panel-2-state", "no detector 'lofty'")
    assert len(flagged(tab, 1)) == 5
    expect(tab.page.locator("#summary tbody tr")).to_have_count(1)

    box = tab.page.get_by_role("textbox", name="n_neighbors")
    box.fill("4")
    box.press("Enter")
    tab.says("#panel-0-head", "5 flagged")


def test_a_sweep_and_the_leaderboard(tab):
    tab.go("/compare?dataset=smiley&detector=lof,mahalanobis&top=6&tracks=stars")
    tab.press("Sweep n_neighbors of panel A")
    assert plot(tab, "sweep", "Math.max(...trace('Stability')?.x)") == 59
    tab.page.locator("#sweep .point").first.click(force=True)
    tab.says("#panel-0-head", "n_neighbors 2")

    tab.press("Hawkins-Bradu-Kass").settle().press("Robust Mahalanobis (MCD)").settle()
    tab.press("Run the leaderboard").settle()
    board = plot(tab, "board", "graph.data[0].x.length === 3 && graph.data[0]")
    assert board["y"] == ["mcd", "mahalanobis", "lof (n_neighbors=2)"]
    expected = oa.compare("hbk", ["mahalanobis"])["roc_auc"].item()
    assert board["text"][1][1] == f"{expected:.3f}"
    assert board["text"][2][2] == "3.000"


def test_learn_covers_every_detector_and_opens_a_lesson(tab):
    tab.go("/learn")
    for key in filter(oa.detectors.built_in, oa.detectors.keys()):
        info = oa.detectors.get(key).info
        expect(tab.page.locator(f"#learn-{key}")).to_contain_text(info.fails)
    tab.page.get_by_role("link", name="Run the experiment: A point between two clusters").click()
    tab.says("#lesson", LESSONS["between"].question)
    assert flagged(tab, 2) == [101]

    tab.page.go_back()
    tab.page.locator("#learn-lof").get_by_role("link", name="Try").click()
    expect(tab.page.get_by_role("combobox", name="Detector")).to_have_value("Local outlier factor")


def test_a_drawing_carries_over_from_explore(tab):
    tab.go("/?dataset=stars&drawing=v1a5.5_2&top=1")
    tab.page.get_by_role("link", name="Compare").click()
    assert flagged(tab, 0) == flagged(tab, 3) == [48]
    expect(tab.cell(0, "p0")).to_have_text("★ 1")


def test_a_large_upload_is_drawn_as_density_in_small_responses(tab, tmp_path):
    values = np.random.default_rng(0).normal(size=(60_000, 3))
    values[41_000] = 9
    pd.DataFrame(values, columns=list("abc")).to_parquet(tmp_path / "large.parquet")
    responses = []
    tab.page.on("requestfinished", lambda request: responses.append(request))
    keys = "mahalanobis,hbos,ecod,loda,pca,hbos:scale=none,ecod:scale=none,pca:scale=none,iforest"
    tab.go(f"/compare?detector={keys}&top=1%25").upload(tmp_path / "large.parquet")
    expect(tab.cell(0, "row")).to_have_text("41001")
    tab.settle()
    assert plot(tab, "panel-8", "trace('Density')?.type") == "heatmap"
    assert 41_001 in flagged(tab, 0)
    sizes = [each.sizes()["responseBodySize"] for each in responses if each.method == "POST"]
    assert 100_000 < max(sizes) < 3_000_000


def test_the_report_opens_offline_with_linked_panels_and_text_as_text(new_tab, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["<b>x</b>", "y"])
    frame["name"] = [f"<i>person {row}</i>" for row in range(300)]
    frame.iloc[5, 0] = 9
    frame.to_csv(tmp_path / "people.csv", index=False)
    tab = new_tab().go("/compare?detector=knn,mahalanobis:scale=none&top=3")
    tab.upload(tmp_path / "people.csv").says("#ranking", "<b>x</b> is 9").settle()
    tab.page.evaluate("dash_ag_grid.getApi('ranking').ensureColumnVisible('c2')")
    tab.says("#ranking", "<i>person 5</i>").press("Export")
    download = tab.download("HTML report")
    assert download.suggested_filename == "people_comparison.html"
    download.save_as(tmp_path / "report.html")
    assert len(set(re.findall(r"person \d+", (tmp_path / "report.html").read_text()))) <= 30

    report = new_tab(offline=True)
    report.page.goto((tmp_path / "report.html").as_uri())
    report.says("body", "<i>person 5</i>").says("body", "<b>x</b> is 9")
    report.says("body", "-d knn -d mahalanobis:scale=none")
    first, second = report.page.locator(".panel").all()
    first.locator(".trace").nth(1).locator(".point").first.hover(force=True)
    expect(second.locator(".hoverlayer")).to_contain_text("Row 6")


def test_panels_fill_in_one_by_one_and_cancel_keeps_those_that_finished(tab):
    slow = "autoencoder:n_hidden=256:n_init=100"
    tab.page.goto(f"{tab.url}/compare?dataset=ionosphere&view=pca&top=9&detector={slow},knn")
    tab.says("#panel-1-head", "9 flagged")
    expect(tab.page.locator("#panel-0-state progress")).to_be_visible()
    tab.press("Cancel").says("#panel-0-state", "Cancelled").settle()
    assert len(flagged(tab, 1)) == 9
