"""What is compared: a detector with its own parameters and scaling.

One notation serves the address, the terminal and Python: `lof:n_neighbors=5:scale=none`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from outlier_app import detectors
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


@dataclass(frozen=True)
class Label:
    """What a chart or a table calls a contender."""

    key: str
    differing: tuple[str, ...]  # each NAME=VALUE in which it differs from others of this key
    others: tuple[str, ...]  # the rest of its own settings

    @property
    def settings(self) -> str:
        """Those that differ come first, where no cut-off line can hide them."""
        return ", ".join(self.differing + self.others)

    def __str__(self) -> str:
        return f"{self.key} ({self.settings})" if self.settings else self.key


def label_contenders(contenders: Sequence[Settings]) -> list[Label]:
    """A setting that differs is given for each contender of that key, also at its default."""
    described, labels = _described(contenders), []
    values = [_defaults(key) | own for key, own in described]
    for (key, own), mine in zip(described, values, strict=True):
        rivals = [each for (its, _), each in zip(described, values, strict=True) if its == key]
        differing = [name for name in mine if any(each.get(name) != mine[name] for each in rivals)]
        others = [name for name in own if name not in differing]
        pairs = (tuple(f"{name}={mine[name]}" for name in names) for names in (differing, others))
        labels.append(Label(key, *pairs))
    return labels


def name_contenders(contenders: Sequence[Settings]) -> list[str]:
    """Unique names: each detector's key, with whatever else it takes to tell them apart."""
    names, seen = [], Counter[str]()
    for key, own in _described(contenders):
        name = str(Label(key, (), tuple(f"{name}={value}" for name, value in own.items())))
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return names


def _described(contenders: Sequence[Settings]) -> list[tuple[str, dict[str, str]]]:
    """Each one's key, and the settings that were given to it alone."""
    mixed_scaling, described = len({each.scale for each in contenders}) > 1, []
    for each in contenders:
        detector = each.detector
        if not isinstance(detector, str | Detector):
            detector = each.new_detector()
        key = detector if isinstance(detector, str) else detector.info.key
        own = {
            **({} if isinstance(detector, str) else detector.changed_parameters()),
            **each.params,
        }
        if mixed_scaling and each.scale != Settings.scale:
            own["scale"] = each.scale
        described.append((key, {name: str(value) for name, value in own.items()}))
    return described


def _defaults(key: str) -> dict[str, str]:
    declared = detectors.get(key).parameters() if key in detectors.keys() else {}  # noqa: SIM118
    return {name: str(each.default) for name, each in declared.items()} | {"scale": Settings.scale}
