"""DataFrames, arrays and names, as tables."""

import pickle

import numpy as np
import pandas as pd
import pytest

from outlier_app.errors import InputError
from outlier_app.read.reading import read_table
from outlier_app.read.sources import load_table
from tests.read.files import saved, values


def test_a_frames_text_is_read_like_a_files():
    frame = pd.DataFrame(
        {
            "amount": ["1,234.5", "7", "soon", "8"],
            "day": ["25/01/2024", None, "01/02/2024", "02/02/2024"],
            "mixed": [1.234, "2,5", None, 3],
            "grade": pd.Categorical([1, 2, None, 1]),
            "count": pd.array([1, None, 3, 4], "Int64"),
        },
        index=list("abca"),
    )
    table = load_table(frame)
    assert values(table.frame.drop(columns="day")) == {
        "amount": [1234.5, 7, None, 8],
        "mixed": [1.234, 2.5, None, 3],
        "grade": ["1", "2", None, "1"],
        "count": [1, None, 3, 4],
    }
    assert table.frame["day"][2] == pd.Timestamp("2024-02-01")
    pd.testing.assert_frame_equal(table.original, frame)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([0, 1], ["0", "1"]),
        ([1, "1"], ["1", "1_2"]),
        (["", " x\n y "], ["column_1", "x y"]),
        (pd.MultiIndex.from_tuples([("a", "min"), ("a", "")]), ["a min", "a"]),
    ],
)
def test_labels_become_unique_text(labels, names):
    assert list(load_table(pd.DataFrame([[1.0, 2.0]], columns=labels)).frame) == names


def test_later_edits_do_not_reach_the_table():
    frame, array = pd.DataFrame({"x": [1.0, 2.0], "n": [1, 2]}), np.ones((2, 1))
    tables = load_table(frame), load_table(array)
    frame.iloc[0, :], array[0] = 9, 9
    assert tables[0].frame.iloc[0].tolist() == tables[0].original.iloc[0].tolist() == [1, 1]
    assert tables[1].frame["x1"][0] == 1


@pytest.mark.parametrize(
    "source",
    [
        pd.Series([1, 2], name="x"),
        {"x": [1, 2]},
        [{"x": 1}, {"x": 2}],
        np.array([(1,), (2,)], dtype=[("x", int)]),
    ],
)
def test_other_named_data(source):
    assert values(load_table(source).frame) == {"x": [1, 2]}


def test_an_arrays_columns_are_numbers():
    table = load_table(np.ma.masked_equal([[1, 2], [3, -9]], -9))
    assert values(table.frame) == {"x1": [1, 3], "x2": [2, None]}
    assert table.roles == {"x1": "number", "x2": "number"}


@pytest.mark.parametrize("source", [None, 3, [[1], [1, 2]], [["a"]], np.ones((2, 2, 2)), [[1j]]])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(InputError, match="must be a DataFrame"):
        load_table(source)


def test_a_file_wins_over_a_dataset_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(load_table("stars")) == 47
    saved(tmp_path, "x\n1\n", "stars")
    assert len(load_table("stars")) == 1
    with pytest.raises(InputError, match="did you mean smiley"):
        load_table("smily")


def test_read_table_passes_its_notes_on(tmp_path):
    frame = read_table(saved(tmp_path, "x;y\n1,5;a\n?!;b\n2;c\n"))
    assert load_table(frame).notes == load_table(tmp_path / "data.csv").notes != ()


def test_the_fingerprint_of_a_known_file_never_changes(tmp_path):
    """Marks are stored under it, so a change here or in pandas' hash would orphan them."""
    rows = "007,2024-01-31,Zoë,1.5,3,true\n008,,north,,4,false\n"
    path = saved(tmp_path, "id,day,region,amount,days,paid\n" + rows)
    assert load_table(path).fingerprint == "9cfb88b13678843d5b2da5f5c1fc16df"


def test_equal_values_have_one_fingerprint_also_after_pickling(tmp_path):
    clean = load_table(saved(tmp_path, "x,y\n1.5,a\n2,b\n"))
    messy = load_table(saved(tmp_path, "Title\nx;y\n1,5; a\n2;b\n"))
    other = load_table(saved(tmp_path, "x,y\n1.5,a\n2,c\n"))
    assert pickle.loads(pickle.dumps(messy)).fingerprint == clean.fingerprint != other.fingerprint
