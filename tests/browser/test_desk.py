"""The desk: a wide table's findings, as they are drawn on a laptop and on a phone."""

import re

import pytest
from playwright.sync_api import expect

import outlier_app as oa
from tests.ui import faulty_orders as faults

PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
# The texts of the elements that lie wholly on screen, clipped by nothing around them.
IN_FULL_VIEW = """elements => new Promise(done => {
    const observer = new IntersectionObserver(entries => done(entries
        .filter(each => each.intersectionRatio > 0.99).map(each => each.target.textContent)));
    elements.forEach(each => observer.observe(each));
})"""


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    path = tmp_path_factory.mktemp("desk") / "desk_orders.csv"
    faults.faulty_orders().to_csv(path, index=False)
    return path


def in_full_view(tab, selector):
    expect(tab.page.locator(selector).first).to_be_attached()
    return tab.page.locator(selector).evaluate_all(IN_FULL_VIEW)


def show(tab, view):
    (button := tab.page.get_by_role("tab", name=view)).click()
    expect(button).to_have_attribute("aria-selected", "true")
    return tab.settle()


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_wide_table_opens_on_what_was_found_and_proves_each_finding(tab, orders):
    page, result = tab.page, oa.analyze(orders)
    tab.go("/").upload(orders).says("#narrowing", "zero in weight").settle()
    expect(page.locator("#plot")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    chips = page.locator("#narrowing .chip")
    assert in_full_view(tab, "#narrowing .chip") == chips.all_text_contents()
    reasons = [result.reasons[row].sentence for row in result.order[:5]]
    expect(tab.cell(0, "reason")).to_have_text(reasons[0])
    assert set(reasons) <= set(in_full_view(tab, "#ranking .reason"))
    names = in_full_view(tab, "#ranking .ag-header-cell[col-id^=c]")
    assert len(names) >= 5
    assert result.reasons[result.order[0]].column in map(str.strip, names)

    tab.press("7 zero in weight").settle()
    rows = page.locator("#ranking .ag-center-cols-container [col-id=row]")
    expect(rows).to_have_count(7)
    assert sorted(int(text) - 1 for text in rows.all_text_contents()) == faults.ZEROS
    tab.says("#why .rule", "weight ≠ 0").says("#proof .xtitle", "units")

    tab.press("1 slipped decimal in total").says("#why-title", f"Row {faults.TOTAL + 1} ").settle()
    odd = tab.cell(0, "c9").locator(".odd")
    expect(odd).to_have_text("1250→ 125")
    expect(odd).to_have_css("background-color", "rgb(251, 225, 227)")
    expect(odd).to_be_in_viewport(ratio=1)
    expect(page.locator("#record dt")).to_have_text(list(result.table.frame))
    expect(page.locator("#record .long dd")).to_have_text(faults.COMMENT)
    expect(page.locator("#proof .xtitle")).to_have_text(re.compile("Expected from .*price"))
    labels = page.locator("#proof .annotation")
    expect(labels).to_have_text(["expected 125", "1,250"])
    assert centre(labels.last)[1] < centre(labels.first)[1] - 50

    tab.page.get_by_role("button", name=" in country").click()
    tab.says("#proof .xtitle", "country, with city Lyon")
    expect(page.locator("#proof .ytick")).to_have_text(["France", "UK"])
    expect(page.locator("#proof .bartext")).to_have_text([re.compile("expected"), "1 (this row)"])

    tab.page.get_by_role("button", name="shipped").click()
    tab.says("#proof .xtitle", "shipped − ordered, in days").says("#proof", "-20 days")

    tab.press("1 repeated row").says(
        "#record .heads", f"Row {faults.REPEAT + 1}Row {faults.TWIN + 1}"
    )
    expect(page.locator("#record .same")).to_have_count(10)
    expect(page.locator("#proof")).to_be_hidden()

    show(tab, "Map").says("#plot", "t-SNE 1").says("#why-title", f"Row {faults.REPEAT + 1} ")
    assert page.locator("#plot .point").count() >= len(result)
    assert page.locator("#ranking").bounding_box()["width"] > 1000

    page.set_viewport_size({"width": 1024, "height": 720})
    assert in_full_view(tab, "#narrowing .chip") == chips.all_text_contents()
    assert centre(chips.last)[1] > centre(chips.first)[1]


def test_the_columns_view_lists_findings_and_takes_a_missing_code(tab, orders):
    page = tab.page
    tab.go("/").upload(orders).says("#narrowing", "missing code in customer_age")
    show(tab, "Columns")

    def line(name):
        return page.locator("#column-list tbody tr", has=page.get_by_alt_text(f"of {name}"))

    expect(page.locator("#column-list tbody tr")).to_have_count(10)
    expect(line("city").locator(".share")).to_have_text("12")
    expect(line("units")).to_contain_text("1 to 29")
    expect(line("shipped").get_by_role("combobox", name="Role of")).to_have_value("date")
    expect(line("weight")).to_contain_text("7 odd cells7 zero")

    box = line("customer_age").get_by_label("Missing-value code of").and_(page.locator("input"))
    box.fill("-999")
    box.press("Enter")
    expect(line("customer_age").locator(".share")).to_have_text("1")
    expect(page).to_have_url(re.compile("missing=customer_age=-999"))
    expect(line("customer_age")).to_contain_text("18 to 79")
    expect(page.locator("#narrowing")).not_to_contain_text("customer_age")

    page.locator("#column-filter").fill("weig")
    expect(page.locator("#column-list tbody tr")).to_have_count(1)
    tab.press("7 odd cells in weight")
    expect(page.locator("#ranking .odd:visible")).to_have_count(7)


def test_notes_come_by_importance_and_no_message_names_an_option(tab, tmp_path):
    lines = [f"0{1 + n % 4}/0{1 + n % 5}/2024,{round(1.2**n)},{n % 7}" for n in range(40)]
    (tmp_path / "growth.csv").write_text("\n".join(["day,amount,other", *lines]))
    tab.go("/").upload(tmp_path / "growth.csv").says("#message", "“Day first” or “Month first”")
    expect(tab.page.locator("#message")).not_to_contain_text("--")
    tab.press("Day first").says("#headline", "of 40 rows").settle()

    notes = tab.page.locator("#notes li")
    assert "Log scale for amount" in in_full_view(tab, "#notes button")
    assert len(in_full_view(tab, "#notes li")) < notes.count()
    tab.page.locator("#all-notes").click()
    assert in_full_view(tab, "#notes li") == notes.all_text_contents()
    tab.press("Log scale for amount").says("#notes", "Put on a log scale: amount")


def test_on_a_phone_a_swipe_scrolls_and_answers_appear_in_view(new_tab):
    tab = new_tab(**PHONE).go("/?dataset=stars&detector=lof&top=4")
    page, fingers = tab.page, tab.context.new_cdp_session(tab.page)

    def swipe(selector, across, down):
        page.locator(selector).evaluate("part => part.scrollIntoView({block: 'end'})")
        before, (x, y) = page.evaluate("scrollY"), centre(page.locator(selector))
        for step, kind in enumerate(["touchStart", *["touchMove"] * 10, "touchEnd"]):
            points = [{"x": x + across * step, "y": y + down * step}] * (kind != "touchEnd")
            fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        return before

    def swipe_scrolls(selector, down):
        before = swipe(selector, 0, down)
        page.wait_for_function("before => Math.abs(scrollY - before) > 30", arg=before)

    address = page.url
    for part, pixels in (("#sorted", 8), ("#ranking", -8), ("#plot", -8)):
        swipe_scrolls(part, pixels)
    tab.says("#sorted", "4 flagged")
    expect(page.locator("#reset-zoom")).to_be_hidden()
    assert page.url == address
    tab.press("Next rows")
    expect(tab.cell(0, "row")).not_to_be_in_viewport()

    page.locator("#plot").evaluate("plot => plot.scrollIntoView()")
    expect(page.locator("#plot")).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_role("slider", name="n_neighbors")).to_be_in_viewport()
    page.touchscreen.tap(*tab.pixel(3.84, 4.65))
    tab.says("#why-title", "Row 7 ")
    expect(page.locator("#why .sentence").first).to_be_in_viewport(ratio=1)
    tab.press("Close the row")

    swipe("#sorted", 4, 0)
    expect(page).to_have_url(re.compile(r"top=[23]\d"))

    rules = page.get_by_label("Rules", exact=True).and_(page.locator("input"))
    rules.fill("nonsense >")
    rules.press("Enter")
    tab.says("#message", "Cannot read the rule")
    expect(page.locator("#message")).to_be_in_viewport(ratio=1)
    expect(page.locator("#plot")).not_to_be_in_viewport()
