"""Random tables, written in random dialects, read back the same, whole and in chunks."""

import csv
import datetime as dt
import gzip
import io
import random

import pandas as pd
import pytest

from outlier_app.export.writing import export_frame, write_table
from outlier_app.read.percentages import percentage_forms
from outlier_app.read.reading import read_chunks, read_file
from tests.read.files import saved, values

WORDS = ["north", "Café crème", "a, b", "x; y", 'say "hi"', "two\nlines", "O'Neil", "NA", "p|q"]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]


def number_column(rng, rows, mark):
    group = rng.choice(["", " ", "\u00a0", "'", "," if mark == "." else "."])
    pattern = rng.choice(["{}", "{}", "{} €", "${}", "{}%"])
    negative = rng.choice(["-{}", "({})", "{}-"])
    numbers = [round(rng.gauss(0, 10 ** rng.randint(0, 6)), 2) for _ in range(rows)]

    def spell(number):
        text = pattern.format(f"{abs(number):,.2f}".translate({44: group, 46: mark}))
        return negative.format(text) if number < 0 else text

    return numbers, list(map(spell, numbers))


def float_column(rng, rows, mark):
    numbers = [rng.gauss(0, 1) * 10.0 ** rng.randint(-8, 8) for _ in range(rows)]
    return numbers, [repr(number).replace(".", mark) for number in numbers]


def integer_column(rng, rows, _):
    numbers = [rng.randint(-50, 1500) for _ in range(rows)]
    return numbers, list(map(str, numbers))


def date_column(rng, rows, _):
    # The first date, a 25th, tells the day from the month.
    days = [0, *(rng.randint(-4000, 4000) for _ in range(rows - 1))]
    dates = [dt.datetime(2020, 3, 25) + dt.timedelta(day) for day in days]
    spelling = rng.choice(DATE_FORMATS)
    return dates, [date.strftime(spelling) for date in dates]


def word_column(rng, rows, _):
    words = ["south", *rng.choices(WORDS, k=rows - 1)]
    return words, words


def code_column(rng, rows, _):
    codes = [f"{rng.randint(0, 9999 if at == 0 else 99999):05}" for at in range(rows)]
    return codes, codes


def random_file(seed):
    """A file's bytes and columns. 24 seeds cover separators, encodings and decimal marks."""
    rng = random.Random(seed)
    rows, mark = rng.choice([4, 9, 40, 250]), ".,"[seed // 12 % 2]
    others = [number_column, float_column, integer_column, date_column, word_column, code_column]
    makers = [rng.choice(others[:3]), *rng.choices(others, k=rng.randint(1, 6))]
    rng.shuffle(makers)
    expected, cells = zip(*(make(rng, rows, mark) for make in makers), strict=True)
    expected, cells = [list(column) for column in expected], [list(column) for column in cells]
    for row in rng.sample(range(1, rows), rows // 8):
        at = rng.randrange(len(makers))
        expected[at][row], cells[at][row] = None, ""

    headed = rng.random() < 0.85
    stem = rng.choice(["field", "net value ", "size, m "]) if headed else "column_"
    names = [f"{stem}{at + 1}" for at in range(len(makers))]
    lines = [list(row) for row in zip(*cells, strict=True)]
    if rng.random() < 0.2:
        lines.insert(rng.randrange(1, rows), rng.choice([[], [""] * len(names)]))
    if headed:
        titles = rng.choice([[], [], [["Monthly report"]], [["Sales, by shop"], []]])
        lines = [*titles, names, *lines]
    if rng.random() < 0.15:
        lines = [[*line, ""] for line in lines]

    text = io.StringIO()
    csv.writer(
        text,
        delimiter=",;\t|"[seed % 4],
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(lines)
    content = text.getvalue().encode(["utf-8", "utf-8-sig", "utf-16"][seed % 3])
    content = gzip.compress(content) if rng.random() < 0.2 else content
    return content, dict(zip(names, expected, strict=True))


@pytest.mark.parametrize("seed", range(24))
def test_files_chunks_and_exports_hold_the_same_values(tmp_path, seed):
    content, expected = random_file(seed)
    path = saved(tmp_path, content)
    table = read_file(path)
    assert values(table.frame) == expected
    chunks = [chunk.frame for chunk in read_chunks(path, rows=60)]
    assert all(chunk.dtypes.equals(table.frame.dtypes) for chunk in chunks)
    assert values(pd.concat(chunks)) == expected

    added = pd.DataFrame({"outlier_score": [0.125] * len(table)})
    for kind in ("csv", "xlsx", "parquet"):
        write_table(export_frame(table, added, kind), tmp_path / f"out.{kind}")
        back = read_file(tmp_path / f"out.{kind}").frame
        for name in percentage_forms(table, expected) if kind == "xlsx" else ():
            back[name] = (back[name] * 100).round(2)  # a workbook holds 12% as 0.12
        assert values(back) == expected | values(added)
