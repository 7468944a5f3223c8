import io
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.datasets.catalogue import DATASETS

ADDED = ["outlier_score", "outlier_rank", "outlier_flag", "outlier_reason"]


def csv(text):
    return pd.read_csv(io.StringIO(text), dtype={"claim_id": str})


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_pipe_gets_the_rows_with_pythons_numbers(cli, claims):
    ran = cli("score claims.csv -d lof --set n_neighbors=15 --top 3 --label fraud=yes")
    expected = oa.analyze(claims, "lof", params={"n_neighbors": 15}, top=3, label="fraud=yes")
    found = csv(ran.out)
    assert list(found) == [*claims, *ADDED]
    assert found[list(claims)].equals(claims)
    assert found["outlier_score"].to_numpy() == pytest.approx(expected.scores, rel=1e-14)
    assert found["outlier_reason"].notna().tolist() == expected.flags.tolist()
    assert found["outlier_rank"][17] == 1
    assert "ROC AUC 1.000" in ran.err
    assert "\r" not in ran.err


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_flagged_rows_go_to_a_file(cli, name):
    ran = cli(f"score claims.csv --top 1 --flagged-only -o {name}")
    assert (ran.status, ran.out) == (0, "")
    assert oa.read_table(name)["claim_id"].tolist() == ["00017"]


def test_a_saved_model_flags_the_same_rows(cli):
    scored = cli("score claims.csv -d knn --top 10% --save claims.model")
    applied = cli("apply claims.model claims.csv")
    columns = ["claim_id", "amount", "outlier_score", "outlier_flag"]
    assert csv(applied.out)[columns].equals(csv(scored.out)[columns])
    assert csv(applied.out)["outlier_reason"][17].startswith("amount is 9,000")
    assert "contains training rows" in scored.err
    assert "10 of 100 rows flagged" in applied.err


def test_an_ambiguous_file_is_read_as_the_training_file_was(cli, claims):
    days = pd.date_range("2025-01-01", periods=100, freq="3D")
    training = claims.assign(day=days.strftime("%m/%d/%Y"))[["day", "amount"]]
    training.to_csv("training.csv", sep=";", decimal=",", index=False)
    Path("today.csv").write_text("day;amount\n03/04/2025;1.050\n03/04/2025;950\n")
    cli("score training.csv -d knn --save claims.model")
    model = oa.load_model("claims.model")
    meant = model.apply(pd.DataFrame({"day": pd.Timestamp("2025-03-04"), "amount": [1050, 950]}))
    applied = cli("apply claims.model today.csv")
    assert csv(applied.out)["outlier_score"].to_numpy() == pytest.approx(meant.scores)
    assert np.array_equal(model.apply("today.csv").scores, meant.scores)
    assert "month first" in applied.err
    assert "day first" in cli("apply claims.model today.csv --date-order dmy").err


def test_fit_rows_scores_every_part_and_skips_them_on_a_rerun(cli, claims):
    Path("parts").mkdir()
    claims[:30].to_csv("parts/a.csv", index=False)
    claims[30:].to_csv("parts/b.csv", index=False)
    command = "score parts/*.csv --fit-rows 60 -d iforest --save sample.model -o scored"
    assert "sample of 60 of 100 rows" in cli(command).err
    found = pd.concat(csv(Path("scored", name).read_text()) for name in ("a.csv", "b.csv"))
    expected = oa.load_model("sample.model").apply(claims).scores
    assert found["outlier_score"].to_numpy() == pytest.approx(expected, rel=1e-14)
    assert "Skipped 2 of 2 parts" in cli(command).err


def test_compare_gives_pythons_numbers(cli):
    found = csv(cli("compare stars -d iforest -d lof:n_neighbors=3").out)
    expected = oa.compare("stars", ["iforest", "lof:n_neighbors=3"])
    assert found["detector"].tolist() == expected["detector"].tolist()
    np.testing.assert_allclose(found["roc_auc"], expected["roc_auc"])


