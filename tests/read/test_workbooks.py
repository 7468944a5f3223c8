"""What a sheet shows beyond plain values: errors, merged cells, number formats, hidden parts."""

import datetime as dt
import io
import re
import struct
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt

from outlier_app.errors import InputError
from outlier_app.read.values.formatted import with_format
from tests.read.files import notes, read, values, workbook, written, zipped

ROWS = [["zip", "salary", "share", "team"], *([501 + at, 9 * at, at / 8, None] for at in range(6))]
FORMATS = {0: "00000", 2: "0.0%"}


def edited(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    return book, book.active


def as_xlsx():
    book, sheet = edited(workbook(Data=ROWS))
    for row in sheet.iter_rows(min_row=2):
        for at, number_format in FORMATS.items():
            row[at].number_format = number_format
    sheet["D2"], sheet["D6"] = "red", "blue"
    sheet.merge_cells("D2:D5")
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[4].hidden = True
    return written(book.save)


def as_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for y, row in enumerate(ROWS):
        for x, cell in enumerate(row[: 3 if y else 4]):
            sheet.write(y, x, cell, xlwt.easyxf(num_format_str=FORMATS.get(x, "General")))
    sheet.write_merge(1, 4, 3, 3, "red")
    sheet.write(5, 3, "blue")
    sheet.col(1).hidden = sheet.row(3).hidden = True
    return written(book.save)


def as_ods():
    def cell(shown, kind="string", value=None, more=""):
        stored = "" if value is None else f'office:value="{value}"'
        opening = f'<table:table-cell office:value-type="{kind}" {stored} {more}>'
        return f"{opening}<text:p>{shown}</text:p></table:table-cell>"

    teams = [
        cell("red", more='table:number-rows-spanned="4"'),
        *["<table:covered-table-cell/>"] * 3,
    ]
    rows = ["".join(map(cell, ROWS[0]))] + [
        cell(f"{code:05}", "float", code)
        + cell(salary, "float", salary)
        + cell(f"{share:.1%}", "percentage", share)
        + team
        for (code, salary, share, _), team in zip(ROWS[1:], [*teams, cell("blue"), ""], strict=True)
    ]
    hidden = 'table:visibility="collapse"'
    body = f"<table:table-column/><table:table-column {hidden}/>" + "".join(
        f"<table:table-row {hidden * (at == 3)}>{row}</table:table-row>"
        for at, row in enumerate(rows)
    )
    return ods_of(body)


def ods_of(body):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    calc = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"
    spaces += f' xmlns:calcext="{calc}"'
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Data">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    mime = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped(
        {"mimetype": mime, "META-INF/manifest.xml": "<manifest/>", "content.xml": content}
    )


def as_xlsb():
    def record(kind, *parts):
        data = b"".join(parts)
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(data)])
            + data
        )

    def text(word):
        return struct.pack("<I", len(word)) + word.encode("utf-16-le")

    def numbers(*integers):
        return struct.pack(f"<{len(integers)}I", *integers)

    sheet = record(129) + record(148, numbers(0, 6, 0, 3))
    sheet += record(60, numbers(1, 1, 2000, 0), b"\1\0") + record(145)
    for y, row in enumerate(ROWS):
        sheet += record(0, struct.pack("<I7xB5x", y, 0x10 * (y == 3)))
        for x, cell in enumerate([*row[:3], {0: "team", 1: "red", 5: "blue"}.get(y)]):
            if isinstance(cell, str):
                sheet += record(6, numbers(x, 0), text(cell))
            elif cell is not None:
                sheet += record(5, numbers(x, {0: 1, 2: 2}.get(x, 0)), struct.pack("<d", cell))
    sheet += record(146) + record(177, numbers(1)) + record(176, numbers(1, 4, 3, 3))
    styles = record(615, numbers(1)) + record(44, b"\xa4\0", text("00000")) + record(616)
    styles += record(617, numbers(3))
    styles += b"".join(record(47, struct.pack("<2xH12x", each)) for each in (0, 164, 10))
    book = record(156, numbers(0, 1), text("rId1"), text("Data")) + record(144) + record(132)
    relation = '<Relationships><Relationship Id="rId1" Target="worksheets/a.bin"/></Relationships>'
    members = {
        "xl/workbook.bin": book,
        "xl/_rels/workbook.bin.rels": relation,
        "xl/styles.bin": styles + record(618),
        "xl/worksheets/a.bin": sheet + record(178) + record(130),
    }
    return zipped(members)


@pytest.mark.parametrize("make", [as_xlsx, as_xls, as_ods, as_xlsb])
def test_every_kind_of_workbook_is_read_as_it_shows(tmp_path, make):
    table = read(tmp_path, make())
    assert values(table.frame) == {
        "zip": ["00501", "00502", "00503", "00504", "00505", "00506"],
        "salary": [0, 9, 18, 27, 36, 45],
        "share": [0, 0.125, 0.25, 0.375, 0.5, 0.625],
        "team": ["red", "red", "red", "red", "blue", None],
    }
    assert table.hidden_columns == {"salary"}
    assert table.hidden_rows.nonzero()[0].tolist() == [2]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (5011234, "00000\\-0000", "00501-1234"),
        (42, '"INV-"0000', "INV-0042"),
        (1234567, "00000", "1234567"),
        (12345678, "000-00-0000;@", "012-34-5678"),
        (0.07, "0%", "0.07"),
        (7, '0"%"', "7"),
        (5, "#,##0.00", "5"),
        (1.5, "000", "1.5"),
    ],
)
def test_a_format_changes_the_text_of_codes_only(value, number_format, shown):
    assert str(with_format(value, number_format)) == shown


