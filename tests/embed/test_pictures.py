"""Folders, zips and lists of pictures, with the real default model."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageFilter

import outlier_app as oa
from outlier_app import cli
from outlier_app.errors import InputError
from outlier_app.figures.pictures import heat_map, nearest_ordinary, thumbnails, with_heat
from tests.embed import samples

KINDS = {
    "china/blank.png": "blank",
    "china/blurred.jpg": "blurred",
    "china/copy.jpg": "duplicate",
    "china/cut.jpg": "cut off",
    "china/dark.jpg": "dark",
    "china/misfiled.jpg": "misfiled",
    "china/plate.png": "unlike the others",
    "flower/again.webp": "near duplicate",
    "flower/small.jpg": "odd size",
    "flower/text.jpg": "unreadable",
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return samples.photo_folder(tmp_path_factory.mktemp("clean") / "photos")


@pytest.fixture(scope="module")
def faulty(clean, tmp_path_factory):
    folder = shutil.copytree(clean, tmp_path_factory.mktemp("faulty") / "photos")
    china, flower = folder / "china", folder / "flower"
    Image.new("RGB", (160, 160), "white").save(china / "blank.png")
    samples.view("china", 50).filter(ImageFilter.GaussianBlur(4)).save(china / "blurred.jpg")
    shutil.copy(china / "03.jpg", china / "copy.jpg")
    (china / "cut.jpg").write_bytes((china / "04.jpg").read_bytes()[:3000])
    samples.view("china", 51).point(lambda level: level // 6).save(china / "dark.jpg")
    samples.view("flower", 52).save(china / "misfiled.jpg")
    samples.plate(0).resize((160, 160)).save(china / "plate.png")
    Image.open(flower / "05.jpg").save(flower / "again.webp", quality=60)
    samples.view("flower", 53).resize((90, 60)).save(flower / "small.jpg")
    (flower / "text.jpg").write_text("404 Not Found")
    return folder


@pytest.fixture(scope="module")
def result(faulty):
    return oa.analyze(faulty)


def by_file(result):
    found = result.findings
    return found.set_index(result.to_frame().file[found.row])


def test_a_clean_folder_has_no_flags(clean):
    assert not oa.analyze(clean).flags.any()


def test_each_fault_is_found_and_nothing_else(result):
    found = by_file(result)
    assert found.kind.to_dict() == KINDS
    misfiled = found.loc["china/misfiled.jpg"]
    assert (misfiled.column, misfiled.value, misfiled.expected) == ("folder", "china", "flower")
    assert found.sentence["china/copy.jpg"] == "china/copy.jpg is an exact copy of china/03.jpg"
    assert found.sentence["flower/again.webp"].endswith("same picture as flower/05.jpg")
    assert found.sentence["flower/small.jpg"].endswith(
        "90 × 60 pixels; nearly all others have 160 × 160"
    )


def test_a_zip_gives_the_scores_of_its_folder(result, faulty, tmp_path):
    archive = shutil.make_archive(tmp_path / "photos", "zip", faulty)
    pd.testing.assert_frame_equal(oa.analyze(archive).to_frame(), result.to_frame())


def test_a_flaw_is_found_where_it_is(tmp_path):
    for seed in range(24):
        samples.plate(seed, flaw=(160, 30) if seed == 7 else None).save(tmp_path / f"{seed:02}.png")
    result = oa.analyze(tmp_path)
    assert result.findings[["row", "kind"]].to_numpy().tolist() == [[7, "flaw"]]
    assert "at the top right" in result.findings.sentence[0]
    heat = heat_map(result, "file", 7)
    assert heat[2:4, 11:14].max() == heat.max() > 1 > heat[8:].max()
    plain = thumbnails(result.table, "file", [7])[0]
    tinted = np.asarray(Image.open(io.BytesIO(with_heat(plain, heat))), int)
    redness = tinted[..., 0] - tinted[..., 2]
    assert redness[30, 125] > 100 and np.median(redness) < 10


def test_thumbnails_and_nearest_pictures(result):
    files = result.table.frame.file
    small, cut, misfiled = pd.Index(files).get_indexer(
        ["flower/small.jpg", "china/cut.jpg", "china/misfiled.jpg"]
    )
    first, second = thumbnails(result.table, "file", [small, cut], side=30)
    assert Image.open(io.BytesIO(first)).size == (30, 20)
    assert second is None and heat_map(result, "file", cut) is None
    nearest = nearest_ordinary(result, "file", misfiled)
    assert files[nearest].str.fullmatch(r"flower/\d\d.jpg").tolist() == [True] * 5


def test_a_named_detector_runs_alone_but_for_bad_files(faulty):
    found = by_file(oa.analyze(faulty, "knn"))
    assert found.kind["china/cut.jpg"] == "cut off"
    assert "unlike the other pictures" in found.sentence["china/plate.png"]
    assert "china/copy.jpg" not in found.index


def test_a_table_on_disk_names_pictures_beside_it(result, faulty):
    frame = result.table.frame.rename(columns={"file": "path"})[["path"]]
    frame.loc[len(frame)] = "china/gone.jpg"
    frame.to_csv(listed := faulty.parent / "list.csv", index=False)
    with pytest.raises(InputError, match="nothing to score"):  # no such files beside it
        oa.analyze(listed)
    ("photos/" + frame).to_csv(listed, index=False)
    found = oa.analyze(listed).findings
    assert sorted(found.kind) == sorted([*KINDS.values(), "missing file"])
    assert found.expected.dropna().tolist() == ["photos/flower"]

    ("photos/" + frame).assign(weight=np.sqrt(frame.index)).to_csv(listed, index=False)
    beside_numbers = oa.analyze(listed)
    assert beside_numbers.preparation.scored == ["weight"]
    assert any(note.endswith("--role path=picture") for note in beside_numbers.notes)


def test_a_category_beside_the_paths_is_checked(result, faulty, tmp_path):
    frame = result.table.frame
    paths = [str(faulty / name) for name in frame.file]
    pd.DataFrame({"path": paths, "subject": frame.folder}).to_csv(tmp_path / "a.csv", index=False)
    found = oa.analyze(tmp_path / "a.csv").findings.query("kind == 'misfiled'")
    assert found[["column", "expected"]].to_numpy().tolist() == [["subject", "flower"]]


def test_the_terminal_saves_a_model_and_applies_it(clean, faulty, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.run(["score", str(clean), "--save", "m", "--report", "r.html", "-o", "a.csv"]) == 0
    assert "contains training rows" in capsys.readouterr().err
    assert cli.run(["apply", "m", str(faulty), "-o", "b.csv", "--findings", "f.csv"]) == 0
    before, after = (pd.read_csv(name, index_col="file") for name in ("a.csv", "b.csv"))
    assert after.outlier_score[before.index].tolist() == before.outlier_score.tolist()
    assert sorted(pd.read_csv("f.csv").kind) == sorted(KINDS.values())
    for _ in range(2):
        assert cli.run(["apply", "m", str(faulty), "-o", "out/"]) == 0
    assert "Skipped 1 of 1" in capsys.readouterr().err
    for name in ("dark.jpg", "cut.jpg"):
        assert oa.load_model("m").apply(faulty / "china" / name).flags.tolist() == [True]
    assert cli.run(["compare", str(faulty), "-d", "auto", "-d", "lof", "--report", "c.html"]) == 0
    assert cli.run(["score", str(clean), "--fit-rows", "10"]) == 2


def test_too_few_readable_pictures_are_refused(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.jpg").write_text(name)
    with pytest.raises(InputError, match="has 0 readable pictures"):
        oa.analyze(tmp_path)


def test_a_folder_of_one_picture_many_times(clean, tmp_path):
    for name in "abcd":
        shutil.copy(clean / "china" / "00.jpg", tmp_path / f"{name}.jpg")
    assert oa.analyze(tmp_path).findings.kind.tolist() == ["duplicate"] * 3
