"""How much memory this process may use: the machine's, or less in a container or a batch job."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import psutil

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")

# By controller, which version 2 leaves empty: the files of the limit and the usage, and the
# statistic of the page cache that is counted as used but given back on demand.
_NAMES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def total_memory() -> int:
    """In bytes."""
    return min([psutil.virtual_memory().total, *(limit for limit, _ in _cgroup_limits())])


def free_memory() -> int:
    """In bytes."""
    left = (max(limit - used, 0) for limit, used in _cgroup_limits())
    return min([psutil.virtual_memory().available, *left])


def _cgroup_limits() -> Iterator[tuple[int, int]]:
    """The limit and the usage of this process's control group and of each above it."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller not in _NAMES:
            continue
        limit, usage, reclaimable = _NAMES[controller]
        own = PurePosixPath(path.lstrip("/"))
        for folder in (CGROUPS / controller / group for group in (own, *own.parents)):
            with suppress(OSError, ValueError):  # no such group in a container, or "max"
                most, used = (int((folder / name).read_text()) for name in (limit, usage))
                with suppress(OSError, KeyError):
                    lines = (folder / "memory.stat").read_text().splitlines()
                    used -= int(dict(map(str.split, lines))[reclaimable])
                yield most, used


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes objects for each column, and no cycles.

    With thousands of columns, the searches that these set off take as long as the work.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
