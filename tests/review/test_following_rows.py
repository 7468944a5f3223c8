"""A verdict stays on its row, and reopens only when the cells behind it change."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.read.sources import load_table
from outlier_app.review.hashes import RowHashes, column_hashes
from outlier_app.review.pairing import pair_rows
from outlier_app.store.marks import Mark
from outlier_app.table import Table
from tests.review.ledger import ledger, quickly, shuffled, statuses

WEEK = ledger(120, wrong=[3, 40, 77]).assign(memo=lambda x: "parcel " + x["region"])
JUDGED = {"00003": "confirmed", "00040": "dismissed", "00077": "seen"}


def judged(table=WEEK, **more):
    return quickly(table, **more).refine({3: Mark(True, "ask Ann"), 40: False})


def edited(frame, row, **cells):
    frame = frame.copy()
    frame.loc[row, list(cells)] = list(cells.values())
    return frame


def hashes(*cells):
    return column_hashes(Table(pd.DataFrame({"x": list(cells)})), "x").tolist()


def test_the_stored_hashes_never_change():
    def mixed(bits):  # as docs/review-format.md has it
        bits = (bits + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    assert hashes(7, -1) == [mixed(7), mixed(2**64 - 1)]
    assert hashes(1.5, None) == [mixed(0x3FF8000000000000 ^ 5 << 60), 0]
    assert hashes(pd.Timestamp("1970-01-02")) == [mixed(86_400_000 ^ 6 << 60)]
    assert hashes("a") == [mixed(0xAF63DC4C8601EC8C ^ 7 << 60)]  # FNV-1a's published value


def test_a_value_has_one_hash_in_any_type():
    assert hashes(7, 1) == hashes(7.0, 1.0) == hashes("007", "1") == [*hashes(7), *hashes(True)]
    assert hashes(0.3, 1e12 + 0.25) == hashes(0.1 + 0.2, 1e12 + 0.25)
    assert hashes("0.30", "x")[0] == hashes(np.float32(0.3))[0] == hashes(0.3)[0]
    assert hashes(2**59 + 1) == hashes(str(2**59 + 1)) != hashes(2**59)
    assert len({*hashes(12345678901.23, 12345678901.24, 1e-30, np.inf, -np.inf, 0.0)}) >= 5
    typed = load_table(pd.DataFrame({"x": [Decimal("0.30")], "y": [dt.date(2025, 1, 2)]}))
    assert column_hashes(typed, "x").tolist() == hashes(0.3)
    assert column_hashes(typed, "y").tolist() == hashes(pd.Timestamp("2025-01-02"))


@pytest.mark.parametrize("key", ["auto", "entry", None, ["region", "entry"]])
def test_verdicts_follow_through_new_rows_sorting_and_other_cells(key):
    judged(key=key)
    later = edited(edited(WEEK, 40, memo="paid"), 9, weight=33.3).drop([0, 50])
    result = quickly(shuffled(later, ledger(30, 120, wrong=[5]).assign(memo="new")))
    assert statuses(result) == JUDGED | {"00125": "new"}
    assert str(result.review.summary).startswith(
        "30 new rows, 2 changed, 2 removed; 1 new finding, 1 still open, 2 already reviewed"
    )
    frame = result.to_frame().set_index("entry")
    assert frame.loc[["00003", "00040"], "outlier_flag"].tolist() == [1, 0]
    assert frame.loc["00003", "outlier_note"] == "ask Ann"


@pytest.mark.parametrize("key", ["auto", None])
def test_a_verdict_reopens_with_its_cell_and_keeps_its_note(key):
    judged(key=key)
    later = edited(edited(WEEK, 40, amount=8000), 3, amount=1500)
    result = quickly(later)
    assert statuses(result) == {"00040": "new", "00077": "seen"}
    assert (result.review.summary.reopened, result.marks[3]) == (1, Mark(None, "ask Ann"))
    assert statuses(quickly(later))["00040"] == "seen"
    assert statuses(quickly(WEEK)) == JUDGED


def test_a_detectors_finding_rests_on_the_cells_that_its_reason_names():
    oa.analyze(WEEK, "knn", top=3, review="r").refine({3: True, 40: False})
    assert statuses(oa.analyze(edited(WEEK, 40, weight=30.5), review="r")) == JUDGED
    assert statuses(oa.analyze(edited(WEEK, 40, weight=400), review="r"))["00040"] == "new"


def test_a_dismissed_row_is_new_for_a_fault_in_another_cell():
    rules = {"rules": ["amount < 5000", "weight < 90"], "top": 3, "review": "r"}
    oa.analyze(WEEK, "pca", **rules).refine({40: False})
    assert statuses(oa.analyze(edited(WEEK, 40, weight=95), **rules))["00040"] == "new"


@pytest.mark.parametrize("key", ["auto", None])
def test_another_format_spelling_and_set_of_columns(key, tmp_path):
    WEEK.to_csv("week 1.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    judged("week 1.csv", key=key)
    later = shuffled(WEEK).astype({"entry": int}).iloc[:, ::-1].assign(extra=1)
    later.to_excel("other.xlsx", index=False)
    result = quickly("other.xlsx")
    assert statuses(result) == {int(entry): status for entry, status in JUDGED.items()}
    assert not result.review.summary.has_news and result.review.summary.new_columns == ["extra"]
    WEEK.drop(columns="memo").to_parquet("third.parquet")
    assert statuses(quickly("third.parquet")) == JUDGED


def test_a_renamed_column_keeps_its_verdicts():
    judged()
    later = edited(WEEK, 40, amount=8000).rename(columns={"amount": "sum", "entry": "no"})
    for status in ("new", "seen"):
        result = oa.analyze(later, review="r", rules="sum < 5000")
        assert statuses(result, "no") == JUDGED | {"00040": status}
    assert [each.kind for each in result.review.summary.changes] == ["column renamed"] * 2


@pytest.mark.parametrize(("key", "cells"), [("auto", {"memo": "back"}), (None, {})])
def test_a_row_that_vanishes_and_returns(key, cells):
    judged(key=key)
    assert quickly(WEEK.drop(40)).review.summary.removed_rows == 1
    assert statuses(quickly(edited(WEEK, 40, **cells) if cells else WEEK)) == JUDGED


def test_rows_that_share_a_key_keep_their_own_verdicts():
    twins = edited(WEEK, 40, entry="00003")
    judged(twins, key="entry")
    expected = dict(zip(WEEK["amount"][[3, 40, 77]], JUDGED.values(), strict=True))
    assert statuses(quickly(shuffled(twins.assign(memo="all changed"))), "amount") == expected
    del expected[WEEK["amount"][3]]
    for _ in range(2):
        assert statuses(quickly(twins.drop(3)), "amount") == expected


def test_identical_rows_are_counted():
    def counts(copies):
        result = quickly(shuffled(WEEK.drop(columns="entry"), *[WEEK.iloc[[3], 1:]] * copies))
        same = result.table.frame["amount"] == WEEK["amount"][3]
        return result, result.to_frame()["outlier_status"][same]

    result, found = counts(1)
    result.refine({found.index[1]: False})
    assert sorted(counts(2)[1]) == ["dismissed", "new", "seen"]


def test_a_repeat_stays_settled_when_the_twins_change_places():
    rows = ledger(120)
    twins = pd.concat([rows, rows.iloc[[7]].assign(weight=30.0)], ignore_index=True)
    assert statuses(oa.analyze(twins, review="r")) == {"00007": "new"}
    assert statuses(oa.analyze(twins[::-1], review="r")) == {"00007": "seen"}
    oa.analyze(twins, review="r").refine({120: False})
    turned = oa.analyze(twins[::-1], review="r")
    assert (turned.statuses, turned.flags.sum()) == ({0: "dismissed"}, 0)
    third = pd.concat([twins, rows.iloc[[7]].assign(weight=25.0)])
    assert oa.analyze(third[::-1], review="r").review.summary.new > 0


@pytest.mark.parametrize("column", ["id", "exported"])
def test_a_column_that_every_export_writes_anew_is_no_key(column):
    def export(frame, day):
        cells = range(1, len(frame) + 1) if column == "id" else pd.Timestamp(2025, 6, day)
        return frame.drop(columns="entry").assign(**{column: cells})

    judged(export(WEEK, 1))
    result = quickly(export(shuffled(edited(WEEK, 40, memo="paid").drop(5)), 8))
    expected = dict(zip(WEEK["amount"][[3, 40, 77]], JUDGED.values(), strict=True))
    assert statuses(result, "amount") == expected
    assert (result.review.summary.new_rows, result.review.summary.removed_rows) == (0, 1)


def test_a_new_periods_rows_inherit_nothing():
    judged(WEEK.assign(entry=range(120)))
    later = ledger(120, 120).assign(entry=range(120), memo="x")
    result = quickly(edited(later, 40, amount=WEEK["amount"][40]))
    assert (result.statuses, result.marks) == ({40: "new"}, {})


@pytest.mark.parametrize("seed", range(6))
def test_pairing_finds_the_true_rows_of_a_random_edit(seed):
    random = np.random.default_rng(seed)
    before = ledger(500, seed).drop(columns="entry" if seed % 2 else [])
    after = shuffled(before.assign(was=range(500)).sample(450, random_state=seed))
    changed = random.choice(450, 20, replace=False)
    after.loc[changed[:10], "weight"] += 100
    after.loc[changed[10:], "region"] = "centre"
    after = pd.concat([after, ledger(100, 900).assign(was=-1)[after.columns]], ignore_index=True)
    key = () if seed % 2 else ("entry",)
    pairing = pair_rows(
        *(RowHashes.of(Table(x), list(before), key) for x in (before, after)), False
    )
    assert pairing.places[after["was"][:450]].tolist() == list(range(450))
    assert (sorted(pairing.changed), pairing.removed) == (sorted(changed), 50)


def test_a_dismissed_pattern_stays_dismissed_in_new_rows():
    result = quickly(WEEK).refine({3: True})
    (kind,) = set(result.findings.query("column == 'amount'")["kind"])
    assert result.review.dismiss(kind, "amount").flags.sum() == 1
    later = quickly(pd.concat([WEEK, ledger(10, 120, wrong=[5]).assign(memo="parcel east")]))
    assert statuses(later) == dict.fromkeys(["00040", "00077", "00125"], "dismissed") | {
        "00003": "confirmed"
    }
    assert statuses(later.review.restore(kind, "amount"))["00125"] == "new"


def test_a_detectors_pattern_and_a_saved_models_rows_can_be_dismissed():
    result = oa.analyze(WEEK, "knn", top=3, review="r")
    result.save("m")
    assert not result.review.dismiss("high amount").flags.any()
    assert statuses(result.review.undo().refine({40: False}))["00040"] == "dismissed"
    again = oa.load_model("m").apply(shuffled(WEEK), review="r")
    assert statuses(again) == JUDGED | {"00003": "seen"}
    assert again.flags.sum() == 2


def test_settings_and_rules_are_kept_until_others_are_given():
    first = oa.analyze(
        WEEK, "knn", params={"n_neighbors": 7}, review="r", rules="weight < 39", top=9
    )
    second = oa.analyze(WEEK, review="r", ignore="memo")
    assert second.detector.n_neighbors == 7 and second.settings.rules == first.settings.rules
    assert any("--top 9" in note for note in second.notes)
    third = oa.analyze(WEEK.drop(columns=["weight", "memo"]), "pca", review="r", top="auto")
    assert (third.settings.rules, third.settings.params, third.settings.top) == ((), {}, "auto")
    assert oa.analyze(WEEK, review="r").settings.ignore == ("memo",)


def test_an_earlier_file_settles_a_later_ones_dates():
    WEEK.assign(posted=WEEK["posted"] + pd.Timedelta(days=9)).to_csv(
        "a.csv", index=False, date_format="%m/%d/%Y"
    )
    WEEK.to_csv("b.csv", index=False, date_format="%m/%d/%Y")
    oa.analyze("a.csv", "pca", review="r")
    assert oa.analyze("b.csv", review="r").table.frame["posted"].max() == WEEK["posted"].max()


@pytest.mark.parametrize(
    ("data", "more", "message"),
    [
        ("stars", {}, "review of another table"),
        (ledger(50, 999)[["entry", "amount"]].assign(a=1, b=2), {}, "review of another table"),
        (WEEK, {"key": "id"}, 'no column "id"'),
        (WEEK, {"key": "region"}, "cannot be the key"),
        (WEEK, {"review": None, "key": "entry"}, "give `review` too"),
        (WEEK, {"review": "nowhere/r"}, "folder does not exist"),
        (WEEK, {"ignore": "nothing"}, "no column"),
    ],
)
def test_a_refused_run_leaves_the_review_as_it_was(data, more, message, tmp_path):
    judged()
    content = (tmp_path / "r").read_bytes()
    with pytest.raises(oa.InputError, match=message):
        oa.analyze(data, **{"review": "r"} | more)
    assert (tmp_path / "r").read_bytes() == content


def test_a_new_fit_flags_no_old_row_in_a_week_without_new_ones():
    cloud = pd.DataFrame(np.random.default_rng(0).uniform(size=(300, 2)), columns=["x", "y"])
    cloud.loc[[0, 1], "x"] = 900, 3  # the first hides the second
    assert oa.analyze(cloud, "mahalanobis", review="r").statuses == {0: "new"}
    assert oa.analyze(cloud[1:], "mahalanobis").flags[0]
    for _ in range(2):
        result = oa.analyze(cloud[1:], review="r")
        assert not result.flags.any() and "Left unflagged" in result.notes[-1]
    assert oa.analyze(cloud[1:], review="r", seed=1).statuses == {0: "new"}
