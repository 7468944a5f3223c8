import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import outlier_app as oa
from tests.browser.running import Server


@pytest.fixture
def claims(tmp_path):
    """As Excel saves it in Europe: Windows-1252, semicolons and decimal commas."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Numéro": [f"{row:05}" for row in range(80)],
            "Région": rng.choice(["Crème", "Zürich", "=1+1"], 80),
            "Montant": rng.normal(1500, 100, 80).round(2),
            "Durée": rng.normal(20, 3, 80).round(1),
        }
    )
    frame.loc[7, "Montant"], frame.loc[11, "Durée"] = 3000.5, 90.5
    path = tmp_path / "sinistres.csv"
    frame.to_csv(path, sep=";", decimal=",", encoding="cp1252", index=False)
    return path


def test_upload_change_a_role_and_download(tab, claims):
    tab.go("/?view=pca").upload(claims).says("#headline", "of 80 rows").says("#notes", "1252")
    expect(tab.cell(0, "row")).to_have_text("12")

    tab.press("Columns and file…").says("#reading", "Zürich")
    tab.choose("Role of Durée", "ignored")
    tab.page.get_by_role("button", name="Close").click()
    expect(tab.cell(0, "row")).to_have_text("8")

    tab.page.get_by_role("tab", name="Map").click()
    tab.says("#plot", "Montant").press("Export").says("#exports", "outlier-app score sinistres.csv")
    download = tab.download("CSV, all rows")
    assert download.suggested_filename == "sinistres_scored.csv"
    saved = pd.read_csv(download.path(), dtype={"Numéro": str})
    expected = oa.analyze(claims, ignore="Durée")
    assert saved.outlier_score.to_numpy() == pytest.approx(expected.scores)
    assert saved["Numéro"][7] == "00007"
    assert set(saved["Région"]) == {"Crème", "Zürich", "'=1+1"}

    flagged = pd.read_excel(
        tab.press("Export").download("Excel, flagged rows").path(), engine="calamine"
    )
    assert len(flagged) == expected.flags.sum()
    assert tab.press("Export").download("SVG").path().read_text().startswith("<svg")


def test_an_upload_belongs_to_its_browser(new_tab, claims):
    owner = new_tab().go("/").upload(claims).says("#headline", "of 80 rows")
    stranger = new_tab().go(owner.page.url.removeprefix(owner.url))
    stranger.says("#message", "not open in this browser").says("#headline", "of 47 rows")
    assert "sinistres" not in stranger.page.content()


def test_a_useless_file_leaves_the_view_as_it_was(tab, tmp_path):
    tab.go("/?dataset=smiley&detector=lof")
    (tmp_path / "empty.csv").touch()
    tab.upload(tmp_path / "empty.csv").says("#message", "empty.csv").settle()
    assert tab.page.url.endswith("/?dataset=smiley&detector=lof")
    assert len(tab.points()) == 60


def test_an_ambiguous_file_is_settled_with_a_click(tab, tmp_path):
    lines = [f"0{day}/0{1 + day % 5}/2024,{day * day}" for day in (3, 1, 7, 2, 9, 5, 4)]
    (tmp_path / "dates.csv").write_text("\n".join(["day,amount", *lines]))
    tab.go("/?view=pca").upload(tmp_path / "dates.csv").press("Day first")
    tab.says("#headline", "of 7 rows")


def test_a_missing_value_code_is_applied_with_a_click(tab, tmp_path):
    points = np.vstack([np.random.default_rng(0).normal(size=(200, 2)), [8, 0]])
    points[:6, 0] = -999
    pd.DataFrame(points, columns=["x", "y"]).to_csv(tmp_path / "codes.csv", index=False)
    tab.go("/").upload(tmp_path / "codes.csv").press("Treat -999 as missing")
    expect(tab.cell(0, "row")).to_have_text("201")


def test_file_text_stays_text_in_the_page_and_in_the_report(browser, new_tab, tmp_path):
    names = ["<b>bold</b> %{x}", "<a href='/x'>link</a>"]
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 2)), columns=names)
    frame.insert(0, "id", [f"</script><img src=x>{row}" for row in range(300)])
    frame.iloc[5, 1] = 9
    frame.to_csv(tmp_path / "marked up.csv", index=False)
    with Server(tmp_path, str(tmp_path / "marked up.csv")) as server:
        tab = new_tab(server.address).go("/")
        expect(tab.page.locator("#plot .xtitle")).to_have_text(names[0])
        expect(tab.page.locator("#plot .ytitle")).to_have_text(names[1])
        tab.says("#why", f"{names[0]} is 9")
        tab.press("Export").download("HTML report").save_as(tmp_path / "report.html")
        tab.page.close()

    report = new_tab(tmp_path.as_uri())
    report.page.goto((tmp_path / "report.html").as_uri())
    expect(report.page.locator(".xtitle").first).to_have_text(names[0])
    assert report.page.locator(".js-plotly-plot").first.locator(".point").count() >= 300
    expect(report.page.locator("tbody tr").first).to_contain_text("</script><img src=x>5")
    assert report.page.locator("img").count() == 0
    listed = report.page.locator("tbody tr").count()
    assert (tmp_path / "report.html").read_text().count("img src=x") == listed


def test_another_file_is_scored_with_the_stored_cut(tab, tmp_path):
    new = pd.DataFrame({"log.light": [5.0] + [9.0] * 20, "log.Te": 4.42, "extra": "x"})
    new.to_csv(tmp_path / "new.csv", index=False)
    tab.go("/?dataset=stars&detector=iforest&top=10%25").press("Export")
    model = oa.load_model(tab.download("Save model").path())
    tab.press("Export").upload(tmp_path / "new.csv", "Score another file")
    tab.says("#headline", f"{model.apply(new).flags.sum()} of 21 rows")
    tab.says("#notes", "Far more rows are flagged").settle()
    assert len(tab.traces()["Training rows"]["x"]) == 47
    assert len(tab.points()) == 21


def test_marks_rerank_and_outlive_a_crash(new_tab, claims, tmp_path):
    with Server(tmp_path) as server:
        tab = new_tab(server.address).go("/?view=pca").upload(claims).says("#why-title", "Row 12 ")
        tab.settle().page.get_by_placeholder("Note").fill("Checked by phone")
        tab.page.get_by_placeholder("Note").blur()
        tab.page.keyboard.press("f")
        tab.says("#why-title", "Row 8 ")
        expect(tab.cell(0, "row")).to_have_text("8")
        tab.cell(0, "mark").get_by_role("button", name="real outlier").click()
        tab.says("#marking", "2 marked").settle()
        tab.page.get_by_placeholder("Note").fill("Seen twice")
        with tab.page.expect_response("**/marks"):
            tab.page.locator("#headline").click()
        tab.settle().page.close()
        server.process.kill()

    with Server(tmp_path, str(claims)) as server:
        tab = new_tab(server.address).go("/?view=pca").says("#marking", "2 marked")
        saved = pd.read_csv(tab.press("Export").download("CSV, all rows").path())
        assert saved.outlier_mark.dropna().to_dict() == {7: "outlier", 11: "fine"}
        assert saved.outlier_note[[7, 11]].tolist() == ["Seen twice", "Checked by phone"]
        assert saved.outlier_rank[11] == 80
        tab.press("Original")
        expect(tab.cell(0, "row")).to_have_text("12")
        tab.press("Clear all marks").says("#marking", "No marks")
        tab.press("Undo the last mark").says("#marking", "2 marked").settle().page.close()
