import os

import pytest

from outlier_app.batch.folder import plan_outputs, score_into_folder, without_outputs
from outlier_app.errors import InputError
from tests.batch.helpers import assert_scored, model, parts, read, rows, write_parts


def score(source, folder, seed=0, flagged_only=False):
    outputs = plan_outputs(without_outputs(parts(source), folder), folder)
    return score_into_folder(model(seed), outputs, map, flagged_only)


def test_a_rerun_redoes_exactly_what_changed(tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    write_parts(source, [30] * 5)
    first, skipped = score(source, out)
    assert skipped == 0
    assert score(source, out) == (first, 5)

    edited = source / "part-00.csv"
    times = edited.stat()
    edited.write_text(edited.read_text().replace("north", "south"))
    os.utime(edited, ns=(times.st_atime_ns, times.st_mtime_ns))
    (out / "part-01.csv").unlink()
    (out / "part-02.csv").write_text("id\n")
    (source / "part-03.csv").touch()
    assert score(source, out)[1] == 2
    assert_scored(read(*out.glob("*.csv")), read(*source.iterdir()))

    assert score(source, out, seed=1)[1] == 0
    assert score(source, out, seed=1, flagged_only=True)[1] == 0


def test_a_failed_run_keeps_its_finished_parts_and_no_others(tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    write_parts(source, [30] * 3)
    rows(30).drop(columns="x").to_csv(source / "part-02.csv", index=False)
    with pytest.raises(InputError, match="part-02"):
        score(source, out)
    assert not list(out.rglob("part-02*"))
    write_parts(source, [30] * 3)
    assert score(source, out)[1] == 2


def test_an_empty_part_does_not_stop_the_rest(tmp_path):
    frame = write_parts(tmp_path / "in", [0, 30], ".parquet")
    score(tmp_path / "in", tmp_path / "out")
    assert_scored(read(*(tmp_path / "out").glob("*.parquet")), frame)


def test_outputs_among_the_inputs_are_not_scored_again(tmp_path):
    write_parts(tmp_path, [30, 30])
    first, _ = score(tmp_path, tmp_path / "scored")
    assert score(tmp_path, tmp_path / "scored") == (first, 2)


def test_inputs_of_one_name_get_separate_outputs(tmp_path):
    expected = {
        "2024/a.csv.gz": "2024/a.csv",
        "2025/a.parquet": "2025/a.parquet",
        "2025/a.tsv": "2025/a.tsv.csv",
        "2025/a.xlsx": "2025/a.xlsx.csv",
    }
    for name in expected:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    outputs = plan_outputs(parts(tmp_path), tmp_path / "out")
    assert [output.name.as_posix() for output in outputs] == list(expected.values())
