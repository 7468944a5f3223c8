"""Which view opens, what it costs, and what the pictures of findings hold."""

import json

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.checks.check import expected_text
from outlier_app.figures.proof import SCATTER_ROWS, Sample, predicting, proof_figure
from outlier_app.figures.theme import LIGHT, for_browser
from tests.ui import faulty_orders as faults
from tests.ui.asking import ask, upload


@pytest.fixture(scope="module")
def orders():
    return oa.analyze(faults.faulty_orders(), rules="units < 29")


def proof(result, row):
    finding, sample = result.cell_findings[row][0], Sample.of(result.prepared)
    work = predicting(result, finding, sample)
    figure = proof_figure(result, finding, sample, work and work(), LIGHT)
    return {each["name"]: each for each in figure["data"]}, figure["layout"]


@pytest.mark.parametrize(
    ("query", "opened"),
    [
        ("dataset=stars", "playground showing-map"),
        ("dataset=stars&tab=table", "desk showing-table"),
        ("dataset=ionosphere&detector=knn", "desk showing-table"),
        ("dataset=ionosphere&detector=knn&view=pca", "desk showing-map"),
        ("dataset=ionosphere&detector=knn&x=V3&y=V5", "desk showing-map"),
        ("dataset=ionosphere&detector=knn&view=tsne&tab=columns", "desk showing-columns"),
    ],
)
def test_the_view_that_opens_is_the_only_one_worked_out(app, query, opened):
    app.runner.slow = "Running t-SNE"
    reply, parts = ask(app, query)
    assert parts["explore.className"] == f"explore {opened}"
    assert not reply["running"]
    assert ("data" in parts["plot.figure"]) == opened.endswith("map")
    assert bool(parts["column-list"]) == opened.endswith("columns")


def test_a_clean_table_says_so_first(app):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4))).add_prefix("c")
    parts = ask(app, f"dataset={upload(app, frame.assign(same=1))}")[1]
    assert "No row is flagged" in str(parts["narrowing"])
    assert "Reason" not in [each["headerName"] for each in parts["ranking.columnDefs"]]
    texts = [item.children[0].children for item in parts["notes"]]
    starts = ("Nothing stands out", "Constant, so", "Numbers were standardised")
    assert [text[:12] for text in texts[:3]] == [start[:12] for start in starts]
    assert parts["notes"][1].children[1].children == "Change…"


def test_under_a_pattern_a_row_leads_with_that_patterns_finding(app):
    frame = faults.faulty_orders()
    frame.loc[faults.TOTAL, "weight"] = 0
    query, view = f"dataset={upload(app, frame)}", {"selected": faults.TOTAL}
    for pattern, column in (("zero in weight", "weight"), ("slipped decimal in total", "total")):
        parts = ask(app, query, subset={"pattern": pattern}, **view)[1]
        assert parts["sentences"][0].children.startswith(f"{column} is")
        assert parts["proof.figure"]["layout"]["yaxis"]["title"]["text"] == column


def test_the_proof_marks_the_cell_and_its_expected_value(orders):
    traces, _ = proof(orders, faults.TOTAL)
    assert (traces["This row"]["y"], traces["Expected"]["y"]) == ([1250], [125])
    others = traces["Other rows"]
    assert 100 < len(others["x"]) <= SCATTER_ROWS
    assert others["x"] == pytest.approx(others["y"], abs=0.011)


def test_a_cell_that_nothing_predicts_is_shown_against_its_column(orders):
    traces, layout = proof(orders, faults.AGE)
    assert traces["This row"]["x"] == [-999, -999]
    assert traces["Other rows"]["type"] == "bar"
    assert layout["xaxis"]["title"]["text"] == "customer_age"


def test_a_given_rule_shows_the_other_rows_that_break_it(orders):
    row = int(np.flatnonzero(orders.table.frame.units == 29)[0])
    breaking = proof(orders, row)[0]["Same finding"]
    assert breaking["x"][breaking["y"] > 0].tolist() == [29]
    assert orders.cell_findings[row][0].rule == "units < 29"


def test_every_finding_can_be_drawn_and_its_sentence_has_its_expected_value(orders):
    for row, (first, *_) in orders.cell_findings.items():
        assert expected_text(first, orders.prepared) in first.sentence
        if first.twin is None:
            json.dumps(for_browser(list(proof(orders, row)[0].values())))
    assert orders.cell_findings[faults.REPEAT][0].twin == faults.TWIN
