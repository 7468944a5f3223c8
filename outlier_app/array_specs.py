"""Holds stored arrays to their declared types, shapes and ranges. The kernels check none of these.

A spec is a kind from `_KINDS`, then any axes, then any bound: `index[tree,2^depth]<column`.

- An axis is a number or a name, which stands for the same length wherever it occurs. It may be
  written `name+1`, `name-1` or `2^name`. It is not empty, unless it ends in `?`.
- The bound is `<name` or `<=name`. A whole number that is checked becomes a name itself.
- `|` separates alternatives.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from .kernels.spread import LARGEST_VALUE

Sizes = dict[str, int]

_WHOLE = (np.int64, np.uint32)
_KINDS: dict[str, tuple[tuple[type, ...], Callable[[Any], Any]]] = {
    "float": ((np.float64,), lambda values: ~np.isnan(values)),
    "positive": ((np.float64,), lambda values: (values > 0) & np.isfinite(values)),
    "point": ((np.float64,), lambda values: np.abs(values) <= LARGEST_VALUE),
    "index": (_WHOLE, lambda values: values >= 0),
    "count": (_WHOLE, lambda values: values >= 1),
    "bits": ((np.uint64,), lambda _: True),
    "flag": ((np.bool_,), lambda _: True),
}
_SPEC = re.compile(r"(?P<kind>\w*)(\[(?P<axes>.+)\])?((?P<relation><=?)(?P<bound>\w+))?")
_AXIS = re.compile(r"(?P<power>2\^)?(?P<name>\w+)(?P<offset>[+-]\d+)?(?P<may_be_empty>\?)?")


def check_spec(name: str, value: Any, spec: str, sizes: Sizes) -> None:
    """Raises ValueError for a value that does not fit. Adds the lengths that it learns to `sizes`.

    A spec without a kind is for a list.
    """
    if not any(_fits(value, each, sizes) for each in spec.split("|")):
        raise ValueError(f"Not {spec}: {name}")
    if isinstance(value, int | np.integer):
        sizes[name] = int(value)


def require(holds: Any, what: str) -> None:
    """For a relation between stored values that no spec can state."""
    if not np.all(holds):
        raise ValueError(f"Inconsistent: {what}")


def _fits(value: Any, spec: str, sizes: Sizes) -> bool:
    parts = _SPEC.fullmatch(spec)
    assert parts, spec
    axes = parts["axes"].split(",") if parts["axes"] else []
    if not parts["kind"]:
        return isinstance(value, list) and _has_shape((len(value),), axes, sizes)
    if not isinstance(value, np.ndarray | np.generic | int | float):
        return False
    values, (dtypes, allowed) = np.asarray(value), _KINDS[parts["kind"]]
    if values.dtype not in dtypes or not _has_shape(values.shape, axes, sizes):
        return False
    if parts["bound"] and np.any(values >= sizes[parts["bound"]] + (parts["relation"] == "<=")):
        return False
    return bool(np.all(allowed(values)))


def _has_shape(shape: tuple[int, ...], axes: list[str], sizes: Sizes) -> bool:
    if len(shape) != len(axes):
        return False
    for length, axis in zip(shape, axes, strict=True):
        parts = _AXIS.fullmatch(axis)
        assert parts, axis
        if not (length or parts["may_be_empty"]) or (parts["power"] and length.bit_count() != 1):
            return False
        name = parts["name"]
        size = length.bit_length() - 1 if parts["power"] else length - int(parts["offset"] or 0)
        if size != (int(name) if name.isdecimal() else sizes.setdefault(name, size)):
            return False
    return True
