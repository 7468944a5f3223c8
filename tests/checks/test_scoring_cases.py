"""Files of the kinds on which outlier tools are reported to go wrong. Rows count from 0."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from benchmarks.clean_tables import RECIPES, clean_table
from tests.checks.tables import first_finding, flagged, sole_fault

CASES = Path(__file__).parent / "cases"


def analyze(case):
    return oa.analyze(CASES / f"{case}.csv")


@pytest.mark.parametrize(
    "case", ["rain-mostly-zeros", "zero-one-column", "prices-20-products", "country-city-amount"]
)
def test_a_clean_file_has_hardly_a_flag(case):
    assert analyze(f"{case}-clean").flags.sum() <= 2


@pytest.mark.parametrize(("rows", "seed"), [(80, 11), (400, 12), (2000, 13)])
@pytest.mark.parametrize("recipe", RECIPES)
def test_a_generated_clean_table_has_hardly_a_flag(recipe, rows, seed):
    result = oa.analyze(clean_table(recipe, rows, seed))
    assert result.flags.sum() <= max(2, 0.002 * rows), result.findings["sentence"].tolist()


def test_zero_and_one_give_the_same_result_as_no_and_yes():
    table = pd.read_csv(CASES / "zero-one-column-clean.csv")
    digits = oa.analyze(table)
    words = oa.analyze(table.assign(smoker=table["smoker"].map({0: "no", 1: "yes"})))
    assert flagged(digits) == flagged(words)
    np.testing.assert_allclose(digits.scores, words.scores)


def test_a_price_is_judged_by_its_product():
    finding = sole_fault(analyze("price-wrong-for-product-21-products"), 500)
    assert finding["column"] == "price"
    assert finding["expected"] == pytest.approx(24.5, rel=0.05)
    assert "item-AB" in finding["sentence"]


def test_readings_above_the_limit_are_on_top():
    result = analyze("lab-above-limit")
    assert sorted(result.order[:3]) == [50, 150, 250]
    assert [first_finding(result, row)["value"] for row in (50, 150, 250)] == [">2400"] * 3


def test_typos_among_numbers_are_repaired():
    findings = analyze("typos-in-number-column").findings.sort_values("row")
    assert findings[["row", "column", "value", "expected"]].to_numpy().tolist() == [
        [40, "weight", "7O.5", 70.5],
        [140, "weight", "68..2", 68.2],
    ]


@pytest.mark.parametrize(
    ("case", "column", "written"),
    [
        ("call-durations-hhmmss", "duration", "09:12:34"),
        ("clock-in-times-hhmmss", "clock_in", "02:10:00"),
    ],
)
def test_an_odd_time_is_first_and_quoted_as_written(case, column, written):
    finding = sole_fault(analyze(case), 120)
    assert (finding["column"], finding["value"]) == (column, written)
    assert written in finding["sentence"]


def test_only_the_dip_in_a_trend_is_flagged():
    assert flagged(analyze("trend-with-dip")) == [900, 901, 902, 903, 904]


def test_the_dinosaurs_are_flagged_among_the_animals():
    result = oa.analyze("animals")
    names = result.to_frame().iloc[:, 0]
    assert {"Dipliodocus", "Triceratops", "Brachiosaurus"} <= set(names[result.flags])
    assert result.flags.sum() <= 5


def test_a_named_detector_does_not_flag_rounding_noise():
    result = oa.analyze("smiley", "lof", params={"n_neighbors": 59})
    assert (result.scores[result.flags] > 1.05).all()
