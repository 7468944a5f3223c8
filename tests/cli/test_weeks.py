"""The weekly routine, unattended."""

import json
from pathlib import Path

import pandas as pd
import pytest

import outlier_app as oa
from outlier_app import cli as command
from outlier_app.cli import scoring
from tests.review.ledger import ledger, shuffled

QUICK = "score claims.csv -d pca --top 1 --ignore fraud --review r --fail-on new"


def read(name):
    return pd.read_csv(name, dtype=str, keep_default_na=False).set_index("entry")


def statuses(name="out.csv"):
    return read(name)["outlier_status"][lambda cells: cells != ""].to_dict()


def test_three_weeks_of_a_ledger(cli):
    weekly = "--review ledger.review --fail-on new --summary summary.json -o out.csv"
    first = ledger(400, wrong=[10, 50, 90, 130, 170, 210])
    first.to_csv("week1.csv", index=False)
    done = cli(f"score week1.csv {weekly} --flagged-only --save ledger.model")
    assert (done.status, done.err.splitlines()[-1]) == (1, "First run, 400 rows; 6 new findings.")

    marked = read("out.csv")
    marked["outlier_mark"] = ["outlier", "outlier", "fine", "fine", "fine", ""]
    marked.loc["00090", "outlier_note"] = "a yearly fee"
    marked.to_csv("marked.csv")
    assert cli("score marked.csv --review ledger.review").err.startswith("Read 5 new marks")
    oa.analyze("week1.csv", review="ledger.review").review.accept(50)

    second = pd.concat([first, ledger(100, 400, wrong=[7])], ignore_index=True)
    second.loc[[10, 130], "amount"] = 1400, 19_000  # one is put right, and one wrong again
    second = shuffled(second.drop([0, 1, 170]))
    second.to_csv("week2.csv", index=False, sep=";", decimal=",")
    done = cli(f"score week2.csv {weekly} --cleaned clean.csv")
    expected = {"00050": "confirmed", "00090": "dismissed", "00210": "seen"}
    assert (done.status, statuses()) == (1, expected | {"00130": "new", "00407": "new"})
    summary = json.loads(Path("summary.json").read_text())
    assert done.err.splitlines()[-1] == summary["headline"] + "."
    assert summary["headline"] == (
        "100 new rows, 2 changed, 3 removed; "
        "2 new findings (1 reopened), 1 still open, 2 already reviewed"
    )
    assert {each["key"] for each in summary["findings"]} == {"00130", "00407"}
    assert "(00407): amount is" in done.err
    cleaned = oa.read_table("clean.csv")
    differing = cleaned[cleaned["amount"] != second["amount"]]
    assert differing[["entry", "amount"]].to_numpy().tolist() == [["00050", ledger(400).amount[50]]]

    third = shuffled(second[second["entry"] != "00300"], first[170:171], ledger(90, 500), seed=1)
    third.to_excel("week3.xlsx", index=False)
    expected |= {"00130": "seen", "00407": "seen", "00170": "dismissed"}
    assert (cli(f"score week3.xlsx {weekly}").status, statuses()) == (0, expected)
    assert read("out.csv")["outlier_note"]["00090"] == "a yearly fee"

    assert (cli(f"apply ledger.model week3.xlsx {weekly}").status, statuses()) == (0, expected)
    assert read("out.csv")["outlier_flag"].astype(int).sum() == 4
    assert cli("apply ledger.model week3.xlsx --review ledger.review --fail-on any").status == 1


def test_only_what_is_new_is_written(cli, claims):
    assert cli(f"{QUICK} --new-only").out.count("\n") == 2
    again = cli(f"{QUICK} --new-only --findings found.csv")
    assert (again.status, again.out.count("\n"), len(pd.read_csv("found.csv"))) == (0, 1, 0)
    claims.drop(columns="days").to_csv("claims.csv", index=False)
    changed = cli(f"{QUICK} --summary -")
    assert changed.status == 1 and "Changed: days is gone." in changed.err
    assert json.loads(changed.out)["changes"][0]["picture"]["after"] == [0]


def test_any_finding_fails_without_a_review(cli):
    statuses = [cli(f"score claims.csv -d pca --top {n} --fail-on any").status for n in (1, 0)]
    assert statuses == [1, 0]


@pytest.mark.parametrize(
    ("error", "status"),
    [(OSError(28, "No space left"), 2), (KeyboardInterrupt(), 130), (BrokenPipeError(), 1)],
)
def test_a_run_that_could_not_tell_has_seen_nothing(cli, monkeypatch, error, status):
    def fail(*_):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(scoring, "write_pipe", fail)
        assert cli(QUICK).status == status
    assert [cli(QUICK).status for _ in range(2)] == [1, 0]


def test_a_crash_does_not_pass_for_a_finding(monkeypatch, capsys):
    monkeypatch.setattr(command, "run", lambda _: 1 / 0)
    with pytest.raises(SystemExit, match="70"):
        command.main()
    assert "ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--fail-on new", "--fail-on new needs --review"),
        ("--cleaned c.csv", "--cleaned needs --review"),
        ("--review r --fit-rows 50", "leave out --fit-rows"),
        ("--review claims.csv", "is an input"),
        ("--review r --cleaned claims.csv", "is an input"),
        ("--review r.csv -o r.csv", "Two outputs"),
        ("--review r --cleaned c.csv -o c.changes.csv", "Two outputs"),
        ("--review r --key nothing", 'no column "nothing"'),
    ],
)
def test_bad_usage_is_status_2_and_writes_nothing(cli, options, message, tmp_path):
    done = cli(f"score claims.csv {options}")
    assert done.status == 2 and message in done.err
    assert [path.name for path in tmp_path.iterdir()] == ["claims.csv"]
