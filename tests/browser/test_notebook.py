import re
import signal
import subprocess
import sys

import psutil
from jupyter_client.manager import start_new_kernel

SHOW = """
import numpy as np, pandas as pd, outlier_app as oa
dashboard = oa.show(pd.DataFrame(np.random.default_rng(0).normal(size=(33, 2))), open_browser=False)
"""


def test_a_notebook_shows_the_dashboard_inline_and_goes_on(new_tab):
    kernel, client = start_new_kernel(startup_timeout=120)
    try:
        outputs = []
        reply = client.execute_interactive(SHOW, output_hook=outputs.append, timeout=120)
        assert reply["content"]["status"] == "ok"
        (frame,) = (out["content"]["data"] for out in outputs if out["msg_type"] == "display_data")
        url = re.search(r'<iframe src="(http://127.0.0.1:\d+)/"', frame["text/html"])[1]
        new_tab(url).go("/").says("#headline", "of 33 rows").page.close()
    finally:
        client.stop_channels()
        kernel.shutdown_kernel()


def test_a_script_keeps_its_dashboard_up_until_interrupted(new_tab, tmp_path):
    (tmp_path / "script.py").write_text(SHOW + "print('returned', flush=True)")
    script = subprocess.Popen(
        [sys.executable, tmp_path / "script.py"], stdout=subprocess.PIPE, text=True
    )
    try:
        url = re.search(r"http://[\d.:]+", script.stdout.readline())[0]
        assert script.stdout.readline() == "returned\n"
        new_tab(url).go("/").says("#headline", "of 33 rows").page.close()
        family = psutil.Process(script.pid).children(recursive=True)
        script.send_signal(signal.SIGINT)
        script.communicate(timeout=60)
        assert not any(process.is_running() for process in family)
    finally:
        script.kill()
