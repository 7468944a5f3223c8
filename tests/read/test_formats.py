"""Workbooks, Parquet, JSON, archives, and the files that are refused."""

import bz2
import datetime as dt
import gzip
import io
import json
import lzma
import sys
import zipfile
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from outlier_app.errors import InputError
from outlier_app.read import limits
from outlier_app.read.reading import AmbiguousFile, preview, read_file
from tests.read.files import notes, read, saved, values, workbook, written, zipped

CSV = b"name,when,size\nAnn,2024-01-31,1.5\nBob,2024-02-01,\nCy,2024-02-02,3\n"
FRAME = pd.read_csv(io.BytesIO(CSV), parse_dates=["when"])


def as_json(orient, **options):
    return FRAME.to_json(orient=orient, date_format="iso", **options)


FORMATS = {
    "gzip": lambda: gzip.compress(CSV),
    "bzip2": lambda: bz2.compress(CSV),
    "xz": lambda: lzma.compress(CSV),
    "zip": lambda: zipped({"a/b.csv": CSV, "__MACOSX/a/._b.csv": "x", "README.txt": "Hello"}),
    "xlsx": lambda: written(FRAME.to_excel, index=False, engine="openpyxl"),
    "xlsx with margins": lambda: written(FRAME.to_excel, index=False, startrow=3, startcol=2),
    "zipped xlsx": lambda: zipped({"a.xlsx": written(FRAME.to_excel, index=False)}),
    "ods": lambda: written(FRAME.to_excel, index=False, engine="odf"),
    "parquet": lambda: written(FRAME.set_axis([7, 3, 5]).to_parquet),
    "json records": lambda: as_json("records", indent=2),
    "json lines": lambda: as_json("records", lines=True),
    "json columns": lambda: as_json("columns"),
    "json split": lambda: as_json("split"),
    "json table": lambda: as_json("table", index=False),
    "json index": lambda: as_json("index"),
    "json lists": lambda: json.dumps(FRAME.to_dict("list"), default=str),
    "json rows": lambda: json.dumps([list(FRAME), *json.loads(as_json("values"))]),
    "json envelope": lambda: f'{{"ok": true, "result": {{"rows": {as_json("records")}}}}}',
    "json with a comment": lambda: f"```json\n// exported today\n{as_json('records')}\n```\n",
    "json in utf-16": lambda: as_json("records").encode("utf-16"),
}


@pytest.mark.parametrize("make", FORMATS.values(), ids=FORMATS)
def test_formats_are_told_by_content(tmp_path, make):
    table = read(tmp_path, make())
    assert values(table.frame) == values(FRAME)
    assert values(read_file(table.path, table.options).frame) == values(FRAME)
    assert "name" in str(preview(table.path))


@pytest.mark.parametrize("name", ["gzip", "xz", "zip", "xlsx", "ods", "parquet", "json records"])
def test_truncated_files_are_refused(tmp_path, name):
    content = FORMATS[name]()
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path, content[: len(content) * 2 // 3])


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV))))
    table = read_file("-")
    assert (values(table.frame), table.path) == (values(FRAME), None)


def test_the_first_sheet_with_a_table_is_read_unless_another_is_named(tmp_path):
    rows = [["a", "b"], *([at, at * 2] for at in range(6))]
    content = workbook(Cover=[["Report"], ["Made in", 2024]], Data=rows, More=[["c"], [1], [2]])
    table = read(tmp_path, content)
    assert (table.options.sheet, table.sheets) == ("Data", ("Cover", "Data", "More"))
    assert "'More'" in notes(table)[0]
    assert values(read(tmp_path, content, sheet="more").frame) == {"c": [1, 2]}
    with pytest.raises(AmbiguousFile, match=r"no sheet 'Nope'.*'Cover', 'Data'"):
        read(tmp_path, content, sheet="Nope")


