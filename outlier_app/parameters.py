"""Dataclass fields that declare their help and valid values, for detectors and settings alike."""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from numbers import Real
from typing import Annotated, Any, Literal, Self, get_args, get_origin, get_type_hints

from outlier_app.errors import InputError


@dataclass(frozen=True)
class Param:
    """The bounds say what is valid; `slider` only what is convenient."""

    help: str
    ge: float | None = None
    gt: float | None = None
    le: float | None = None
    lt: float | None = None
    slider: tuple[float, float] | None = None
    log: bool = False  # whether the slider is logarithmic

    @property
    def bounds(self) -> list[tuple[float, Callable[[Any, float], bool], str]]:
        """Each limit that is set, with its test and its name in messages."""
        tests = operator.ge, operator.gt, operator.le, operator.lt
        words = "at least", "above", "at most", "below"
        every = zip((self.ge, self.gt, self.le, self.lt), tests, words, strict=True)
        return [(limit, test, word) for limit, test, word in every if limit is not None]


@dataclass(frozen=True)
class Parameter:
    """One annotated field: a number, a choice of words, or either."""

    name: str
    default: Any
    param: Param
    number: type[int] | type[float] | None
    words: tuple[str, ...]

    @classmethod
    def from_annotation(cls, name: str, annotation: Any, default: Any) -> Self:
        kind, param = get_args(annotation)
        members = (kind,) if get_origin(kind) in (None, Literal) else get_args(kind)
        number = next((member for member in members if member in (int, float)), None)
        choices = (member for member in members if get_origin(member) is Literal)
        words = tuple(word for choice in choices for word in get_args(choice))
        return cls(name, default, param, number, words)

    @classmethod
    def declared_by(cls, owner: Any) -> dict[str, Self]:
        """The fields of a dataclass that are annotated with a `Param`."""
        hints = get_type_hints(owner, include_extras=True)
        return {
            field.name: cls.from_annotation(field.name, hints[field.name], field.default)
            for field in fields(owner)
            if get_origin(hints[field.name]) is Annotated
        }

    @property
    def allowed(self) -> str:
        """The valid values, in words."""
        options = [f'"{word}"' for word in self.words]
        if self.number:
            limits = " and ".join(f"{words} {limit:,.12g}" for limit, _, words in self.param.bounds)
            noun = "a whole number" if self.number is int else "a number"
            options.append(f"{noun}, {limits}" if limits else noun)
        return " or ".join(options)

    def check(self, value: Any) -> None:
        valid = value in self.words if isinstance(value, str) else self._is_valid_number(value)
        if not valid:
            raise InputError(f"{self.name} must be {self.allowed}; got {value!r}.")

    def parse(self, value: Any) -> Any:
        """The checked value of what was typed, or of a number of another type."""
        if self.number and not self._is_valid_number(value) and not isinstance(value, bool):
            with suppress(TypeError, ValueError, OverflowError):  # `check` words the error
                number = float(value)
                value = int(number) if self.number is int and number.is_integer() else number
        self.check(value)
        return self.number(value) if self.number and not isinstance(value, str) else value

    def _is_valid_number(self, value: Any) -> bool:
        if not self.number or isinstance(value, bool) or not isinstance(value, Real):
            return False
        if not math.isfinite(value) or (self.number is int and not hasattr(value, "__index__")):
            return False
        return all(holds(value, limit) for limit, holds, _ in self.param.bounds)
