"""The detectors, by key: `create("lof", n_neighbors=20).fit(X).decision_scores_`."""

import importlib
import logging
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, get_args

from outlier_app.errors import InputError
from outlier_app.parameters import Param, Parameter

from ._adopted import adopted_class
from ._base import REGISTRY, Detector, Mechanism, is_built_in, register
from ._declaration import Family, Info, Paper
from ._pyod import PREFIX as PYOD_PREFIX

__all__ = [
    "PYOD_PREFIX",
    "Detector",
    "Info",
    "Mechanism",
    "Paper",
    "Param",
    "Parameter",
    "adopt",
    "built_in",
    "create",
    "for_pyod",
    "get",
    "keys",
    "pyod_keys",
]

ENTRY_POINT_GROUP = "outlier_app.detectors"


def keys() -> list[str]:
    """The key of every built-in detector and plug-in, family by family. This imports them all.

    Examples
    --------
    >>> oa.detectors.keys()[:3]
    ['auto', 'fbod', 'inne']
    """
    _import_all()
    families = get_args(Family)
    return sorted(
        (key for key in REGISTRY if not key.startswith(PYOD_PREFIX)),
        key=lambda key: (families.index(REGISTRY[key].info.family), REGISTRY[key].__module__),
    )


def pyod_keys() -> list[str]:
    """The keys of PyOD's detectors. PyOD itself is imported when one of them is fitted.

    Examples
    --------
    >>> oa.detectors.pyod_keys()[:2]
    ['pyod:ABOD', 'pyod:CBLOF']
    """
    return [key for key in REGISTRY if key.startswith(PYOD_PREFIX)]


def get(key: str) -> type[Detector]:
    """A detector's class. For a built-in one, only its own module is imported.

    Parameters
    ----------
    key : one of `keys()` or `pyod_keys()`

    Examples
    --------
    >>> oa.detectors.get("lof").info.name
    'Local outlier factor'
    """
    if key in _modules():
        importlib.import_module(_modules()[key])
    elif key not in (known := pyod_keys() if key.startswith(PYOD_PREFIX) else keys()):
        raise InputError(f"There is no detector {key!r}. Choose from: {', '.join(known)}.")
    return REGISTRY[key]


def create(key: str, /, **params: Any) -> Detector:
    """An unfitted detector.

    Parameters
    ----------
    key : one of `keys()` or `pyod_keys()`
    **params : the detector's parameters, as values or as text

    Examples
    --------
    >>> oa.detectors.create("lof", n_neighbors="20")
    LOF(n_neighbors=20)
    """
    detector = get(key)
    return detector(**detector.parse(params))


def for_pyod(detector: str | Detector, /, **params: Any) -> Any:
    """A detector as a PyOD detector, with PyOD's signs: for LSCP, FeatureBagging or SUOD.

    Parameters
    ----------
    detector : a key, or a detector from `create`
    **params : the detector's parameters

    Examples
    --------
    >>> oa.detectors.for_pyod("knn").fit([[0], [1], [2]]).decision_function([[9]])
    array([8.])
    """
    from ._for_pyod import ForPyOD  # slow to import

    own = adopt(detector, params, 0)
    return ForPyOD(own, own.contamination)


def adopt(detector: str | object, params: Mapping[str, Any], seed: int) -> Detector:
    """An unfitted detector from a key, one of ours, or one of PyOD's or scikit-learn's.

    The object given is left as it is, and a seed of its own wins over `seed`.
    """
    if isinstance(detector, str):
        detector = get(detector)
    if isinstance(detector, type) and issubclass(detector, Detector):
        return detector(**{"random_state": detector.random_state or seed, **detector.parse(params)})
    if not isinstance(detector, Detector):
        return adopted_class(detector, params=params)(random_state=seed)
    from sklearn.base import clone  # slow to import

    own_seed = detector.random_state or seed
    return clone(detector).set_params(**{"random_state": own_seed, **detector.parse(params)})


def built_in(detector: str | object) -> bool:
    """Whether a key, class or instance is one of this package's own detectors."""
    if isinstance(detector, str):
        return detector in _modules()
    return is_built_in(detector if isinstance(detector, type) else type(detector))


@cache
def _modules() -> dict[str, str]:
    """The module of each built-in key, found by its `key="..."` line without importing it."""
    return {
        key: f"{__name__}.{path.stem}"
        for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))
        for key in re.findall(r'\bkey="(\w+)"', path.read_text("utf-8"))
    }


@cache
def _import_all() -> None:
    from importlib.metadata import entry_points  # slow to import

    for module in _modules().values():
        importlib.import_module(module)
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            found = entry_point.load()
            ours = isinstance(found, type) and issubclass(found, Detector)
            if not (ours and "info" in vars(found)):
                found = adopted_class(found, entry_point.name)
            if not register(found):
                raise InputError(f"{found.info.key!r} is the key of a built-in detector.")
        except (Exception, SystemExit) as error:
            logging.getLogger(__name__).warning(
                "The detector plug-in %r was left out: %s", entry_point.name, error
            )
