"""What the checks find, as a user sees it."""

import re
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import outlier_app as oa

TYPO, SLIP = 11, 40  # rows


@pytest.fixture
def orders(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"units": random.integers(1, 30, 200)})
    frame["price"] = random.uniform(5, 50, 200).round(2)
    frame["total"] = (frame.units * frame.price).round(2)
    frame.loc[SLIP, "total"] *= 100
    frame["price"] = frame.price.astype(str)
    frame.loc[TYPO, "price"] = "2O.5"
    frame.to_csv(tmp_path / "orders.csv", index=False)
    return tmp_path / "orders.csv"


def enter(tab, label, text):
    box = tab.page.get_by_label(label, exact=True).and_(tab.page.locator("input"))
    box.fill(text)
    box.press("Enter")
    return tab


def test_a_typo_is_named_in_the_ranking_and_the_panel(tab, orders):
    reasons = oa.analyze(orders).reasons
    tab.go("/").upload(orders).says("#ranking", reasons[TYPO].sentence).settle()
    tab.press("1 unreadable in price").says("#why-title", f"Row {TYPO + 1} ")
    expect(tab.page.locator("#why .sentence")).to_have_text(reasons[TYPO].sentence)
    expect(tab.page.locator("#why .odd")).to_have_text("2O.5")
    expect(tab.cell(0, "row")).to_have_text(str(TYPO + 1))

    tab.press("1 slipped decimal in total").says("#why", "the decimal point may have slipped")
    tab.go(f"/compare?{urlsplit(tab.page.url).query}&detector=auto,knn")
    tab.page.evaluate("dash_ag_grid.getApi('ranking').ensureColumnVisible('reason')")
    tab.says("#ranking", reasons[SLIP].sentence)


def test_rules_and_codes_are_typed_on_the_page_and_kept_in_the_address(tab, orders):
    rule = "units + 1 >= 3"
    flagged = oa.analyze(orders, rules=rule).flags.sum()
    tab.go("/").upload(orders).says("#headline", "of 200").settle()
    enter(tab, "Rules", rule).says("#headline", f"{flagged} of 200")
    tab.page.reload()
    tab.says("#narrowing", f"breaks {rule}").says("#setting-controls", rule).settle()

    enter(tab, "Rules", "units >").says("#message", "Cannot read the rule 'units >'")
    tab.page.go_back()
    expect(tab.page.locator("#message")).to_be_hidden()

    tab.press("Columns and file…").settle()
    enter(tab, "Missing-value codes", "units=1").says("#notes", "Treated as missing: units=1")
    expect(tab.page).to_have_url(re.compile("missing=units=1"))
    expect(tab.page.locator("#narrowing")).not_to_contain_text("breaks")
    tab.page.get_by_role("dialog").get_by_role("button", name="Close").click()

    tab.choose("Dataset", "Smiley").says("#headline", "of 60")
    assert tab.page.url.endswith("?dataset=smiley")
