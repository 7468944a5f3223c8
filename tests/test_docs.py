"""The README's and the docs' `python` and `console` examples run, page by page, in order."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!<?http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
