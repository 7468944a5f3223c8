"""How a setting is declared, and its one text form: the terminal's, the address's and the saved.

Nothing slow is imported here or in `settings`, so that `--help` answers at once.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal, Self, TypeVar, get_args, get_origin

from .errors import InputError
from .parameters import Param, Parameter

Step = Literal["columns", "checks", "cut"]
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Setting(Param):
    """Annotates a field of `Settings` or `ReadOptions`, whose type says what it holds."""

    metavar: str = ""
    short: str = ""  # its one-letter option
    key: str = ""  # its name in the terminal and the address, if that is not the field's
    step: Step = "checks"  # the first step whose result it changes
    validate: Callable[[Any], object] | None = None  # raises InputError
    choices: Mapping[str, str] = field(default_factory=dict, hash=False)  # labels, by value
    title: str = ""  # of its control
    example: str = ""  # shown in its control while that is empty
    control: bool = True  # False where the pages draw a control of their own, or none
    per_detector: bool = False  # a comparison does not share it


@dataclass(frozen=True, eq=False)
class Option(Parameter):
    """A declared setting: one value, a list of values, or NAME=VALUE pairs."""

    param: Setting
    shape: type[tuple[Any, ...]] | type[Mapping[str, Any]] | None = None
    textual: bool = False  # whether its values are text
    can_be_off: bool = False  # whether None turns it off, as its default is something else

    def __hash__(self) -> int:
        return hash(self.name)

    @classmethod
    def from_annotation(cls, name: str, annotation: Any, default: Any) -> Self:
        kind = get_args(annotation)[0]
        main = get_args(kind)[0] if type(None) in get_args(kind) else kind
        option = super().from_annotation(name, annotation, default)
        if (shape := get_origin(main)) not in (tuple, Mapping):
            can_be_off = main is not kind and default is not None
            return replace(option, textual=main is str, can_be_off=can_be_off)
        default = {} if shape is Mapping else default
        textual = get_args(main)[0] is str
        return replace(option, default=default, number=None, shape=shape, textual=textual)

    @property
    def key(self) -> str:
        return self.param.key or self.name

    @property
    def flag(self) -> str:
        return f"--{self.key.replace('_', '-')}"

    @property
    def metavar(self) -> str:
        return self.param.metavar or "|".join(self.words) or ("N" if self.number else "TEXT")

    @property
    def can_be_emptied(self) -> bool:
        """Whether having no value differs from the default, and so needs a `--no-` option."""
        return self.can_be_off or (self.shape is tuple and self.default is None)

    def convert(self, value: Any) -> Any:
        """A caller's value in the field's own type, if it can be; `check` refuses the rest."""
        if self.can_be_off and value in (None, ""):
            return None
        if self.shape is Mapping:
            if not isinstance(value, Mapping):
                raise InputError(f"{self.name} must be a dict; got {value!r}.")
            return {str(key): each for key, each in value.items()}
        if self.shape is tuple and isinstance(value, Mapping):
            return tuple(f"{key}={each}" for key in value for each in as_tuple(value[key]))
        if self.shape is tuple:
            return tuple(map(str, as_tuple(value))) if self.textual else as_tuple(value)
        try:
            return self.parse(value) if self.number else str(value) if self.textual else value
        except InputError:
            return value

    def check(self, value: Any) -> None:
        if self.param.validate:
            self.param.validate(value)
        elif self.number or self.words:
            super().check(value)

    def to_texts(self, value: Any) -> list[str]:
        """One empty text stands for an empty list, or for off."""
        if value is None:
            return [""]
        if self.shape is Mapping:
            return [f"{name}={each}" for name, each in value.items()]
        return (list(map(str, value)) or [""]) if self.shape is tuple else [str(value)]

    def from_texts(self, texts: Iterable[str]) -> Any:
        """None if the texts give no value."""
        texts = list(texts)
        filled = [text for text in texts if text]
        if self.shape is tuple:
            return filled if texts else None
        if self.shape is None:
            return filled[-1] if filled else "" if texts and self.can_be_off else None
        for text in filled:
            if "=" not in text:
                raise InputError(f"Write {self.key} as {self.metavar}; got {text!r}.")
        # At the last equals sign, since a column's name may hold one.
        return dict(text.rpartition("=")[::2] for text in filled)


class Options:
    """The base of a dataclass whose fields are annotated with `Setting`."""

    @classmethod
    @cache
    def options(cls) -> dict[str, Option]:
        return Option.declared_by(cls)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """From Python's arguments, where one name is a list, and None the default or off."""
        options = cls.options()
        if unknown := sorted(given.keys() - options.keys()):
            raise InputError(f"There is no setting {unknown[0]!r}; there are {', '.join(options)}.")
        given = {n: v for n, v in given.items() if v is not None or options[n].can_be_off}
        return cls(**{name: options[name].convert(value) for name, value in given.items()})

    @classmethod
    def from_texts(cls, texts: Mapping[str, Iterable[str]]) -> Self:
        """The reverse of `to_texts`. Other keys are passed over."""
        options = cls.options().values()
        values = {each.name: each.from_texts(texts.get(each.key, ())) for each in options}
        return cls.of(**{name: value for name, value in values.items() if value is not None})

    @classmethod
    def as_keywords(cls, function: Function) -> Function:
        """Lists the settings in the signature and docstring of a function that takes them as **."""
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        added = [each for name, each in cls.options().items() if name not in signature.parameters]
        if "detector" not in signature.parameters:
            added = [each for each in added if not each.param.per_detector]
        keyword = inspect.Parameter.KEYWORD_ONLY
        own += [inspect.Parameter(each.name, keyword, default=each.default) for each in added]
        lines = "\n".join(f"{each.name}\n    {each.param.help}" for each in added)
        vars(function)["__signature__"] = signature.replace(parameters=own)
        function.__doc__ = (inspect.getdoc(function) or "").replace("{settings}", lines)
        return function

    def changed(self) -> dict[Option, Any]:
        """The values that differ from their defaults."""
        values = ((each, getattr(self, name)) for name, each in self.options().items())
        return {each: value for each, value in values if value != each.default}

    def to_texts(self) -> dict[str, list[str]]:
        return {each.key: each.to_texts(value) for each, value in self.changed().items()}

    def cache_key(self, step: Step) -> tuple[tuple[str, ...], ...]:
        """Names every setting on which the result of this step depends."""
        steps = get_args(Step)[: get_args(Step).index(step) + 1]
        return tuple(
            (each.key, *sorted(each.to_texts(value)))
            for each, value in self.changed().items()
            if each.param.step in steps
        )

    def check(self) -> None:
        """Refuse bad values now, rather than after a large file has been read."""
        for option, value in self.changed().items():
            option.check(value)


def as_tuple(values: Any) -> tuple[Any, ...]:
    """Lets users write `ignore="id"` as well as `ignore=["id"]`."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(values)
    return (values,)
