"""One pass through every page in Firefox."""

import shutil

import numpy as np
import pandas as pd
import pytest

from tests.browser.firefox import open_firefox
from tests.browser.running import SETTLED, Server

PROGRAMS = (
    "firefox-esr",
    "firefox",
    "/Applications/Firefox.app/Contents/MacOS/firefox",
    "C:/Program Files/Mozilla Firefox/firefox.exe",
)


@pytest.fixture
def firefox(tmp_path):
    if (program := next(filter(None, map(shutil.which, PROGRAMS)), None)) is None:
        pytest.skip("Install Firefox to run its browser test.")
    (profile := tmp_path / "profile").mkdir()
    with Server(tmp_path) as server, open_firefox(program, profile) as tab:
        tab.go(f"{server.address}&dataset=stars&detector=knn&top=5")
        yield tab


def count(selector, number):
    return f"document.querySelectorAll('{selector}').length === {number}"


def test_every_page_works_with_a_clean_console(firefox, tmp_path):
    firefox.says("#headline", "5 of 47 rows")
    firefox.until(count("#plot .contourlayer .contour", 2))
    firefox.press("Draw")
    firefox.until(f"({SETTLED})()")
    box = firefox.until("document.querySelector('#plot .nsewdrag').getBoundingClientRect()")
    firefox.click(box["left"] + 0.1 * box["width"], box["top"] + 0.9 * box["height"])
    firefox.says("#headline", "5 of 48 rows")
    firefox.until(f"({SETTLED})()")
    firefox.type("o")
    firefox.until("document.querySelector('#ranking .mark.outlier[aria-pressed=true]') !== null")

    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc"))
    frame.loc[20, "b"] = 77
    frame.to_csv(tmp_path / "own.csv", index=False)
    firefox.upload(tmp_path / "own.csv")
    firefox.says("#headline", "of 60 rows")
    firefox.says("#ranking", "b is 77")

    firefox.press("Compare")
    firefox.until(count("#summary tbody tr", 4))
    firefox.says("#panel-3-head", "5 flagged")
    firefox.until("document.querySelectorAll('#panel-3 .point').length >= 60")

    firefox.press("Learn")
    firefox.press("Run the experiment →")
    firefox.says("#lesson", "Can the units of a column decide")
    firefox.until(count("#panel-1 .contourlayer .contour", 2))
    assert firefox.faults == []
