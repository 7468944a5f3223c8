"""Rules that a table obeys, rules that the user gives, and rows about other rows."""

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from benchmarks.clean_tables import clean_table
from tests.checks.tables import ROW, first_finding, flagged, ledger, people, sole_fault, with_cell


def test_a_total_that_is_not_price_times_units_gets_the_product():
    table = ledger()
    true = table.loc[ROW, "total"]
    finding = sole_fault(oa.analyze(with_cell(table, "total", round(true + 1, 2))))
    assert (finding["column"], finding["expected"]) == ("total", pytest.approx(true))
    assert all(name in finding["sentence"] for name in ("price", "units"))


def test_a_wrong_price_is_blamed_and_not_the_total():
    table = ledger()
    row = int(table.index[table["product"] == "item-0"][5])
    true = table.loc[row, "price"]
    finding = sole_fault(oa.analyze(with_cell(table, "price", round(true * 1.3, 2), row)), row)
    assert (finding["column"], finding["expected"]) == ("price", pytest.approx(true))


def test_a_sum_that_is_slightly_off_gets_the_sum():
    table = clean_table("refunds", 600)
    true = table.loc[ROW, "gross"]
    finding = sole_fault(oa.analyze(with_cell(table, "gross", round(true + 0.9, 2))))
    assert (finding["column"], finding["expected"]) == ("gross", pytest.approx(true))


def test_the_city_gives_the_state():
    table = ledger()
    true = table.loc[ROW, "state"]
    other = "Ohio" if true != "Ohio" else "Utah"
    finding = sole_fault(oa.analyze(with_cell(table, "state", other)))
    assert finding[["column", "value", "expected"]].tolist() == ["state", other, true]
    assert table.loc[ROW, "city"] in finding["sentence"]


def test_an_end_before_its_start_is_found():
    table = ledger()
    early = table.loc[ROW, "ordered"] - pd.Timedelta(days=1)
    finding = sole_fault(oa.analyze(with_cell(table, "shipped", early)))
    assert all(name in finding["sentence"] for name in ("ordered", "shipped"))


@pytest.mark.parametrize(("value", "word"), [(-0.8, "sign"), (0, "zero")])
def test_a_sign_or_zero_that_never_occurs_is_found(value, word):
    table = people().assign(distance=np.random.default_rng(1).lognormal(1, 0.7, 600).round(2))
    finding = sole_fault(oa.analyze(with_cell(table, "distance", value)))
    assert finding["column"] == "distance"
    assert word in f"{finding['kind']} {finding['sentence']}"


@pytest.mark.parametrize("code", ["INV-1O123", "10123", "INV-101234567"])
def test_a_code_of_another_shape_is_found(code):
    finding = sole_fault(oa.analyze(with_cell(ledger(), "invoice_no", code)))
    assert finding[["column", "value"]].tolist() == ["invoice_no", code]


@pytest.mark.parametrize("keys", [[f"INV-{at}" for at in range(1000, 1600)], range(1000, 1600)])
def test_a_key_that_is_used_twice_is_found(keys):
    table = with_cell(people().assign(invoice_id=keys), "invoice_id", keys[7])
    result = oa.analyze(table)
    assert first_finding(result)["column"] == "invoice_id"
    assert set(flagged(result)) <= {7, ROW}


@pytest.mark.parametrize(
    "make", [ledger, lambda: clean_table("skewed", 600)], ids=["key", "no key"]
)
def test_a_row_entered_twice_is_found(make):
    table = make()
    result = oa.analyze(pd.concat([table, table.loc[[ROW]]], ignore_index=True))
    assert "repeat" in first_finding(result, len(table))["kind"]
    assert result.flags.sum() <= 3


def test_repeats_that_chance_explains_are_one_note():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(1, 11, (600, 4)), columns=list("abcd"))
    result = oa.analyze(table)
    [note] = [note for note in result.notes if "repeat" in note]
    assert str(table.duplicated().sum()) in note
    assert not result.flags.any()


@pytest.mark.parametrize("label", ["Subtotal", "All shops"])
def test_subtotals_are_recognised_and_do_not_hide_the_outlier(label, tmp_path):
    random, parts = np.random.default_rng(0), []
    for region in ("North", "South", "East", "West", "Centre"):
        part = pd.DataFrame({"region": region, "shop": [f"{region} {at}" for at in range(30)]})
        part["sales"], part["visits"] = random.normal(
            [[1000], [200]], [[90], [20]], (2, 30)
        ).round()
        part.loc[4, "sales"] *= 4 if region == "North" else 1
        part.loc[30] = region, label, part["sales"].sum(), part["visits"].sum()
        parts.append(part)
    pd.concat(parts).to_csv(tmp_path / "sales.csv", index=False)
    result = oa.analyze(tmp_path / "sales.csv")
    assert flagged(result) == [4]
    assert any("total" in note.lower() and "5" in note for note in result.notes), result.notes


def trips():
    random = np.random.default_rng(0)
    distances = random.exponential(3, 400).round() * (random.random(400) < 0.9)
    return pd.DataFrame(
        {
            "distance": distances,
            "fare paid": random.uniform(5, 40, 400).round(2),
            "paid_by": random.choice(["card", "cash", "voucher"], 400),
        }
    )


@pytest.mark.parametrize(
    "rule",
    [
        "distance > 0",
        "`fare paid` >= 2 * distance + 3",
        "paid_by in ['card', 'cash']",
        "distance > 0 or paid_by == 'cash'",
        "6 < `fare paid` <= 38",
    ],
)
def test_every_row_that_breaks_a_given_rule_is_flagged(rule):
    table = trips()
    broken = table.index[~table.eval(rule)].tolist()
    assert len(broken) > 10
    assert not oa.analyze(table).flags.any()
    result = oa.analyze(table, rules=[rule])
    assert flagged(result) == broken
    assert rule in first_finding(result, broken[0])["sentence"]


def test_an_empty_cell_breaks_no_rule():
    table = with_cell(people(), "weight", np.nan, range(50))
    assert not oa.analyze(table, rules=["weight > 0"]).flags.any()


def test_a_saved_model_keeps_the_given_rules(tmp_path):
    oa.analyze(people(), rules=["age >= 18"]).save(tmp_path / "people.model")
    result = oa.load_model(tmp_path / "people.model").apply(with_cell(people(seed=1), "age", 17))
    assert "age >= 18" in first_finding(result)["sentence"]


@pytest.mark.parametrize(
    "rule", ["open({path!r}, 'w') > 0", "distance > len(open({path!r}, 'w').name)"]
)
def test_a_rule_is_never_run_as_code(rule, tmp_path):
    with pytest.raises(oa.InputError, match="rule"):
        oa.analyze(trips(), rules=[rule.format(path=str(tmp_path / "written"))])
    assert not (tmp_path / "written").exists()


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ("distance >", "distance >"),
        ("distance", "comparison"),
        ("distanse > 0", "distanse"),
        ("paid_by * 2 > 0", "paid_by"),
        ("distance > 'far'", "distance"),
    ],
)
def test_a_rule_that_cannot_be_used_is_refused_by_name(rule, named):
    with pytest.raises(oa.InputError, match=named):
        oa.analyze(trips(), rules=[rule])


def test_a_zero_is_not_expected_in_its_own_place():
    findings = oa.analyze(clean_table("refunds", 100, seed=5)).findings
    zeros = findings[findings.kind == "zero"]
    assert len(zeros)
    assert zeros.expected.isna().all()
