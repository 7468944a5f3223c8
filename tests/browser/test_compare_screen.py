"""Compare says only what is so: its labels, its opening cut, unfinished work and its report."""

import pytest
from playwright.sync_api import expect

import outlier_app as oa
from tests.browser.plots import flagged, plot, row_labels

KMEANS = "kmeans_euclidean:n_init=2:n_clusters="
RACERS = [f"{KMEANS}2", f"{KMEANS}3", f"{KMEANS}5", "lof"]


def numbers_beside(chart, label):
    """The texts that a heatmap draws level with this label, from the left."""
    # In one call, as the chart is drawn again when its frame takes its size.
    texts = chart.evaluate(
        """chart => [...chart.querySelectorAll(".ytick text, .heatmap-label text")].map(each => {
            const {x, y} = each.getBoundingClientRect();
            return [x, y, each.textContent];
        })"""
    )
    level = next(y for _, y, text in texts if text == label)
    return [text for _, y, text in sorted(texts) if abs(y - level) < 8 and text != label]


def ranges(page):
    return page.eval_on_selector_all(
        ".panel .js-plotly-plot", "all => all.map(each => each._fullLayout.xaxis.range)"
    )


def test_labels_show_what_differs_and_the_report_has_every_chart(new_tab, tmp_path):
    asked = f"detector={','.join(RACERS)}&tracks=stars&board=on&sweep=4.n_neighbors"
    tab = new_tab().go(f"/compare?dataset=stars&{asked}")
    labels = [f"kmeans_euclidean (n_clusters={count}, n_init=2)" for count in (2, 3, 5)] + ["lof"]
    expected = [[f"{auc:.3f}"] for auc in oa.compare("stars", RACERS)["roc_auc"]]
    board = tab.page.locator("#board")
    expect(board.locator(".ytick")).to_have_count(4)
    assert [numbers_beside(board, label)[:1] for label in labels] == expected
    expect(tab.page.locator("#agreement .ytick")).to_have_count(4)
    for place, count in enumerate((2, 3, 5)):
        tab.says(f"#panel-{place}-head", f"n_clusters {count}, n_init 2")
        tab.says(f"#ranking .ag-header-cell[col-id=p{place}]", f"n_clusters={count}")
        tab.says("#roc .legend", f"{'ABC'[place]} n_clusters={count}")
        assert row_labels(tab.page.locator("#agreement"))[place].endswith(f"n_clusters={count}")

    tab.press("Export").download("HTML report").save_as(tmp_path / "report.html")
    report = new_tab(offline=True).page
    report.goto((tmp_path / "report.html").as_uri())
    sweep = report.locator("h2:text('Sweep of n_neighbors in D') + figure")
    expect(sweep.locator(".xtitle")).to_have_text("n_neighbors")
    assert sweep.locator(".scatterlayer .point").count() > 30
    board = report.locator("h2:text-is('Leaderboard') + p + figure")
    assert [numbers_beside(board, label)[:1] for label in labels] == expected

    whole = ranges(report)[0]
    first, second = (report.locator(".panel .nsewdrag").nth(at).bounding_box() for at in (0, 1))
    report.mouse.move(first["x"] + 100, first["y"] + 50)
    report.mouse.down()
    report.mouse.move(first["x"] + 200, first["y"] + 150, steps=4)
    report.mouse.up()
    ticks = report.locator(".panel").last.locator(".xtick text")
    expect(ticks.last).not_to_have_text("4.6")
    report.mouse.dblclick(second["x"] + 20, second["y"] + 20)
    expect(ticks.last).to_have_text("4.6")
    assert ranges(report) == [pytest.approx(whole)] * 4