@pytest.mark.parametrize("command", ["score claims.csv", "compare claims.csv -d knn -d lof"])
def test_a_report_holds_the_top_row_and_its_command(cli, command):
    assert cli(f"{command} --report report.html").status == 0
    report = Path("report.html").read_text(encoding="utf-8")
    assert "00017" in report
    assert f"outlier-app {command.split()[0]} claims.csv" in report


def test_list_and_version(cli):
    def keys(listing):
        return [line.split()[0] for line in listing.splitlines() if not line.startswith(" ")]

    detectors = cli("list detectors").out
    assert keys(detectors) == oa.detectors.keys() + oa.detectors.pyod_keys()
    assert "n_neighbors=10" in detectors
    assert keys(cli("list datasets").out) == list(DATASETS)
    assert version("outlier-app") in cli("--version").out


def test_no_command_opens_the_dashboard(cli, monkeypatch):
    calls = []
    monkeypatch.setattr("outlier_app.ui.server.serve", lambda *given, **named: calls.append(given))
    cli("")
    cli("--port 8123 claims.csv --no-browser")
    assert calls == [
        (None, "127.0.0.1", None, True),
        (Path("claims.csv"), "127.0.0.1", 8123, False),
    ]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("scroe claims.csv", "'scroe' is neither a file nor a command"),
        ("score", "DATA"),
        ("list", "detectors"),
        ("score lost.csv", "lost.csv"),
        ("score claims.csv --topp 5", "--top"),
        ("score claims.csv -d lofi", "no detector 'lofi'"),
        ("score claims.csv -d lof --set n_neighbors", "NAME=VALUE"),
        ("score claims.csv -d lof --set n_neighbors=0", "n_neighbors must be"),
        ("score claims.csv --top many", "top must be"),
        ("score claims.csv --seed -1", "seed must be"),
        ("score claims.csv --ignore amuont", "amuont"),
        ("score claims.csv --role amount=money", "money"),
        ("score claims.csv --encoding klingon", "klingon"),
        ("score claims.csv stars", "--fit-rows"),
        ("score - --fit-rows 10", "not a pipe"),
        ("score claims.csv --scheduler local", "--fit-rows"),
        ("score claims.csv --fit-rows 10 --scheduler 127.0.0.1", "with a port"),
        ("compare claims.csv -d lofi", "no detector 'lofi'"),
        ("apply claims.csv claims.csv", "not a model"),
    ],
)
def test_bad_input_is_one_line_and_status_2(cli, command, cause):
    ran = cli(command)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("score claims.csv -o claims.csv", "is an input"),
        ("score claims.csv -o link.csv", "is an input"),
        ("score link.csv --save claims.csv", "is an input"),
        ("score claims.csv --report ./claims.csv", "is an input"),
        ("compare claims.csv --report claims.csv", "is an input"),
        ("score claims.csv --fit-rows 50 -o .", "is an input"),
        ("apply model.csv claims.csv -o model.csv", "is an input"),
        ("apply model.csv cl*.csv -o .", "is an input"),
        ("score claims.csv -o out.csv --save out.csv", "Two outputs"),
        ("score claims.csv -o nowhere/out.csv", "no folder nowhere"),
        ("score claims.csv -o out.docx", "parquet"),
        ("score claims.csv -o out", "names a folder"),
        ("score claims.csv --save .", "folder"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(cli, monkeypatch, command, cause):
    cli("score claims.csv -d iforest --save model.csv")
    Path("link.csv").symlink_to("claims.csv")
    monkeypatch.setattr("outlier_app.cli.scoring.run", lambda *_: pytest.fail("the work began"))
    before = files()
    ran = cli(command)
    assert ran.status == 2
    assert cause in ran.err
    assert files() == before


def test_a_file_on_standard_input_is_not_replaced(cli, monkeypatch):
    with Path("claims.csv").open() as file:
        monkeypatch.setattr("sys.stdin", file)
        assert "is an input" in cli("score - -o claims.csv").err
