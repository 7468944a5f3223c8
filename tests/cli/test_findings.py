import io
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import outlier_app as oa

COLUMNS = ["row", "column", "kind", "value", "expected", "strength", "sentence"]


@pytest.fixture
def dirty(claims):
    """dirty.csv, whose expected values are a number, a date and a name."""
    frame = claims.drop(columns="fraud").astype({"days": str})
    frame["filed"] = pd.date_range("2024-01-01", periods=100).strftime("%Y-%m-%d")
    frame["region"] = np.resize(["northern", "southern"], 100)
    frame.loc[[4, 6], "days"] = "3O.5", "=1+2"
    frame.loc[40, "filed"] = "1024-02-10"
    frame.loc[60, "region"] = "nothern"
    frame.to_csv("dirty.csv", index=False)


def as_text(name):
    read_excel = partial(pd.read_excel, engine="openpyxl")
    readers = {".csv": pd.read_csv, ".xlsx": read_excel, ".parquet": pd.read_parquet}
    return readers[Path(name).suffix](name).astype({"expected": "str"}).set_index("row")


@pytest.mark.parametrize("name", ["found.csv", "found.xlsx", "found.parquet"])
def test_the_file_has_pythons_findings_with_rows_from_1(cli, dirty, name):
    ran = cli(f"score dirty.csv --findings {name}")
    found, expected = as_text(name), oa.analyze("dirty.csv").findings
    assert (ran.status, len(ran.out.splitlines())) == (0, 101)
    assert ["row", *found] == COLUMNS
    assert found.index.tolist() == (expected["row"] + 1).tolist()
    assert found["sentence"].tolist() == expected["sentence"].tolist()
    assert found.loc[5, ["column", "value", "expected"]].tolist() == ["days", "3O.5", "30.5"]
    assert found["expected"][41].startswith("2024-02-10")
    assert found["expected"][61] == "northern"


def test_a_cell_never_becomes_a_formula(cli, dirty):
    for name in ("found.csv", "found.xlsx"):
        cli(f"score dirty.csv --findings {name}")
    assert as_text("found.csv")["value"][7] == "'=1+2"
    cells = [cell for row in openpyxl.load_workbook("found.xlsx").active for cell in row]
    assert [cell.data_type for cell in cells if cell.value == "=1+2"] == ["s"]


@pytest.mark.parametrize("name", ["found.csv", "found.xlsx", "found.parquet"])
@pytest.mark.parametrize("more", ["", "--fit-rows 100"])
def test_no_findings_give_a_header_alone(cli, name, more):
    assert cli(f"score claims.csv --top 0 --findings {name} {more}").status == 0
    assert as_text(name).reset_index().to_dict("list") == {name: [] for name in COLUMNS}


@pytest.mark.parametrize(
    "command", ["apply dirty.model dirty.csv", "score dirty.csv --no-time --fit-rows 100"]
)
def test_chunked_scoring_gives_the_same_file(cli, dirty, command):
    cli("score dirty.csv --no-time --save dirty.model --findings whole.csv")
    assert cli(f"{command} --findings chunked.csv").status == 0
    assert Path("chunked.csv").read_text() == Path("whole.csv").read_text()


def test_a_sample_knows_the_usual_currency_and_stray_words(cli, claims):
    frame = claims.drop(index=17).astype({"days": str}).reset_index(drop=True)
    frame["amount"] = "$" + frame["amount"].astype(str)
    frame.loc[8, "amount"] = "¥1000"
    frame.loc[10:17, "days"] = "pending"
    frame.to_csv("signs.csv", index=False)
    cli("score signs.csv --fit-rows 95 --findings found.csv")
    found = pd.read_csv("found.csv").dropna(subset="row")
    assert found[["row", "kind"]].to_numpy().tolist() == [[9, "other currency"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--findings claims.csv", "is an input"),
        ("--findings out.csv -o out.csv", "Two outputs"),
        ("--findings found.txt", "must end in"),
        ("--findings absent/found.csv", "no folder"),
        ("--findings found.csv --fit-rows 50 -o out/", "Give -o one file"),
    ],
)
def test_a_bad_place_is_refused_before_any_work(cli, options, message):
    ran = cli(f"score claims.csv {options}")
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert [path.name for path in Path().iterdir()] == ["claims.csv"]


def test_a_code_is_missing_in_its_own_column_only(cli, claims):
    claims.loc[3, ["amount", "days"]] = 5555, 30
    claims.loc[5, "days"] = 5555
    claims.to_csv("claims.csv", index=False)
    flags = pd.read_csv(io.StringIO(cli("score claims.csv --missing days=5555").out))[
        "outlier_flag"
    ]
    assert (flags[3], flags[5]) == (1, 0)
    assert "dys" in cli("score claims.csv --missing dys=5555").err


@pytest.mark.parametrize("detector", ["auto", "knn"])
def test_rows_that_break_a_rule_are_findings(cli, claims, detector):
    cli(f"score claims.csv -d {detector} --rule days<38 --findings found.csv")
    found = pd.read_csv("found.csv").query("column == 'days'")
    assert sorted(found["row"] - 1) == claims.index[claims["days"] >= 38].tolist() != []
    assert found["sentence"].str.contains("days ?< ?38").all()


@pytest.mark.parametrize("rule", ["days", "weeks>0", "len(days)>0"])
def test_a_bad_rule_is_refused_in_one_line(cli, rule):
    ran = cli(f"score claims.csv --rule {rule}")
    assert (ran.status, len(ran.err.splitlines())) == (2, 1)
