"""Rows against their own group under `auto`, and groups against one another."""

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.model import Model

from .grouped_tables import shops
from .tables import flagged, people


def saved(result):
    return Model.from_bytes(Model.of(result).to_bytes())


@pytest.fixture(scope="module")
def clean():
    return oa.analyze(shops()[0])


def test_shops_that_differ_as_shops_do_are_quiet(clean):
    assert clean.flags.sum() == 0
    assert clean.findings.empty
    assert "Rows were judged within their shop." in clean.notes


def test_a_row_is_judged_by_its_own_shops_level_and_spread():
    table, levels, spreads = shops()
    sizes = table.groupby("shop")["amount"].transform("size")
    ordinary = (sizes >= 30) & (spreads < 0.1) & (levels > 50) & (levels < 500)
    rows = table[ordinary].drop_duplicates("shop").index[:4].tolist()
    table.loc[rows, "amount"] = (levels * np.exp(9 * spreads))[rows].round(2)

    result = oa.analyze(table)

    assert flagged(result) == rows
    assert not oa.analyze(table, group=None).flags[rows].all()
    for finding in result.findings.itertuples():
        assert finding.column == "amount"
        assert finding.expected == pytest.approx(levels[finding.row], rel=0.05)
        assert f'most rows of shop "{table.shop[finding.row]}" have' in finding.sentence


def test_skewed_amounts_in_a_thousand_groups():
    random = np.random.default_rng(1)
    codes = random.integers(1000, size=15_000)
    levels = random.lognormal(5, 1.5, 1000)[codes]
    amounts = levels * random.gamma(3, 1 / 3, len(codes))
    amounts[[5, 7000]] = 40 * levels[[5, 7000]]

    result = oa.analyze(pd.DataFrame({"customer_id": 1000 + codes, "spend": amounts.round(2)}))

    assert result.preparation.shape.group == "customer_id"
    assert {5, 7000} <= set(flagged(result))
    assert result.flags.sum() <= 4


def test_a_small_group_borrows_the_spread_of_the_others():
    random = np.random.default_rng(0)
    shop = [*np.repeat([f"S{at}" for at in range(12)], 100), *["tight"] * 6, *["wrong"] * 6]
    amounts = np.r_[
        np.repeat(random.uniform(100, 900, 12), 100) + random.normal(0, 10, 1200),
        [500, 502, 499, 501, 498, 518],
        [310, 295, 288, 304, 299, 480],
    ]
    result = oa.analyze(pd.DataFrame({"shop": shop, "amount": amounts.round(2)}))
    assert flagged(result) == [1211]


def test_being_in_a_small_or_new_group_is_no_finding():
    table = shops(groups=6)[0]
    new = table[table.shop == "shop-3"].head(3).assign(shop=["shop-7", "shop-31", "Harbour"])

    assert oa.analyze(pd.concat([table, new.head(2)], ignore_index=True)).flags.sum() == 0
    assert saved(oa.analyze(table)).apply(new).flags.sum() == 0
    assert saved(oa.analyze(table, group=None)).apply(new).flags[2]


def test_a_misspelt_group_is_still_found():
    table = shops(groups=4)[0]
    towns = {"shop-0": "Edinburgh", "shop-1": "Glasgow", "shop-2": "Aberdeen", "shop-3": "Dundee"}
    table["shop"] = table["shop"].map(towns)
    table.loc[row := table.index[table.shop == "Edinburgh"][0], "shop"] = "Edinbrugh"
    findings = oa.analyze(table).findings
    assert findings[["row", "expected"]].to_numpy().tolist() == [[row, "Edinburgh"]]


def test_a_saved_model_judges_each_new_row_in_its_group(clean):
    table, levels, spreads = shops()
    new = table.head(200).assign(
        amount=levels[:200].round(2), weight=np.linspace(17, 23, 200).round(2)
    )
    row = int(np.argmin(spreads[:200] + (new.groupby("shop").amount.transform("size") < 5)))
    new.loc[row, "amount"] = round(levels[row] * np.exp(12 * spreads[row]), 2)

    result = saved(clean).apply(new)

    assert flagged(result) == [row], result.findings.sentence.tolist()
    assert saved(clean).apply(new[row : row + 1]).scores[0] == result.scores[row]


