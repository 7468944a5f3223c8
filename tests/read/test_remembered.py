"""A frame from `read_table` keeps the findings of its file, and never gains a wrong one."""

import pickle

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.read.sources import load_table

FOUND = {(10, "7O.5"), (20, ">240"), (30, "¥50.00")}


@pytest.fixture
def path(tmp_path):
    weights, prices, heights = np.random.default_rng(0).normal([70, 50, 170], 5, (200, 3)).T
    frame = pd.DataFrame(
        {
            "number": range(200),
            "weight": [f"{each:.1f}" for each in weights],
            "price": [f"${each:.2f}" for each in prices],
            "height": heights.round(1),
        }
    )
    frame.loc[[10, 11, 20], "weight"] = "7O.5", "", ">240"
    frame.loc[30, "price"] = "¥50.00"
    frame.to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "people.csv"


def found(frame):
    """The findings that only the file's text can give, by each row's own number."""
    findings = oa.analyze(frame).findings.query("kind in ['unreadable', 'other currency']")
    numbers = frame.reset_index()["number"].iloc[findings["row"]]
    return set(zip(numbers, findings["value"], strict=True))


def test_the_frame_gives_the_files_findings_and_is_exported_as_it_is(path):
    frame = oa.read_table(path)
    result = oa.analyze(frame)
    assert found(frame) == FOUND
    pd.testing.assert_frame_equal(result.findings, oa.analyze(path).findings)
    pd.testing.assert_frame_equal(result.to_frame()[list(frame)], frame)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.sort_values("height"),
        lambda frame: frame[5:150],
        lambda frame: frame.iloc[:, ::-1].assign(more=1),
        lambda frame: frame.assign(height=frame["height"] / 100),
        lambda frame: frame.set_index("number"),
        lambda frame: frame.convert_dtypes(),
    ],
)
def test_findings_follow_their_rows(path, change):
    assert found(change(oa.read_table(path))) == FOUND


def test_a_corrected_cell_is_no_finding(path):
    frame = oa.read_table(path)
    frame.loc[10, "weight"], frame.loc[30, "price"] = 70.5, 48.0
    assert found(frame) == {(20, ">240")}


def test_a_gap_that_takes_the_label_of_a_typo_stays_a_gap(path):
    frame = oa.read_table(path).drop(index=0).reset_index(drop=True)
    assert np.isnan(frame.loc[10, "weight"])
    assert found(frame) <= FOUND
    assert "7O.5" not in oa.analyze(frame[["weight"]]).findings["value"].tolist()


def test_rows_of_another_table_take_no_finding(path):
    frame = oa.read_table(path)
    other = frame.assign(number=frame["number"] + 200, weight=np.nan, price=51.0)
    assert found(pd.concat([frame, other[:50]])) == FOUND


def test_a_saved_frame_holds_no_cell_of_the_rows_left_out(path, tmp_path):
    frame = oa.read_table(path)[100:]
    frame.to_parquet(tmp_path / "rest.parquet")
    assert b"50.00" not in pickle.dumps(frame)
    assert "50.00" not in str(pd.read_parquet(tmp_path / "rest.parquet").attrs)


@pytest.mark.parametrize(("old", "new"), [("¥", "$"), ("7O.5", "")])
def test_files_with_equal_values_are_told_apart_by_their_text(path, old, new):
    before, again = load_table(path), load_table(path)
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    after = load_table(path)
    assert before.fingerprint == after.fingerprint
    assert again.written_fingerprint == before.written_fingerprint != after.written_fingerprint
