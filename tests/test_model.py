import json
import os
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest

from outlier_app import detectors
from outlier_app.errors import InputError
from outlier_app.export.writing import write_table
from outlier_app.model import Model
from outlier_app.result import run
from outlier_app.settings import Settings
from outlier_app.store.archive import FORMAT_VERSION
from tests.store.saved_models.make import BUILT_IN, FOLDER, claims, new_claims, small_result

fitted = cache(small_result)


def reloaded(result):
    return Model.from_bytes(Model.of(result).to_bytes())


@pytest.fixture(scope="module")
def model():
    return reloaded(run(claims(400, seed=0), Settings(detector="iforest", top="5%")))


SCORE_IN_A_FRESH_PROCESS = """
import json, pathlib, sys
import outlier_app as oa
folder = pathlib.Path(sys.argv[1])
models = {path.stem: oa.load_model(path) for path in folder.glob("*.model")}
scores = {key: model.apply(folder / "new.csv").scores.tolist() for key, model in models.items()}
print(json.dumps(scores))
"""


def test_every_detector_scores_the_same_in_a_fresh_process(tmp_path):
    new_claims().to_csv(tmp_path / "new.csv", index=False)
    expected = {}
    for key in BUILT_IN:
        model = Model.of(fitted(key))
        model.save(tmp_path / f"{key}.model")
        expected[key] = model.apply(tmp_path / "new.csv").scores.tolist()
    command = [sys.executable, "-c", SCORE_IN_A_FRESH_PROCESS, tmp_path]
    assert json.loads(subprocess.check_output(command)) == expected


@pytest.mark.parametrize("key", BUILT_IN)
def test_the_training_table_gets_the_same_scores_and_flags(key):
    result = fitted(key)
    again = reloaded(result).apply(claims(60, seed=0))
    assert np.array_equal(again.scores, result.scores)
    assert np.array_equal(again.flags, result.flags)


@pytest.mark.parametrize("key", BUILT_IN)
def test_far_out_values_are_flagged_first_and_explained(key):
    rows = claims(20, seed=3)
    rows.loc[4, "days"] = 1e4
    rows.loc[5, "days"] = -1e8
    rows.loc[6, "rate"] = 50.0  # constant in training
    result = reloaded(fitted(key)).apply(rows)
    reasons = result.to_frame()["outlier_reason"]
    assert result.flags[4:7].all()
    assert result.scores[4:7].min() > fitted(key).scores.max()
    assert result.scores[5] > result.scores[4]
    assert "days" in reasons[4] and "days" in reasons[5] and "rate" in reasons[6]


@pytest.mark.parametrize("key", [key for key in BUILT_IN if not detectors.get(key).info.keeps_rows])
def test_only_detectors_that_say_so_store_training_rows(key, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(7).normal(size=(120, 3)), columns=["a", "b", "c"])
    frame["name"] = [f"person-{row}" for row in range(len(frame))]
    result = run(frame, Settings(detector=key, params=fitted(key).settings.params))
    Model.of(result).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    assert b"person-" not in stored
    for rows in (result.matrix, frame[["a", "b", "c"]].to_numpy()):
        found = [[x.tobytes() in stored or str(x).encode() in stored for x in row] for row in rows]
        assert not np.all(found, axis=1).any()


@pytest.mark.parametrize("name", [*range(1, FORMAT_VERSION + 1), "2/series"])
def test_models_of_every_format_still_give_their_scores(name):
    folder = FOLDER / f"format-{name}"
    expected = json.loads((folder / "expected.json").read_text())
    assert {path.stem for path in FOLDER.glob("*/*.model")} >= set(BUILT_IN), "run make.py"
    for key, scores in expected.items():
        result = Model.load(folder / f"{key}.model").apply(folder / "new_rows.csv")
        assert result.scores == pytest.approx(scores, rel=1e-6, abs=1e-9), key
        assert result.explain(0).sum() == pytest.approx(1), key


def test_a_format_1_model_keeps_its_cut_its_reasons_and_its_settings():
    model = Model.load(FOLDER / "format-1" / "lof.model")
    assert (model.settings.top, model.training.rows, model.training.flagged) == ("6", 60, 6)
    for each in (model, Model.from_bytes(model.to_bytes())):
        found = each.apply(FOLDER / "format-1" / "new_rows.csv").findings.iloc[0]
        assert (found["row"], found["column"], found["kind"]) == (11, "amount", "out of range")
        assert found["sentence"].startswith("amount is 1e+15; the training rows had ")


