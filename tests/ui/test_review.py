"""The review that the page keeps: what counts as new and as seen, its settings, and corrections."""

import json
import shlex
from contextlib import closing

import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.cli import run
from outlier_app.errors import InputError
from outlier_app.ui import services
from outlier_app.ui.address import Address
from outlier_app.ui.compare.page import COMPARE
from outlier_app.ui.explore.analysis import load_analysis
from tests.embed import samples
from tests.review.ledger import ledger, shuffled
from tests.ui.asking import BROWSER, ask, change, listed, new_update, upload

FIRST = ledger(200, wrong=[10, 50, 90])
SECOND = shuffled(FIRST, ledger(50, 200, wrong=[7]))


def opened(app, frame, name, more=""):
    return ask(app, f"dataset={upload(app, frame, name)}&{more}")[0]


def review(app, reply):
    return load_analysis(new_update(app, reply["query"])).review


def statuses(app, reply):
    result = review(app, reply).result
    return {result.table.frame["entry"][row]: x for row, x in result.statuses.items()}


def downloaded(app, reply, what):
    link = ask(app, reply["query"], export={"what": what, "id": what})[0]["download"]
    return app.files.exported(link.rpartition("/")[2], BROWSER)


def buttons(part):
    own = (each for top in part for each in (top, *top._traverse()))
    return {
        getattr(x, "aria-label", None) or str(x.children): json.loads(getattr(x, "data-argument"))
        for x in own
        if hasattr(x, "data-argument")
    }


def test_what_is_new_outlasts_verdicts_a_restart_and_a_look_back(app):
    opened(app, FIRST, "week1.csv")
    second = opened(app, SECOND, "week2.csv")
    (row,) = listed(app, second)
    assert SECOND["entry"][row] == "00207"
    change(app, second, do="set", row=row, outlier=False)
    assert listed(app, ask(app, second["query"])[0]) == [row]
    change(app, second, do="undo")
    with closing(services.Services()) as restarted:
        again = opened(restarted, SECOND, "week2.csv")
        assert str(review(restarted, again).summary) == "50 new rows; 1 new finding, 3 still open"
        assert not review(restarted, opened(restarted, FIRST, "week1.csv")).summary.since
        third = opened(restarted, shuffled(SECOND, ledger(40, 250)), "week3.csv")
        summary = review(restarted, third).summary
        assert str(summary) == "40 new rows; no new findings, 4 still open"


@pytest.mark.parametrize("tried", ["top=50%25", "detector=knn&top=60", "rule=weight<30"])
def test_settings_that_were_only_tried_leave_nothing_seen(app, tried):
    first = opened(app, FIRST, "week1.csv")
    before = ask(app, first["query"])[0]["sent"]
    sent = ask(app, f"{first['query']}&{tried}", sent=before)[0]["sent"]
    if "rule" in tried:  # which is kept, until it is removed
        ask(app, first["query"], sent=sent)
    found = statuses(app, opened(app, SECOND, "week2.csv", "top=50%25"))
    assert {entry for entry, x in found.items() if x == "seen"} == {"00010", "00050", "00090"}


def test_a_file_that_was_only_tried_hides_no_row_of_the_next(app):
    opened(app, FIRST, "week1.csv")
    opened(app, SECOND, "week2.csv", "detector=knn&top=1")
    third = opened(app, shuffled(SECOND, ledger(40, 250)), "week3.csv")
    assert statuses(app, third)["00207"] == "new"


def test_kept_settings_the_key_and_rules_come_back_and_reach_the_terminal(app, monkeypatch):
    given = "detector=knn&n_neighbors=7&top=3&rule=weight>0&key=amount&key=posted"
    change(app, opened(app, FIRST, "week1.csv", given), do="keep")
    without_weight = opened(app, FIRST.drop(columns="weight"), "short.csv")
    assert "rule" not in Address(without_weight["query"])
    second = opened(app, SECOND, "week2.csv")
    address = Address(second["query"])
    kept = [address.get(name) for name in ("detector", "n_neighbors", "top", "rule")]
    assert (kept, review(app, second).summary.key) == (
        ["knn", "7", "3", "weight>0"],
        ["amount", "posted"],
    )

    change(app, second, do="set", row=3, outlier=True)
    held = downloaded(app, second, "review")
    monkeypatch.chdir(app.files.folder)
    held.path.rename(held.name)
    SECOND.to_csv("week2.csv", index=False)
    query = second["query"].replace("detector=knn", "detector=auto")
    lines = ask(app, query, exportOpen=True)[1]["exports"][-2].children[1].children
    assert run(shlex.split(lines.splitlines()[-1])[1:]) == 0
    scored = pd.read_csv("week2_scored.csv")
    assert (scored["outlier_status"][3], scored["outlier_flag"].sum()) == ("confirmed", 4)
    assert "-d auto" in lines and "--key amount --key posted" in lines


