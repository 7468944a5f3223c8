"""The disk cache of compiled kernels.

A kernel's machine code holds its helpers and constants, but numba looks only at the kernel's own
file to tell whether that code is current. It also raises an error where it cannot write.
"""

import hashlib
import inspect
import os
import re
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.runtime import rtsys

# Parsing each file would slow every start.
_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*|.*)", re.MULTILINE)


def cache_for(function: Callable[..., Any]) -> Any:
    """In numba's usual folders, or else in a private temporary one, or else nowhere."""
    with suppress(RuntimeError):
        return _KernelCache(function)
    with suppress(RuntimeError, OSError):
        numba.config.CACHE_DIR = str(_private_folder())  # type: ignore[attr-defined]
        return _KernelCache(function)
    return NullCache()


class _KernelCache(FunctionCache):
    """A full disk or an unreadable file only costs the time to compile again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _stamp(function.__module__)
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own would first import its whole compiler, which finished code does not need.
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            # The index is written first, and may now point to an earlier version's code.
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


@cache
def _stamp(module: str) -> bytes:
    """A hash of the module and of all that it imports from its own package, however indirectly."""
    modules = [module]
    for each in modules:
        modules += {name for name in _imports(each) if name not in modules}
    return hashlib.sha256("\0".join(map(_source, sorted(modules))).encode()).digest()


def _imports(module: str) -> Iterator[str]:
    for origin, names in _IMPORT.findall(_source(module)):
        found = re.findall(r"[\w.]+", names)
        if origin:
            origin = resolve_name(origin, sys.modules[module].__package__)
            found = [origin, *(f"{origin}.{name}" for name in found)]
        for name in found:
            if name.startswith(f"{module.partition('.')[0]}.") and name in sys.modules:
                yield name


@cache
def _source(module: str) -> str:
    return Path(inspect.getfile(sys.modules[module])).read_text("utf-8")


def _private_folder() -> Path:
    """Cached code is run, so nobody else may have made this folder or be able to write to it."""
    if not hasattr(os, "getuid"):  # on Windows, each user has a temporary folder
        return Path(tempfile.gettempdir(), "outlier-app-kernels")
    folder = Path(tempfile.gettempdir(), f"outlier-app-kernels-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(folder)
    return folder
