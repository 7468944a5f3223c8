"""Fitted objects to plain values and back.

A class names the fields to save in `stored`, and their annotations say how to read them. Nothing
else is written, so a format changes only where such a list does. An array that a kernel reads is
`Annotated` with a spec (see `array_specs`).
"""

from collections.abc import Mapping
from functools import cache, partial
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from outlier_app import detectors
from outlier_app.array_specs import Sizes, check_spec, require
from outlier_app.errors import InputError
from outlier_app.options import Options
from outlier_app.registry import Registered

_annotations = cache(partial(get_type_hints, include_extras=True))
_PLAIN: dict[Any, Any] = {
    str: str,
    bool: bool | np.bool_,
    int: int | np.integer,
    float: int | float | np.number,
    Any: object,
}


def dump(value: Any) -> Any:
    """JSON values and arrays."""
    match value:
        case Options():
            return value.to_texts()
        case detectors.Detector():
            params = {name: getattr(value, name) for name in value.parameters()}
            return {"key": value.info.key, "params": params, "state": value.state()}
        case Mapping():
            return {name: dump(each) for name, each in value.items()}
        case list() | tuple():
            return list(map(dump, value))
        case object(stored=names):
            key = {"key": value.key} if isinstance(value, Registered) else {}
            return key | {name: dump(getattr(value, name)) for name in names}
    return value


def load(annotation: Any, data: Any, sizes: Sizes | None = None) -> Any:
    """The reverse of `dump`. Raises ValueError for data that does not fit the annotation.

    Of a union, the first member is the one that is stored. `sizes` holds the lengths that the
    specs of the enclosing objects have named.
    """
    origin, members = get_origin(annotation), get_args(annotation)
    sizes = {} if sizes is None else sizes
    if origin is Annotated:
        check_spec("a field", data, members[1], sizes)
        return load(members[0], data, sizes)
    if origin in (Union, UnionType):
        return None if data is None and NoneType in members else load(members[0], data, sizes)
    if origin in (dict, Mapping):
        return {name: load(members[1], each, sizes) for name, each in data.items()}
    if origin in (list, tuple):
        any_length = origin is list or ... in members
        require(isinstance(data, list) and (any_length or len(data) == len(members)), "a list")
        return origin(load(members[0], each, sizes) for each in data)
    if annotation is detectors.Detector:
        _require_known(detectors.built_in(data["key"]), data["key"])
        return detectors.create(data["key"], **data["params"]).restore(data["state"])
    if origin or annotation in _PLAIN:
        require(_is_instance(data, annotation), str(annotation))
        return data
    if issubclass(annotation, Options):
        return annotation.from_texts(data)
    if issubclass(annotation, Registered):
        _require_known(data["key"] in annotation.registry(), data["key"])
        annotation = annotation.registry()[data["key"]]
    return _load_fields(annotation, data, dict(sizes)) if hasattr(annotation, "stored") else data


def _load_fields(owner: Any, data: Any, sizes: Sizes) -> Any:
    fields = _annotations(owner)
    # Those with a spec go first: they name the lengths that the inner objects are held to.
    names = sorted(owner.stored, key=lambda name: get_origin(fields[name]) is not Annotated)
    return owner(**{name: load(fields[name], data[name], sizes) for name in names})


def _is_instance(data: Any, annotation: Any) -> bool:
    origin, members = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return data in members
    if origin is np.ndarray:
        return isinstance(data, np.ndarray) and data.dtype == get_args(members[1])[0]
    return isinstance(data, _PLAIN.get(annotation, object))


def _require_known(known: bool, key: str) -> None:
    if not known:
        raise InputError(f"The model needs {key!r}, which this release lacks.")
