"""The cut line as it is drawn, against the stars as they are drawn."""

import outlier_app as oa
from tests.browser.plots import plot, stars_beyond_the_line

PANELS = "lof,lof:n_neighbors=2,knn:n_neighbors=1,kde,iforest,auto"


def test_the_stars_lie_beyond_the_line_in_explore_compare_and_the_report(new_tab, tmp_path):
    tab = new_tab().go("/?dataset=smiley&detector=lof&top=3")
    assert stars_beyond_the_line(tab.page.locator("#plot .js-plotly-plot")) == 3

    tab.go(f"/compare?dataset=smiley&detector={PANELS}&top=6")
    stars = oa.compare("smiley", PANELS.split(","), top=6)["flagged"].tolist()
    for place, count in enumerate(stars):
        plot(tab, f"panel-{place}", "trace('Cut')")
        assert stars_beyond_the_line(tab.page.locator(f"#panel-{place} .js-plotly-plot")) == count

    tab.press("Export").download("HTML report").save_as(tmp_path / "report.html")
    report = new_tab(offline=True).page
    report.goto((tmp_path / "report.html").as_uri())
    panels = report.locator(".panel .js-plotly-plot").all()
    assert list(map(stars_beyond_the_line, panels)) == stars
