"""Everything that decides a result, besides the table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Self, get_args

from . import detectors
from .columns.scaling import Scale
from .errors import InputError
from .ranking.cut import parse_top
from .table import Role


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The same settings give the same numbers in the page, the terminal and Python."""

    detector: Any = "auto"  # a key, or an instance of ours, PyOD's or scikit-learn's
    params: Mapping[str, Any] = field(default_factory=dict)
    scale: Scale = "standard"
    top: str | float = "auto"
    seed: int = 0
    label: str | None = None
    ignore: tuple[str, ...] = ()
    missing: tuple[Any, ...] = ()
    roles: Mapping[str, Role] = field(default_factory=dict)
    log: tuple[str, ...] | None = None  # None: whatever the table itself suggests

    @classmethod
    def of(cls, **given: Any) -> Self:
        """From a Python caller's arguments, where None is the default and one name is a list."""
        chosen = {name: value for name, value in given.items() if value is not None}
        for name in chosen.keys() & {"ignore", "log"}:
            chosen[name] = tuple(map(str, as_tuple(chosen[name])))
        for name in chosen.keys() & {"params", "roles"}:
            if not isinstance(chosen[name], Mapping):
                raise InputError(f"{name} must be a dict; got {chosen[name]!r}.")
            chosen[name] = {str(key): value for key, value in chosen[name].items()}
        if "label" in chosen:
            chosen["label"] = str(chosen["label"])
        chosen["missing"] = as_tuple(chosen.get("missing"))
        return cls(**chosen)

    def check(self) -> None:
        """Refuse bad settings now, rather than after a large file has been read."""
        if self.scale not in (scales := get_args(Scale)):
            raise InputError(f"scale must be one of {', '.join(scales)}; got {self.scale!r}.")
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**32:
            raise InputError(f"seed must be a whole number, 0 to {2**32 - 1}; got {self.seed!r}.")
        parse_top(self.top)
        self.new_detector()

    def new_detector(self) -> detectors.Detector:
        return detectors.adopt(self.detector, self.params, self.seed)


def as_tuple(values: Any) -> tuple[Any, ...]:
    """Lets users write `ignore="id"` as well as `ignore=["id"]`."""
    if values is None:
        return ()
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(values)
    return (values,)
