"""Exports: the user's columns as they came, no formulas, and never half a file."""

import datetime as dt
import io
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from outlier_app.errors import InputError
from outlier_app.export.excel import EXCEL_ROWS
from outlier_app.export.writing import (
    atomic_path,
    export_frame,
    safe_file_name,
    write_pipe,
    write_table,
)
from outlier_app.read.reading import read_file
from outlier_app.read.sources import load_table
from tests.read.files import read, saved, values

MESSY = (
    "zip;account;amount;days;day;=note\n"
    "00123;12345678901234567890;-1.234,50;3;25.01.2024;=1+1\n"
    "04567;12345678901234567891;7;soon;01.02.2024;-2+3\n"
    "98765;12345678901234567892;0,25;-4;02.02.2024;<r>&</r>\n"
)


def exported(table, path, rows=None):
    added = pd.DataFrame({"outlier_score": np.arange(len(table)) / 2})
    write_table(export_frame(table, added, path.suffix[1:], rows), path)
    return path


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_an_export_reads_back_without_the_decimal_option(tmp_path, suffix):
    content = "a;b;c\n1.234;1,234 €;2.500\n950;;soon\n12.000;7,500 €;3.000\n"
    again = read_file(exported(read(tmp_path, content, decimal=","), tmp_path / f"out.{suffix}"))
    assert values(again.frame[["a", "b", "c"]]) == {
        "a": [1234, 950, 12000],
        "b": [1.234, None, 7.5],
        "c": [2500, None, 3000],
    }


def test_csv_keeps_every_spelling_and_disarms_formulas(tmp_path):
    assert exported(read(tmp_path, MESSY), tmp_path / "out.csv").read_text().splitlines() == [
        "zip,account,amount,days,day,'=note,outlier_score",
        '00123,12345678901234567890,"-1.234,50",3,25.01.2024,\'=1+1,0.0',
        "04567,12345678901234567891,7,soon,01.02.2024,'-2+3,0.5",
        '98765,12345678901234567892,"0,25",-4,02.02.2024,<r>&</r>,1.0',
    ]


