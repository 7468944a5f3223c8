"""The pages and reports say what the checks found, in the words that Python has."""

import html
import json
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

import outlier_app as oa
from outlier_app.explain.reasons import REASON_LIMIT
from outlier_app.figures.patterns import MOST_PATTERNS, patterns_of
from outlier_app.figures.report import report_html
from outlier_app.figures.surface import Surface
from outlier_app.ui.compare.page import COMPARE
from outlier_app.ui.explore.page import EXPLORE
from tests.ui.asking import BROWSER, ask, listed, new_update, upload

SLIP, TYPO, ZEROS = 7, 20, list(range(100, 106))


@pytest.fixture
def boxes():
    random = np.random.default_rng(0)
    width = random.uniform(4, 9, 600)
    sizes = {"width": 1, "length": 2, "depth": 0.6}
    frame = pd.DataFrame({n: width * by * random.normal(1, 0.01, 600) for n, by in sizes.items()})
    frame = frame.round(2)
    frame.loc[SLIP, "length"] = round(frame.length[SLIP] * 10, 1)
    frame.loc[ZEROS, "depth"] = frame.loc[ZEROS[:2], "width"] = 0
    frame["width"] = frame.width.astype(str)
    frame.loc[TYPO, "width"] = "7O.5"
    return frame


def in_python(frame, tmp_path, **settings):
    frame.to_csv(tmp_path / "a.csv", index=False)
    return oa.analyze(tmp_path / "a.csv", **settings)


def rows_of(app, reply):
    listing = app.cache.get(("listing", BROWSER, reply["listing"]))
    return {row["id"]: row for row in listing.block(listing.order)}


def sentences(parts):
    return [each.children for each in parts["sentences"] if each.className == "sentence"]


def points(parts, name="plot.figure"):
    return [each for each in parts[name]["data"] if each["name"] in ("Flagged", "Not flagged")]


@pytest.mark.parametrize(("detector", "top"), [("auto", "auto"), ("auto", 550), ("knn", 550)])
def test_every_flagged_row_has_the_reason_that_python_gives(app, boxes, tmp_path, detector, top):
    result = in_python(boxes, tmp_path, detector=detector, top=top)
    query = f"dataset={upload(app, boxes)}&detector={detector}&top={top}&view=pca"
    rows = rows_of(app, ask(app, query)[0])
    reasons = {row: cells["reason"] for row, cells in rows.items() if cells["reason"]}
    assert reasons == {row: each.sentence for row, each in result.reasons.items()}
    assert len(reasons) == result.flags.sum() > (REASON_LIMIT if top == 550 else 0)
    assert rows[TYPO]["c0"] == "7O.5"
    for row in result.order[[0, result.flags.sum() - 1]].tolist():
        assert sentences(ask(app, query, selected=row)[1])[0] == reasons[row]


def test_a_cell_finding_is_not_followed_by_the_detectors_story(app, boxes, tmp_path):
    findings = in_python(boxes, tmp_path).findings
    query = f"dataset={upload(app, boxes)}&view=columns"
    for row in (SLIP, ZEROS[0]):
        parts = ask(app, query, selected=row)[1]
        assert sentences(parts) == findings.sentence[findings.row == row].tolist()
        assert "Share" not in str(parts["shares"])
        assert "Its neighbours" not in [each["name"] for each in parts["plot.figure"]["data"]]
    assert "Share" in str(ask(app, f"{query}&detector=knn", selected=SLIP)[1]["shares"])


def test_the_request_itself_words_the_selected_row_only(app, boxes, monkeypatch):
    app.runner.slow = "Finding reasons"
    for name in ("cell_findings", "reasons"):
        monkeypatch.setattr(oa.Result, name, None)
    reply, parts = ask(app, f"dataset={upload(app, boxes)}&view=pca", selected=SLIP)
    assert "decimal point" in sentences(parts)[0]
    assert reply["again"]


def test_compare_gives_each_flagged_row_a_reason(app, boxes, tmp_path):
    results = {"A": in_python(boxes, tmp_path), "B": in_python(boxes, tmp_path, detector="knn")}
    query = f"dataset={upload(app, boxes)}&detector=auto,knn&view=pca&top=auto"
    rows = rows_of(app, ask(app, query, COMPARE)[0])
    assert rows[TYPO]["reason"].startswith("A: ")
    for row, cells in rows.items():
        assert bool(cells["reason"]) == bool(cells["flaggedBy"])
        if cells["reason"]:
            panel, sentence = cells["reason"].split(": ", 1)
            assert sentence == results[panel].reasons[row].sentence


