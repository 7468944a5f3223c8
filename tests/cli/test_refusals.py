"""An input that changes while it is read, and an output that Excel could not hold."""

import os
from pathlib import Path

import pandas as pd
import pytest

import outlier_app as oa
from outlier_app import progress
from outlier_app.batch import scoring as batch_scoring
from outlier_app.cli import scoring
from outlier_app.errors import InputError
from outlier_app.export import excel
from outlier_app.export.writing import write_table
from outlier_app.read import reading


def cut_short(path):
    lines = Path(path).read_bytes().splitlines(keepends=True)
    Path(path).write_bytes(b"".join(lines[: len(lines) // 2]))


def rewrite_alike(path):
    """With the same size and time of modification."""
    before = Path(path).stat()
    Path(path).write_bytes(Path(path).read_bytes().replace(b"9000", b"1000"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def preceded(monkeypatch, module, name, change):
    work = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: (change(), work(*args))[1])


@pytest.mark.parametrize("change", [cut_short, rewrite_alike])
@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz", "in.xlsx", "in.parquet", "in.json"])
def test_python_refuses_a_file_that_changes(claims, change, name):
    claims.to_json(name) if name == "in.json" else write_table(claims, name)
    with (
        progress.listening(lambda step: change(name)),
        pytest.raises(InputError, match=f"{name} changed while it was being read"),
    ):
        oa.read_table(name)


def test_a_folder_that_loses_a_part_is_refused(claims, monkeypatch):
    claims.to_parquet("parts", partition_cols=["fraud"])
    preceded(monkeypatch, reading, "_source", next(Path("parts").rglob("*.parquet")).unlink)
    with pytest.raises(InputError, match="parts changed while it was being read"):
        oa.read_table("parts")


@pytest.mark.parametrize(
    ("command", "module", "step"),
    [
        ("score claims.csv -d mahalanobis", reading, "open_delimited"),
        ("score claims.csv -d mahalanobis --fit-rows 50", scoring, "_report_fit"),
        ("apply claims.model claims.csv", reading, "open_delimited"),
        ("apply claims.model claims.csv", batch_scoring, "_apply"),
    ],
)
def test_a_command_writes_nothing_from_a_file_that_is_cut_short(
    cli, monkeypatch, command, module, step
):
    oa.analyze("claims.csv", "mahalanobis").save("claims.model")
    preceded(monkeypatch, module, step, lambda: cut_short("claims.csv"))
    done = cli(f"{command} -o out.csv")
    assert done.status == 2
    assert "claims.csv changed while it was being read" in done.err.splitlines()[-1]
    assert {path.name for path in Path().iterdir()} == {"claims.csv", "claims.model"}


@pytest.mark.parametrize(
    "command",
    ["score big.csv", "score big.csv --fit-rows 50", "apply claims.model claims.csv b.parquet"],
)
def test_excels_row_limit_is_checked_before_any_scoring(cli, claims, monkeypatch, command):
    oa.analyze("claims.csv", "mahalanobis").save("claims.model")
    pd.concat([claims] * 2).to_csv("big.csv", index=False)
    claims.to_parquet("b.parquet")
    monkeypatch.setattr(excel, "EXCEL_ROWS", 150)
    assert cli("apply claims.model big.csv --flagged-only -o few.xlsx").status == 0
    for step in ("run", "fit_on_sample", "_score_parts"):
        monkeypatch.delattr(scoring, step)
    done = cli(f"{command} -o out.xlsx")
    assert (done.status, "An Excel sheet holds 150 rows" in done.err) == (2, True)
