"""Reading a part at a time."""

from itertools import accumulate

import pandas as pd
import pytest

from outlier_app.errors import InputError
from outlier_app.read import limits
from outlier_app.read.changes import version_of
from outlier_app.read.formats import delimited
from outlier_app.read.reading import read_chunks, read_file
from outlier_app.read.splitting import ChunkTask, split_file
from outlier_app.settings import ReadOptions
from tests.read.files import elsewhere, saved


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


def assert_split_alike(path, rows, **options):
    expected = list(read_chunks(path, ReadOptions(**options), rows))
    tasks = split_file(path, ReadOptions(**options), elsewhere, rows=rows)
    found = list(elsewhere(ChunkTask.table, tasks))
    assert [x.rows_before for x in found] == [0, *accumulate(map(len, expected[:-1]))]
    for one, other in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(one.frame, other.frame)
        pd.testing.assert_frame_equal(one.original, other.original)
        assert (one.notes, one.set_aside) == (other.notes, other.set_aside)
    return pd.concat([each.frame for each in found], ignore_index=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "shift_jis", "iso2022_jp"])
@pytest.mark.parametrize(("count", "end"), [(100, "\n"), (110, "\r\n"), (111, "\r")])
def test_a_split_text_file_gives_the_same_chunks(tmp_path, monkeypatch, encoding, count, end):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 333)
    texts = [f'東京{end}{n},"x"{end}' * (n % 3) + "終" for n in range(count)]
    lines = ['{},"{}",01/02/2024'.format(n, x.replace('"', '""')) for n, x in enumerate(texts)]
    lines[-1] = lines[-1].replace("01/02", "01/31")
    path = saved(tmp_path, end.join(["Report", "n,text,day", *lines]).encode(encoding))
    frame = assert_split_alike(path, 30, encoding=encoding)
    assert (frame["text"].tolist(), frame["day"][0]) == (texts, pd.Timestamp("2024-01-02"))


@pytest.mark.parametrize(("last", "rows"), [(",45150", 300), (",45000", 301), (",\n" * 200, 300)])
def test_a_split_file_knows_its_closing_sum(tmp_path, last, rows):
    body = "k,x\n" + "".join(f"a,{x}\n" for x in range(1, 301))
    for padding in ("", ",\n" * 30):  # the second leaves the sum alone in its chunk
        path = saved(tmp_path, f"{body}{last}\n{padding}")
        assert len(assert_split_alike(path, 100)) == rows


@pytest.mark.parametrize("group", [7, 50, 120, 250])
def test_a_split_parquet_file_gives_the_same_chunks(tmp_path, group):
    frame = pd.DataFrame({"x": range(250), "kind": pd.Categorical(["a", "b"] * 125)})
    frame.rename_axis("n").to_parquet(path := tmp_path / "data.parquet", row_group_size=group)
    found = assert_split_alike(path, 50)
    assert found["x"].tolist() == found["n"].tolist() == list(range(250))


def test_packed_files_and_huge_row_groups_are_not_split(tmp_path):
    frame = pd.DataFrame({"x": range(250)})
    frame.to_csv(tmp_path / "data.csv.gz")
    frame.to_parquet(tmp_path / "data.parquet")
    assert [split_file(x, ReadOptions(), map, rows=10) for x in tmp_path.iterdir()] == [[], []]


def test_a_task_refuses_a_file_that_has_changed(tmp_path):
    path = saved(tmp_path, "x\n" + "1\n" * 99)
    tasks = split_file(path, ReadOptions(), map, version=version_of(path), rows=30)
    path.write_text("x\n" + "22\n" * 99)
    with pytest.raises(InputError, match="changed while"):
        tasks[1].table()
