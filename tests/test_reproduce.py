"""What is printed gets run: the command through a shell's word splitting, the lines by `exec`."""

import io
import shlex
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

from outlier_app import cli, detectors
from outlier_app.datasets.catalogue import load_dataset
from outlier_app.export.writing import write_table
from outlier_app.model import Model
from outlier_app.read.reading import read_file
from outlier_app.reproduce import command_line, comparison_lines, python_lines
from outlier_app.result import run
from outlier_app.settings import ReadOptions, Settings


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def from_python(result, **names):
    exec(python_lines(result), names)
    return names["result"]


def assert_reproduced(result):
    script = f"printf '%s\\0' {command_line(result).splitlines()[-1]}"
    program, *words = subprocess.check_output(["sh", "-c", script], text=True).split("\0")[:-1]
    assert (program, cli.run(words)) == ("outlier-app", 0)
    written, again = pd.read_csv(words[-1]), from_python(result)
    assert written["outlier_score"].to_numpy() == pytest.approx(result.scores, rel=1e-12)
    assert np.array_equal(written["outlier_flag"], result.flags)
    assert np.array_equal(again.scores, result.scores)
    assert np.array_equal(again.flags, result.flags)


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        ("stars", Settings(detector="lof", params={"n_neighbors": 20}, scale="none", top=4)),
        ("stars", Settings(detector=detectors.create("iforest", n_trees=30, random_state=5))),
        ("animals", Settings(detector="knn", top=0.1)),
        ("animals", Settings(detector="knn", log=())),
    ],
)
def test_a_dataset(key, settings):
    assert_reproduced(run(key, settings))


def test_a_file_with_awkward_names_and_every_option(tmp_path):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "prix d'été $(x)": generator.integers(1000, 9000, 40) / 1000,
            "a=b": generator.integers(3, size=40),
            "--days": np.r_[-999, generator.normal(30, 5, 39).round()],
            "left out": generator.normal(size=40).round(3),
            "day": [f"{1 + row % 12:02}/{1 + row % 7:02}/2024" for row in range(40)],
            "kind": ["odd one", *["usual"] * 39],
        }
    )
    name = "-my 'claims' $HOME.txt"
    text = frame.to_csv(sep="\t", decimal=",", float_format="%.3f", index=False)
    (tmp_path / name).write_text(f"Claims\n{text}", encoding="cp1252")
    options = ReadOptions(
        encoding="cp1252", separator="\t", decimal=",", header_row=2, date_order="mdy"
    )
    settings = Settings(
        detector="iforest",
        top="10%",
        seed=3,
        label="kind=odd one",
        ignore=("left out",),
        missing=(np.int64(-999),),
        roles={"a=b": "category", "--days": "number"},
        log=("prix d'été $(x)",),
    )
    assert_reproduced(run(read_file(name, options), settings))


@pytest.mark.parametrize("name", ["animals.xlsx", "animals.parquet", "animals.csv.gz"])
def test_other_formats(name):
    write_table(load_dataset("animals").frame, name)
    assert_reproduced(run(name, Settings(detector="knn", top=3)))


def test_an_upload_goes_by_the_users_name_for_it(tmp_path):
    for name in ("a81f", "stars.csv"):
        load_dataset("stars").frame.to_csv(tmp_path / name, index=False)
    result = run(read_file(tmp_path / "a81f", name="stars.csv"), Settings(detector="knn"))
    assert "a81f" not in command_line(result) + python_lines(result)
    assert_reproduced(result)


def test_an_edited_dataset_is_not_passed_off_as_the_bundled_one():
    animals = load_dataset("animals")
    result = run(replace(animals, frame=animals.frame[:20], known_outliers=None), Settings())
    comment, command = command_line(result).splitlines()
    assert "export" in comment
    result.to_frame().to_csv(shlex.split(command)[2], index=False)
    assert_reproduced(result)


def test_an_applied_model():
    model = Model.of(run("smiley", Settings(detector="knn", top=5)))
    model.save("saved.model")
    assert_reproduced(model.apply("eyes"))


def test_a_comparison(capsys):
    result = run("glass", Settings(detector="knn", top=9, ignore=("Fe",)))
    command, lines = comparison_lines(result, ["knn", "lof:n_neighbors=5:scale=none"])
    exec(lines, names := {})
    assert cli.run(shlex.split(command)[1:]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert printed["roc_auc"].tolist() == pytest.approx(names["table"]["roc_auc"].tolist())
    assert printed["roc_auc"][0] == pytest.approx(roc_auc_score(result.labels, result.scores))
    assert printed["flagged"].tolist() == [9, 9]


def test_marks_and_foreign_detectors_are_left_to_python():
    detector = IsolationForest(n_estimators=5)
    foreign = run("stars", Settings(detector=detector))
    refined = run("stars", Settings(detector="knn")).refine({3: True, 10: False})
    for result in (foreign, refined):
        assert "Python" in command_line(result)
        assert np.array_equal(from_python(result, detector=detector).scores, result.scores)
