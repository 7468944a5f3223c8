"""An export loses nothing of the user's, and reads back as the original."""

import codecs
import io

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.cli import run
from outlier_app.export.writing import export_frame, write_pipe, write_table
from outlier_app.read.reading import read_chunks, read_file
from outlier_app.read.sources import load_table
from outlier_app.store.marks import Mark
from tests.read.files import read, saved, values

ADDED = ["outlier_score", "outlier_rank", "outlier_flag", "outlier_reason"]
SIZES = pd.DataFrame({"size": np.random.default_rng(0).normal(50, 5, 12).round(1)})


def scored(data, **settings):
    return oa.analyze(data, "mahalanobis", **settings)


def export(table, path):
    added = pd.DataFrame(dict.fromkeys(ADDED, range(len(table))))
    write_table(export_frame(table, added, path.suffix[1:]), path)
    return path


@pytest.mark.parametrize(
    "own",
    [
        {"outlier_note": "asked the lab", "outlier_type": "typo"},
        {"outlier_flag": 7, "outlier_note": "asked the lab", "outlier_mark": "x"},
        {"outlier_score": 0.25, "outlier_flag": 1},
        {"outlier_score": 0.25, "outlier_flag": "maybe", "outlier_reason": "drift"},
        {"outlier_flag": 1, "outlier_flag_original": 2, "outlier_rank 2023": 3},
    ],
)
def test_own_columns_are_kept_however_often_the_export_is_scored(own):
    first = scored(SIZES.assign(**own))
    once = first.to_frame()
    assert once.iloc[0, 1:-4].tolist() == list(own.values())
    assert list(once)[-4:] == ADDED
    assert once["outlier_flag"].tolist() == first.flags.tolist()
    assert first.scores.tolist() == scored(SIZES).scores.tolist()
    pd.testing.assert_frame_equal(scored(once).to_frame(), once)


def test_the_terminal_says_where_an_own_column_went(tmp_path, capsys):
    SIZES.assign(outlier_flag="mine").to_csv(source := tmp_path / "in.csv", index=False)
    for more in ([], ["--fit-rows", "10"]):
        assert run(["score", str(source), "-d", "mahalanobis", *more]) == 0
        out, err = capsys.readouterr()
        assert set(pd.read_csv(io.StringIO(out))["outlier_flag_original"]) == {"mine"}
        assert "An export keeps your own outlier_flag as outlier_flag_original." in err


def test_an_own_column_is_scored_if_it_is_given_a_role():
    frame = SIZES.assign(outlier_distance=[90, *range(11)])
    assert scored(frame, roles={"outlier_distance": "number"}).ranks[0] == 1


def test_a_comparisons_columns_are_replaced():
    ranks = {"outlier_consensus": 0.5, "outlier_rank LOF": 1, "outlier_flag LOF": 0}
    assert list(scored(SIZES.assign(**ranks)).to_frame()) == ["size", *ADDED]


def test_marks_and_notes_outlast_a_second_scoring():
    marked = scored(SIZES).refine({2: Mark(True, "seen twice"), 3: False}).to_frame()
    assert scored(marked).to_frame()["outlier_note"][2] == "seen twice"
    again = scored(marked).refine({3: Mark(True, "after all")}).to_frame()
    assert list(again) == list(marked)
    assert again["outlier_note"][1:4].tolist() == ["", "seen twice", "after all"]
    assert again["outlier_mark"][2] == again["outlier_mark"][3] != marked["outlier_mark"][3]


def test_a_csv_export_reads_back_as_the_original(tmp_path):
    texts = ["+44 20 7946 0958", "=1+1", "'=1+1", "''@x", "'-5", "-5", "'t Hooft", "'so'", "@ann"]
    original = pd.DataFrame({"=a": texts, "'=b": texts, "c": [*texts[1:], "=\n1"]})
    path = export(load_table(original), tmp_path / "out.csv")
    assert "\n'+44 20 7946 0958,'+44 20 7946 0958,'=1+1," in path.read_text()
    for table in (read_file(path), next(read_chunks(path))):
        assert values(table.frame.iloc[:, :3]) == values(original)
        assert export(table, tmp_path / "again.csv").read_bytes() == path.read_bytes()


def test_apostrophes_in_other_files_stay(tmp_path):
    assert values(read(tmp_path, "a,b\n'=x,'+y\n'=z,'+w\n").frame)["a"] == ["'=x", "'=z"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("more", [[], ["--fit-rows", "10"], ["--fit-rows", "10", "--flagged-only"]])
def test_a_byte_order_mark_is_kept(tmp_path, encoding, more):
    source = saved(tmp_path, SIZES.assign(café="é").to_csv(index=False).encode(encoding))
    out = tmp_path / "out.csv"
    assert run(["score", str(source), "-d", "mahalanobis", "-o", str(out), *more]) == 0
    mark = codecs.BOM_UTF8 * (encoding != "utf-8")
    assert out.read_bytes().startswith(mark + "size,café,outlier_score".encode())


def test_a_pipe_gets_no_byte_order_mark(tmp_path):
    table, stream = read(tmp_path, "\ufeffx\n1\n"), io.BytesIO()
    write_pipe([export_frame(table, pd.DataFrame(index=[0]), "csv")], stream)
    assert stream.getvalue() == b"x\n1\n"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("order", ["dmy", "mdy"])
def test_an_export_reads_back_without_the_date_order(tmp_path, suffix, order):
    content = (
        "a,b,c\n03/04/2025,Tue 1/2/68 9:30 PM +02:00,01.02.2024\n05/06/2025,soon,03.04.2024\n"
        "07/08/2025,3/4/99 8:15 AM +02:00,05.06.2024\n"
    )
    table = read(tmp_path, content, date_order=order)
    again = read_file(export(table, tmp_path / f"out.{suffix}"))
    assert values(again.frame[["a", "b", "c"]]) == values(table.frame)


def test_dates_that_show_their_order_keep_their_spelling(tmp_path):
    table = read(tmp_path, "a,b\n03/04/2025,1\n25/06/2025,2\n", date_order="dmy")
    assert "03/04/2025" in export(table, tmp_path / "out.csv").read_text()


@pytest.mark.parametrize("row", [0, 1])
def test_a_few_rows_of_a_file_with_decimal_commas_read_back_right(tmp_path, row):
    table = read(tmp_path, "n;amount\n1;1.234\n2;1,234\n3;1.234,5\n4;7,25\n")
    added = pd.DataFrame(dict.fromkeys(ADDED, range(len(table))))
    write_table(export_frame(table, added, "csv", np.array([row])), path := tmp_path / "few.csv")
    assert values(read_file(path).frame)["amount"] == [[1234], [1.234]][row]
