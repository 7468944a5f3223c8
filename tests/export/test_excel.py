"""Workbooks that sum, that hide what their input hid, and that fail cleanly."""

import datetime as dt
import gc
import io
import re
import resource
import tempfile
from decimal import Decimal
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.csv
import pytest
from openpyxl.utils.escape import unescape

import outlier_app as oa
from outlier_app.cli.outputs import Outputs
from outlier_app.cli.scoring import apply_model, compare_detectors, score_from_sample, score_whole
from outlier_app.errors import InputError
from outlier_app.export import blocks
from outlier_app.export.writing import export_frame, format_of, write_table
from outlier_app.read.reading import read_file
from outlier_app.read.sources import load_table
from outlier_app.settings import ReadOptions, Settings
from tests.read.files import read, saved, values, workbook, written


def exported(table, path):
    write_table(export_frame(table, pd.DataFrame(), format_of(path)), path)
    return path


def cells_of(path):
    rows = openpyxl.load_workbook(path).active.iter_rows(min_row=2)
    return [[(cell.value, cell.number_format) for cell in row] for row in rows]


SPELT = {
    "dollars": {"$1,234.50": (1234.5, '"$"#,##0.00'), "($7)": (-7, '"$"0')},
    "euros": {"1.234,5 €": (1234.5, '#,##0.0" €"'), "CHF 12": (12, '"CHF "0')},
    "percentages": {"12.5%": (0.125, "0.0%"), "7%": (0.07, "0%")},
    "units": {"12 kg": (12, '0" kg"'), "3 kg": (3, '0" kg"')},
    "times": {"09:12:34": (dt.time(9, 12, 34), "hh:mm:ss"), "17:00:00": (dt.time(17), "hh:mm:ss")},
    "durations": {
        "36:00:00": (dt.timedelta(hours=36), "[hh]:mm:ss"),
        "00:01:01": (dt.timedelta(seconds=61), "[hh]:mm:ss"),
    },
}


AS_STORED = {"percentages": [0.125, 0.07], "durations": [129_600, 61]}


@pytest.mark.parametrize("kind", SPELT)
def test_quantities_become_numbers_with_a_format_and_read_back(tmp_path, kind):
    spelt = SPELT[kind]
    table = read(tmp_path, "n\tx\n" + "".join(f"{at}\t{x}\n" for at, x in enumerate(spelt)))
    path = exported(table, tmp_path / "out.xlsx")
    assert [row[1] for row in cells_of(path)] == list(spelt.values())
    assert values(read_file(path).frame)["x"] == AS_STORED.get(kind, values(table.frame)["x"])


def test_typed_times_and_durations_become_numbers(tmp_path):
    frame = pd.DataFrame({"at": [dt.time(8, 30)], "took": [pd.Timedelta(hours=36)], "t": "2:10 PM"})
    assert cells_of(exported(load_table(frame), tmp_path / "out.xlsx"))[0] == [
        (dt.time(8, 30), "hh:mm:ss"),
        (dt.timedelta(hours=36), "[hh]:mm:ss"),
        (dt.time(14, 10), "hh:mm AM/PM"),
    ]


TEXTS = [
    "a & <b>",
    " padded ",
    "two\r\nlines\t",
    "\x1b[0m\0",
    "_x0041_",
    "_x0041_x0042_",
    "\uffffé😀",
]


def test_any_text_reads_back_as_it_was(tmp_path):
    write_table(pd.DataFrame([TEXTS], columns=TEXTS), path := tmp_path / "out.xlsx")
    rows = openpyxl.load_workbook(path).active.values
    assert [list(map(unescape, row)) for row in rows] == [TEXTS, TEXTS]


