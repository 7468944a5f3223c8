import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

from outlier_app.batch import parts as parts_module
from outlier_app.batch import scoring
from outlier_app.batch.folder import plan_outputs, score_into_folder
from outlier_app.batch.sampling import draw_sample
from outlier_app.batch.scoring import Outcome
from outlier_app.batch.stream import Stream
from outlier_app.errors import InputError
from outlier_app.export.findings import findings_frame
from outlier_app.read.reading import read_chunks
from outlier_app.read.splitting import split_file
from outlier_app.result import run
from outlier_app.settings import Settings
from outlier_app.store.schema import dump, load
from tests.batch.helpers import (
    assert_scored,
    checked_invoices,
    model,
    parts,
    read,
    rows,
    saved,
    write_parts,
)
from tests.read.files import elsewhere


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(parts_module, "read_chunks", partial(read_chunks, rows=100))
    monkeypatch.setattr(parts_module, "split_file", partial(split_file, rows=100))


def written(source, path, flagged_only=False):
    stream = Stream(model(), parts(source), map, flagged_only)
    stream.write(path)
    return read(path), stream.outcome


@pytest.mark.parametrize("source", [".csv", ".parquet"])
@pytest.mark.parametrize("target", [".csv", ".parquet", ".xlsx"])
def test_chunks_and_parts_score_as_one_table(tmp_path, source, target):
    frame = write_parts(tmp_path / "in", [250, 0, 1, 120], source)
    found, outcome = written(tmp_path / "in", tmp_path / f"out{target}")
    assert_scored(found, frame)
    reasons = model().apply(frame).to_frame()["outlier_reason"]
    assert found["outlier_reason"].fillna("").tolist() == reasons.tolist()
    assert (outcome.counts.rows, outcome.counts.flagged) == (371, found["outlier_flag"].sum())


@pytest.mark.parametrize("target", [".csv", ".parquet"])
def test_flagged_only_after_chunks_without_a_flag(tmp_path, target):
    frame = rows(350).assign(x=0.1, y=0.1)
    frame.loc[[220, 340], "x"] = 1e6
    frame.to_csv(tmp_path / "in.csv", index=False)
    found, _ = written(tmp_path / "in.csv", tmp_path / f"out{target}", flagged_only=True)
    assert found["id"].tolist() == [220, 340]


