"""The weekly routine, on the page."""

import pandas as pd
from playwright.sync_api import expect

from tests.browser.network import POOR_CONNECTION, replies_held
from tests.browser.test_desk import in_full_view
from tests.review.ledger import ledger, shuffled

ROWS = "#ranking .ag-center-cols-container .ag-row"


def choose(tab, entry):
    row = tab.settle().page.locator(ROWS, has_text=entry)
    row.locator("[col-id=reason]").click()
    tab.says("#record", entry).settle()
    return row


def statuses(tab, count):
    """By entry, as the list shows them."""
    expect(tab.page.locator(ROWS)).to_have_count(count)
    expect(tab.page.locator(f"{ROWS} .status-tag")).to_have_count(count)
    return tab.page.locator(f"{ROWS}:has(.status-tag)").evaluate_all(
        """rows => Object.fromEntries(rows.map(row =>
            ["[col-id=c0]", ".status-tag"].map(part => row.querySelector(part).textContent)))"""
    )


def exported(tab, button):
    download = tab.settle().press("Export").download(button)
    expect(tab.page.get_by_role("dialog", name="Export")).to_be_hidden()
    return download


def test_three_weeks_of_a_ledger(tab, tmp_path):
    def coded(frame):
        return frame.assign(entry="E" + frame["entry"])

    first, truth = coded(ledger(400, wrong=[10, 50, 90, 130, 170, 210])), ledger(400)["amount"]
    first.to_csv(tmp_path / "week1.csv", index=False)
    second = pd.concat([first, coded(ledger(100, 400, wrong=[7, 8]))], ignore_index=True)
    second.loc[[10, 130], "amount"] = 1400, 19_000  # one is put right, and one wrong again
    second = shuffled(second.drop([0, 1, 170]))
    second.to_csv(tmp_path / "week2.csv", index=False, sep=";", decimal=",")
    third = shuffled(second[second["entry"] != "E00300"], first[170:171], coded(ledger(90, 500)))
    third.loc[third["entry"] > "E00550", "region"] = "abroad"
    third.loc[third["entry"] == "E00520", "amount"] *= 10
    third.to_excel(tmp_path / "export.xlsx", index=False)

    tab.page.add_init_script(POOR_CONNECTION)
    page, keys = tab.page, tab.page.keyboard
    tab.open(tmp_path / "week1.csv", "ranking=original").says("#headline", "6 of 400")
    expect(page.locator("#news")).to_be_hidden()
    for entry, key in (("E00010", "o"), ("E00130", "o"), ("E00090", "f"), ("E00170", "f")):
        choose(tab, entry)
        keys.press(key)
    choose(tab, "E00090")
    keys.type("na yearly fee\n")
    row = choose(tab, "E00050")
    tab.press(f"Accept {truth[50]:g}").says("#record .fixed", f"{truth[50]:g}")
    expect(row.locator(".fixed .written")).to_have_css("text-decoration-line", "line-through")
    tab.press("With marks")

    tab.upload(tmp_path / "week2.csv")
    news = "100 new rows, 2 changed, 3 removed; 3 new findings (1 reopened), 1 still open, "
    tab.says("#news", news + "2 already reviewed").settle().page.reload()
    tab.says("#news", news).says("#narrowing", "3 ").settle()
    assert statuses(tab, 3) == {"E00130": "reopened", "E00407": "new", "E00408": "new"}
    assert len(in_full_view(tab, "#ranking .ag-header-cell[col-id^=c]")) == 5
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    order = [tab.cell(index, "c0").text_content() for index in range(3)]
    with replies_held(tab):
        keys.type("dbe1,250")
    expect(page.get_by_label("New value")).to_have_value("1,250")
    keys.type("x\n")
    tab.says("#message", "cannot be read")
    expect(page.get_by_label("New value")).to_be_focused()
    assert "400" in tab.faults.pop()
    keys.press("Backspace")
    keys.press("Enter")
    tab.says("#news", "no new findings").says("#record .fixed", "1.25").settle()
    assert [tab.cell(index, "c0").text_content() for index in range(3)] == order
    keys.press("z")
    tab.says("#news", "1 new finding").settle()
    keys.press("f")

    cleaned = exported(tab.says("#news", "no new findings"), "Cleaned table")
    assert cleaned.suggested_filename == "week2_cleaned.csv"
    amounts = pd.read_csv(cleaned.path(), sep=";", decimal=",", index_col="entry")["amount"]
    wanted = second.set_index("entry")["amount"].drop(order[0])
    wanted[order[1]], wanted["E00050"] = None, truth[50]
    pd.testing.assert_series_equal(amounts, wanted)
    log = pd.read_csv(exported(tab, "Log of changes").path(), index_col="key")["action"]
    assert log.to_dict() == {order[0]: "drop", order[1]: "blank", "E00050": "accept"}

    tab.upload(tmp_path / "export.xlsx").says("#news", "91 new rows, 1 removed").settle()
    assert statuses(tab, 1) == {"E00520": "new"}
    tab.page.locator("#news .change", has_text="abroad").first.click()
    tab.says("#changes .legend >> nth=0", "Before").says("#changes", "new category")
    tab.press("Close").press("All").says("#ranking", "seen")
    saved = pd.read_csv(exported(tab, "CSV, all rows").path(), index_col="entry")
    assert saved["outlier_status"].dropna().to_dict() == {
        **dict.fromkeys(["E00050", *order[:2]], "confirmed"),
        **dict.fromkeys(["E00090", "E00170", order[2]], "dismissed"),
        "E00210": "seen",
        "E00520": "new",
    }
    assert saved["outlier_note"].dropna().to_dict() == {"E00090": "a yearly fee"}
    assert "91 new rows" in exported(tab, "HTML report").path().read_text("utf-8")

    tab.page.locator("#narrowing .chip").first.click()
    tab.page.keyboard.press("x")
    tab.says("#headline", "3 of 587").says("#news", "no new findings")
    tab.page.get_by_role("button", name="Restore").click()
    tab.says("#headline", "5 of 587")


def test_the_key_is_chosen_and_values_are_typed_for_a_pattern_or_any_cell(tab, tmp_path):
    frame = ledger(300, wrong=[10, 50]).set_axis(["ref", "day", "area", "sum", "mass"], axis=1)
    frame.to_csv(tmp_path / "invoices.csv", index=False)
    page = tab.open(tmp_path / "invoices.csv").page
    page.locator("#narrowing .chip").first.click()
    tab.says("#marking", "All 2").page.keyboard.press("Shift+E")
    page.keyboard.type("1500\n")
    tab.says("#marking", "2 corrected").says("#record .fixed", "1500").settle()
    tab.cell(0, "c2").dblclick()
    page.keyboard.type("abroad\n")
    expect(page.locator("#record .fixed")).to_have_text(["abroad", "1500"])
    page.keyboard.press("r")
    tab.says("#marking", "1 corrected")

    page.locator("#review-control .mantine-Pill-remove").click()
    tab.says("#notes", "by their content").says("#marking", "2 marked, 1 corrected").settle()
    tab.open(tmp_path / "invoices.csv").says("#notes", "by their content")
    tab.choose("Key", "ref").says("#notes", "by their ref").says("#marking", "2 marked")
