"""The report of a wide table with long texts, on a screen, a phone and paper."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import outlier_app as oa

RIGHT_EDGE = """() => Math.max(...[...document.querySelectorAll("td, dd, .main-svg")]
    .map(each => each.getBoundingClientRect().right))"""


def test_nothing_is_off_the_edge(new_tab, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(120, 30))).add_prefix("a_long_name_for_a_column_")
    frame.insert(0, "remark", [f"{row} {'x' * 400}" for row in range(120)])
    frame["amount"], frame.iloc[3, 25] = random.uniform(1e6, 9e6, 120).round(2), 40
    oa.analyze(frame, "knn", top=3).report(tmp_path / "report.html")
    page = new_tab(tmp_path.as_uri(), offline=True).page
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("td.amount").first).to_have_text(str(frame["amount"][3]))
    expect(page.locator("td.amount").first).to_be_in_viewport(ratio=1)
    expect(page.locator(".odd").first).to_contain_text("a_long_name_for_a_column_2440")
    assert page.evaluate(RIGHT_EDGE) <= 1280

    # Printing gives a plot no time to follow the narrower page.
    widths = """() => { dispatchEvent(new Event("beforeprint"));
        const plots = document.querySelectorAll("figure:not(.small) .main-svg:first-child");
        const widths = [...plots].map(each => each.getBoundingClientRect().width);
        dispatchEvent(new Event("afterprint"));
        return widths }"""
    assert page.evaluate(widths) == [700, 700]
    page.set_viewport_size({"width": 375, "height": 700})
    for plot in page.locator("figure:not(.small) .main-svg:first-child").all():
        expect(plot).to_have_attribute("width", "343")
    assert page.evaluate(RIGHT_EDGE) <= 375