def test_every_flagged_row_has_a_reason_and_the_top_ones_a_full_one(tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "REASON_LIMIT", 4)
    frame = write_parts(tmp_path / "in", [2000])
    found, _ = written(tmp_path / "in", tmp_path / "out.csv")
    assert found["outlier_reason"].notna().equals(found["outlier_flag"] == 1)
    same = found["outlier_reason"] == model().apply(frame).to_frame()["outlier_reason"]
    assert same[found["outlier_score"].nlargest(4).index].all()
    assert not same[found["outlier_flag"] == 1].all()


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_workers_share_one_file_and_write_the_same(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(scoring, "REASON_LIMIT", 4)
    write_parts(tmp_path / "in", [950], suffix)
    source, sent, found = parts(tmp_path / "in"), [], []

    def workers(work, tasks):
        sent.append(len(tasks := list(tasks)))
        return elsewhere(work, tasks)

    for name, executor in {"here": map, "there": workers}.items():
        outcome, _ = score_into_folder(
            model(), plan_outputs(source, tmp_path / name), executor, False
        )
        Stream(model(), source, executor, True).write(flagged := tmp_path / f"{name}.csv")
        content = (tmp_path / name / f"part-00{suffix}").read_bytes(), flagged.read_bytes()
        found.append((outcome, content, draw_sample(source, 50, 0, executor).frame.to_csv()))
    assert found[0] == found[1]
    assert sent[:3] == [10, 2, 8]


def test_workers_find_the_same_faults_in_a_file_that_leaves_its_date_order_open(tmp_path):
    checked_invoices(path := tmp_path / "in.csv")
    frame = pd.read_csv(path, dtype=str).assign(day=["13/02/2024", "03/02/2024"] * 150)
    frame.to_csv(path, index=False)
    fitted = saved(run(path, Settings()))
    frame.assign(day="03/02/2024").to_csv(path, index=False)
    here, there = (Stream(fitted, parts(path), x, False, True) for x in (map, elsewhere))
    here.write(tmp_path / "here.csv")
    there.write(tmp_path / "there.csv")
    assert (tmp_path / "here.csv").read_bytes() == (tmp_path / "there.csv").read_bytes()
    assert there.findings().equals(here.findings()) and there.outcome == here.outcome
    assert {131, 251} <= set(there.findings()["row"].dropna())


def test_the_default_model_gives_its_training_table_the_same_result(tmp_path):
    fitted = checked_invoices(tmp_path / "in.csv")
    stream = Stream(saved(fitted), parts(tmp_path / "in.csv"), map, False, with_findings=True)
    stream.write(tmp_path / "out.csv")
    found = read(tmp_path / "out.csv")
    np.testing.assert_allclose(found["outlier_score"], fitted.scores, rtol=1e-14)
    assert np.array_equal(found["outlier_flag"], fitted.flags)
    assert found["outlier_reason"][250].startswith('invoice is "INV-0240", as in row 241;')
    expected = findings_frame(fitted.findings)
    pd.testing.assert_frame_equal(stream.findings().iloc[:-1], expected.iloc[:-1])
    assert stream.findings().iloc[-1][["column", "value"]].tolist() == ["days", "-999"]


def test_a_repeated_row_names_its_file_among_several(tmp_path):
    (tmp_path / "in").mkdir()
    rows = [checked_invoices(tmp_path / "in" / name) for name in ("a.csv", "b.csv")]
    stream = Stream(saved(rows[0]), parts(tmp_path / "in"), map, False, with_findings=True)
    stream.write(tmp_path / "out.csv")
    repeats = stream.findings().query("kind == 'repeated key'").set_index("row")["sentence"]
    assert sorted(repeats.index) == [251, 551]
    assert f"row 241 of {tmp_path / 'in' / 'b.csv'};" in repeats[551]


def test_a_remark_is_made_once_and_says_which_rows_it_counts(tmp_path):
    model = saved(checked_invoices(source := tmp_path / "in.csv"))
    stream = Stream(model, parts(source), map, False)
    stream.write(tmp_path / "out.csv")
    [note] = [note for note in stream.outcome.notes(model) if "-999" in note]
    assert note.startswith(f"In rows 1 to 100 of {source}, and likewise further on: days is -999")
    assert load(Outcome, json.loads(json.dumps(dump(stream.outcome)))) == stream.outcome


def test_parts_may_order_their_columns_differently(tmp_path):
    frame = rows(40)
    frame[:20].to_csv(tmp_path / "a.csv", index=False)
    frame[20:].iloc[:, ::-1].to_csv(tmp_path / "b.csv", index=False)
    found, _ = written(tmp_path / "?.csv", tmp_path / "out.csv")
    assert_scored(found, frame)
    assert found["x"].tolist() == frame["x"].tolist()


@pytest.mark.parametrize(
    ("second", "message"),
    [(rows(5).assign(extra=1), "b.csv has other columns"), (rows(5).drop(columns="y"), "b.csv.*y")],
)
def test_a_part_that_does_not_fit_is_named_and_leaves_no_file(tmp_path, second, message):
    rows(5).to_csv(tmp_path / "a.csv", index=False)
    second.to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(InputError, match=message):
        written(tmp_path, tmp_path / "out.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]


def test_folders_and_globs_give_each_table_once(tmp_path):
    names = ["a[1].csv", "b.parquet", "sub/c.csv.gz"]
    for name in [*names, "_SUCCESS", ".hidden.csv", "_tmp/d.csv", "README.md"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    expected = [tmp_path / name for name in names]
    assert [part.path for part in parts(tmp_path)] == expected
    assert [part.path for part in parts(tmp_path / "[abs]*")] == expected
    assert [part.path for part in parts(expected[0], tmp_path / "[ab]*")] == expected[:2]
    with pytest.raises(InputError, match="No file, folder or dataset"):
        parts(tmp_path / "*.tsv")
