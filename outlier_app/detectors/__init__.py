"""The detectors, by key: `create("lof", n_neighbors=20).fit(X).decision_scores_`."""

import importlib
import pkgutil
from functools import cache
from typing import Any, get_args

from outlier_app.errors import InputError

from ._base import REGISTRY, Detector, Mechanism
from ._declaration import Family, Info, Paper, Param, Parameter

__all__ = ["Detector", "Info", "Mechanism", "Paper", "Param", "Parameter", "create", "get", "keys"]


@cache
def _discover() -> None:
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{__name__}.{module.name}")


def keys() -> list[str]:
    """Every detector's key, family by family."""
    _discover()
    return sorted(REGISTRY, key=lambda key: get_args(Family).index(REGISTRY[key].info.family))


def get(key: str) -> type[Detector]:
    if key not in keys():
        raise InputError(f"There is no detector {key!r}. Choose from: {', '.join(keys())}.")
    return REGISTRY[key]


def create(key: str, /, **params: Any) -> Detector:
    """An unfitted detector. Its own parameters may be given as text, as a user typed them."""
    detector = get(key)
    own = detector.parameters()
    for name, value in params.items():
        if name in own:
            params[name] = own[name].parse(value)
        elif name not in ("contamination", "random_state"):
            known = f"Its parameters are: {', '.join(own)}." if own else "It has none."
            raise InputError(f"{key} has no parameter {name!r}. {known}")
    return detector(**params)
