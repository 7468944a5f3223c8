"""A cell is judged by the rest of its row, and on its column's own terms."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from benchmarks.clean_tables import clean_table
from tests.checks.tables import ROW, boxes, first_finding, ledger, people, sole_fault, with_cell


def test_a_value_off_a_curve_is_found_though_ordinary_in_its_column():
    table = clean_table("curves", 800)
    row = int((table["x"] - np.pi / 2).abs().idxmin())
    finding = sole_fault(oa.analyze(with_cell(table, "wave", -0.5, row)), row)
    assert finding["column"] == "wave"
    assert finding["expected"] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("products", [5, 21, 300])
def test_a_price_is_judged_by_its_product_among_any_number(products):
    random = np.random.default_rng(0)
    usual, which = random.uniform(10, 300, products), random.integers(products, size=3000)
    usual[which[ROW]] = 40
    table = pd.DataFrame(
        {
            "product": [f"item-{at}" for at in which],
            "price": (usual[which] * random.normal(1, 0.03, len(which))).round(2),
        }
    )
    finding = sole_fault(oa.analyze(with_cell(table, "price", 151.37)))
    assert finding["column"] == "price"
    assert finding["expected"] == pytest.approx(40, rel=0.1)


def test_a_miss_is_judged_by_the_local_spread():
    random = np.random.default_rng(0)
    x = random.uniform(1, 100, 1000)
    table = pd.DataFrame({"x": x, "y": 200 + x * random.normal(1, 0.15, len(x))}).round(2)
    table.loc[ROW], table.loc[ROW + 1] = (3, 223), (95, 315)  # each is 20 too high
    result = oa.analyze(table)
    assert result.flags[[ROW, ROW + 1]].tolist() == [True, False]


def test_large_but_consistent_is_not_wrong():
    table = boxes()
    table.loc[ROW] = 60 * 3.5, 25 * 3.5, 9 * 3.5, 40 * 3.5**3
    assert (table.idxmax() == ROW).all()
    assert not oa.analyze(table).flags[ROW]


@pytest.mark.parametrize("column", ["length", "width", "height", "mass"])
def test_only_the_cell_whose_repair_explains_the_row_is_blamed(column):
    table = boxes()
    true = table.loc[ROW, column]
    result = oa.analyze(with_cell(table, column, round(true * 1.7, 2)))
    assert sole_fault(result)["expected"] == pytest.approx(true, rel=0.12)
    assert result.findings.query("row == @ROW")["column"].tolist() == [column]


@pytest.mark.parametrize(
    ("factor", "word"), [(10, "decimal"), (100, "decimal"), (0.1, "decimal"), (-1, "sign")]
)
def test_a_slip_gets_its_exact_repair(factor, word):
    table = boxes()
    true = table.loc[ROW, "width"]
    finding = sole_fault(oa.analyze(with_cell(table, "width", round(true * factor, 3))))
    assert (finding["column"], finding["expected"]) == ("width", pytest.approx(true))
    assert word in finding["sentence"]


def test_the_sentence_names_the_cell_its_peers_and_the_repair():
    table = boxes()
    table.loc[ROW] = 61.25, 25.13, 91.8, 41.75
    sentence = sole_fault(oa.analyze(table))["sentence"]
    assert sentence.startswith("height is 91.8")
    assert "9.18" in sentence
    assert any(peer in sentence for peer in ("length 61.25", "width 25.13", "mass 41.75"))


@pytest.mark.parametrize(
    ("make", "pair"), [(boxes, ["length", "width"]), (people, ["height", "weight"])]
)
def test_swapped_cells_get_each_other_as_the_repair(make, pair):
    true = make()
    table = true.copy()
    table.loc[ROW, pair] = true.loc[ROW, pair[::-1]].to_numpy()
    finding = sole_fault(oa.analyze(table))
    assert finding["kind"] == "swapped"
    assert finding["expected"] == true.loc[ROW, finding["column"]]
    assert all(name in finding["sentence"] for name in pair)


@pytest.mark.parametrize(
    ("recipe", "column", "value"),
    [
        ("skewed", "gamma", 90_000),
        ("counts", "some", 60),
        ("counts", "stars", 55),
        ("mostly_zeros", "rain", 2500.0),
        ("mostly_zeros", "member", 11),
        ("shares", "uptime", 1.7),
        ("shares", "mark", 178),
    ],
)
def test_a_value_beyond_its_own_kind_of_tail_is_found(recipe, column, value):
    result = oa.analyze(with_cell(clean_table(recipe, 600), column, value))
    assert sole_fault(result)["column"] == column


@pytest.mark.parametrize(("written", "meant"), [("7O.5", 70.5), ("7l.5", 71.5), ("70..5", 70.5)])
def test_a_garbled_number_gets_its_exact_repair(written, meant):
    table = people()
    table.loc[ROW, "height"] = 170
    finding = sole_fault(oa.analyze(with_cell(table, "weight", written)))
    assert finding[["column", "value", "expected"]].tolist() == ["weight", written, meant]


def test_a_garbled_amount_in_a_ledger_is_first():
    table = ledger()
    table.loc[ROW, ["product", "price", "units"]] = (
        "item-0",
        table.query("product == 'item-0'")["price"].iloc[0],
        1,
    )
    finding = sole_fault(oa.analyze(with_cell(table, "total", "9O000")))
    assert finding[["column", "value"]].tolist() == ["total", "9O000"]


def test_one_yen_among_dollars_is_found():
    table = people().assign(
        fee=[f"${fee:.2f}" for fee in np.random.default_rng(1).normal(50, 9, 600)]
    )
    finding = sole_fault(oa.analyze(with_cell(table, "fee", "¥52.00")))
    assert finding[["column", "value"]].tolist() == ["fee", "¥52.00"]
    assert "$" in finding["sentence"]


@pytest.mark.parametrize("written", ["Chicgao", "Chicag", "Chiccago"])
def test_a_misspelt_category_gets_its_spelling(written):
    cities = np.random.default_rng(1).choice(["Chicago", "Houston", "Phoenix", "Seattle"], 600)
    finding = sole_fault(oa.analyze(with_cell(people().assign(city=cities), "city", written)))
    assert finding[["column", "value", "expected"]].tolist() == ["city", written, "Chicago"]


def test_a_rare_name_that_resembles_a_common_one_is_not_always_a_typo():
    names = ["Austria", "Australia", "Iran", "Iraq", "Niger", "Nigeria"]
    countries = np.random.default_rng(1).choice(names, 600, p=[0.4, 0.03, 0.25, 0.03, 0.03, 0.26])
    assert oa.analyze(people().assign(country=countries)).flags.sum() <= 2


@pytest.mark.parametrize("year", [1924, 2124, 1024])
def test_a_wrong_century_gets_its_date(year):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(600) * 7 % 360, "D")
    table = with_cell(people().assign(seen=days.strftime("%Y-%m-%d")), "seen", f"{year}-03-04")
    finding = sole_fault(oa.analyze(table))
    assert finding[["column", "value"]].tolist() == ["seen", f"{year}-03-04"]
    assert pd.Timestamp(finding["expected"]) == pd.Timestamp("2024-03-04")


def clock_times(middle, rows=300):
    minutes = np.random.default_rng(1).normal(middle * 60, 20, rows).astype(int) % (24 * 60)
    return [dt.time(*divmod(minute, 60)) for minute in minutes]


def test_times_of_day_in_a_workbook_are_scored(tmp_path):
    import openpyxl

    table = with_cell(people(300).assign(arrival=clock_times(8.5)), "arrival", dt.time(2, 10))
    book = openpyxl.Workbook()
    for row in [table.columns, *table.itertuples(index=False)]:
        book.active.append(list(row))
    book.save(tmp_path / "arrivals.xlsx")
    finding = sole_fault(oa.analyze(tmp_path / "arrivals.xlsx"))
    assert finding["column"] == "arrival"
    assert "02:10" in finding["sentence"]


def test_times_on_both_sides_of_midnight_are_neighbours():
    table = people(300).assign(start=[f"{time:%H:%M}" for time in clock_times(23.5)])
    assert sole_fault(oa.analyze(with_cell(table, "start", "12:05")))["column"] == "start"


def test_durations_in_a_frame_are_scored():
    seconds = np.random.default_rng(1).normal(300, 30, 600).round()
    seconds[ROW] = 30 * 3600
    finding = sole_fault(oa.analyze(people().assign(took=pd.to_timedelta(seconds, "s"))))
    assert finding["column"] == "took"


def test_months_are_scored_as_dates():
    months = np.tile(pd.date_range("2023-01", periods=24, freq="MS").strftime("%b-%y"), 25)
    finding = sole_fault(oa.analyze(with_cell(people().assign(month=months), "month", "Jan-04")))
    assert finding[["column", "value"]].tolist() == ["month", "Jan-04"]
    assert "Jan-04" in finding["sentence"]


@pytest.mark.parametrize(
    ("column", "near", "far"),
    [
        ("zip", range(10001, 10030), 99501),
        ("postal_code", range(10001, 10030), 99501),
        ("area_code", range(201, 220), 989),
    ],
)
def test_a_code_far_from_the_others_is_no_large_quantity(column, near, far):
    codes = np.random.default_rng(1).choice(near, 600)
    codes[:4] = far
    table = people()
    assert not oa.analyze(table.assign(**{column: codes})).flags[:4].any()
    assert first_finding(oa.analyze(table.assign(amount=codes)), 0)["column"] == "amount"