def test_the_dashboard_opens_on_what_the_terminal_told(app, tmp_path):
    SECOND.to_csv(path := tmp_path / "week2.csv", index=False)
    oa.analyze(FIRST, review=(kept := tmp_path / "ledger.review"), rules="weight > 0")
    told = oa.analyze(path, review=kept).review.summary
    with closing(services.Services(path, review=kept)) as server:
        reply = ask(server, "")[0]
        assert str(review(server, reply).summary) == str(told) and told.new == 1
        change(server, reply, do="set", row=reply["selected"]["row"], outlier=True)
        later = opened(server, shuffled(SECOND, ledger(40, 250)), "week3.csv")
        assert review(server, later).path == kept
    assert list(oa.analyze(path, review=kept).statuses.values()).count("confirmed") == 1


def test_a_pattern_is_corrected_in_one_step_without_its_fine_rows(app):
    reply = opened(app, FIRST, "week1.csv", "ranking=original")
    change(app, reply, do="set", row=90, outlier=False)
    subset = next(iter(buttons(ask(app, reply["query"])[1]["narrowing"]).values()))
    offers = buttons(ask(app, reply["query"], subset=subset)[1]["marking"])
    for label, amounts in {
        "Accept the proposed value in 2 cells": ledger(200)["amount"][[10, 50]].tolist(),
        "Type one value for 2 cells": [7, 7],
        "Blank 2 cells": [0, 0],
        "Drop 2 rows": [],
    }.items():
        change(app, reply, value="7", **offers[label])
        cleaned = review(app, reply).result.cleaned().fillna(0).set_index("entry")["amount"]
        assert cleaned.filter(["00010", "00050"]).tolist() == amounts
        assert cleaned["00090"] == FIRST["amount"][90]
        assert sorted(change(app, reply, do="undo")) == [10, 50]


def test_accepting_a_swap_puts_both_cells_right(app):
    frame = ledger(400)
    frame.loc[8, ["amount", "weight"]] = frame.loc[8, ["weight", "amount"]].tolist()
    reply = opened(app, frame, "week1.csv")
    assert review(app, reply).grounds.findings[8][0].kind == "swapped"
    change(app, reply, do="accept", row=8)
    cleaned = review(app, reply).result.cleaned()[["amount", "weight"]]
    pd.testing.assert_frame_equal(cleaned, ledger(400)[["amount", "weight"]])


def test_a_folder_of_pictures_has_a_review(app, tmp_path):
    folder = samples.photo_folder(tmp_path / "photos", each=3)
    with closing(services.Services(folder)) as server:
        reply = ask(server, "")[0]
        change(server, reply, do="drop", row=1)
        files = review(server, reply).first.table.frame["file"].tolist()
        cleaned = pd.read_csv(downloaded(server, reply, "cleaned").path)
        assert cleaned["file"].tolist() == [files[0], *files[2:]]
    (folder / files[0]).unlink()
    with closing(services.Services(folder)) as server:
        later = review(server, ask(server, "")[0])
        assert (later.summary.removed_rows, later.result.verdicts) == (1, {0: True})


def test_the_comparisons_report_has_the_marks(app):
    change(app, ask(app, "detector=knn")[0], do="note", row=33, note="a red giant")
    link = ask(app, "detector=knn,lof", COMPARE, export={"what": "report"})[0]["download"]
    report = app.files.exported(link.rpartition("/")[2], BROWSER).path
    assert "a red giant" in report.read_text("utf-8")


def test_a_verdict_outlasts_the_cache_and_another_detector(app):
    repeated = pd.concat([FIRST, FIRST[5:6]], ignore_index=True)
    reply = opened(app, repeated, "week1.csv", "detector=knn")
    for key in list(app.cache._entries):
        app.cache._drop(key)
    change(app, reply, do="set", row=200, outlier=False)
    assert statuses(app, opened(app, repeated, "week1.csv"))["00005"] == "dismissed"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"do": "type", "row": 10, "value": "plenty"}, "cannot be read"),
        ({"do": "type", "row": 10, "value": "5k"}, "cannot be read"),
        ({"do": "accept", "row": 3}, "No value is proposed"),
        ({"do": "blank", "row": 3, "column": "nothing"}, "Choose the column"),
        ({"do": "drop", "row": 999}, "no row 999"),
        ({"do": "set", "table": "another"}, "has changed"),
    ],
)
def test_a_bad_decision_is_refused_and_stores_nothing(app, fields, message):
    reply, fields = opened(app, FIRST, "week1.csv"), dict(fields)
    with pytest.raises(InputError, match=message):
        change(app, reply | {"table": fields.pop("table", reply["table"])}, **fields)
    assert not review(app, reply).marks
