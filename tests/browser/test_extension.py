"""A check, a kind of column and a setting, each added to a copy of the package in one place."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pandas as pd
import pytest

import outlier_app
from outlier_app import resources
from tests.browser.running import Server

TOYS = Path(__file__).parents[1] / "extension"
SETTING = (
    '    times: Annotated[int, Setting("Which multiple is wrong.", ge=2, slider=(2, 9))] = 3\n'
    '    tags: Annotated[tuple[str, ...], Setting("A list that nothing reads.")] = ()\n'
)
TWICE, THRICE, RED = 10, 20, 30  # rows


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Commands that are run in this folder import the copy."""
    folder = tmp_path_factory.mktemp("extended")
    package = Path(shutil.copytree(Path(outlier_app.__file__).parent, folder / "outlier_app"))
    shutil.copytree(resources.ASSETS, folder / "assets")
    shutil.copytree(resources.DATASETS, folder / "datasets")
    shutil.copy(TOYS / "toy_check.py", package / "checks")
    shutil.copy(TOYS / "toy_kind.py", package / "columns")
    before, seed, after = (package / "settings.py").read_text("utf-8").partition("    seed: ")
    (package / "settings.py").write_text(before + SETTING + seed + after, "utf-8")

    random = np.random.default_rng(0)
    sizes = random.permutation(np.r_[np.linspace(1.01, 9.9, 50), 10, np.linspace(10.1, 34.6, 50)])
    sizes[np.argsort(-sizes)[:2]] = 20, 30
    for row, size in ((TWICE, 20), (THRICE, 30)):
        sizes[[row, np.argmax(sizes == size)]] = size, sizes[row]
    reds = random.integers(100, 120, len(sizes))
    reds[RED] = 250
    colours = [f"#{red:02x}00{row:02x}" for row, red in enumerate(reds)]
    frame = pd.DataFrame({"size": sizes.round(2), "paint": colours})
    frame.to_csv(folder / "parts.csv", index=False)
    frame[:40].assign(paint=["#000000", *colours[1:40]]).to_csv(folder / "new.csv", index=False)
    return folder


def run(folder, *words):
    return subprocess.check_output([sys.executable, *words], cwd=folder, text=True)


def reasons(path):
    return pd.read_csv(path)["outlier_reason"].dropna().to_dict()


def test_in_python(folder):
    code = """import outlier_app as oa
for settings in ({}, {"times": 2}, {"detector": "knn"}):
    print(oa.analyze("parts.csv", **settings).findings.set_index("row").to_json(orient="index"))"""
    default, twice, alone = map(json.loads, run(folder, "-c", code).splitlines())
    assert list(default) == [str(THRICE), str(RED)]
    assert list(twice) == [str(TWICE), str(RED)]
    assert twice[str(TWICE)] == {
        "column": "size",
        "kind": "multiple",
        "value": "20.0",
        "expected": 10,
        "strength": ANY,
        "sentence": "size is 20.0, 2 times 10",
    }
    assert default[str(RED)]["sentence"].startswith("paint is #fa001e; most rows have red 1")
    assert {each["kind"] for each in alone.values()} == {"whole row"}


def test_in_the_terminal_and_a_saved_model(folder):
    def command(words):
        return run(folder, "-m", "outlier_app", *words.split())

    assert "Which multiple is wrong." in command("score --help")
    command("score parts.csv --times 2 -o scored.csv --save parts.model --report parts.html")
    assert list(scored := reasons(folder / "scored.csv")) == [TWICE, RED]
    assert "--times 2" in (folder / "parts.html").read_text("utf-8")

    command("apply parts.model new.csv -o applied.csv")
    applied = reasons(folder / "applied.csv")
    assert list(applied) == [0, TWICE, RED]
    assert applied[TWICE] == scored[TWICE] == "size is 20.0, 2 times 10"
    assert applied[0] == "paint is red 0; the training rows had red 100 to red 250"
    code = "import outlier_app as oa; print(oa.load_model('parts.model').settings.times)"
    assert run(folder, "-c", code) == "2\n"


def test_in_the_page(folder, new_tab, monkeypatch):
    monkeypatch.chdir(folder)
    with Server(folder, "parts.csv") as server:
        tab = new_tab(server.address).go("/")
        tab.says("#headline", "2 of 101").says("#why", "size is 30.0, 3 times 10")
        tab.says("#plot .ytick >> nth=0", "red ")

        box = tab.page.get_by_role("textbox", name="times")
        box.fill("2")
        box.press("Enter")
        tab.says("#why", "size is 20.0, 2 times 10").says("#ranking", "paint is #fa001e")
        assert "times=2" in tab.page.url

        tags = tab.page.get_by_role("combobox", name="tags")
        for tag in ("a, b", "c"):
            tags.fill(tag)
            tags.press("Enter")
            tab.page.wait_for_function("tag => oa.address().has('tags', tag)", arg=tag)
        tab.settle().choose("Detector", "Isolation forest")
        assert "times=2&tags=a,+b&tags=c" in tab.page.url

        tab.press("Columns and file…").says("#roles", "colours")
        tab.page.keyboard.press("Escape")
        tab.page.get_by_role("link", name="Compare").click()
        assert "times=2" in tab.settle().page.url
        assert box.input_value() == "2"
        tab.says("#setting-controls", "a, b")
        tab.page.close()
