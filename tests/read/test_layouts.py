"""Headers of several rows, last rows that are data, footnotes, and columns aligned by blanks."""

import csv
import io

import pandas as pd
import pytest
import xlsxwriter

from outlier_app.read import reading
from outlier_app.read.reading import AmbiguousFile, read_chunks, read_file
from outlier_app.table import TaggedRow
from tests.read.files import notes, read, saved, values

NUMBERS = "".join(f"{170 + at}.5,{60 + at}.25,{20 + at},{at % 3 + 7}\n" for at in range(8))
CELLS = ["Nucleus Area", "Nucleus Length", "Cell Area", "Cell Length"]
PEOPLE = "name,job,age,pay\n" + "".join(
    f"Ann Lee{'abcdefgh'[at]},{['cook', 'clerk'][at % 2]},{30 + at},{100 + 7 * at}.5\n"
    for at in range(8)
)


@pytest.fixture(params=["csv", "xlsx"])
def table_of(request, tmp_path):
    """Reads comma-separated text as it is, or from a sheet."""

    def table_of(text):
        if request.param == "csv":
            return read(tmp_path, text)
        with xlsxwriter.Workbook(tmp_path / "data.xlsx", {"strings_to_numbers": True}) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(csv.reader(io.StringIO(text))):
                sheet.write_row(at, 0, row)
        return read_file(tmp_path / "data.xlsx")

    return table_of


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Nucleus,Nucleus,Cell,Cell\nArea,Length,Area,Length\n", CELLS),
        ("Nucleus,,Cell,\nArea,Length,Area,Length\n", CELLS),
        ("Slide 7,,,\nNucleus,,Cell,\nArea,Length,Area,Length\n", CELLS),
        ("Nucleus,Nucleus,Cell,Age\nArea,Length,Area,\n", [*CELLS[:3], "Age"]),
        ("Nucleus,,Cell,Age\nArea,Length,Area,\n", [*CELLS[:3], "Age"]),
        ("2023,,2024,\nlow,high,low,high\n", ["2023 low", "2023 high", "2024 low", "2024 high"]),
        ("T,T,p,n\n(°C),(°F),,\n", ["T (°C)", "T (°F)", "p", "n"]),
        (
            "Left,,Right,\nEye,Ear,Eye,Ear\nsize,size,size,size\n",
            ["Left Eye", "Left Ear", "Right Eye", "Right Ear"],
        ),
        ("Prices,,,\nx,y,x,z\n", ["x", "y", "x_2", "z"]),
    ],
)
def test_stacked_headers(table_of, header, names):
    table = table_of(header + NUMBERS)
    assert (list(table.frame), len(table)) == (names, 8)
    assert list(read_file(table.path, table.options).frame) == names


def test_the_header_that_pandas_writes_for_two_levels(table_of):
    rows = "".join(f"shop {at},{line}\n" for at, line in enumerate(NUMBERS.split()))
    table = table_of(",Nucleus,Nucleus,Cell,Cell\n,Area,Length,Area,Length\nshop,,,,\n" + rows)
    assert (list(table.frame), len(table)) == (["shop", *CELLS], 8)


def test_names_below_letters_and_a_row_for_the_first_columns(table_of):
    header = (
        ",,Costs 2020,,,\n\n,,area,area,area,area\n,,A,B,C,D\n,,Kent,Fife,Avon,Down\nNo,Item,,,,\n"
    )
    rows = "".join(f"{at},item {at},{line}\n" for at, line in enumerate(NUMBERS.split()))
    table = table_of(header + rows)
    assert (list(table.frame), len(table)) == (["No", "Item", "Kent", "Fife", "Avon", "Down"], 8)


@pytest.mark.parametrize(
    "questions", ['Start,"How old, in years?",Pay?,Why?', "Start,Age,2024,Why"]
)
def test_a_surveys_questions_and_import_ids_are_not_data(table_of, questions):
    ids = ",".join(f'"{{""ImportId"":""QID{at}"",""zone"":""Z""}}"' for at in range(4))
    rows = "".join(f"2024-03-0{at} 10:00:00,{20 + at},{at}.5,fine\n" for at in range(1, 9))
    table = table_of(f"StartDate,Q1,Q2,Q3\n{questions}\n{ids}\n{rows}")
    assert list(table.frame) == ["StartDate", "Q1", "Q2", "Q3"]
    assert values(table.frame)["Q1"] == list(range(21, 29))
    assert [row.tag for row in table.set_aside] == ["subheading"] * 2
    assert notes(table) == ["Skipped the 2 rows below the header, as they are not data."]


