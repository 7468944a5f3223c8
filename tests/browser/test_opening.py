"""Opening a file: a bad one, one that was open before, and a saved model."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import outlier_app as oa
from tests.browser.network import slow_down


def dataset_box(tab):
    return tab.page.get_by_role("combobox", name="Dataset", exact=True)


def own_datasets(tab):
    dataset_box(tab).click()
    names = tab.page.get_by_role("group", name="Your data").get_by_role("option").all_inner_texts()
    dataset_box(tab).press("Escape")
    return names


def table(path, seed, rows=120, columns=("width", "height", "depth")):
    values = np.random.default_rng(seed).normal(20, 2, (rows, len(columns))).round(2)
    values[7, 0] = 99
    pd.DataFrame(values, columns=columns).to_csv(path, index=False)
    return path


def test_a_refused_file_changes_nothing(tab, tmp_path):
    slow_down(tab).go("/?dataset=stars&detector=lof")
    few = {"row": {"filterType": "number", "type": "lessThan", "filter": 6}}
    tab.page.evaluate("model => oa.grid().setFilterModel(model)", few)
    tab.page.locator("#ranking .ag-header-cell[col-id=row] .ag-header-cell-text").click()
    expect(tab.cell(2, "row")).to_have_text("3")
    tab.cell(2, "row").click()
    address, name = tab.settle().page.url, dataset_box(tab).input_value()

    files = {
        "empty.csv": "",
        "ragged.csv": "a,b\n" + "1,2\n3,5\n" * 9 + "3,4,5,6\n" + "2,7\n" * 9,
        "dates.csv": "day,amount\n03/04/2024,1\n01/02/2024,5\n07/03/2024,2\n02/05/2024,4\n",
        "broken.model": "no zip",
    }
    for file, content in files.items():
        (tmp_path / file).write_text(content)
        tab.upload(tmp_path / file).says("#message", file).settle()
        assert (tab.page.url, dataset_box(tab).input_value()) == (address, name)
    expect(tab.page.locator("#ranking .ag-center-cols-container .ag-row")).to_have_count(5)
    expect(tab.page.locator("#ranking .ag-row-selected [col-id=row]")).to_have_text("3")
    expect(tab.cell(0, "row")).to_have_text("1")
    assert own_datasets(tab) == ["Blank canvas"]
    assert len(pd.read_csv(tab.press("Export").download("CSV, all rows").path())) == 47


def test_column_choices_come_back_with_the_file(new_tab, tmp_path):
    path = table(tmp_path / "boxes.csv", seed=61)
    first = new_tab().open(path)
    first.page.evaluate("oa.set({missing: ['width=99'], rule: ['height > 17']})")
    headline = first.says("#narrowing", "height > 17").page.locator("#headline").text_content()

    again = new_tab().open(path).says("#setting-controls", "height > 17")
    again.says("#headline", headline).says("#notes", "width=99")
    again.press("Forget them").says("#headline", "1 of 120").settle().page.reload()
    again.says("#headline", "1 of 120")


def test_a_dropped_model_scores_files_that_are_datasets_like_any_other(tab, tmp_path):
    oa.analyze(table(tmp_path / "old.csv", 62), "iforest", top="10%").save(tmp_path / "boxes.model")
    new = table(tmp_path / "new.csv", 63, rows=40)
    expected = oa.load_model(tmp_path / "boxes.model").apply(new)
    headline = f"{expected.flags.sum()} of 40 rows"

    tab.go("/").upload(tmp_path / "boxes.model").says("#message", "is a saved model")
    tab.says("#headline", "of 47 rows").upload(
        table(tmp_path / "other.csv", 64, columns=["a", "b"])
    )
    tab.says("#message", "The model needs").upload(new).says("#headline", headline)
    expect(dataset_box(tab)).to_have_value("new.csv, scored by boxes.model")
    tab.says("#detector-control", "Isolation forest, fitted on 120 rows").settle()
    saved = pd.read_csv(tab.press("Export").download("CSV, all rows").path())
    assert np.allclose(saved.outlier_score, expected.scores)

    tab.page.get_by_role("tab", name="Map").click()
    assert len(tab.says("#plot", "t-SNE").settle().points()) == 40
    tab.press("Outlier").says("#marking", "1 marked")
    tab.choose("Dataset", "Smiley").says("#headline", "of 60 rows")
    assert own_datasets(tab) == ["new.csv, scored by boxes.model", "Blank canvas"]
    tab.choose("Dataset", "new.csv, scored by boxes.model").says("#marking", "1 marked")
    tab.says("#headline", headline).press("Fit on this data instead")
    expect(dataset_box(tab)).to_have_value("new.csv")
    tab.upload(tmp_path / "boxes.model").says("#detector-control", "Saved model")
