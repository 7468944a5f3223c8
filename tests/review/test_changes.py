"""Changes to the table itself are findings, and an ordinary week has none."""

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from tests.review.ledger import ledger, shuffled

OLD, NEW = ledger(600), ledger(150, 600)


def changes(*weeks):
    return [oa.analyze(week, "pca", top=0, review="r").review.summary.changes for week in weeks]


def grown(**cells):
    return shuffled(OLD, NEW.assign(**cells))


@pytest.mark.parametrize(
    ("week", "kind", "column", "words"),
    [
        (grown().drop(columns="weight"), "column gone", "weight", "weight is gone"),
        (grown().assign(weight="heavy"), "column retyped", "weight", "now holds text"),
        (grown(region=["centre", "east", "west"] * 50), "new category", "region", "in 50 rows"),
        (grown(weight=NEW["weight"][50:]), "more gaps", "weight", "33% of weight is empty in"),
        (OLD.assign(region=OLD["region"][100:]), "more gaps", "region", "17% of region"),
        (OLD[:300], "row count", None, "300 rows, where it had 600"),
        (shuffled(OLD, OLD), "row count", None, "1,200 rows"),
        (ledger(200, 600), "row count", None, "200 rows"),
        (ledger(1500, 600), "row count", None, "1,500 rows"),
        (grown(amount=NEW["amount"] * 100), "changed unit", "amount", "100 times larger in the"),
        (OLD.assign(weight=OLD["weight"] / 2.205), "changed unit", "weight", "2.205 times smaller"),
        (grown(amount=NEW["amount"] + 300), "shifted", "amount", "shifted in the 150 new rows"),
        (grown(region="north"), "shifted", "region", '"north" is 100% of it'),
    ],
)
def test_a_change_is_told_once_with_its_picture(week, kind, column, words):
    oa.analyze(OLD, "pca", top=0, review="r")
    result = oa.analyze(week, review="r")
    (change,) = result.review.summary.changes
    assert (change.kind, change.column) == (kind, column) and words in change.sentence
    picture = change.picture
    assert len(picture.labels) == len(picture.before) == len(picture.after)
    assert np.abs(np.subtract(picture.before, picture.after)).sum() > 0.3
    (found,) = result.findings.query("kind == @kind").to_dict("records")
    assert (found["row"], found["sentence"], found["status"]) == (None, change.sentence, "new")
    again = oa.analyze(shuffled(week), review="r").review.summary
    assert (len(again.changes), again.has_news) == (1, False)


def test_another_currency_is_a_change_of_unit():
    weeks = [OLD.assign(amount=sign + OLD["amount"].astype(str)) for sign in "$€"]
    assert changes(*weeks)[1][0].sentence == "amount is in €, where it was in $"


def test_skewed_numbers_that_grow_by_half_are_noticed():
    miles = np.random.default_rng(0).lognormal(0, 1.1, (2, 2000))
    weeks = [ledger(2000, 2000 * n).assign(distance=miles[n] * 1.609**n) for n in (0, 1)]
    assert [each.column for each in changes(*weeks)[1]] == ["distance"]


def test_a_category_that_returns_is_not_new():
    def week(start, names):
        return ledger(300, start).assign(region=["north"] * 140 + ["south"] * 140 + names * 20)

    assert changes(week(0, ["east"]), week(300, ["north"]), week(600, ["east"])) == [[], [], []]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kept", ["all", "latest", "window"])
def test_ordinary_weeks_are_quiet(kept, seed):
    random, rows = np.random.default_rng(seed), 1200
    year = ledger(rows, seed).assign(
        balance=random.normal(5, 20, rows).cumsum(),
        skewed=random.lognormal(3, 1.5, rows),
        rain=random.exponential(4, rows) * (random.random(rows) < 0.2),
        vendor=[f"vendor {n}" for n in random.zipf(1.7, rows)],
        week=[f"W{row // 200}" for row in range(rows)],
        discount=np.where(random.random(rows) < 0.3, np.nan, 5),
    )
    starts = {"all": [0] * 5, "latest": range(200, 1200, 200), "window": range(0, 1000, 200)}
    spans = zip(starts[kept], range(400, 1400, 200), strict=True)
    weeks = [shuffled(year[start:end]) for start, end in spans]
    assert [[each.sentence for each in found] for found in changes(*weeks)] == [[]] * 5


def test_new_rows_may_always_differ_from_old_ones():
    def week(rows):
        is_open = np.arange(rows) >= rows - 100
        table = ledger(1000)[:rows]
        paid = (table["posted"] + pd.Timedelta(days=9)).mask(is_open)
        return table.assign(state=np.where(is_open, "open", "paid"), paid=paid)

    assert changes(week(700), week(800), week(900)) == [[], [], []]