def test_a_surveys_answers_below_its_questions(table_of):
    rows = "".join(f"{100 + at},{20 + at},yes,Apple,{'Pear' * (at % 2)}\n" for at in range(8))
    table = table_of("Respondent,Age?,Well?,Fruit?,\n,Response,Response,Apple,Pear\n" + rows)
    names = ["Respondent", "Age? Response", "Well? Response", "Fruit? Apple", "Fruit? Pear"]
    assert (list(table.frame), len(table)) == (names, 8)


@pytest.mark.parametrize("header", ["Calls,Costs\nlength,cost\n", "length,cost\n-,-\n"])
def test_rows_around_a_header_of_two_names(tmp_path, header):
    table = read(tmp_path, header + "00:05:05,1.5\n00:07:10,2.5\n00:01:00,0.5\n")
    assert (list(table.frame), len(table)) == (["length", "cost"], 3)


def test_a_first_row_of_remarks_is_data(table_of):
    header, rows = PEOPLE.split("\n", 1)
    assert len(table_of(f"{header}\nBo,cook,unknown,unpaid\n{rows}Cy,cook,40,unpaid\n")) == 10


def test_titles_and_units_are_set_aside(table_of):
    header, rows = PEOPLE.split("\n", 1)
    assert table_of(f"Staff\n{header}\n,,years,€\n{rows}").set_aside == (
        TaggedRow("title", 0, {"name": "Staff"}),
        TaggedRow("subheading", 0, {"age": "years", "pay": "€"}),
    )


@pytest.mark.parametrize(
    "comment",
    ["# one, two, three, four", "# made by Ann, Bo, Cy", "#a,b,c,d,e", "# Ann, Bo, Cy\n# v2"],
)
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_comment_that_is_wider_than_a_short_table(tmp_path, comment, rows):
    table = read(tmp_path, f"{comment}\nx,y\n" + "1,2.5\n" * rows)
    assert values(table.frame) == {"x": [1] * rows, "y": [2.5] * rows}


@pytest.mark.parametrize(
    "last",
    [
        ["Average,,41,300.5"],
        ["Average,,41,125"],
        ["Average Joe,cook,33.5,125"],
        ["Mean,,,131"],
        ["Zed,,,", "Yan Li,,,"],
        ["Maria de la Cruz Lopez,,,"],
        ["Bank of the West Inc.,,,", "Source Energy,,,", "Note 10,,,", "End of Days,,,"],
    ],
)
@pytest.mark.parametrize("below", ["", "Total,,268,1000\n", "Source: our books,,,\n"])
def test_last_rows_that_are_data(table_of, last, below):
    table = table_of(PEOPLE + "".join(f"{row}\n" for row in last) + below)
    assert values(table.frame)["name"][8:] == [row.split(",")[0] for row in last]


@pytest.mark.parametrize(
    "footer",
    [
        "Average,,33.5,125\n",
        "Mean:,,34,125.0\n",
        "Average,,,125\nSource: our books,,,\n",
        "Total,,268,1000\nAverage,,33.5,125\n",
        "Average,,33.5,125\nTotal,,268,1000\n",
        "All figures are before tax,,,\n",
        "1) Part time,,,\n† Left in May,,,\n",
        "Printed:,2024-01-31,,\n",
        "These,,,\n,are not yet the final figures,,\n,,so take,care,\n,,,please!\n",
        "We,,,\n,hope that this helps you,,\nand say,,,\n,,goodbye,now\n",
    ],
)
def test_closing_rows_that_are_not_data(table_of, footer):
    assert table_of(PEOPLE + footer).frame.equals(table_of(PEOPLE).frame)


@pytest.mark.parametrize(("last", "rows"), [("Average,150.5", 300), ("Average,290.5", 301)])
def test_an_average_is_known_across_chunks(tmp_path, last, rows):
    path = saved(tmp_path, "k,x\n" + "".join(f"a,{x}\n" for x in range(1, 301)) + last + "\n")
    assert sum(map(len, read_chunks(path, rows=100))) == len(read_file(path)) == rows