def test_errors_are_kept_and_tagged_however_many(tmp_path):
    cells = [1.5, "#DIV/0!", "#N/A", None, "#REF!", "#DIV/0!", "#VALUE!", 2]
    table = read(tmp_path, workbook(S=[["n", "ratio"], *enumerate(cells)]))
    assert values(table.frame)["ratio"] == [1.5, *[None] * 6, 2]
    assert table.original["ratio"].tolist() == cells
    assert table.unparsed["ratio"].tolist() == [1, 4, 5, 6]


def test_formulas_without_a_result_are_kept_and_tagged(tmp_path):
    rows = [[at, f"=A{at + 2}*2" if at % 2 else at * 2.5] for at in range(12)]
    table = read(tmp_path, workbook(S=[["a", "b"], *rows, ["Total", "=SUM(B2:B13)"]]))
    assert values(table.frame)["b"][:4] == [0, None, 5, None]
    assert table.written("b", table.unparsed["b"]) == [row[1] for row in rows[1::2]]
    assert "no result for 7 formulas" in " ".join(notes(table))


@pytest.mark.parametrize(
    ("results", "expected"), [([0, 0], ["=A2-1", "=A3-1"]), ([0, 1], [0, 1])], ids=["none", "real"]
)
def test_a_zero_in_place_of_every_result_is_no_result(tmp_path, results, expected):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 1, 2])
        sheet.write(0, 1, "b")
        for row, result in enumerate(results, 1):
            sheet.write_formula(row, 1, f"=A{row + 1}-1", None, result)
    assert values(read(tmp_path, buffer.getvalue()).frame)["b"] == expected


def test_merged_titles_and_footnotes_are_not_repeated(tmp_path):
    rows = [["Sales"], ["shop", "rent", "n"], ["North", 7, 0], *([None, None, n] for n in range(9))]
    book, sheet = edited(workbook(S=[*rows, ["Source: the annual report"]]))
    for cells in ("A1:C1", "A3:A12", "B3:B12", "A13:C15"):
        sheet.merge_cells(cells)
    frame = read(tmp_path, written(book.save)).frame
    assert values(frame[["shop", "rent"]]) == {"shop": ["North"] * 10, "rent": [7] * 10}


def test_durations_are_seconds_as_saved_models_expect(tmp_path):
    rows = [["n", "took"], [1, dt.timedelta(hours=36)], [2, dt.timedelta(seconds=61)]]
    assert values(read(tmp_path, workbook(S=rows)).frame)["took"] == [129_600, 61]


def test_opendocument_errors_and_long_durations(tmp_path):
    cells = {
        "took": 'office:value-type="string"',
        "20:00": 'office:value-type="time" office:time-value="PT20H00M00S"',
        "49:30": 'office:value-type="time" office:time-value="PT49H30M00S"',
        "#REF!": 'office:value-type="string" office:string-value="" calcext:value-type="error"',
    }
    cell = "<table:table-row><table:table-cell {1}><text:p>{0}</text:p></table:table-cell>"
    body = "".join(cell.format(*pair) + "</table:table-row>" for pair in cells.items())
    table = read(tmp_path, ods_of(body), header_row=1)
    assert table.written("took", [0, 1, 2]) == ["20:00:00", "49:30:00", "#REF!"]


def test_rows_that_a_filter_leaves_out_are_not_hidden(tmp_path):
    book, sheet = edited(as_xlsx())
    sheet.auto_filter.ref = "A1:D7"
    sheet.auto_filter.add_filter_column(3, ["blue"])
    assert not read(tmp_path, written(book.save)).hidden_rows.any()


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    book, _ = edited(workbook(Names=[["name"], ["Ann"], ["Bob"]], Pay=ROWS))
    book["Pay"].sheet_state = "hidden"
    table = read(tmp_path, written(book.save))
    assert values(table.frame) == {"name": ["Ann", "Bob"]}
    assert notes(table) == ["Read the sheet 'Names'; the workbook also has 1 hidden sheet."]
    assert len(read(tmp_path, written(book.save), sheet="Pay")) == 6
    book["Names"].delete_rows(1, 3)
    with pytest.raises(InputError, match="hidden sheet with --sheet"):
        read(tmp_path, written(book.save))


def test_an_archive_whose_headers_disagree_on_the_time_is_sound(tmp_path):
    content = bytearray(as_xlsx())
    for entry in zipfile.ZipFile(io.BytesIO(content)).infolist():
        content[entry.header_offset + 10] ^= 1
    pd.testing.assert_frame_equal(read(tmp_path, content).frame, read(tmp_path, as_xlsx()).frame)


@pytest.mark.parametrize("dropped", [rb' r="[C-D]\d"', rb' r="[A-D]?\d"'])
def test_a_cell_without_an_address_keeps_its_format(tmp_path, dropped):
    rows = [["a", "b", "zip", "d"], *([at, at / 2, 501 + at, 7] for at in range(5))]
    book, sheet = edited(workbook(Data=rows))
    for cell in sheet["C"]:
        cell.number_format = "00000"
    with zipfile.ZipFile(io.BytesIO(written(book.save))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["xl/worksheets/sheet1.xml"] = re.sub(dropped, b"", parts["xl/worksheets/sheet1.xml"])
    assert read(tmp_path, zipped(parts)).frame.iloc[0].tolist() == [0, 0, "00501", 7]