@pytest.mark.parametrize(
    ("name", "explains", "recognised"),
    [("Store ID", False, True), ("colour", True, True), ("colour", False, False)],
)
def test_a_group_is_recognised_by_its_name_or_by_its_levels(name, explains, recognised):
    table = shops(rows=400, groups=10)[0].rename(columns={"shop": name})
    result = oa.analyze(table if explains else table.drop(columns="amount"))
    assert result.preparation.shape.group == (name if recognised else None)


@pytest.mark.parametrize(("name", "roles"), [("sensor", {}), ("store", {"store": "number"})])
def test_readings_and_a_number_as_asked_are_no_groups(name, roles):
    table = people().rename(columns={"age": name})
    assert oa.analyze(table, roles=roles).preparation.shape.group is None


def test_a_table_without_groups_or_dates_has_no_shape():
    result = oa.analyze(people().assign(sex=["f", "m"] * 300))
    assert result.preparation.within is None
    assert not any("were judged" in note for note in result.notes)


def alike_shops(days=60):
    random = np.random.default_rng(3)
    levels = np.repeat(random.normal(200, 12, 20), days)
    noise = random.normal(0, 8, len(levels))
    shop = np.repeat([f"S{at}" for at in range(20)], days)
    noise[shop == "S7"] *= 6
    return pd.DataFrame(
        {"shop": shop, "sales": (levels * (1 + 2 * (shop == "S3")) + noise).round(2)}
    )


def odd_groups(result):
    findings = result.findings[result.findings["row"].isna()]
    return sorted(findings[["value", "column", "kind"]].to_numpy().tolist())


ODD = [["S3", "sales", "odd group level"], ["S7", "sales", "odd group spread"]]


@pytest.mark.parametrize("settings", [{}, {"detector": "knn", "group": "shop"}])
def test_a_group_with_an_odd_level_or_spread_is_a_finding_without_a_row(settings):
    result = oa.analyze(alike_shops(), **settings)
    assert odd_groups(result) == ODD
    assert any(note.startswith('shop "S3" is odd among the groups') for note in result.notes)
    assert result.flags[result.table.frame["shop"].isin(["S3", "S7"])].mean() < 0.05


def test_a_series_is_odd_by_its_noise_and_not_by_the_rhythm_that_all_share():
    table = alike_shops(140).assign(day=np.tile(pd.date_range("2024-01-01", periods=140), 20))
    table["sales"] = (table["sales"] * (1 + 0.6 * (table["day"].dt.day_of_week == 5))).round(2)
    result = oa.analyze(table)
    assert result.preparation.shape.measures == ("sales",)
    assert odd_groups(result) == ODD


@pytest.mark.parametrize("sizes", ["lognormal", "uniform", "pareto"])
def test_no_group_is_odd_where_sizes_spread_widely(sizes):
    random = np.random.default_rng(2)
    draw = {"lognormal": (5, 1.2), "uniform": (10, 1000), "pareto": (1.2,)}[sizes]
    levels = np.repeat(20 + 20 * getattr(random, sizes)(*draw, 60), 20)
    table = {"shop": np.repeat(range(60), 20), "sales": levels * random.lognormal(0, 0.1, 1200)}
    assert odd_groups(oa.analyze(pd.DataFrame(table), detector="ecod", group="shop")) == []


def test_a_series_may_leave_its_training_range_and_gain_a_group():
    days = pd.date_range("2024-01-01", periods=200)
    noise = np.random.default_rng(0).normal(0, 1, (2, 200))
    table = pd.concat(
        pd.DataFrame({"day": days, "meter": name, "reading": 100 + 5.0 * np.arange(200) + own})
        for name, own in zip("AB", noise, strict=True)
    )
    later = pd.DataFrame({"day": days[0] + pd.Timedelta(days=900), "meter": ["A", "C"]})
    findings = saved(oa.analyze(table)).apply(later.assign(reading=4600.0)).findings
    assert not findings["kind"].isin(["out of range", "rare category", "misspelt"]).any()


def test_one_gross_cell_does_not_spoil_the_predictions_of_other_rows():
    random = np.random.default_rng(0)
    x, hours = random.uniform(0, 10, (2, 2000))
    y = 2 * hours + 5 * np.sin(x) + random.normal(0, 0.2, 2000)
    hours[7], y[9] = 1e9, y[9] + 6
    result = oa.analyze(pd.DataFrame({"x": x, "hours": hours, "y": y}).round(2))
    assert sorted(result.order[:2]) == [7, 9]
    assert result.flags[9] and result.flags.sum() <= 3