@pytest.mark.parametrize("separator", ["|", "\t", ",", ";"])
def test_a_cell_that_only_begins_with_quotes_keeps_them(tmp_path, separator):
    titles = ['"Best" buy 7', "plain", '"A" and "B"', '5" nail', '"""Quoted"" twice"', '"x,""y"']
    rows = "".join(f"{title}{separator}{at}\n" for at, title in enumerate(titles))
    assert values(read(tmp_path, f"title{separator}n\n{rows}").frame) == {
        "title": [*titles[:4], '"Quoted" twice', 'x,"y'],
        "n": list(range(6)),
    }


ALIGNED = """\
No Won Town        Unit price  First seen
 1  12 San Remo          4.50  2024-01-31 10:00
 2   9 Rome          1,210.00  2024-02-01 11:30
 3     La Spezia         7.25  2024-02-02 09:15
 4  30 Castelnuovo             2024-02-03 08:00
10   4 Bari              3.75  2024-02-04 17:45
11   5 Bari              3.50  2024-02-05 17:45
"""


@pytest.mark.parametrize(
    "content",
    [
        ALIGNED,
        ALIGNED.replace("\n", "\r\n"),
        ALIGNED.rstrip(),
        "Results of the spring season for all towns\n\n" + ALIGNED + "\nSource: the league\n",
        ALIGNED.replace("seen\n", "seen\n-- --- ----------- ----------  ----------\n")
        + "(6 rows)\n",
    ],
    ids=["plain", "Windows", "no last line end", "title and footnote", "rule"],
)
def test_aligned_cells_may_hold_blanks_or_nothing(tmp_path, content):
    table = read(tmp_path, content)
    found = values(table.frame)
    assert str(found.pop("First seen")[1]) == "2024-02-01 11:30:00"
    assert found == {
        "No": [1, 2, 3, 4, 10, 11],
        "Won": [12, 9, None, 30, 4, 5],
        "Town": ["San Remo", "Rome", "La Spezia", "Castelnuovo", "Bari", "Bari"],
        "Unit price": [4.5, 1210, 7.25, None, 3.75, 3.5],
    }
    assert read_file(table.path, table.options).frame.equals(table.frame)


def test_a_table_as_pandas_prints_it(tmp_path):
    times = pd.date_range("2024-01-31 10:00", periods=6, freq="7h", unit="us")
    frame = pd.DataFrame(
        {"from": times, "to": times[::-1], "town": ["San Remo", "Castelnuovo"] * 3}
    )
    assert values(read(tmp_path, frame.to_string(index=False)).frame) == values(frame)


@pytest.mark.parametrize("names", ["alpha  b  c", "alpha  beta  gamma"])
def test_wide_blanks_that_line_nothing_up_are_separators(tmp_path, names):
    frame = read(tmp_path, f"{names}\n" + "1  2.5  3\n" * 9).frame
    assert values(frame[:1]) == dict(zip(names.split(), ([1], [2.5], [3]), strict=True))


def test_padded_values_are_one_column(tmp_path):
    assert values(read(tmp_path, "price\n" + "$   1.50\n$  12.50\n" * 4).frame[:1]) == {
        "price": [1.5]
    }


def test_aligned_cells_may_grow_wider_after_the_first_rows(tmp_path):
    rows = [
        ("Town", "Size"),
        *[("San Remo", 5), ("Roccaraso", 12)] * 150,
        ("Villa di Sopra", 123456),
    ]
    table = read(tmp_path, "".join(f"{town:<16}{size:>8}\n" for town, size in rows))
    assert list(table.frame.itertuples(index=False, name=None)) == rows[1:]


@pytest.mark.parametrize("write", ["to_csv", "to_parquet"])
def test_a_wide_tables_chunks_have_fewer_rows(tmp_path, monkeypatch, write):
    monkeypatch.setattr(reading, "CHUNK_CELLS", 400)
    frame = read(tmp_path, "a,b,c,d\n" + NUMBERS * 40).frame
    getattr(frame, write)(tmp_path / "wide", index=False)
    sizes = list(map(len, read_chunks(tmp_path / "wide")))
    assert (sizes[:2], sum(sizes)) == ([100, 100], 320)


def test_a_close_call_between_encodings_shows_both_readings(tmp_path):
    content = "name;size\nCrème;1\nb;2\n".encode("cp1252")
    with pytest.raises(AmbiguousFile, match="'Crème' with --encoding windows-1252") as caught:
        read(tmp_path, content)
    assert caught.value.option == "encoding"
    assert read(tmp_path, content, encoding="windows-1252").frame["name"][0] == "Crème"
