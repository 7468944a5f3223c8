"""Corrections, and the cleaned table in the input's format."""

import datetime as dt
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import outlier_app as oa
from tests.review.ledger import ledger, quickly, shuffled

WEEK = ledger(150, wrong=[3, 40])


def test_proposed_values_are_accepted_for_a_row_or_a_pattern_and_undone():
    typed = WEEK.astype({"weight": str})
    typed.loc[7, "weight"], typed.loc[9, "region"] = "3O.5", "nortth"
    typed.to_csv("in.csv", index=False)
    result = oa.analyze("in.csv", review="r")
    untouched = result.cleaned()
    result.review.accept([7, 9])
    result = result.review.accept(column="amount", kind="slipped decimal")
    cleaned = result.cleaned()
    assert (cleaned["weight"][7], cleaned["region"][9]) == (30.5, "north")
    assert cleaned["amount"].tolist() == ledger(150)["amount"].tolist()
    assert result.statuses == dict.fromkeys([3, 7, 9, 40], "confirmed")
    assert result.review.undo().cleaned()["amount"][3] == WEEK["amount"][3]
    assert set(result.review.undo().statuses.values()) == {"new"}
    pd.testing.assert_frame_equal(result.cleaned(), untouched)


@pytest.mark.parametrize("key", ["auto", None])
def test_corrections_follow_rows_and_give_way_to_the_source(key):
    review = quickly(WEEK, key=key).review
    for row in (3, 40, 50):
        review.correct(row, "amount", 1500)
    review.blank(60, "region")
    review.drop([70, 80])
    review.revert(80)
    later = WEEK.copy()
    later.loc[[40, 50], "amount"] = 1600, 1500
    later.loc[3, "weight"] = 21
    result = quickly(shuffled(later))
    cleaned = result.cleaned().set_index("entry")
    assert cleaned["amount"][["00003", "00040", "00050"]].tolist() == [1500, 1600, 1500]
    assert cleaned.index[cleaned["region"].isna()].tolist() == ["00060"]
    assert set(WEEK["entry"]) - set(cleaned.index) == {"00070"}
    log = result.review.log()
    assert log.set_index(result.table.frame["entry"][log["row"]])["outcome"].to_dict() == {
        **dict.fromkeys(["00003", "00060", "00070"], "applied"),
        "00040": "skipped: the cell has changed",
        "00050": "already so in the source",
    }


def test_the_last_copy_of_a_repeat_is_never_dropped():
    twins = pd.concat([WEEK, WEEK.iloc[[7]].assign(weight=30.0)], ignore_index=True)
    assert len(oa.analyze(twins, review="r").review.drop(kind="repeated key").cleaned()) == 150
    assert len(oa.analyze(twins[::-1], review="r").cleaned()) == 150
    assert "00007" in oa.analyze(twins.drop(7), review="r").cleaned()["entry"].tolist()


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-8-sig", "utf-16"])
def test_a_text_file_differs_only_in_its_corrections(encoding):
    lines = ["Nr;Tag;Betrag;Ort;Tel"]
    lines += [f"{n:04};{n + 13}.01.2025;{n + 10},50 €;Köln;+49 22{n}" for n in range(8)]
    lines[2] = lines[2].replace("Köln", '"Bonn; Süd"')
    Path("in.csv").write_bytes(content := "\r\n".join([*lines, ""]).encode(encoding))
    review = oa.analyze("in.csv", "pca", review="r").review
    review.correct(2, "Betrag", "1.234,5")
    review.correct(3, "Betrag", -7)
    review.correct(3, "Tag", dt.date(2025, 2, 3))
    review.correct(4, "Ort", "=1+1")
    review.blank(5, "Ort")
    review.drop(7).cleaned("out.csv")
    lines[3:] = [
        "0002;15.01.2025;1234,50 €;Köln;+49 222",
        "0003;03.02.2025;-7,00 €;Köln;+49 223",
        "0004;17.01.2025;14,50 €;'=1+1;+49 224",
        "0005;18.01.2025;15,50 €;;+49 225",
        lines[7],
    ]
    assert Path("out.csv").read_bytes() == "\r\n".join([*lines, ""]).encode(encoding)
    assert Path("in.csv").read_bytes() == content
    log = pd.read_csv("out.changes.csv", dtype=str).fillna("")
    assert log.iloc[0, :7].tolist() == [
        "3",
        "0002",
        "Betrag",
        "type",
        "12,50 €",
        "1234.5",
        "applied",
    ]
    assert log["action"].tolist() == ["type"] * 4 + ["blank", "drop"]


