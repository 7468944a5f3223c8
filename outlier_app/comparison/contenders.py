"""What is compared: a detector with its own parameters and scaling.

One notation serves the address, the terminal and Python: `lof:n_neighbors=5:scale=none`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from outlier_app.detectors import PYOD_PREFIX, Detector
from outlier_app.errors import InputError
from outlier_app.settings import Settings

_OWN = ("scale", *(name for name, each in Settings.options().items() if each.param.per_detector))


def split_contender(entry: str) -> list[str]:
    """The key and each NAME=VALUE. The colon in `pyod:KNN` is part of the key."""
    return re.split(f":(?<!^{PYOD_PREFIX})", entry.strip())


def read_contender(entry: Any, shared: Settings) -> Settings:
    """The settings for a key, its notation, a detector instance or a `Settings`. Not checked."""
    if isinstance(entry, str):
        key, *pairs = split_contender(entry)
        parts = (pair.partition("=") for pair in pairs)
        params = {name.strip(): value.strip() for name, _, value in parts}
        scale: Any = params.pop("scale", shared.scale)
        return replace(shared, detector=key.strip(), params=params, scale=scale)
    if not isinstance(entry, Settings):
        return replace(shared, detector=entry)
    for name in Settings.options().keys() - set(_OWN):
        if getattr(entry, name) not in (getattr(Settings(), name), getattr(shared, name)):
            raise InputError(f"All detectors of a comparison share {name}: give it to compare().")
    return replace(shared, **{name: getattr(entry, name) for name in _OWN})


def write_contender(settings: Settings, shared_scale: str = "standard") -> str:
    """The reverse of `read_contender`, for a detector given by its key."""
    own = dict(settings.params)
    if settings.scale != shared_scale:
        own["scale"] = settings.scale
    return ":".join([settings.detector, *(f"{name}={value}" for name, value in own.items())])


def name_contenders(contenders: Sequence[Settings]) -> list[str]:
    """Unique names: each detector's key, with whatever else it takes to tell them apart."""
    mixed_scaling = len({each.scale for each in contenders}) > 1
    names, seen = [], Counter[str]()
    for each in contenders:
        detector = each.detector
        if not isinstance(detector, str | Detector):
            detector = each.new_detector()
        key = detector if isinstance(detector, str) else detector.info.key
        own = {} if isinstance(detector, str) else detector.changed_parameters()
        details = [f"{name}={value}" for name, value in {**own, **each.params}.items()]
        if mixed_scaling and each.scale != "standard":
            details.append(f"scale={each.scale}")
        name = f"{key} ({', '.join(details)})" if details else key
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return names
