"""Numbers, dates and text, however they are spelt."""

import pickle

import numpy as np
import pandas as pd
import pytest

from outlier_app.read.reading import AmbiguousFile, read_file
from tests.read.files import notes, read, saved, values

LAST_OF_JANUARY = [
    *("2024-01-31", "2024/1/31", "2024.01.31", "20240131", "2024-Jan-31", "2024年1月31日"),
    *("31/01/2024", "1/31/2024", "31-01-24", "31.01.2024", "31.1.2024", "31.01.24"),
    *("31 Jan 2024", "31-JAN-24", "31jan2024", "January 31st, 2024", "Wed, 31 Jan 2024"),
    *("31. Januar 2024", "31 janv. 2024", "31 de enero de 2024", "Wednesday, January 31, 2024"),
]


def column(folder, cells, separator=",", **options):
    lines = [f"row{separator}x", *(f'{at}{separator}"{cell}"' for at, cell in enumerate(cells))]
    return read(folder, "\n".join(lines) + "\n", **options)


def test_decimal_commas_beside_thousands_points(tmp_path):
    table = read(tmp_path, "id;amount\n1;12,5\n2;1.234,5\n3;7,25\n")
    assert values(table.frame) == {"id": [1, 2, 3], "amount": [12.5, 1234.5, 7.25]}
    assert "Read numbers with a decimal comma." in notes(table)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12,345,678", "7"], [1234.5, 12345678, 7]),
        (["1 234,5", "1\u00a0000\u00a0023", "1\u202f234"], [1234.5, 1000023, 1234]),
        (["1'234.50", "CHF 12’000.-", "3"], [1234.5, 12000, 3]),
        (["1,23,456.5", "₹12,34,567", "2"], [123456.5, 1234567, 2]),
        (["−1.5", "–2", "+3"], [-1.5, -2, 3]),
        (["(1,200.50)", "($3)", "$(4)", "5.5-"], [-1200.5, -3, -4, -5.5]),
        (["-$5", "$-6", "US$ 7.10", "$.5"], [-5, -6, 7.1, 0.5]),
        (["12,50 €", "-3 €", "€ 4,-", "kr. 1.234,5"], [12.5, -3, 4, 1234.5]),
        (["$1,200.50", " $-   ", "-   €", "$(5.00)"], [1200.5, 0, 0, -5]),
        (["12%", "7.5 %", "-1%"], [12, 7.5, -1]),
        (["12 kg", "7.5kg", "3"], [12, 7.5, 3]),
        (["21.5 °C", "-3 °C", "0 °C"], [21.5, -3, 0]),
        (["85 m²", "60 m²"], [85, 60]),
        (["1,5E+03", "2,5e-1", "3"], [1500, 0.25, 3]),
        (["１２．５", " 3 ", "\u00a04"], [12.5, 3, 4]),
        (["12.5", "7,25", "3"], [12.5, 7.25, 3]),
        (["inf", "-Infinity", "1,5"], [np.inf, -np.inf, 1.5]),
        (["1", "NA", "n/a", "-", "?", "#N/A", "", "NULL"], [1] + [None] * 7),
        (["08", "09", "10"], [8, 9, 10]),
        (["1", "2", "1" + "0" * 39], [1, 2, 1e39]),
    ],
)
def test_number_spellings(tmp_path, cells, expected):
    table = column(tmp_path, cells)
    assert values(table.frame)["x"] == expected
    assert not any("missing" in note for note in notes(table))


@pytest.mark.parametrize(
    "cells",
    [
        ["00123", "04567", "98765"],
        ["007", "12", "123456"],
        ["12345678901234567890", "12345678901234567891"],
        ["9007199254740993", "9007199254740995"],
        ["+442079460958", "+15551234567"],
        ["NA", "None", "DE"],
        ["12A", "14B", "3C"],
        ["1st", "2nd", "4th"],
        ["5 kg", "300 g", "2 t"],
        ["10.0.0.1", "10.0.0.2", "192.168.1.1"],
        ["1.2.10", "1.3.11", "2.1.12"],
        ["0x1F", "0x20"],
        ["1234-05", "1234-06"],
        ["=1+1", "<b>x</b>"],
    ],
)
def test_text_stays_text(tmp_path, cells):
    assert values(column(tmp_path, cells).frame)["x"] == cells


def test_equal_looking_text_is_equal(tmp_path):
    table = column(tmp_path, ["Café", " Cafe\u0301 ", "  ", "N/A"])
    assert values(table.frame)["x"] == ["Café", "Café", None, None]
    assert table.original["x"][1] == " Cafe\u0301 "


def test_booleans_in_any_case(tmp_path):
    assert values(column(tmp_path, ["TRUE", "false", "True"]).frame)["x"] == [True, False, True]
    assert values(column(tmp_path, ["TRUE", "", "false"]).frame)["x"] == [True, None, False]


def test_a_stray_word_is_a_gap_with_a_note(tmp_path):
    table = column(tmp_path, ["1.5", "pending", "2", "3", "5 k", "4"])
    assert values(table.frame)["x"] == [1.5, None, 2, 3, None, 4]
    assert notes(table) == [
        "In x, 2 cells are not a number ('pending', '5 k'): treated as missing."
    ]


