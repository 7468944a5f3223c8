import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.figures.changes import change_chart
from outlier_app.figures.money import Money
from outlier_app.figures.report import report_html
from outlier_app.figures.theme import DARK
from outlier_app.read.sources import load_table
from outlier_app.reproduce import comparison_lines, python_lines
from outlier_app.review.changes import Change, Picture
from outlier_app.store.marks import Mark
from outlier_app.table import hidden_notes
from tests.review.ledger import ledger, shuffled


def body(result):
    return report_html(result).partition("<body>")[2]


def words(page):
    text = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", page, flags=re.S)
    return " ".join(html.unescape(text).split())


def test_a_third_week_is_told_from_the_outcome_to_the_method(tmp_path):
    first, review = ledger(300, wrong=[5, 50, 90, 200]), tmp_path / "r"
    decided = oa.analyze(first, review=review).review
    decided.mark({5: True, 50: False})
    decided.note(50, "Yearly <licence>")
    decided.correct(90, "amount", 1500)
    oa.analyze(second := shuffled(first, ledger(60, 300)), review=review)
    added = ledger(60, 360, wrong=[40])
    added.loc[:29, "region"] = "central"
    page = body(oa.analyze(shuffled(second, added), review=review))
    text, amounts = words(page), first["amount"]

    assert f"2 confirmed judged to be wrong {amounts[[5, 90]].sum():,.2f}" in text
    assert (
        f"2 open flagged, and not yet judged; 1 new {amounts[200] + added.amount[40]:,.2f}" in text
    )
    assert f"1 dismissed judged to be fine {amounts[50]:,.2f}" in text
    assert "central 30 0 0 0 0%" in text
    parts = ["2 confirmed", "By region", "60 new rows", '"central" in 30 rows', "entry 00400"]
    parts += [f"amount from {amounts[90]} to 1500", "Note Yearly <licence>", "Method"]
    assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)
    assert "slipped decimal in amount 4 rows (1 new, 2 confirmed, 1 open)" in text
    assert page.count('<figure class="small">') == 2  # the change, and the pattern's proof
    assert "<licence>" not in page


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        ("fare tip total", "total"),
        ("total_amount fare_amount", "total_amount"),
        ("unit_price quantity line_total balance", None),
        ("cost unit_price line_total balance", "line_total"),
        ("amount_eur currency amount", "amount_eur"),
        ("total_bill tip", "total_bill"),
        ("attack total", None),
        ("price quantity", None),
        ("price carat", "price"),
        ("net_weight total_cases credit_score rain_amount INR", None),
    ],
)
def test_the_amount_is_known_by_its_name(names, chosen):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(10, 60, 40) for name in names.split()})
    frame.iloc[:, 1] -= 5
    if "currency" in frame:
        frame["currency"] = random.choice(["EUR", "SEK"], 40)
    money = Money.of(oa.analyze(frame, "pca"))
    assert (money and money.column) == chosen


@pytest.mark.parametrize(
    ("lines", "total"),
    [
        (["n,owed", "1,$10.50", "2,€20", "3,-$4", "4,€"], "$14.50 and €20.00"),
        (
            ["currency,amount", "USD,10", "sek,7", "USD,5", ",2"],
            "15 USD, 2 without a currency and 7 SEK",
        ),
        (["n,Cost (£)", "1,10", "2,30", "3,", "4,5"], "£45"),
        (["n,total", "1,1.25 kg", "2,2.5 kg", "3,3 kg", "4,7 kg"], None),
    ],
)
def test_currencies_are_summed_apart(tmp_path, lines, total):
    (path := tmp_path / "a.csv").write_text("\n".join(lines[:1] + lines[1:] * 5), "utf-8")
    money = Money.of(oa.analyze(path, "pca", roles={lines[0].split(",")[1]: "number"}))
    assert (money and money.total(np.arange(4))) == total