def test_panels_open_with_an_equal_cut_on_columns_that_vary(tab):
    tab.go("/compare?dataset=ionosphere&view=columns&detector=lof,iforest,knn")
    for place in range(3):
        tab.says(f"#panel-{place}-head", "126 flagged")
        expect(
            tab.page.locator(f"#panel-{place} .g-xtitle, #panel-{place} .g-ytitle")
        ).to_have_text(["V3", "V4"])
    assert len({tuple(flagged(tab, place)) for place in range(3)}) == 3
    expect(tab.page.get_by_role("textbox", name="Flag the top")).to_have_value("126")

    tab.press("Auto").says("#panel-0-head", "0 flagged").settle()
    overlaps = tab.page.locator("#summary tbody td:nth-last-child(2)")
    expect(overlaps).to_have_text(["–"] * 3)
    tab.says("#compare-notes", "Nothing stands out")
    expect(tab.page.locator("#compare-notes")).not_to_contain_text("chance")

    tab.go("/?dataset=digits&detector=knn&view=columns")
    titles = tab.page.locator("#plot .g-xtitle, #plot .g-ytitle")
    expect(titles).to_have_text(["pixel_0_2", "pixel_0_3"])


@pytest.mark.parametrize(("path", "graph"), [("/", "plot"), ("/compare", "panel-0")])
def test_the_stars_of_the_random_sample_move_with_scaling(tab, path, graph):
    tab.go(f"{path}?dataset=random")
    stars = "trace('Flagged')?.customdata.map(([row]) => row).sort().join()"
    scaled = plot(tab, graph, stars)
    tab.page.get_by_role("switch", name="Scaling").click()
    unscaled = plot(tab, graph, f"{stars} !== '{scaled}' && {stars}")
    assert scaled.count(",") == unscaled.count(",") == 2


def test_an_order_overrules_a_sort_and_links_keep_the_header_in_view(tab):
    tab.go("/compare?dataset=stars&detector=lof,iforest&order=disputed")
    disputed = tab.cell(0, "row").inner_text()
    tab.page.locator("#ranking .ag-header-cell[col-id=row] .ag-header-cell-text").click()
    expect(tab.cell(0, "row")).to_have_text("1")
    expect(tab.page.locator("#row-order [aria-pressed=true]")).to_have_count(0)
    tab.press("Most disputed")
    expect(tab.cell(0, "row")).to_have_text(disputed)
    expect(tab.page.locator("#row-order [aria-pressed=true]")).to_have_text("Most disputed")

    for size in ({"width": 1280, "height": 720}, {"width": 390, "height": 720}):
        tab.page.set_viewport_size(size)
        for card in ("How each did", "Leaderboard"):
            tab.page.get_by_role("link", name=card).click()
            expect(heading := tab.page.get_by_role("heading", name=card)).to_be_in_viewport()
            header = tab.page.locator("header").bounding_box()
            assert header["y"] == 0 and header["height"] <= heading.bounding_box()["y"]


def test_cancelled_work_stays_cancelled_and_says_what_it_lacks(tab):
    panels = "detector=lof,autoencoder:n_init=1&view=pca"
    race = "racers=knn,autoencoder:n_init=20&tracks=stars,satellite,shuttle"
    tab.go(f"/compare?dataset=ionosphere&{panels}&{race}&sweep=1.n_neighbors")
    expect(tab.page.locator("#sweep .xtitle")).to_have_text("n_neighbors")

    tab.page.route("**/update/*", lambda _: None)  # no reply arrives
    tab.press("Sweep n_init of panel B").page.locator("#sweep .point").first.click(force=True)
    tab.page.wait_for_function("dash_component_api.getLayout('sweep').props.clickData")
    tab.page.unroute_all()
    tab.page.evaluate("oa.ask()")
    tab.says("#sweep-state", "Sweeping n_init…")
    assert "detector=lof,autoencoder:n_init=1&" in tab.page.url  # the old chart set nothing
    expect(tab.page.locator("#sweep")).to_be_hidden()  # no earlier chart to click
    tab.press("Cancel").says("#sweep-state", "Cancelled").settle()
    box = tab.page.get_by_role("textbox", name="Flag the top")
    box.fill("9")
    box.press("Enter")
    tab.says("#panel-0-head", "9 flagged").says("#sweep-state", "Cancelled").settle()
    expect(tab.page.locator("#sweep")).to_be_hidden()

    tab.press("Run the leaderboard").says("#board-state", "1 of 3 datasets")
    tab.press("Cancel").says("#board-state", "Cancelled").settle()
    tab.says("#board-state", "partial: it has 1 of 3 datasets, and lacks satellite and shuttle")
    expect(tab.page.locator("#board .xtick")).to_have_text(["stars", "mean rank so far"])