def test_a_sheet_as_people_fill_it(tmp_path):
    rows = [
        ["Claims"],
        [],
        ["code", "amount", "day", "note"],
        ["007", 1.234, dt.datetime(2024, 2, 1), 1.5],
        ["008", "12,5", "25/02/2024", "late"],
        [],
        ["009", "#DIV/0!", dt.date(2024, 3, 1), "early"],
        ["010", "1.234", None, True],
        ["Total", 99],
    ]
    days = [pd.Timestamp(day) for day in ("2024-02-01", "2024-02-25", "2024-03-01")]
    assert values(read(tmp_path, workbook(Sheet=rows)).frame) == {
        "code": ["007", "008", "009", "010"],
        "amount": [1.234, 12.5, None, 1234],
        "day": [*days, None],
        "note": ["1.5", "late", "early", "True"],
    }


def test_a_cell_in_a_sheets_far_corner_is_refused_before_it_fills_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["a", "b"])
    book.active["XFD1048576"] = 1
    with pytest.raises(InputError, match="stray cell"):
        read(tmp_path, written(book.save))


def test_unusual_parquet_types(tmp_path):
    moment = dt.datetime(2024, 1, 31, 12, tzinfo=dt.UTC)
    columns = {
        "money": pa.array([Decimal("1.234"), None]),
        "day": pa.array([dt.date(2024, 1, 31), None]),
        "zoned": pa.array([moment, None], pa.timestamp("ns", "Asia/Tokyo")),
        "wait": pa.array([dt.timedelta(minutes=1), None]),
        "clock": pa.array([dt.time(8, 30), None]),
        "count": pa.array([3, None], pa.uint8()),
        "half": pa.array([np.float16(0.5), None]),
        "truth": pa.array([True, None]),
        "kind": pa.array(["a", None]).dictionary_encode(),
        "bytes": pa.array([b"\xff", None]),
        "list": pa.array([[1, 2], None]),
        "map": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())),
        "place": pa.array([{"x": 1.5}, None]),
        "nothing": pa.nulls(2),
    }
    frame = read(tmp_path, written(lambda file: pq.write_table(pa.table(columns), file))).frame
    assert frame.iloc[1].isna().all()
    assert {name: cells[0] for name, cells in values(frame).items()} == {
        "money": 1.234,
        "day": pd.Timestamp("2024-01-31"),
        "zoned": pd.Timestamp("2024-01-31 12:00"),
        "wait": 60,
        "clock": "08:30:00",
        "count": 3,
        "half": 0.5,
        "truth": True,
        "kind": "a",
        "bytes": "\\xff",
        "list": "[1, 2]",
        "map": '[["k", 1]]',
        "place.x": 1.5,
        "nothing": None,
    }


def test_nested_and_uneven_json(tmp_path):
    lines = '{"id": 9007199254740993, "at": {"x": 1.5}, "tags": ["a"]}\n\n{"at": null, "n": "2"}\n'
    assert values(read(tmp_path, lines).frame) == {
        "id": ["9007199254740993", None],
        "at.x": [1.5, None],
        "tags": ['["a"]', None],
        "n": [None, 2],
    }


def test_nested_json_keeps_the_order_of_its_keys(tmp_path):
    assert list(read(tmp_path, '[{"a": {"x": 1}, "b": 2}]').frame) == ["a.x", "b"]


def test_json_rows_under_their_keys(tmp_path):
    content = '{"ann": {"x": 1, "y": 2}, "bob": {"x": 3, "y": 4}, "cy": {"x": 5, "y": 6}}'
    expected = {"key": ["ann", "bob", "cy"], "x": [1, 3, 5], "y": [2, 4, 6]}
    assert values(read(tmp_path, content).frame) == expected


def test_an_archive_of_several_tables_asks_which(tmp_path):
    content = zipped({"a.csv": CSV, "b.csv": "x\n1\n"})
    with pytest.raises(AmbiguousFile, match="--sheet") as caught:
        read(tmp_path, content)
    assert caught.value.choices == ("a.csv", "b.csv")
    assert values(read(tmp_path, content, sheet="b.csv").frame) == {"x": [1]}


