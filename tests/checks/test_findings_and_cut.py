"""Missing-value codes, the frame of findings, the cut, and saved models."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from benchmarks.clean_tables import clean_table
from tests.checks.tables import (
    ROW,
    boxes,
    first_finding,
    flagged,
    ledger,
    people,
    sole_fault,
    with_cell,
)

FINDING_COLUMNS = ["row", "column", "kind", "value", "expected", "strength", "sentence"]


def test_thirty_codes_are_one_finding_and_do_not_bury_the_outlier():
    table = with_cell(with_cell(people(), "weight", -999, range(30)), "weight", 160)
    result = oa.analyze(table)
    assert sole_fault(result)["expected"] == pytest.approx(people().loc[ROW, "weight"], abs=12)
    [sentence] = [each for each in result.findings["sentence"] if "999" in each]
    assert "30" in sentence
    assert "weight" in sentence


def test_a_code_given_for_one_column_leaves_the_others_alone():
    table = with_cell(people(), "age", 99, range(3))
    table["age"] = table["age"].where(table["age"] == 99, table["age"] // 10 + 18)
    table = with_cell(table, "height", 99)
    assert oa.analyze(table).flags[:3].all()
    result = oa.analyze(table, missing={"age": [99]})
    assert flagged(result) == [ROW]
    assert first_finding(result)["column"] == "height"


def test_a_code_for_an_unknown_column_is_refused():
    with pytest.raises(oa.InputError, match="agee"):
        oa.analyze(people(), missing={"agee": [99]})


def test_a_far_seventh_is_reported_as_a_group():
    X = np.random.default_rng(0).normal(size=(700, 3))
    X[:100] += 25
    result = oa.analyze(X)
    told = [*result.notes, *result.findings["sentence"]]
    assert any("group" in each and "14%" in each for each in told), told
    assert not any("Nothing stands out" in each for each in told)
    assert not result.flags[100:].any()


def test_a_row_that_is_odd_everywhere_names_no_column():
    X = np.random.default_rng(0).normal(size=(600, 12))
    X[ROW] = 3.2 * (-1) ** np.arange(12)
    assert sole_fault(oa.analyze(X))["column"] is None


def test_many_wrong_rows_are_all_flagged_and_each_has_a_finding():
    table = boxes(12_000)
    wrong = np.arange(0, len(table), 20)
    table.loc[wrong[::2], "width"] *= 10
    table.loc[wrong[1::2], "height"] *= -1
    result = oa.analyze(table)
    assert result.flags[wrong].all()
    assert result.flags.sum() <= len(wrong) + 0.002 * len(table)
    assert set(result.findings["row"]) == set(flagged(result))
    assert (result.to_frame()["outlier_reason"][result.flags] != "").all()


def test_a_named_detector_gives_a_finding_for_every_flagged_row():
    result = oa.analyze(people(1000), "knn", top=600)
    assert sorted(result.findings["row"]) == flagged(result)
    assert (result.findings["sentence"] != "").all()


def dirty_ledger():
    table = ledger(1000)
    table.loc[10, "total"] *= 10
    table.loc[20, "units"] *= -1
    table.loc[30, "state"] = "Txeas"
    table.loc[40, "shipped"] -= pd.Timedelta(days=30)
    table.loc[50, "invoice_no"] = "10050"
    return with_cell(table, "total", "1O.5", 60)


DIRTY_CELLS = {10: "total", 20: "units", 30: "state", 40: "shipped", 50: "invoice_no", 60: "total"}


@pytest.fixture(scope="module")
def dirty():
    return oa.analyze(dirty_ledger())


@pytest.fixture(scope="module")
def model(dirty, tmp_path_factory):
    dirty.save(path := tmp_path_factory.mktemp("models") / "ledger.model")
    return oa.load_model(path)


def test_findings_are_for_the_flagged_rows_and_strongest_first(dirty):
    findings = dirty.findings
    assert list(findings) == FINDING_COLUMNS
    assert findings["strength"].is_monotonic_decreasing
    assert findings["row"].unique().tolist() == dirty.order[: dirty.flags.sum()].tolist()


def test_each_of_several_faults_is_put_in_its_own_cell(dirty):
    assert {row: first_finding(dirty, row)["column"] for row in flagged(dirty)} == DIRTY_CELLS


def test_a_clean_table_has_an_empty_frame_of_findings():
    findings = oa.analyze(people()).findings
    assert (list(findings), len(findings)) == (FINDING_COLUMNS, 0)


def test_a_value_is_given_as_written(tmp_path):
    table = with_cell(people().map("{:.2f}".format), "weight", "705.00")
    table.to_csv(tmp_path / "people.csv", index=False)
    assert sole_fault(oa.analyze(tmp_path / "people.csv"))["value"] == "705.00"


@pytest.mark.parametrize(("more_rows", "seed"), [(0, 1), (20, 0)], ids=["seed", "more rows"])
def test_ranks_hold_steady(more_rows, seed):
    table = boxes(1020)
    wrong = np.arange(20) * 50
    for place, row in enumerate(wrong):
        table.iloc[row, place % 4] *= 1.5 * 1.08**place
    first, second = oa.analyze(table[:1000]), oa.analyze(table[: 1000 + more_rows], seed=seed)
    assert set(first.order[:20]) == set(second.order[:20]) == set(wrong)
    assert np.corrcoef(first.ranks[wrong], second.ranks[wrong])[0, 1] > 0.9
    assert len(set(flagged(first)) ^ set(flagged(second))) <= 1


def test_a_saved_model_gives_the_same_scores_and_findings(dirty, model):
    applied = model.apply(dirty_ledger())
    np.testing.assert_allclose(applied.scores, dirty.scores)
    pd.testing.assert_frame_equal(applied.findings, dirty.findings)


@pytest.mark.parametrize("rows", [[10], [20], [30], [40], [50], [60], [70], range(999, 0, -7)])
def test_a_score_does_not_depend_on_the_rows_beside_it(model, rows):
    table = dirty_ledger()
    np.testing.assert_allclose(model.apply(table.loc[rows]).scores, model.apply(table).scores[rows])


def test_a_saved_model_repairs_a_new_row_and_leaves_the_rest(tmp_path):
    oa.analyze(boxes()).save(tmp_path / "boxes.model")
    new = boxes(seed=1)
    true = new.loc[ROW, "width"]
    result = oa.load_model(tmp_path / "boxes.model").apply(with_cell(new, "width", true * 10))
    finding = sole_fault(result)
    assert (finding["column"], finding["expected"]) == ("width", pytest.approx(true))


def saved_parts(result, path):
    result.save(path)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def salaries():
    random = np.random.default_rng(0)
    table = clean_table("staff", 300).drop(columns="starts")
    table["salary"] += random.uniform(0, 100, 300).round(2)
    table["bonus"] = (table["salary"] * random.uniform(0.02, 0.1, 300)).round(2)
    table["name"] = [f"Surname{at:03}x" for at in range(300)]
    table["title"] = random.choice(["Clerk", "Engineer", "Analyst"], 300)
    table.loc[[5, 6, 7], "title"] = "Chief Executive", "Ombudsman", "Ombudsman"
    return table


def test_the_default_model_holds_no_rare_name(tmp_path):
    content = b"".join(saved_parts(oa.analyze(salaries()), tmp_path / "pay.model").values())
    assert b"salary" in content
    for name in ("Surname", "Chief Executive", "Ombudsman"):
        assert not any(name.encode(code) in content for code in ("utf-8", "utf-32-le")), name


def rows_held(result, path):
    """Training rows whose salary and bonus, raw or scaled, lie in one row of a stored array."""
    parts = saved_parts(result, path)
    arrays = [np.load(io.BytesIO(parts[name])) for name in parts if name.endswith(".npy")]
    grids = [each for each in arrays if each.ndim == 2 and each.dtype.kind == "f"]
    grids += [each.T for each in grids]
    raw = salaries()[["salary", "bonus"]].to_numpy()
    scaled = result.matrix[:, [len(np.unique(each)) > 290 for each in result.matrix.T]]
    held = np.zeros(len(raw), bool)
    for grid in grids:
        for rows in (raw, scaled):
            for place, row in enumerate(rows):
                matches = np.isclose(grid[:, :, None], row, rtol=1e-6, atol=0).any(axis=1)
                held[place] |= (matches.all(axis=1)).any() and grid.shape[1] < 100
    return int(held.sum())


def test_the_default_model_holds_no_training_row(tmp_path):
    assert rows_held(oa.analyze(salaries(), "knn"), tmp_path / "neighbours.model") == 300
    assert rows_held(oa.analyze(salaries()), tmp_path / "default.model") == 0


def test_a_consistent_row_that_is_far_from_its_category_says_so():
    random = np.random.default_rng(0)
    start, end = random.choice(["airport", "centre", "harbour"], (2, 3000))
    long = (start == "airport") * 1.5 + (end == "airport") * 1.5
    miles = np.exp(long + random.normal(0, 0.12, 3000))
    row = int(long.argmax())
    miles[row] = 0.9
    trips = pd.DataFrame({"start": start, "end": end, "miles": miles.round(2)})
    for name, rate in (("fare", 3), ("minutes", 4), ("fuel", 0.3)):
        trips[name] = (miles * rate * random.normal(1, 0.02, 3000)).round(2)
    (found,) = oa.analyze(trips, group=None).findings.itertuples()
    assert (found.row, found.column) == (row, None)
    assert "which is very low for" in found.sentence
    assert 'start "airport"' in found.sentence