@pytest.mark.parametrize("mark", ".,")
def test_floats_are_read_exactly(tmp_path, mark):
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=2000) * 10.0 ** rng.integers(-30, 30, 2000)).tolist()
    table = column(tmp_path, [repr(number).replace(".", mark) for number in numbers], ";")
    assert table.frame["x"].tolist() == numbers


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b\n1.234;12,5\n950;3\n", [1234, 950]),
        ("a;b\n1,234;12.5\n950;3\n", [1234, 950]),
        ("a;b\n1,234;x\n0,950;y\n", [1.234, 0.95]),
        ("a,b\n1.234,x\n950,y\n", [1.234, 950]),
        ('a,b\n"1,234",x\n950,y\n', [1234, 950]),
        ("a\tb\n1.234\tx\n9.500\ty\n", [1.234, 9.5]),
        ("a\tb\n$1,234\tx\n$950\ty\n", [1234, 950]),
        ('a,b,outlier_score\n1.234,"12,5",0.5\n950,3,0.25\n', [1234, 950]),
    ],
)
def test_the_rest_of_the_file_settles_the_decimal_mark(tmp_path, content, expected):
    assert read(tmp_path, content).frame["a"].tolist() == expected


@pytest.mark.parametrize("separator", ";\t")
def test_an_ambiguous_number_asks_for_the_decimal_mark(tmp_path, separator):
    with pytest.raises(AmbiguousFile, match=r"'x', 1\.234 .*--decimal") as caught:
        column(tmp_path, ["1.234", "950"], separator)
    sent = pickle.loads(pickle.dumps(caught.value))
    assert (sent.option, str(sent)) == ("decimal", str(caught.value))
    for mark, first in ((",", 1234), (".", 1.234)):
        assert column(tmp_path, ["1.234", "950"], separator, decimal=mark).frame["x"][0] == first


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024-01-31 14:05", "2024-01-31 14:05"),
        ("2024-01-31T14:05:06.789", "2024-01-31 14:05:06.789"),
        ("2024-01-31T14:05:06.123456789Z", "2024-01-31 14:05:06.123456"),
        ("2024-01-31 14:05:06+05:30", "2024-01-31 08:35:06"),
        ("2024-01-31 14:05:06 -0800", "2024-01-31 22:05:06"),
        ("1/31/2024 2:05 PM", "2024-01-31 14:05"),
        ("1/31/2024 12:05:00 AM", "2024-01-31 00:05"),
        ("Wed Jan 31 14:05:06 UTC 2024", "2024-01-31 14:05:06"),
        ("3 août 1999", "1999-08-03"),
        ("31/12/99", "1999-12-31"),
        ("2024-03", "2024-03-01"),
        ("Mar 2024", "2024-03-01"),
        ("01.02.2024", "2024-02-01"),
    ],
)
def test_date_spellings(tmp_path, cell, expected):
    assert values(column(tmp_path, [cell, "", cell]).frame)["x"] == [
        pd.Timestamp(expected),
        None,
        pd.Timestamp(expected),
    ]


def test_each_spelling_of_a_day_is_recognised(tmp_path):
    for cell in LAST_OF_JANUARY:
        assert column(tmp_path, [cell, cell]).frame["x"][0] == pd.Timestamp("2024-01-31"), cell


def test_an_impossible_date_is_a_gap_with_a_note(tmp_path):
    table = column(tmp_path, ["2024-02-29", "2023-02-29", "3 Mar 2024"])
    assert table.frame["x"].isna().tolist() == [False, True, False]
    assert "'2023-02-29'" in notes(table)[0]


def test_another_date_settles_the_order(tmp_path):
    assert column(tmp_path, ["01/02/2024", "25/02/2024"]).frame["x"][0].month == 2
    assert read(tmp_path, "a,b\n01/02/2024,02/25/2024\n").frame["a"][0].month == 1


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["25/01/2024", "01/25/2024"]])
def test_ambiguous_dates_ask_for_the_order(tmp_path, cells):
    with pytest.raises(AmbiguousFile, match="--date-order") as caught:
        column(tmp_path, cells)
    assert caught.value.option == "date_order"


def test_the_date_order_can_be_given(tmp_path):
    assert column(tmp_path, ["01/02/2024"], date_order="mdy").frame["x"][0].month == 1
    assert column(tmp_path, ["01/02/2024"], date_order="dmy").frame["x"][0].month == 2


def test_kinds_pin_how_columns_are_read(tmp_path):
    path = saved(tmp_path, "a,b,c,d\n007,12,45322,TRUE\n008,13,45323.5,false\n")
    kinds = {"a": "number", "b": "text", "c": "date", "d": "text", "absent": "date"}
    assert values(read_file(path, kinds=kinds).frame) == {
        "a": [7, 8],
        "b": ["12", "13"],
        "c": [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01 12:00")],
        "d": ["True", "False"],
    }


def test_long_cells_among_repeated_numbers_keep_their_meaning(tmp_path):
    prose, formula = "see note 12 " * 20, "=SUM(" + "A1+" * 50 + "A2)"
    cells = ["$5", "$7"] * 200 + ["0." + "3" * 150, prose, "$5", formula, prose]
    table = read(tmp_path, "n,x\n" + "".join(f"{at},{x}\n" for at, x in enumerate(cells)))
    assert values(table.frame)["x"][398:] == [5, 7, 1 / 3, None, 5, None, None]
    assert table.unparsed["x"].tolist() == [401, 403, 404]