def test_a_model_keeps_every_setting():
    given = {"scale": "robust", "top": "3", "seed": 5, "ignore": ["rate"], "missing": ["-1"]}
    given |= {"log": [], "roles": {"days": "number"}, "detector": "ecod"}
    settings = Settings.of(**given)
    assert reloaded(run(claims(60, seed=0), settings)).settings == settings


def test_column_order_extra_columns_and_other_rows_do_not_matter(model):
    rows = new_claims()
    scores = model.apply(rows).scores
    rearranged = rows.drop(columns="claim_id").iloc[:, ::-1].assign(extra="x")
    assert np.array_equal(model.apply(rearranged).scores, scores)
    assert [model.apply(rows.iloc[[row]]).scores[0] for row in rows.index] == scores.tolist()


def test_a_file_of_one_row_with_a_gap_and_an_unseen_category(model, tmp_path):
    row = claims(4, seed=5).iloc[[2]].assign(region="overseas")
    row.to_csv(tmp_path / "one.csv", index=False)
    result = model.apply(tmp_path / "one.csv")
    assert result.scores.tolist() == model.apply(row).scores.tolist()
    assert result.to_frame()["outlier_rank"].tolist() == [1]


def test_a_frame_of_ambiguous_dates_is_read_like_the_training_table():
    days = pd.date_range("2024-01-01", periods=60).strftime("%m/%d/%Y")
    frame = claims(60, seed=0).assign(day=days)
    new = reloaded(run(frame, Settings(detector="knn"))).apply(frame[1:2])
    assert new.table.frame["day"].tolist() == [pd.Timestamp("2024-01-02")]


def test_categories_are_known_again_in_a_csv_export(tmp_path):
    frame = claims(60, seed=0).assign(outcome=["+ve", "-ve", "none"] * 20)
    result = run(frame, Settings(detector="knn"))
    write_table(result.to_frame(), tmp_path / "scored.csv")
    assert np.array_equal(reloaded(result).apply(tmp_path / "scored.csv").scores, result.scores)


def test_a_missing_column_is_named(model):
    with pytest.raises(InputError, match="amount"):
        model.apply(new_claims().drop(columns="amount"))


def test_a_note_says_when_far_more_rows_are_flagged(model):
    usual = claims(300, seed=7)
    shifted = usual.assign(days=usual["days"] + 15, amount=usual["amount"] * 2)
    assert not any("Far more" in note for note in model.apply(usual).notes)
    assert any("Far more" in note and "5.0%" in note for note in model.apply(shifted).notes)


def test_a_refined_result_saves_the_ranking_from_before_the_marks():
    result = fitted("iforest")
    again = reloaded(result.refine({int(result.order[0]): False})).apply(claims(60, seed=0))
    assert np.array_equal(again.flags, result.flags)
    assert any("before the marks" in note for note in again.notes)


def test_a_foreign_detector_is_refused(tmp_path):
    result = run(claims(60, seed=0), Settings(detector=IsolationForest(n_estimators=5)))
    with pytest.raises(InputError, match="Only built-in detectors can be saved"):
        Model.of(result).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_model_never_replaces_its_training_file(tmp_path):
    path = tmp_path / "claims.csv"
    claims(60, seed=0).to_csv(path, index=False)
    before = path.read_bytes()
    with pytest.raises(InputError):
        Model.of(run(path, Settings(detector="iforest"))).save(path)
    assert path.read_bytes() == before


def test_the_same_fit_gives_the_same_file():
    assert Model.of(small_result("lof")).to_bytes() == reloaded(fitted("lof")).to_bytes()


@pytest.mark.parametrize(
    ("saved", "mode"),
    [("format-1/knn", 0o600), ("format-1/auto", 0o600), ("format-2/auto", 0o644)],
)
def test_a_model_that_holds_rows_is_private_from_its_first_byte(saved, mode, tmp_path, monkeypatch):
    model, path, modes = Model.load(FOLDER / f"{saved}.model"), tmp_path / "model", []

    def write_bytes(file, content, real=Path.write_bytes):
        modes.append(file.stat().st_mode & 0o777)
        real(file, content)

    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    umask = os.umask(0o022)
    try:
        model.save(path)
        path.chmod(0o644)
        model.save(path)  # over a file that all could read
    finally:
        os.umask(umask)
    assert [*modes, path.stat().st_mode & 0o777] == [mode] * 3
