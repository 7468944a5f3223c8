"""The loops over text, against plain Python. Lengths lie around those of a vector register."""

import csv
import io
import random
import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from outlier_app.export.csv import csv_lines
from outlier_app.kernels.texts import follow_quotes
from outlier_app.read.values.cells import empty_as_null
from outlier_app.read.values.numbers import number_forms, read_numbers
from outlier_app.read.values.shapes import Shapes
from outlier_app.read.values.texts import TEXT, composed, encoded

LENGTHS = 0, 1, 2, 3, 31, 32, 33, 64, 65, 100


def texts(alphabet, count, seed=0):
    draw = random.Random(seed)
    return ["".join(draw.choices(alphabet, k=draw.choice(LENGTHS))) for _ in range(count)]


def shape(text):
    first = re.search("[0-9]", text)
    kept = first.end() if first and first[0] == "0" else 0
    return text[:kept] + re.sub("[0-9]", "9", text[kept:])


@pytest.mark.parametrize("as_shapes", [False, True])
def test_texts_are_numbered_in_the_order_of_their_first_cells(as_shapes):
    # Also texts that differ only in their last byte, or in how many NULs end them.
    cells = texts("01/:é\0", 1500) + [f"{'a' * size}{end}" for size in LENGTHS for end in "07\0"]
    cells = random.Random(1).choices([*cells, None], k=6000)
    column = pa.array(cells, TEXT)
    distinct, index, counts = encoded([column[:777], column[:0], column[777:]], as_shapes)
    expected = [shape(cell or "") if as_shapes else cell or "" for cell in cells]
    assert distinct.take(index).to_pylist() == expected
    assert list(zip(distinct.to_pylist(), counts, strict=True)) == list(Counter(expected).items())


def test_a_null_that_still_has_bytes_is_empty():
    _, offsets, data = pa.array(["ab", "cd", "", "e"], TEXT).buffers()
    cells = pa.Array.from_buffers(TEXT, 4, [pa.py_buffer(bytes([0b1101])), offsets, data])
    assert encoded([cells])[0].to_pylist() == ["ab", "", "e"]
    assert empty_as_null(pa.chunked_array([cells[1:]])).to_pylist() == [None, None, "e"]
    frame = pd.DataFrame({"text": pd.array(cells, "str")})
    assert b"".join(csv_lines(frame, guarded=False)) == b"ab\n\n\ne\n"


def test_amounts_are_rounded_as_python_rounds_them():
    draw, plain = random.Random(2), []
    for _ in range(3000):
        whole, places = draw.randrange(10 ** draw.randint(1, 12)), draw.randint(1, 9)
        plain.append(f"{draw.choice('-+')}{whole:_}.{draw.randrange(10**places):0{places}}")
    cells = [f"{text} €".replace(".", ",").replace("_", ".") for text in plain]
    shapes = Shapes.of(pa.array(cells, TEXT))
    assert read_numbers(shapes, number_forms(shapes), ",").tolist() == list(map(float, plain))


def test_quotes_are_followed_from_register_to_register():
    draw, verdicts = random.Random(3), Counter()
    cell = r'(?:"(?:[^"]|"")*"|[^";\r\n]*)'
    for _ in range(2000):
        cells = texts('aaab";\n\r', 4, draw.random())
        text = "".join('"' + x.replace('"', '""') + '"' + draw.choice(";\n") for x in cells)
        at = draw.randrange(len(text))
        text = (text[:at] + draw.choice(["", "a", '"']) + text[at:])[: draw.randint(1, 200)]
        outside = (x.end() for x in re.finditer("[\r\n]", text))
        end = max((at for at in outside if text.count('"', 0, at) % 2 == 0), default=0)
        regular = bool(
            re.fullmatch(rf"(?:{cell}[;\r\n])*{cell}", text + '"' * (text.count('"') % 2))
        )
        assert follow_quotes(np.frombuffer(text.encode(), np.uint8), *b'";') == (end, regular), text
        verdicts[regular] += 1
    assert min(verdicts[True], verdicts[False]) > 100


@pytest.mark.parametrize("alphabet", ['"', "abc" * 30 + ',"\r\né'])
def test_lines_are_those_of_pythons_writer(alphabet):
    columns = [texts(alphabet, 300, seed) for seed in range(3)]
    frame = pd.DataFrame({"a": columns[0], "n": range(300), "b": columns[1], "c": columns[2]})
    expected = []
    for row in frame.itertuples(index=False):
        csv.writer(line := io.StringIO()).writerow(row)
        expected.append(line.getvalue().removesuffix("\r\n") + "\n")
    assert b"".join(csv_lines(frame, guarded=False)).decode() == "".join(expected)


def test_every_character_that_can_be_composed_is():
    characters = (chr(code) for code in range(0x1F000) if not 0xAC40 < code < 0xE000)
    changing = [x for x in characters if unicodedata.normalize("NFD", x) != x]
    cells = ["plain ’", *changing, *(unicodedata.normalize("NFD", x) for x in changing)]
    expected = [unicodedata.normalize("NFC", cell) for cell in cells]
    assert composed(pa.array(cells, TEXT)).to_pylist() == expected
