"""The disk cache of compiled kernels, on a package of toy kernels."""

import errno
import importlib
import os
import sys
import tempfile

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from outlier_app.kernels import caching

KERNEL = "from outlier_app.kernels.threads import kernel\n{}\n@kernel()\ndef value(): return {}\n"
FILES = {
    "constants": "BASE = 1\n",
    "helper": KERNEL.format("from toy.constants import (\n    BASE,\n)", "BASE + 10"),
    "user": KERNEL.format("from . import helper", "helper.value() + 100"),
    "other": KERNEL.format("", "7"),
}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (package := tmp_path / "toy").mkdir()
    for name, text in {"__init__": "", **FILES}.items():
        (package / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    return package


def run(name):
    """The kernel's value as a new process would get it, and whether it came from the cache."""
    for module in [each for each in sys.modules if each.partition(".")[0] == "toy"]:
        del sys.modules[module]
    caching._stamp.cache_clear()
    caching._source.cache_clear()
    value = importlib.import_module(f"toy.{name}").value
    return value(), bool(value.stats.cache_hits)


def test_an_edit_recompiles_the_kernels_that_depend_on_it_and_no_other(toy):
    assert [run("user"), run("user"), run("other")] == [(111, False), (111, True), (7, False)]
    (toy / "helper.py").write_text(FILES["helper"].replace("10", "20"))
    assert run("user") == (121, False)
    (toy / "constants.py").write_text("BASE = 2\n")
    assert [run("user"), run("user"), run("other")] == [(122, False), (122, True), (7, True)]


def test_a_full_disk_neither_stops_a_kernel_nor_leaves_it_stale(toy, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run("helper")
    (toy / "constants.py").write_text("BASE = 2\n")
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", fail)
    assert [run("helper"), run("helper")] == [(12, False), (12, False)]


@pytest.fixture
def fallback(toy, tmp_path, monkeypatch):
    """Files stand where numba's folders would go, since permissions do not stop root."""
    (toy / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(toy / "__pycache__"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"outlier-app-kernels-{os.getuid()}"


def test_without_a_writable_folder_the_cache_is_a_private_one(fallback):
    assert [run("other"), run("other")] == [(7, False), (7, True)]
    assert fallback.stat().st_mode & 0o777 == 0o700 and list(fallback.rglob("*.nbc"))


@pytest.mark.parametrize("fault", ["open to all", "a link", "another user's"])
def test_a_folder_that_others_control_is_not_used(fallback, fault, monkeypatch):
    if fault == "another user's":
        another = os.getuid() + 1
        monkeypatch.setattr(os, "getuid", lambda: another)
    elif fault == "a link":
        fallback.with_name("elsewhere").mkdir(0o700)
        fallback.symlink_to("elsewhere")
    else:
        fallback.mkdir()
        fallback.chmod(0o777)
    assert [run("other"), run("other")] == [(7, False), (7, False)]
    assert not list(fallback.parent.rglob("*.nbc"))
