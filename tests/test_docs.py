"""The README's and the docs' `python` and `console` examples run, page by page, in order."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from scripts import settings_docs
from tests.embed import samples

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def claims(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "claim_id": [f"C{seed}{row:04}" for row in range(rows)],
            "date": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 360, rows), "D"),
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "amount": rng.normal(1500, 250, rows).round(2),
            "days": rng.integers(5, 40, rows),
            "fraud": 0,
        }
    )
    frame.loc[17::60, ["amount", "fraud"]] = 9000, 1
    return frame


def as_script(page):
    """One process runs a whole page, so that later examples can use what earlier ones made."""
    lines = ["import subprocess"]
    for language, text in examples(page):
        if language == "python":
            lines.append(text)
        else:
            commands = re.findall(r"^\$ (.*)", text.replace("\\\n", " "), re.M)
            lines += [
                f"subprocess.run({command!r}, shell=True, check=True)" for command in commands
            ]
    return "\n".join(lines)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    claims(300, 0).to_csv(tmp_path / "claims.csv", index=False)
    claims(300, 0).to_excel(tmp_path / "claims.xlsx", index=False)
    claims(80, 1).to_csv(tmp_path / "new_claims.csv", index=False)
    if "photos/" in as_script(page):
        samples.photo_folder(tmp_path / "photos", each=5)
        samples.tickets().to_csv(tmp_path / "tickets.csv", index=False)
    (tmp_path / "examples.py").write_text(as_script(page), "utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    finished = subprocess.run(
        [sys.executable, "examples.py"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert finished.returncode == 0, finished.stderr
    assert "Traceback" not in finished.stderr
    for name in re.findall(r"(?:-o|--report|--save) ([\w./]+)", as_script(page)):
        written = tmp_path / name
        assert any(written.glob("*.csv")) if written.is_dir() else written.stat().st_size, name
        if written.suffix == ".csv":  # the planted claims are the answer to every example
            scored = pd.read_csv(written)
            assert scored.loc[scored["fraud"] == 1, "outlier_flag"].tolist().count(1) >= 2, name
            assert scored.loc[scored["fraud"] == 1, "outlier_flag"].all(), name


def public_callables():
    yield from (each for name in oa.__all__ if inspect.isfunction(each := getattr(oa, name)))
    yield from (oa.detectors.keys, oa.detectors.get, oa.detectors.create, oa.Model.apply)
    methods = "to_frame explain refine with_top plot report save cleaned"
    yield from (getattr(oa.Result, name) for name in methods.split())
    yield from (
        getattr(oa.detectors.Detector, name) for name in ("fit", "outlier_score", "predict")
    )


@pytest.mark.parametrize("function", list(public_callables()), ids=lambda each: each.__qualname__)
def test_a_public_function_names_its_parameters_and_has_an_example(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(function)
    for name in inspect.signature(function).parameters.keys() - {"self"}:
        assert re.search(rf"^(\w+, )*\**{name}\b", text, re.M), name
    scope = {"oa": oa, "np": np, "Path": Path}
    example = doctest.DocTestParser().get_doctest(text, scope, function.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert (failed, bool(attempted)) == (0, True)


def test_the_table_of_settings_is_current():
    page = settings_docs.PAGE.read_text("utf-8")
    assert page == settings_docs.regenerated(page), "Run: python -m scripts.settings_docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!<?http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