def test_a_pattern_counts_every_row_with_its_finding(app, boxes, tmp_path):
    query = f"dataset={upload(app, boxes)}&view=pca"
    chips = {chip.title: chip for chip in ask(app, query)[1]["narrowing"]}
    counts = {title: chip.children[0].children for title, chip in chips.items()}
    expected = {"zero in depth": "6", "zero in width": "2", "slipped decimal in length": "1"}
    assert expected.items() <= counts.items()
    subset = json.loads(getattr(chips["zero in depth"], "data-argument"))
    assert sorted(listed(app, ask(app, query, subset=subset)[0])) == ZEROS

    result = in_python(boxes, tmp_path)
    text = html.unescape(report_html(result))
    assert "6: zero in depth" in text
    assert "<td>7O.5</td>" in text
    assert all(each.sentence in text for each in result.reasons.values())


def test_a_large_pattern_does_not_swell_the_answer(app, boxes):
    query = {"dataset": upload(app, boxes), "view": "pca", "rule": "length < 0"}
    chips = ask(app, urlencode(query))[1]["narrowing"]
    assert chips[0].children[0].children == "600"
    assert len(to_json_plotly(chips[0])) < 500


def test_many_small_patterns_of_one_kind_become_one():
    frame = pd.DataFrame(np.random.default_rng(0).normal(50, 2, (300, MOST_PATTERNS + 2)))
    frame = frame.round(1).astype(str).add_prefix("c")
    for at in range(frame.shape[1]):
        frame.iloc[at, at] = "5O.1"
    first = patterns_of(oa.analyze(frame))[0]
    assert (first.title, len(first.rows)) == ("unreadable", frame.shape[1])


@pytest.mark.parametrize("view", ["pca", "columns"])
def test_the_points_stay_where_auto_prepares_the_table_differently(app, boxes, view):
    boxes.loc[200:230, "length"] = -999
    boxes.insert(0, "sealed", np.arange(len(boxes)) % 3 // 2)
    query, places = f"dataset={upload(app, boxes)}&view={view}&top=0", []
    for detector in ("auto", "kmeans_euclidean"):
        parts = ask(app, f"{query}&detector={detector}")[1]
        places.append([(each["x"], each["y"]) for each in points(parts)])
        offers = [each.children for item in parts["notes"] for each in item.children[1:]]
        assert "Treat -999 as missing" in offers
        ask(app, f"{query}&detector={detector}&new={upload(app, boxes[:9])}", selected=1)
    assert places[0] == places[1]
    panels = ask(app, f"{query}&detector=auto,kmeans_euclidean", COMPARE)[1]
    first, second = (points(panels, f"panel-{at}.figure") for at in (0, 1))
    assert [each["x"] for each in first] == [each["x"] for each in second]
    assert "Centre" in [each["name"] for each in panels["panel-1.figure"]["data"]]


@pytest.mark.parametrize("name", ["stars", "butterfly", "two_densities", "animals"])
def test_the_contour_of_auto_parts_the_flagged_rows_from_the_rest(name):
    result = oa.analyze(name)
    ticks = {column: result.prepared.values[column] for column in result.preparation.scored}
    at_rows = Surface.of(result).scores(ticks).diagonal()
    assert result.flags.any()
    assert (at_rows > result.cut.threshold).tolist() == result.flags.tolist()


def test_the_contour_does_not_mind_that_its_points_have_more_decimals_than_the_rows():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(170, 8, (300, 2)).round(), columns=["x", "y"])
    surface, y = Surface.of(result := oa.analyze(frame)), np.arange(120.0, 220)
    whole, fine = (surface.scores({"x": np.array([170.0]), "y": y + by}) for by in (0, 0.0312))
    assert ((whole > result.cut.threshold) == (fine > result.cut.threshold)).all()


def test_the_contour_shows_the_rules_on_its_own_columns():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["x", "y"])
    frame["other"] = range(80)
    result = oa.analyze(frame, ignore="other", rules=["x < 1", "other >= 0"])
    scores = Surface.of(result).scores({"x": np.array([0.9, 1.1]), "y": np.zeros(1)})
    assert (scores[0] > result.cut.threshold).tolist() == [False, True]


@pytest.mark.parametrize("drawn", ["", "a1_1", "a1_1a2_3", "a1_1a2_3a5_1", "a1_1" * 3, "a1_1" * 30])
def test_a_drawing_of_few_or_equal_points_is_answered(app, drawn):
    parts = ask(app, f"dataset=blank&drawing=v1{drawn}", selected=0)[1]
    names = [each["name"] for each in parts["plot.figure"]["data"]]
    assert ("Cut" in names) == (drawn.count("a") >= 3)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("rule=log_light+>", "Cannot read the rule"),
        ("rule=colour+>+0", "colour"),
        ("missing=colour=99", "colour"),
    ],
)
def test_a_bad_rule_or_code_gives_its_message_beside_a_result(app, setting, message):
    update = new_update(app, f"dataset=stars&{setting}", view={"columnsOpen": True})
    EXPLORE.render(update)
    assert message in update.finish().error
    assert "of 47 rows" in update.parts["headline"]
