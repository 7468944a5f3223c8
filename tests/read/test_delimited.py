"""Text files: dialects, encodings, and what stands around the table."""

import pytest

from outlier_app.errors import InputError
from outlier_app.read.formats import delimited
from outlier_app.read.reading import AmbiguousFile, preview, read_file
from outlier_app.settings import ReadOptions
from tests.read.files import notes, read, saved, values

HEADER = "name,size,price\n"
ROWS = "Ann,1,2.5\nBob,2,3.5\nCy,3,4.25\n"
CLEAN = {"name": ["Ann", "Bob", "Cy"], "size": [1, 2, 3], "price": [2.5, 3.5, 4.25]}
TABLE = HEADER + ROWS

SAME_TABLE = {
    "tabs": TABLE.replace(",", "\t"),
    "bars": TABLE.replace(",", "|"),
    "padded bars": TABLE.replace(",", " | "),
    "old Mac line ends": TABLE.replace("\n", "\r"),
    "doubled returns": TABLE.replace("\n", "\r\r\n"),
    "no last line end": TABLE.strip(),
    "byte-order mark": "\ufeff" + TABLE,
    "aligned": "name  size price\n Ann     1  2.5\n Bob     2  3.5\n  Cy     3  4.25\n",
    "aligned with decimal commas": "name size price\nAnn 1 2,5\nBob 2 3,5\nCy 3 4,25\n",
    "sep line": "sep=;\n" + TABLE.replace(",", ";"),
    "padded quotes": '"name", "size", "price"\n"Ann", "1", 2.5\n"Bob", "2", 3.5\n"Cy", "3", 4.25',
    "single quotes": "'name','size','price'\n'Ann',1,2.5\n'Bob',2,3.5\n'Cy',3,4.25\n",
    "title": "Prices, by name\n\n" + TABLE,
    "padded title": "Prices,,\n,,\n" + TABLE,
    "title with commas": "Prices, in euros, 2024\n" + TABLE.replace(",", ";").replace(".", ","),
    "export details": "Report:,Prices\nExported,2024-01-31\nRows,3\n\n" + TABLE,
    "export details without a blank": "Report,Prices\nAuthor,Dee\nRows,3\n" + TABLE,
    "comments": "# one, two, three\n#more\n" + HEADER + ROWS.replace("Bob", "# a, b, c\nBob"),
    "group names": ",Goods,\n" + TABLE,
    "repeated group names": "Who,Goods,Goods\n" + TABLE,
    "units": HEADER + ",(kg),€\n" + ROWS,
    "empty rows": HEADER + "\n" + ROWS.replace("Bob", ",,\n  \nBob") + ",,\n\n",
    "margins": "".join(f",{line},,\n" for line in TABLE.split()),
    "trailing separator on rows": HEADER + ROWS.replace("\n", ",\n"),
    "trailing separator on the header": HEADER.replace("\n", ",\n") + ROWS,
    "total": TABLE + "Total,6,10.25\n",
    "total and footnotes": TABLE + "\nGrand total:,,10.25\nPrices vary\nSource: the shop\n",
    "total under another label": TABLE + "All three,6,10.25\n",
    "average and total": TABLE + "Average,2,3.42\nTotal,6,10.25\n",
    "average": TABLE + "Average,2,3.42\n",
    "total without a label": TABLE + ",6,10.25\n",
    "rule below the header": HEADER + "----,----,-----\n" + ROWS,
    "markdown": "|name|size|price|\n|---|--:|--:|\n|Ann|1|2.5|\n|Bob|2|3.5|\n|Cy|3|4.25|\n",
    "merged header cells": "name,Goods,\n,size,price\n" + ROWS,
    "footnote": TABLE + "(3 rows)",
    "joined files": HEADER + ROWS.replace("Bob", HEADER + "Bob"),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_reads_like_the_clean_file(tmp_path, content):
    table = read(tmp_path, content)
    assert values(table.frame) == CLEAN
    assert values(read_file(table.path, table.options).frame) == CLEAN


def test_a_clean_file_has_no_notes(tmp_path):
    assert read(tmp_path, TABLE).notes == ()


def test_what_is_skipped_is_said(tmp_path):
    table = read(tmp_path, "Prices\n" + TABLE.replace("Bob", ",,\nBob") + "Total,6,\n")
    assert notes(table) == [
        "Skipped 1 line above the table.",
        "Skipped 1 empty row.",
        "Skipped the end of the table from 'Total' on, as it is not data.",
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x\n1.5\n2\n", {"x": [1.5, 2]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("net amount\n1 200,5\n7\n", {"net amount": [1200.5, 7]}),
        ("Title\n\nx\n1\n2\n", {"x": [1, 2]}),
        ('x\n1\n""\n3\n', {"x": [1, None, 3]}),
        ("1,5\n2\n3,25\n", {"column_1": [1.5, 2, 3.25]}),
        ("who\nAnn Lee\nBob Ray\n", {"who": ["Ann Lee", "Bob Ray"]}),
        ("x,y\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("1,2\n3,4\n", {"column_1": [1, 3], "column_2": [2, 4]}),
        ("1,5;2,5\n3,5;4,5\n", {"column_1": [1.5, 3.5], "column_2": [2.5, 4.5]}),
        ("1.5 2\n3 4\n", {"column_1": [1.5, 3], "column_2": [2, 4]}),
        ("a,1\nb,2\n", {"column_1": ["a", "b"], "column_2": [1, 2]}),
        ("# x y\n1 2.5\n3 4\n", {"x": [1, 3], "y": [2.5, 4]}),
        ("# x,y\n1,2.5\n3,4\n", {"# x": [1, 3], "y": [2.5, 4]}),
        ("#,y\n1,2.5\n3,4\n", {"#": [1, 3], "y": [2.5, 4]}),
        ("# of beds,y,z\n1,2,3\n3,4,5\n", {"# of beds": [1, 3], "y": [2, 4], "z": [3, 5]}),
        ("0,1\n0.5,2.5\n1.5,0.1\n", {"0": [0.5, 1.5], "1": [2.5, 0.1]}),
        ("land,2020,2021\nA,5,7\nB,6,8\n", {"land": ["A", "B"], "2020": [5, 6], "2021": [7, 8]}),
        ("k,2024-01-31\nA,5\nB,6\n", {"k": ["A", "B"], "2024-01-31": [5, 6]}),
        ("1st,2nd\n5,6\n7,8\n", {"1st": [5, 7], "2nd": [6, 8]}),
        ("1,\n2,3\n4,5\n", {"column_1": [1, 2, 4], "column_2": [None, 3, 5]}),
        ("k,v\na,1\nb,2\nc,3\nd,6\n", {"k": ["a", "b", "c", "d"], "v": [1, 2, 3, 6]}),
        ("k,v\na,1\nb,2\nc,3\nTotal SA,9\n", {"k": [*"abc", "Total SA"], "v": [1, 2, 3, 9]}),
        ("k,v\na,4\nb,2\nc,3\nTotal,5\n", {"k": [*"abc", "Total"], "v": [4, 2, 3, 5]}),
        ("k;v\na;950\nb;200,5\nc;3,5\nTotal;1.154\n", {"k": [*"abc"], "v": [950, 200.5, 3.5]}),
        (
            "k,v,w,x\na,1,5,7\nb,1,6,2\nc,1,7,4\nall done,3,5,3\n",
            {"k": [*"abc", "all done"], "v": [1, 1, 1, 3], "w": [5, 6, 7, 5], "x": [7, 2, 4, 3]},
        ),
        ("x,p\ny,p\nx,q\nx,p\n", {"column_1": [*"xyxx"], "column_2": [*"ppqp"]}),
        ("a,b\nx,p\na,b\ny,q\n", {"a": ["x", "y"], "b": ["p", "q"]}),
        ("Saved,2024-01-31\nRows,2\nx,y\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("id,7\n1,5.5\n2,6.5\n", {"id": [1, 2], "7": [5.5, 6.5]}),
        (",x\n0,5\n1,6\n", {"column_1": [0, 1], "x": [5, 6]}),
        ('"x" "y"\n"r1" 1 2\n"r2" 3 4\n', {"column_1": ["r1", "r2"], "x": [1, 3], "y": [2, 4]}),
        ("a,a,a_2, \n1,2,3,4\n", {"a": [1], "a_3": [2], "a_2": [3], "column_4": [4]}),
        ("a,b\n1,\n2,\n", {"a": [1, 2], "b": [None, None]}),
        ("a,b,c\n1,2\n3,4,5\n6\n", {"a": [1, 3, 6], "b": [2, 4, None], "c": [None, 5, None]}),
        ("a,b\nx,1\ny,2\nz,\n", {"a": ["x", "y", "z"], "b": [1, 2, None]}),
        ("a,b\nx,\ny,2\nz,3\n", {"a": ["x", "y", "z"], "b": [None, 2, 3]}),
        ("a,b\nx,soon\ny,2\nz,3\n", {"a": ["x", "y", "z"], "b": [None, 2, 3]}),
        ("a,b\nTotal,1\nBP,2\nTotal,3\n", {"a": ["Total", "BP", "Total"], "b": [1, 2, 3]}),
        ("a,b\n#1,1\n# 2,2\n#3,\n", {"a": ["#1", "# 2", "#3"], "b": [1, 2, None]}),
        ("a,b\nx,p\ny,q\n", {"a": ["x", "y"], "b": ["p", "q"]}),
        ("a,b\n1,x;y;z\n2,p;q;r\n", {"a": [1, 2], "b": ["x;y;z", "p;q;r"]}),
        ("a;b\n1,5 €;Lee, Ann\n2,5 €;Ray, Bo\n", {"a": [1.5, 2.5], "b": ["Lee, Ann", "Ray, Bo"]}),
        ('a,b\n1,"x\n# y, ""z"""\n2,5" nail\n', {"a": [1, 2], "b": ['x\n# y, "z"', '5" nail']}),
        ('a,b\n1,"say \\"hi\\", ok"\n2,z\n', {"a": [1, 2], "b": ['say "hi", ok', "z"]}),
        ('a,b\n"C:\\",1\nD:\\x,2\n', {"a": ["C:\\", "D:\\x"], "b": [1, 2]}),
        ("a,b\n'x,1\n'y,2\n", {"a": ["'x", "'y"], "b": [1, 2]}),
        ("[id],[x]\n1,2\n", {"[id]": [1], "[x]": [2]}),
        ("a;b\n66,10 €;~7\n4,26 €;~7\n", {"a": [66.1, 4.26], "b": ["~7", "~7"]}),
        ('sep=§\na§b\n1§"x§y"\n2§z\n', {"a": [1, 2], "b": ["x§y", "z"]}),
        ('a, b\n1, "x,  ""y"""\n2, z\n', {"a": [1, 2], "b": ['x,  "y"', "z"]}),
        ('a  b c \n 1 "x  y"\t2\n 3  z 4 \n', {"a": [1, 3], "b": ["x  y", "z"], "c": [2, 4]}),
        ('"Two\nlines"\n\na,b\n1,2\n3,4,,\n5,6\n', {"a": [1, 3, 5], "b": [2, 4, 6]}),
        ('a,b\n1,"x\n""y"""\n2,z\n', {"a": [1, 2], "b": ['x\n"y"', "z"]}),
    ],
)
def test_layouts(tmp_path, content, expected):
    assert values(read(tmp_path, content).frame) == expected


def test_header_row_and_separator_can_be_given(tmp_path):
    content = "a~b\n1~2\n3~4\n"
    assert values(read(tmp_path, content, separator="~", header_row=2).frame) == {
        "1": [3],
        "2": [4],
    }
    assert read(tmp_path, content, separator="~", header_row=0).frame.shape == (3, 2)
    assert read(tmp_path, TABLE.replace(",", "\t"), separator="tab").frame.shape == (3, 3)


def test_quotes_within_a_long_quoted_cell_say_nothing_of_the_dialect(tmp_path):
    """The lines from which the dialect is told end within the second cell."""
    texts = ["a, 'b', c", "\n".join(['said, "so"'] * 300), " indented"]
    rows = "1,{},x\n2,{},y\n".format(*('"' + x.replace('"', '""') + '"' for x in texts[:2]))
    table = read(tmp_path, f"id,text,kind\n{rows}3,{texts[2]},z\n")
    assert table.original["text"].tolist() == texts


@pytest.mark.parametrize("size", [1, 7, 50])
def test_blocks_may_end_inside_quotes(tmp_path, monkeypatch, size):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
    texts = [f'line {at}\n\n9,"x"\r\nend' for at in range(20)]
    rows = "".join(
        '{},"{}"\r\n'.format(at, text.replace('"', '""')) for at, text in enumerate(texts)
    )
    assert values(read(tmp_path, "a,b\r\n" + rows).frame) == {"a": list(range(20)), "b": texts}


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Crème brûlée", "Café crème", "Pâté à l'ancienne"]),
        ("cp1250", ["Łódź", "Kraków", "Świętokrzyskie"]),
        ("cp1251", ["Москва", "Санкт-Петербург", "Новосибирск"]),
        ("cp932", ["東京都", "大阪府のりんご", "北海道のみかん"]),
        ("utf-16", ["Zoë", "東京", "x"]),
        ("utf-16-be", ["a", "b", "c"]),
        ("utf-32", ["Zoë", "b", "c"]),
    ],
)
def test_encodings_are_detected_and_named(tmp_path, encoding, words):
    content = "name;size\n" + "".join(f"{word};{at}\n" for at, word in enumerate(words))
    table = read(tmp_path, content.encode(encoding))
    assert values(table.frame) == {"name": words, "size": [0, 1, 2]}
    assert notes(table) == [f"Read the text as {table.options.encoding}."]


