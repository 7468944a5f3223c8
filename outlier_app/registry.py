"""Finds the checks and the kinds of column, so that a new one is a new file and nothing else."""

import importlib
import pkgutil
from functools import cache
from typing import Any, ClassVar, Self


class Registered:
    """A direct subclass is the base of a family, whose members are the classes with a `key`."""

    key: ClassVar[str]

    @classmethod
    def registry(cls) -> dict[str, type[Self]]:
        """The members that the modules beside the base define, by key."""
        return _members(cls.__mro__[cls.__mro__.index(Registered) - 1])


@cache
def _members(base: Any) -> dict[str, Any]:
    package = importlib.import_module(base.__module__.rpartition(".")[0])
    names = (module.name for module in pkgutil.iter_modules(package.__path__))
    modules = [importlib.import_module(f"{package.__name__}.{name}") for name in names]
    classes = (each for module in modules for each in vars(module).values())
    return {
        vars(each)["key"]: each
        for each in classes
        if isinstance(each, type) and base in each.__mro__ and "key" in vars(each)
    }