def locked_zip():
    content = bytearray(zipped({"a.csv": CSV}))
    content[content.index(b"PK\x01\x02") + 8] |= 1  # the flag that an encrypting archiver sets
    return bytes(content)


def locked_ods():
    with zipfile.ZipFile(io.BytesIO(FORMATS["ods"]())) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["META-INF/manifest.xml"] = (
        '<manifest:manifest><manifest:file-entry manifest:full-path="content.xml">'
        "<manifest:encryption-data/></manifest:file-entry></manifest:manifest>"
    )
    return zipped(members)


REFUSED = {
    "no bytes": (lambda: b"", "is empty"),
    "blank lines": (lambda: b"\n \r\n", "is empty"),
    "bare separators": (lambda: b",,\n,,\n", "is empty"),
    "byte-order mark": (lambda: b"\xef\xbb\xbf", "is empty"),
    "empty gzip": (lambda: gzip.compress(b""), "is empty"),
    "empty zip": (lambda: zipped({}), "empty"),
    "empty sheet": (lambda: workbook(Sheet=[]), "is empty"),
    "empty list": (lambda: b"[]", "no rows"),
    "empty object": (lambda: b"{}", "no rows"),
    "empty parquet": (lambda: written(FRAME[:0].to_parquet), "no rows"),
    "noise": (lambda: np.random.default_rng(0).bytes(5000), "binary"),
    "zeros": (lambda: bytes(5000), "binary"),
    "array": (lambda: written(np.save, arr=np.arange(99.0)), "binary"),
    "pdf": (lambda: b"%PDF-1.7\n1 0 obj\n", "PDF"),
    "word": (lambda: zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "workbook"),
    "locked zip": (locked_zip, "password"),
    "locked ods": (locked_ods, "password"),
    "clashing keys": (lambda: b'[{"a.x": 1, "a": {"x": 2}}]', "a.x"),
    "deep json": (lambda: b"[" * 100_000, "nested"),
    "too wide": (lambda: ",".join("x" * 10_001) + "\n" + ",".join("1" * 10_001), "10,000"),
}


@pytest.mark.parametrize(("make", "message"), REFUSED.values(), ids=REFUSED)
def test_refusals_are_one_line_that_names_the_users_file(tmp_path, make, message):
    with pytest.raises(InputError, match=message) as caught:
        read_file(saved(tmp_path, make(), "upload"), name="mine.csv")
    text = str(caught.value)
    assert "mine.csv" in text
    assert "\n" not in text
    assert str(tmp_path) not in text


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="no file"):
        read_file(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        read_file(tmp_path)


def test_a_file_past_two_gigabytes_is_refused_unread(tmp_path):
    with (tmp_path / "sparse.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 2 GB"):
        read_file(tmp_path / "sparse.csv")


@pytest.mark.parametrize(
    "pack", [gzip.compress, lambda data: zipped({"a": data}), lambda d: zipped({"content.xml": d})]
)
def test_the_size_limit_holds_after_unpacking(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="once unpacked"):
        read(tmp_path, pack(b"1,2\n" * 3000))


@pytest.mark.parametrize(
    ("write", "rows"), [("to_csv", 51), ("to_csv", 500), ("to_parquet", 51), ("to_json", 51)]
)
def test_the_row_limit(tmp_path, monkeypatch, write, rows):
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    frame = pd.DataFrame({"x": np.arange(rows) / 2})
    assert len(read(tmp_path, written(getattr(frame[:50], write))).frame) == 50
    with pytest.raises(InputError, match="limit of 50 rows"):
        read(tmp_path, written(getattr(frame, write)))


@pytest.mark.parametrize("name", ["gzip", "xlsx", "parquet", "json lines"])
def test_a_table_too_large_for_the_memory_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=20))
    with pytest.raises(InputError, match="GB of memory"):
        read(tmp_path, FORMATS[name]())