def test_every_formula_opening_is_disarmed(tmp_path):
    risky = ["=A1", "+A1", "@SUM(1)", " =A1", "\t1+1", "-1 +cmd|x", "-1-1"]
    write_table(pd.DataFrame({"x": [*risky, "-5", -6, "-"]}), tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["x", *(f"'{text}" for text in risky), "-5", "-6", "-"]


def test_csv_writes_floats_exactly_and_empty_text_as_nothing(tmp_path):
    frame = pd.DataFrame({"x": [0.1 + 0.2, 2], "half": np.float16([0.5, np.nan]), "t": ["", "a"]})
    write_table(frame, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "x,half,t\n0.30000000000000004,0.5,\n2.0,,a\n"


def test_csv_gives_large_amounts_no_exponent(tmp_path):
    amounts = ["12345678901.5", "-20000000000.0", "1e+16", "1e-7", "-0.0", "-inf"]
    write_table(pd.DataFrame({"x": map(float, amounts)}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == ["x", *amounts]


def test_excel_has_numbers_dates_and_text_but_no_formula(tmp_path):
    sheet = openpyxl.load_workbook(exported(read(tmp_path, MESSY), tmp_path / "out.xlsx")).active
    assert list(sheet.values)[1:] == [
        ("00123", "12345678901234567890", -1234.5, 3, dt.datetime(2024, 1, 25), "=1+1", 0),
        ("04567", "12345678901234567891", 7, "soon", dt.datetime(2024, 2, 1), "-2+3", 0.5),
        ("98765", "12345678901234567892", 0.25, -4, dt.datetime(2024, 2, 2), "<r>&</r>", 1),
    ]
    assert all(cell.data_type != "f" for row in sheet for cell in row)


def test_parquet_is_typed_where_that_loses_nothing(tmp_path):
    path = exported(read(tmp_path, MESSY), tmp_path / "out.parquet", np.array([1, 0]))
    assert values(pd.read_parquet(path)) == {
        "zip": ["04567", "00123"],
        "account": ["12345678901234567891", "12345678901234567890"],
        "amount": [7, -1234.5],
        "days": ["soon", "3"],
        "day": [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-01-25")],
        "=note": ["-2+3", "=1+1"],
        "outlier_score": [0.5, 0],
    }


@pytest.fixture
def typed_table(tmp_path):
    columns = {
        "id": pa.array([2**62 + 1, None]),
        "digits": pa.array(["1", "2"], pa.large_string()),
        "money": pa.array([Decimal("1.50"), None]),
        "small": pa.array([0.1, np.inf], pa.float32()),
        "day": pa.array([dt.date(2024, 1, 31), None]),
        "zoned": pa.array([0, None], pa.timestamp("ms", "Asia/Tokyo")),
        "truth": pa.array([True, None]),
        "list": pa.array([[1, 2], None]),
    }
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    return read_file(tmp_path / "in.parquet")


def test_parquet_columns_keep_their_types(tmp_path, typed_table):
    written = pq.read_table(exported(typed_table, tmp_path / "out.parquet"))
    assert written.drop_columns("outlier_score").equals(pq.read_table(typed_table.path))


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_typed_columns_reach_other_formats_whole(tmp_path, typed_table, name):
    again = values(read_file(exported(typed_table, tmp_path / name)).frame)
    assert again["id"] == [str(2**62 + 1), None]
    assert again["small"] == [pytest.approx(0.1), np.inf]
    for column in ("money", "day", "zoned", "truth", "list"):
        assert again[column] == values(typed_table.frame)[column]


def test_a_frame_keeps_its_index_labels_and_types():
    frame = pd.DataFrame({0: ["1,5", "2"]}, index=["b", "b"])
    result = export_frame(load_table(frame), pd.DataFrame({"outlier_flag": [0, 1]}), "frame")
    pd.testing.assert_frame_equal(result, frame[[0]].assign(outlier_flag=[0, 1]))


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_cells_without_a_type_in_the_format_become_text(tmp_path, name):
    frame = pd.DataFrame({"band": pd.cut([1, 3], [0, 2, 4]), "odd": ["a\ud800", {"k": 1}]})
    again = values(read_file(exported(load_table(frame), tmp_path / name)).frame)
    assert (again["band"], again["odd"]) == (["(0, 2]", "(2, 4]"], ["a?", '{"k": 1}'])


def test_blank_and_repeated_names(tmp_path):
    table = read(tmp_path, ",a,a\n1,2,3\n")
    assert exported(table, tmp_path / "out.csv").read_text() == ",a,a,outlier_score\n1,2,3,0.0\n"
    names = list(pd.read_parquet(exported(table, tmp_path / "out.parquet")))
    assert names == ["column_1", "a", "a_2", "outlier_score"]


def test_a_pipe_gets_untouched_utf8():
    stream = io.BytesIO()
    frame = pd.DataFrame({"x": ["=1+1", 'é "a",\nb'], "y": [0.1, np.nan]})
    write_pipe([frame, frame[:1]], stream)
    assert stream.getvalue().decode() == 'x,y\n=1+1,0.1\n"é ""a"",\nb",\n=1+1,0.1\n'


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet"])
def test_chunks_may_be_empty_or_change_type(tmp_path, name):
    first = pd.DataFrame({"a": [1], "b": [np.nan], "c": [1]})

    def frames():
        yield from (first[:0], first, pd.DataFrame({"a": [1.5], "b": ["x"], "c": [None]}))
        assert not (tmp_path / name).exists()

    write_table(frames(), tmp_path / name)
    expected = {"a": [1, 1.5], "b": [None, "x"], "c": [1, None]}
    assert values(read_file(tmp_path / name).frame) == expected
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path, name):
    path = saved(tmp_path, "old", name)

    def frames():
        yield pd.DataFrame({"x": [1]})
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_table(frames(), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_the_input_is_never_replaced_under_any_name(tmp_path):
    source = saved(tmp_path, "x\n1\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("data.csv", "soft.csv", "hard.csv"):
        with pytest.raises(InputError, match="is an input"):
            write_table(pd.DataFrame({"y": [2]}), tmp_path / name, [None, source])
    assert source.read_text() == "x\n1\n"


def test_a_private_file_stays_private(tmp_path):
    path = saved(tmp_path, "old")
    path.chmod(0o600)
    with atomic_path(path) as temporary:
        temporary.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("out.doc", [1], "must end in"),
        ("absent/out.csv", [1], "folder does not exist"),
        ("out.xlsx", np.zeros(EXCEL_ROWS + 1), "1,048,575 rows"),
        ("out.xlsx", ["x" * 40_000], "32,767 characters"),
    ],
)
def test_refused_exports_leave_nothing(tmp_path, name, cells, message):
    with pytest.raises(InputError, match=message):
        write_table(pd.DataFrame({"x": cells}), tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Crème 2024.csv", "Crème_2024.csv"),
        ("../../etc/passwd", "etc_passwd"),
        ('<b>"x"\r\n.csv', "b_x_.csv"),
        ("...", "table"),
    ],
)
def test_safe_file_names(text, expected):
    assert safe_file_name(text) == expected
