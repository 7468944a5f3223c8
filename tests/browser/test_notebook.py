import re
import signal
import subprocess
import sys

import psutil
from jupyter_client.manager import start_new_kernel
from playwright.sync_api import expect

SHOW = """
import numpy as np, pandas as pd, outlier_app as oa
dashboard = oa.show(pd.DataFrame(np.random.default_rng(0).normal(size=(33, 2))), open_browser=False)
"""


def test_a_notebook_shows_the_dashboard_inline_and_goes_on(new_tab, tmp_path):
    kernel, client = start_new_kernel(startup_timeout=120)
    try:
        outputs = []
        reply = client.execute_interactive(SHOW, output_hook=outputs.append, timeout=120)
        assert reply["content"]["status"] == "ok"
        (shown,) = (out["content"]["data"] for out in outputs if out["msg_type"] == "display_data")
        url = re.search(r'<iframe src="(http://127.0.0.1:\d+)/\?token=', shown["text/html"])[1]
        (tmp_path / "notebook.html").write_text(shown["text/html"])
        (tmp_path / "other.csv").write_text("a,b\n1,2\n2,1\n3,9\n1,1\n")

        tab = new_tab(url, viewport={"width": 1280, "height": 900})
        tab.page.goto((tmp_path / "notebook.html").as_uri())
        frame = tab.page.frame_locator("iframe")
        expect(frame.locator("#headline")).to_contain_text("of 33 rows")
        frame.locator("#ranking").get_by_role("button", name="real outlier").first.click()
        expect(frame.locator("#marking")).to_contain_text("1 marked")
        with tab.page.expect_file_chooser() as chooser:
            frame.get_by_role("button", name="Open file").click()
        chooser.value.set_files(tmp_path / "other.csv")
        expect(frame.locator("#headline")).to_contain_text("of 4 rows")
        frame.get_by_role("button", name="Export", exact=True).click()
        with tab.page.expect_download() as download:
            frame.get_by_role("button", name="CSV, all rows").click()
        assert download.value.path().read_text().startswith("a,b,outlier_score")
        assert tab.context.cookies() == []  # so it works where a frame is denied them
        tab.page.close()
    finally:
        client.stop_channels()
        kernel.shutdown_kernel()


def test_a_script_keeps_its_dashboard_up_until_interrupted(new_tab, tmp_path):
    (tmp_path / "script.py").write_text(SHOW + "print('returned', flush=True)")
    script = subprocess.Popen(
        [sys.executable, tmp_path / "script.py"], stdout=subprocess.PIPE, text=True
    )
    try:
        url = re.search(r"http://\S+", script.stdout.readline())[0]
        assert script.stdout.readline() == "returned\n"
        new_tab(url).go("/").says("#headline", "of 33 rows").page.close()
        family = psutil.Process(script.pid).children(recursive=True)
        script.send_signal(signal.SIGINT)
        script.communicate(timeout=60)
        assert not any(process.is_running() for process in family)
    finally:
        script.kill()
