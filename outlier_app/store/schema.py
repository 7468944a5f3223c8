"""Fitted objects to plain values and back.

A class names the fields to save in `stored`, and their annotations say how to read them. Nothing
else is written, so a format changes only where such a list does.
"""

from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from outlier_app import detectors
from outlier_app.errors import InputError
from outlier_app.options import Options
from outlier_app.registry import Registered

_annotations = cache(get_type_hints)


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


def load(annotation: Any, data: Any) -> Any:
    """The reverse of `dump`. Of a union, the first member is the one that is stored."""
    origin, members = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return None if data is None else load(members[0], data)
    if origin in (dict, Mapping):
        return {name: load(members[1], each) for name, each in data.items()}
    if origin in (list, tuple):
        return origin(load(members[0], each) for each in data)
    if annotation is detectors.Detector:
        _require(detectors.built_in(data["key"]), data["key"])
        return detectors.create(data["key"], **data["params"]).restore(data["state"])
    if origin or not isinstance(annotation, type):
        return data
    if issubclass(annotation, Options):
        return annotation.from_texts(data)
    if issubclass(annotation, Registered):
        _require(data["key"] in annotation.registry(), data["key"])
        annotation = annotation.registry()[data["key"]]
    if not hasattr(annotation, "stored"):
        return data
    fields = _annotations(annotation)
    return annotation(**{name: load(fields[name], data[name]) for name in annotation.stored})


def _require(known: bool, key: str) -> None:
    if not known:
        raise InputError(f"The model needs {key!r}, which this release lacks.")
