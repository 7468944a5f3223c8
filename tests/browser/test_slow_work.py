import re

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import outlier_app as oa
from tests.browser.running import Server

ROWS = 150_000


@pytest.fixture(scope="module")
def large(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    values = np.random.default_rng(0).normal(size=(ROWS, 40))
    pd.DataFrame(values).add_prefix("v").to_parquet(folder / "large.parquet")
    with Server(folder, str(folder / "large.parquet")) as server:
        yield server


def start_slow_job(tab):
    tab.go("/?detector=mahalanobis&tab=map").says("#headline", "of 150,000 rows")
    tab.page.evaluate("oa.set({detector: 'fbod', n_subspaces: 200})")
    tab.page.wait_for_selector("body[data-stale=true] #bar[value]")


def test_the_page_works_during_a_job_and_cancel_ends_its_worker(new_tab, large):
    tab, sizes = new_tab(large.address), []
    tab.page.on(
        "response",
        lambda got: (
            "/update/" in got.url and sizes.append(int(got.headers.get("content-length", 0)))
        ),
    )
    start_slow_job(tab)
    assert tab.traces()["Density"]["type"] == "heatmap"
    tab.page.evaluate(f"dash_ag_grid.getApi('ranking').ensureIndexVisible({ROWS - 1})")
    expect(tab.cell(ROWS - 1, "rank")).to_have_text(str(ROWS))
    tab.drag((-1, -1), (1, 1)).page.wait_for_selector("body[data-zoomed=true]")
    tab.drag((0, 0), (0.3, 0.3))
    tab.page.wait_for_function(
        "!document.querySelector('#plot .js-plotly-plot').data.some(t => t.name === 'Density')"
    )
    assert all(-0.1 < x < 0.4 for x, _ in tab.points())

    workers = large.workers()
    tab.press("Cancel").says("#message", "Cancelled").settle()
    assert not all(worker.is_running() for worker in workers)
    tab.says("#headline", "of 150,000 rows")
    assert 100_000 < max(sizes) < 3_000_000
    detector = tab.page.get_by_role("combobox", name="Detector")
    expect(detector).to_have_value(re.compile("Mahalanobis"))
    assert "fbod" not in tab.page.url
    assert oa.load_model(tab.press("Export").download("Save model").path()).training.rows == ROWS

    tab.press("t-SNE").says("#stage", "t-SNE").press("Cancel").says("#message", "Cancelled")
    tab.page.evaluate("oa.set({top: 7})")
    tab.says("#headline", "7 of 150,000").settle().says("#message", "Cancelled: Running t-SNE")
    tab.press("Try again").says("#progress", "t-SNE")
    expect(tab.page.locator("#progress")).to_be_visible()


def test_a_killed_worker_gives_a_message_and_is_replaced(new_tab, large):
    tab = new_tab(large.address)
    start_slow_job(tab)
    for worker in large.workers():
        worker.kill()
    tab.says("#message", "The worker stopped")
    tab.choose("Detector", "Isolation forest").settle()
    expect(tab.page.locator("#message")).to_be_hidden()
    expect(tab.page.locator("body")).to_have_attribute("data-stale", "false")


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_no_worker_outlives_the_server(new_tab, tmp_path, ending):
    (tmp_path / "secret.csv").write_text("a,b\n1,2\n2,1\n3,9\n1,1\n")
    with Server(tmp_path) as server:
        tab = new_tab(server.address).go("/").upload(tmp_path / "secret.csv")
        tab.says("#headline", "of 4 rows").settle().page.close()
        workers = server.workers()
        assert workers
        assert list(server.temporary.glob("*/upload-*"))
        getattr(server.process, ending)()
        server.process.wait()
    alive = psutil.wait_procs(workers, timeout=20)[1]
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    if ending == "kill":
        Server(tmp_path).stop()  # nothing can tidy up after a kill but the next start
    assert not list(server.temporary.glob("*/upload-*"))
