from types import SimpleNamespace

import pytest

from outlier_app import memory

GB = 10**9
VERSION_1 = {
    "memory/memory.limit_in_bytes": 2 * GB,
    "memory/memory.usage_in_bytes": GB,
    "memory/memory.stat": "cache 9\ntotal_inactive_file 5",
}
VERSION_2 = {
    "jobs/mine/memory.max": "max",
    "jobs/mine/memory.current": 7,
    "jobs/memory.max": 2 * GB,
    "jobs/memory.current": GB,
    "jobs/memory.stat": "anon 9\ninactive_file 5",
}


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("5:cpu,cpuacct:/docker/a\n4:memory:/docker/a", VERSION_1, (2 * GB, GB + 5)),
        ("0::/jobs/mine", VERSION_2, (2 * GB, GB + 5)),
        ("0::/", {"memory.max": "max", "memory.current": GB}, (64 * GB, 50 * GB)),
        (None, {}, (64 * GB, 50 * GB)),
    ],
)
def test_the_tightest_limit_counts(monkeypatch, tmp_path, own, files, expected):
    for name, content in (files | ({"own": own} if own else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    machine = SimpleNamespace(total=64 * GB, available=50 * GB)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    assert (memory.total_memory(), memory.free_memory()) == expected
