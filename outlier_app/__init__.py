"""Understand outlier detectors, and find what is odd in your own data."""

from typing import TYPE_CHECKING, Any

from .errors import InputError
from .importing import import_quickly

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
        return import_quickly(f"{__name__}.detectors")
    if name in __all__:
        return getattr(import_quickly(f"{__name__}.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
