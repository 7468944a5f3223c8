"""Control over when other libraries are imported, which is most of a small job's time."""

import gc
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import LazyLoader, find_spec, module_from_spec
from types import ModuleType
from typing import Any

# SciPy imports all of NumPy, of which these are slow to load.
_UNUSED_BY_SCIPY = "numpy.f2py", "numpy.testing"


def import_quickly(name: str) -> ModuleType:
    """With the collector paused: imports make many lasting objects, and hardly any garbage."""
    if name in sys.modules:
        return import_module(name)
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        for each in _UNUSED_BY_SCIPY:
            _import_on_first_use(each)
        return import_module(name)
    finally:
        if not gc.get_freeze_count():  # this moves them among the old objects without a search
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def _import_on_first_use(name: str) -> None:
    """Importing this submodule is free from now on: it runs when an attribute is first read."""
    if name in sys.modules or not (spec := find_spec(name)) or not spec.loader:
        return
    spec.loader = LazyLoader(spec.loader)
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    package, _, attribute = name.rpartition(".")
    setattr(sys.modules[package], attribute, module)


def when_imported(name: str, action: Callable[[ModuleType], None]) -> None:
    """Call `action` with the module: now if it is loaded, or else as soon as anyone loads it."""
    if name in sys.modules:
        action(import_module(name))  # waits for another thread that is loading it
    else:
        sys.meta_path.insert(0, _Watcher(name, action))


class _Watcher:
    """A finder that leaves the finding to the others, and wraps the loader that they give."""

    def __init__(self, name: str, action: Callable[[ModuleType], None]) -> None:
        self.name, self.action = name, action

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != self.name:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        others = (each for each in later if hasattr(each, "find_spec"))
        if spec := next(filter(None, (each.find_spec(name, path) for each in others)), None):
            spec.loader = _NotifyingLoader(spec.loader, self.action)  # type: ignore[assignment]
        return spec


class _NotifyingLoader:
    def __init__(self, loader: Any, action: Callable[[ModuleType], None]) -> None:
        self.loader, self.action = loader, action

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        self.action(module)