@pytest.mark.parametrize("word", ["Crème", "Zürich", "Málaga", "£"])
def test_an_accent_among_many_numbers(tmp_path, word):
    content = "id;name;amount\n" + "".join(f"{at};{word};{at * 37},25\n" for at in range(200))
    assert read(tmp_path, content.encode("cp1252")).frame["name"][0] == word


@pytest.mark.parametrize("cell", ["£{}", "¥{}", "{} €", "{}°C"])
def test_a_sign_beside_numbers_is_not_taken_for_a_foreign_letter(tmp_path, cell):
    content = "x,price\n" + "".join(f"{at},{cell.format(at * 37)}\n" for at in range(50))
    table = read(tmp_path, content.encode("cp1252"))
    assert table.frame["price"][2] == 74
    assert table.original["price"][2] == cell.format(74)


def test_the_first_accent_may_come_late(tmp_path):
    content = "name,size\n" + "an ordinary row,1\n" * 100_000 + "Café,2\n"
    assert read(tmp_path, content.encode("cp1252")).frame["name"].iloc[-1] == "Café"


def test_a_wrong_encoding_names_the_option(tmp_path):
    with pytest.raises(AmbiguousFile, match="--encoding") as caught:
        read(tmp_path, "a,b\nCafé,1\n".encode("cp1252"), encoding="utf-8")
    assert caught.value.option == "encoding"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE + "Lee, Ann,4,5\n", r"Row 5 .*Lee, Ann.* 4 cells.* 3 columns"),
        ("id,amount\n1,12,5\n2,7,25\n", "Row 2 .*decimal commas"),
        (TABLE + ROWS * 100 + "Lee, Ann,4,5\n", "Row 305 "),
        (TABLE + "Dee,4", "cut short"),
        (TABLE + 'Dee,4,"5\nEve,5,6\n', "never closed"),
        (TABLE + '"Dee,4,5\n"Eve",5,6\nFay,6,7\n', "never closed"),
        ((TABLE + "Zoë,4,5\nZoë").encode()[:-1], "cut short"),
        (HEADER, "no rows"),
        ("<!DOCTYPE html>\n<p>Sign in</p>\n", "HTML"),
    ],
)
def test_broken_files_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "option",
    [
        {"separator": ";;"},
        {"decimal": ";"},
        {"header_row": -1},
        {"header_row": 9},
        {"encoding": "x"},
    ],
)
def test_bad_options_are_refused(tmp_path, option):
    with pytest.raises(InputError):
        read(tmp_path, TABLE, **option)


def test_preview_shows_rows_as_they_stand(tmp_path):
    path = saved(tmp_path, "Title\n\na;b\n1.234;Café\n".encode("cp1252"))
    assert preview(path) == [["Title"], [], ["a", "b"], ["1.234", "Café"]]
    assert preview(path, ReadOptions(encoding="utf-8", separator=","))[3] == ["1.234;Caf\ufffd"]


def test_a_quoted_cell_that_ends_in_a_separator_is_no_sign_of_padding(tmp_path):
    table = read(tmp_path, 'n,text\n1,"late, "\n2, kept\n')
    assert table.original["text"].tolist() == ["late, ", " kept"]