def test_a_column_of_mixed_types_keeps_each_cell_in_its_row(tmp_path):
    moment, zone = dt.datetime(2024, 2, 29, 23, 59, 58), dt.UTC
    pairs = [
        *((each, each) for each in (0.1 + 0.2, True, 10**15 - 1, moment, None, "x", -1e-300)),
        *((each, str(each)) for each in (10**15, -(10**400), np.inf, dt.date(1900, 12, 31))),
        *((each, str(each)) for each in (moment.replace(tzinfo=zone), dt.time(8, tzinfo=zone))),
        *((each, None) for each in (np.nan, pd.NaT, pd.NA, "", Decimal("NaN"))),
        (Decimal("1.50"), 1.5),
        (Decimal("0.1234567890123456789"), "0.1234567890123456789"),
        (dt.timedelta(hours=-1), "-01:00:00"),
        (np.int8(3), 3),
    ] * 2
    frame = pd.DataFrame({"x": pd.Series([cell for cell, _ in pairs], dtype=object), "n": 1})
    write_table(frame, path := tmp_path / "out.xlsx")
    assert [row[0][0] for row in cells_of(path)] == [expected for _, expected in pairs]


def test_blocks_and_frames_of_a_wide_table_stay_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 30))).add_prefix("x")
    frame = frame.astype({"x1": int, "x5": bool, "x27": int}).assign(x3="a,b", x28="c")
    for name, read_back in {
        "o.xlsx": partial(pd.read_excel, engine="openpyxl"),
        "o.csv": lambda path: pyarrow.csv.read_csv(path).to_pandas(),
    }.items():
        write_table([frame[:550], frame[550:]], tmp_path / name)
        pd.testing.assert_frame_equal(read_back(tmp_path / name), frame, check_exact=True)
    frame.loc[570, "x28"] = "x" * 32_768
    with pytest.raises(InputError, match="Row 571 has a cell"):
        write_table([frame[:550], frame[550:]], tmp_path / "o.xlsx")


def test_a_workbooks_formats_and_errors_reach_every_export(tmp_path):
    rows = [["pay", "share", "ratio"], [12, 0.125, "#DIV/0!"], [7.5, 1, 2.5], [1, 0.07, "=A4/2"]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(S=rows)))
    for pay, share, _ in book.active.iter_rows(min_row=2):
        pay.number_format, share.number_format = "#,##0.00 [$€-407]", "0.0%"
    table = read(tmp_path, written(book.save))
    out = exported(table, tmp_path / "out.xlsx")
    assert cells_of(out) == cells_of(io.BytesIO(written(book.save)))
    assert openpyxl.load_workbook(out).active["C4"].data_type == "s"
    lines = exported(table, tmp_path / "out.csv").read_text().splitlines()
    assert lines[1:] == ["12,0.125,#DIV/0!", "7.5,1,2.5", "1,0.07,'=A4/2"]
    assert values(pd.read_parquet(exported(table, tmp_path / "out.parquet"))) == {
        "pay": [12, 7.5, 1],
        "share": [0.125, 1, 0.07],
        "ratio": ["#DIV/0!", "2.5", "=A4/2"],
    }


def test_currencies_that_differ_by_format_alone_are_told_apart(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(workbook(S=[["pay"], *[[1.234], [2], [3]] * 20])))
    for (cell,) in book.active.iter_rows(min_row=2):
        cell.number_format = "#,##0.00 [$€-407]" if cell.row == 5 else '"$"0.00_);\\("$"0.00\\)'
    result = oa.analyze(saved(tmp_path, written(book.save)))
    assert result.findings[["row", "kind"]].to_numpy().tolist() == [[3, "other currency"]]
    assert values(result.table.frame)["pay"][:4] == [1.234, 2, 3, 1.234]
    for name in ("out.csv", "out.parquet"):
        again = read_file(exported(result.table, tmp_path / name))
        assert again.written("pay", np.array([2, 3])) == ["$ 3", "€ 1.234"]


def test_an_error_is_a_finding_in_a_column_of_any_kind(tmp_path):
    rows = [[at % 7 + 0.5, "ab"[at % 2]] for at in range(80)]
    rows[5][0], rows[9][1] = "#DIV/0!", "#REF!"
    findings = oa.analyze(saved(tmp_path, workbook(S=[["x", "kind"], *rows]))).findings
    assert sorted(zip(findings.row, findings.value, strict=True)) == [(5, "#DIV/0!"), (9, "#REF!")]


