"""Reading a part at a time."""

import pandas as pd
import pytest

from outlier_app.read import limits
from outlier_app.read.reading import read_chunks, read_file
from tests.read.files import saved


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("01/02/2024", "02/25/2024"),
        ("1.234", "12,5"),
        ("12345", "01234"),
        ("7", "7.5"),
        ("7", "soon"),
        ("", "north"),
        ("true", ""),
        ("20240131", "5"),
    ],
)
def test_the_last_row_counts_for_the_first_chunk(tmp_path, early, late):
    path = saved(tmp_path, "n;x\n" + f"1;{early}\n" * 300 + f"2;{late}\nTotal;\n")
    chunks = [chunk.frame for chunk in read_chunks(path, rows=100)]
    whole = read_file(path).frame
    assert [len(chunk) for chunk in chunks] == [100, 100, 101]
    assert all(chunk.dtypes.equals(whole.dtypes) for chunk in chunks)
    pd.testing.assert_frame_equal(pd.concat(chunks, ignore_index=True), whole)


@pytest.mark.parametrize(("last", "rows"), [(",45150", 300), ("All,45150", 300), (",45000", 301)])
def test_a_closing_sum_is_known_across_chunks(tmp_path, last, rows):
    path = saved(tmp_path, "k,x\n" + "".join(f"a,{x}\n" for x in range(1, 301)) + last + "\n")
    assert sum(map(len, read_chunks(path, rows=100))) == len(read_file(path)) == rows


@pytest.mark.parametrize("write", ["to_csv", "to_parquet"])
def test_the_limits_do_not_bind(tmp_path, monkeypatch, write):
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    getattr(pd.DataFrame({"x": range(250)}), write)(tmp_path / "data", index=False)
    chunks = list(read_chunks(tmp_path / "data", rows=100, kinds={"x": "text"}))
    assert [len(chunk) for chunk in chunks] == [100, 100, 50]
    assert [x for chunk in chunks for x in chunk.frame["x"]] == [str(x) for x in range(250)]


def test_a_file_without_rows_has_no_chunks(tmp_path):
    assert list(read_chunks(saved(tmp_path, "a,b\n"))) == []