def test_a_workbook_keeps_its_sheets_name_and_its_formats():
    with pd.ExcelWriter("in.xlsx", engine="openpyxl") as writer:
        WEEK[:9].to_excel(writer, sheet_name="Ledger", index=False)
        for cell in writer.sheets["Ledger"]["D"][1:]:
            cell.number_format = "#,##0.00"
    review = quickly("in.xlsx").review
    review.correct(3, "amount", 1400.5)
    review.correct(3, "posted", "2025-05-06").cleaned("out.xlsx")
    row = openpyxl.load_workbook("out.xlsx")["Ledger"][5]
    assert [cell.value for cell in row[:4]] == [
        *("00003", dt.datetime(2025, 5, 6), WEEK["region"][3], 1400.5)
    ]
    assert row[3].number_format == "#,##0.00"


def test_parquet_keeps_its_types():
    columns = {
        "amount": pa.array([Decimal(n) for n in range(5)], pa.decimal128(9, 2)),
        "count": pa.array([1, 5, 2, 7, 3], pa.int32()),
        "day": [dt.date(2025, 1, 1)] * 5,
        "at": pa.array([dt.datetime(2025, 1, 1)] * 5, pa.timestamp("us", "Europe/Berlin")),
        "paid": [True] * 5,
    }
    pq.write_table(source := pa.table(columns), "in.parquet")
    review = oa.analyze("in.parquet", "knn", review="r").review
    at = dt.datetime(2025, 3, 4, 9, tzinfo=dt.UTC)
    new = dict(zip(columns, [Decimal("2.50"), None, dt.date(2025, 3, 4), at, False], strict=True))
    for column, value in new.items():
        result = review.correct(1, column, value)
    result.cleaned("out.parquet")
    written = pq.read_table("out.parquet")
    assert written.schema.types == source.schema.types
    assert written.to_pylist() == [new if n == 1 else x for n, x in enumerate(source.to_pylist())]


def test_a_percentage_is_the_same_in_text_and_in_a_sheet():
    table = WEEK.assign(rate=WEEK["weight"].astype(str) + "%")
    table.to_csv("in.csv", index=False)
    result = quickly("in.csv", key=None).review.correct(3, "rate", "7%")
    assert result.cleaned()["rate"][3] == "7.0%"
    result.cleaned("all.xlsx")
    result.review.undo().cleaned("in.xlsx")
    result.review.correct(3, "rate", 7)
    later = quickly("in.xlsx")
    assert (later.review.summary.changed_rows, later.review.summary.has_news) == (0, False)
    assert later.cleaned()["rate"][3] == oa.read_table("all.xlsx")["rate"][3] == 0.07


def test_json_stays_json():
    records = [{"id": f"a{n}", "amount": n + 0.5, "tag": None if n else "x"} for n in range(5)]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)))
    quickly("in.jsonl").review.correct(2, "amount", 9).cleaned("out.jsonl")
    records[2]["amount"] = 9
    assert list(map(json.loads, Path("out.jsonl").read_text().splitlines())) == records


def test_a_frame_keeps_its_index_and_is_not_changed():
    frame = WEEK.astype({"region": "category"}).set_axis(range(1000, 1150))
    before = frame.copy()
    review = quickly(frame).review
    review.correct(2, "region", "centre")
    cleaned = review.drop(kind="breaks amount < 5000").cleaned()
    expected = frame.assign(region=frame["region"].cat.add_categories("centre")).drop([1003, 1040])
    expected.loc[1002, "region"] = "centre"
    pd.testing.assert_frame_equal(cleaned, expected)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(oa.analyze(frame, "pca").cleaned(), frame)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda result: result.review.correct(3, "amount", "lots"), "holds numbers"),
        (lambda result: result.review.correct(3, "posted", 20250101), "holds dates"),
        (lambda result: result.review.correct(3, "sum", 1), 'no column "sum"'),
        (lambda result: result.review.drop(150), "no row 150"),
        (lambda result: result.review.drop(), "Name some rows"),
        (lambda result: result.review.accept(3), "No value is proposed"),
        (lambda result: result.review.dismiss("typo"), "No finding fits"),
        (lambda result: result.cleaned("in.csv"), "is an input"),
        (lambda result: result.save("r"), "is an input"),
        (lambda result: result.cleaned("out.ods"), "must end in"),
    ],
)
def test_bad_input_changes_nothing(call, message, tmp_path):
    WEEK.to_csv("in.csv", index=False)
    result = quickly("in.csv")
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(oa.InputError, match=message):
        call(result)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files