@pytest.fixture
def staff(tmp_path):
    generator = np.random.default_rng(0)
    rows = [[f"N{at}", 77700 + at % 9, *generator.normal(size=2).round(2)] for at in range(60)]
    rows[3][1], rows[4][1], rows[8][2] = 7779999, "777 secret", 55.5
    rows[20][0], rows[20][3] = "Private", -6543.25
    rows.append([None, "Source: secret payroll"])
    book = openpyxl.load_workbook(io.BytesIO(workbook(S=[["name", "bonus", "a", "b"], *rows])))
    book.active.column_dimensions["B"].hidden = book.active.row_dimensions[22].hidden = True
    return saved(tmp_path, written(book.save), "staff.xlsx")


def is_hidden(sheet, column):
    return any(x.hidden and x.min <= column <= x.max for x in sheet.column_dimensions.values())


def assert_leaves_out_the_hidden(report):
    body = report.read_text().partition("</head>")[2]
    body = re.sub(r"\w{8}(-\w{4}){3}-\w{12}", "", body)  # a plot's random id may hold any digits
    assert "55.5" in body
    assert "leaves out 1 hidden column" in body
    assert not [x for x in ("bonus", "7779999", "7,779,999", "7770", "secret") if x in body]
    assert not [x for x in ("Private", "6543.25", "6,543") if x in body]


@pytest.mark.parametrize("way", ["score", "sample", "apply"])
def test_what_is_hidden_stays_hidden(tmp_path, staff, way):
    out, report, given = tmp_path / "out.xlsx", tmp_path / "r.html", ([str(staff)], ReadOptions())
    if way == "score":
        score_whole(*given, Settings(), Outputs(str(out), report=report))
    elif way == "sample":
        score_from_sample(*given, Settings(), 100, Outputs(str(out), report=report), None)
    else:  # the model was fitted where nothing was hidden
        oa.analyze(pd.read_excel(staff, engine="openpyxl").drop([3, 60])).save(
            model := tmp_path / "m.model"
        )
        apply_model(model, *given, Outputs(str(out)), None)
        oa.load_model(model).apply(staff).report(report)
    assert_leaves_out_the_hidden(report)
    sheet = openpyxl.load_workbook(out).active
    hidden = [cells[0].value for at, cells in enumerate(sheet.columns, 1) if is_hidden(sheet, at)]
    assert hidden == (["bonus", "outlier_reason"] if way == "apply" else ["bonus"])
    assert [row for row, each in sheet.row_dimensions.items() if each.hidden] == [22]
    assert (sheet["B5"].value, sheet["A22"].value) == (7779999, "Private")
    shown = [cell.value for row in sheet for cell in row if not is_hidden(sheet, cell.column)]
    assert "bonus" not in str(shown)


def test_other_reports_leave_out_what_is_hidden(tmp_path, staff):
    oa.analyze(oa.read_table(staff)).report(report := tmp_path / "r.html")
    assert_leaves_out_the_hidden(report)
    compare_detectors(str(staff), ReadOptions(), Settings(), ["auto", "knn"], report)
    assert_leaves_out_the_hidden(report)


def test_a_format_that_cannot_hide_keeps_every_cell(tmp_path, staff):
    assert "N3,7779999," in exported(read_file(staff), tmp_path / "out.csv").read_text()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rows", "room"), [(1000, 5000), (1, 500), (1, 1700)])
def test_a_full_disk_is_one_line_and_leaves_nothing(tmp_path, monkeypatch, rows, room):
    """The room ends among the waiting rows, in the archive's first parts, and in its sheet."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match=r"out\.xlsx: file too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            write_table(pd.DataFrame({"x": range(rows)}), tmp_path / "out.xlsx")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    gc.collect()
    assert list(tmp_path.iterdir()) == []


def test_a_model_refuses_percentages_that_are_held_another_way(tmp_path):
    text, book = tmp_path / "rates.csv", tmp_path / "rates.xlsx"
    text.write_text("rate,size\n" + "".join(f"{10 + n % 7}%,{n % 5}\n" for n in range(40)))
    write_table(export_frame(read_file(text), pd.DataFrame(index=range(40)), "xlsx"), book)
    for learnt, other in ((text, book), (book, text)):
        oa.analyze(learnt).save(tmp_path / "rates.model")
        model = oa.load_model(tmp_path / "rates.model")
        assert not model.apply(learnt).flags.any()
        with pytest.raises(InputError, match=r"rate.*12% is.*12% is"):
            model.apply(other)
