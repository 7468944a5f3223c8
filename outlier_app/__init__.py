"""Understand outlier detectors, and find what is odd in your own data."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from . import detectors
    from .api import Model, Result, analyze, compare, load_model, read_table, show

__all__ = [
    "InputError",
    "Model",
    "Result",
    "analyze",
    "compare",
    "detectors",
    "load_model",
    "read_table",
    "show",
]


def __getattr__(name: str) -> Any:
    # Importing on first use keeps `outlier-app --help` quick.
    if name == "detectors":
        return importlib.import_module(".detectors", __name__)
    if name in __all__:
        return getattr(importlib.import_module(".api", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
