"""A start on a file that cannot be read, and what a start loads."""

import subprocess
import sys

import pytest

from outlier_app.ui.files import SMALL_BYTES
from outlier_app.ui.opening import RUNNING
from tests.browser.running import Server

LOADED = """
import sys
import outlier_app.ui.server
assert not {"dash", "numba"} & set(sys.modules)
from outlier_app.jobs.warming import warm_next
warm_next()
assert "dash" not in sys.modules
import outlier_app.ui.server.running as running
running.known_detectors()
assert "sklearn" not in sys.modules
"""


def damaged(folder, size):
    (path := folder / "claims.parquet").write_bytes(b"PAR1" + bytes(size))
    return str(path)


@pytest.mark.parametrize("size", [100, SMALL_BYTES])
def test_without_a_visitor_a_bad_file_ends_the_command_with_one_line(tmp_path, size):
    command = [sys.executable, "-m", "outlier_app", damaged(tmp_path, size), "--no-browser"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and line.startswith("Error: ") and "claims.parquet" in line
    assert done.stdout.startswith(RUNNING) == (size == SMALL_BYTES)


def test_a_page_that_is_open_says_what_is_wrong_and_takes_another_file(new_tab, tmp_path):
    (tmp_path / "good.csv").write_text("a,b\n1,2\n2,1\n3,9\n1,1\n")
    with Server(tmp_path, damaged(tmp_path, SMALL_BYTES)) as server:
        tab = new_tab(server.address).go("/").says("#message", "claims.parquet")
        tab.upload(tmp_path / "good.csv").says("#headline", "of 4 rows").settle().page.close()


def test_the_address_and_the_first_result_wait_for_no_library_that_they_do_not_use():
    subprocess.run([sys.executable, "-c", LOADED], check=True)