def test_many_flags_are_counted_in_full_and_a_note_is_never_crowded_out():
    frame = ledger(400).assign(amount=lambda rows: rows["amount"].round())
    result = oa.analyze(frame, "pca", rules="weight < 0", top=400)
    marks = dict.fromkeys(range(200), True) | {199: Mark(True, "Ask Dee")}
    marked = result.with_marks({row: Mark.of(x) for row, x in marks.items()})
    page = body(marked)
    flagged = int(marked.flags.sum())
    assert f"{flagged} rows (200 confirmed, {flagged - 200} open)" in words(page)
    assert f"{frame['amount'][:200].sum():,.0f}" in page
    assert page.count('<td class="row">') == 120
    assert f"And {flagged - 120} more" in page
    assert "Ask Dee" in page


def test_a_clean_table_lists_no_row():
    page = body(oa.analyze(ledger(200)))
    assert "No row was flagged." in page
    assert "<table" not in page


def test_a_dismissed_row_keeps_its_reason_without_a_review():
    result = oa.analyze("stars", "knn")
    row = int(result.order[0])
    text = words(body(result.refine({row: False})))
    assert result.reasons[row].sentence in text.partition("Not flagged after review")[2]


def test_nothing_hidden_shows_in_sums_groups_changes_or_corrections(tmp_path):
    def hiding(frame):
        notes = hidden_notes(["entry", "weight"], (frame["region"] == "secret").to_numpy())
        return replace(load_table(frame), notes=notes)

    first = ledger(200, wrong=[5])
    oa.analyze(hiding(first), review=tmp_path / "r", key="entry")
    added = ledger(40, 200, wrong=[3]).assign(region="secret")
    result = oa.analyze(hiding(pd.concat([first, added], ignore_index=True)), review=tmp_path / "r")
    result.review.correct(5, "weight", 31.337)
    page = body(result.review.correct(203, "amount", 1234.56))
    assert f"2 confirmed judged to be wrong {first['amount'][5]:,.2f}" in words(page)
    assert "Not shown: 1 change." in page
    shown = words(page)
    assert not [x for x in ("entry", "weight", "31.337", "1234.56", "00005") if x in shown]
    assert "secret" not in page
    assert str(added["amount"][3]) not in shown


@pytest.mark.parametrize(
    "given",
    [
        {"roles": {"pay=x": "number", "amount": "number"}},
        {"ignore": ["pay=x", "region"]},
        {"missing": {"pay=x": [7654], "amount": [99]}, "roles": {"pay=x": "number"}},
        {"log": ["pay=x"], "roles": {"pay=x": "number"}},
        {"rules": ["`pay=x` < 7654", "amount > 0"]},
        {"label": "boss=Zed"},
        {"group": "boss"},
    ],
    ids=lambda given: next(iter(given)),
)
def test_no_report_names_a_hidden_column_through_a_setting(given):
    frame = ledger(120).assign(**{"pay=x": range(7600, 7720), "boss": ["Ann", "Ann", "Zed"] * 40})
    table = replace(load_table(frame), notes=hidden_notes(["pay=x", "boss"], frame.index < 0))
    result = oa.analyze(table, **given)
    compared = "".join(comparison_lines(result, ["knn", "lof"], shared=True))
    for text in words(body(result)), compared:
        assert not [x for x in ("pay=x", "boss", "Zed", "7654") if x in text]
        assert "Settings that name a hidden column are left out" in text
        assert all(
            x in text.rpartition("oa.read_table")[2]
            for x in ("amount", "region")
            if x in str(given)
        )
    assert "pay=x" in python_lines(result) or "boss" in python_lines(result)


def test_a_change_to_many_categories_shows_the_new_one_and_those_that_moved():
    labels = ["<b>new</b>", *"abcdefghijk"]
    before, after = [0] + [1 / 11] * 11, [0.001] + [0.07] * 10 + [0.299]
    picture = Picture(labels=labels, before=before, after=after)
    change = Change(kind="new category", sentence="", value=labels[0], picture=picture)
    figure = change_chart(change, DARK)
    assert figure["layout"]["yaxis"]["ticktext"] == ["&lt;b&gt;new&lt;/b&gt;", *"abck"]
    assert figure["data"][1]["text"] == ["under 1%", "7%", "7%", "7%", "30%"]
    shifted = change_chart(change.model_copy(update={"value": "12"}), DARK)
    assert [bars["y"] for bars in shifted["data"]] == [before, after]
