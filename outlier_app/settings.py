"""Every setting, declared once.

The keyword in Python, the option in the terminal, the name in the address, the control, the cache
key, the saved form and the table in docs/settings.md all follow from a field here.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from .errors import InputError
from .options import Options, Setting, Step
from .rules import parse_rule
from .top import parse_top

if TYPE_CHECKING:
    from .detectors import Detector

Scale = Literal["standard", "robust", "minmax", "none"]
AUTOMATIC = "auto"  # in place of a column's name

_ENCODINGS = (
    "utf-8 utf-16 windows-1252 windows-1250 windows-1251 windows-1253 windows-1254 windows-1256 "
    "iso-8859-15 mac-roman shift_jis gb18030 big5 euc-kr"
)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _of_columns(help: str, metavar: str = "", key: str = "", example: str = "") -> Setting:
    """A setting that the pages offer beside the columns."""
    return Setting(help, metavar=metavar, key=key, step="columns", control=False, example=example)


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """Everything that decides a result, besides the table."""

    detector: Annotated[
        Any,
        Setting(
            "A detector's key, such as lof or pyod:COPOD. Python also takes an estimator.",
            metavar="KEY",
            short="-d",
            control=False,
            per_detector=True,
        ),
    ] = "auto"
    params: Annotated[
        Mapping[str, Any],
        Setting(
            "The detector's parameters.",
            metavar="NAME=VALUE",
            key="set",
            control=False,
            per_detector=True,
        ),
    ] = field(default_factory=dict)
    scale: Annotated[Scale, _of_columns("How to scale the columns.")] = "standard"
    top: Annotated[
        Any,
        Setting(
            "How many rows to flag: auto, a share or a count.",
            metavar="auto|5%|20",
            step="cut",
            validate=parse_top,
            control=False,
        ),
    ] = "auto"
    seed: Annotated[
        int, Setting("Seeds all that is random.", ge=0, le=2**32 - 1, control=False)
    ] = 0
    label: Annotated[
        str | None,
        _of_columns("The column of known outliers, which is never scored.", "COLUMN[=VALUE]"),
    ] = None
    ignore: Annotated[tuple[str, ...], _of_columns("Columns to leave unscored.", "COLUMN")] = ()
    missing: Annotated[
        tuple[Any, ...],
        _of_columns(
            "Values that stand for a gap: -999, or age=99 for one column.",
            "[COLUMN=]VALUE",
            example="-999 or age=99",
        ),
    ] = ()
    roles: Annotated[
        Mapping[str, str],
        _of_columns("A column's role, such as number or ignored.", "COLUMN=ROLE", "role"),
    ] = field(default_factory=dict)
    embedder: Annotated[
        str | None,
        _of_columns("The model for pictures or meaning: a name on the hub, or a folder.", "NAME"),
    ] = None
    log: Annotated[
        tuple[str, ...] | None,
        _of_columns("Columns to put on a log scale, in place of a dataset's own.", "COLUMN"),
    ] = None
    group: Annotated[
        str | None, _of_columns("The column of groups, such as shops, to judge rows in.", "COLUMN")
    ] = AUTOMATIC
    time: Annotated[
        str | None, _of_columns("The column of dates or steps, to judge rows by.", "COLUMN")
    ] = AUTOMATIC
    rules: Annotated[
        tuple[str, ...],
        Setting(
            "Rules that every row should obey, such as distance > 0.",
            metavar="RULE",
            key="rule",
            validate=lambda rules: list(map(parse_rule, rules)),
            title="Rules",
            example="distance > 0",
        ),
    ] = ()

    @property
    def runs_checks(self) -> bool:
        return self.new_detector().info.runs_checks

    def cache_key(self, step: Step) -> tuple[tuple[str, ...], ...]:
        return (*super().cache_key(step), ("checks",) * self.runs_checks)

    def check(self) -> None:
        super().check()
        self.new_detector()

    def new_detector(self) -> "Detector":
        from .detectors import adopt  # slow to import

        return adopt(self.detector, self.params, self.seed)


def _check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding named {name!r}.") from None


def _check_separator(separator: str) -> None:
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"The separator must be one character, not {separator!r}.")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    """How to read a file. What is None is detected."""

    sheet: Annotated[
        str | None,
        Setting("A workbook's sheet, or a file in an archive.", metavar="NAME", title="Sheet"),
    ] = None
    encoding: Annotated[
        str | None,
        Setting(
            "Any Python codec, such as utf-8 or windows-1252.",
            metavar="NAME",
            validate=_check_encoding,
            title="Encoding",
            choices={name: name for name in _ENCODINGS.split()},
        ),
    ] = None
    separator: Annotated[
        str | None,
        Setting(
            "One character, tab, or space for runs of blanks.",
            metavar="CHAR",
            validate=_check_separator,
            title="Separator",
            choices={",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"},
        ),
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None,
        Setting(
            "The decimal mark.",
            title="Decimal mark",
            choices={".": "Point: 1.5", ",": "Comma: 1,5"},
        ),
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy"] | None,
        Setting(
            "Whether 03/04/2025 has the day or the month first.",
            title="Dates",
            choices={"dmy": "Day first", "mdy": "Month first"},
        ),
    ] = None
    header_row: Annotated[
        int | None,
        Setting(
            "The row with the names, counted from 1 with blank lines; 0 for none.",
            ge=0,
            le=10_000,
            title="Header row",
            choices={"0": "None"} | {str(row): f"Row {row}" for row in range(1, 31)},
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
            object.__setattr__(self, "separator", separator)
        self.check()

    def completed(self, **detected: Any) -> Self:
        """With the detected values wherever none was given."""
        return replace(self, **{n: v for n, v in detected.items() if getattr(self, n) is None})


@dataclass(frozen=True, kw_only=True)
class Selection(Options):
    """Which rows of a database to read. No page takes these."""

    table: Annotated[str | None, Setting("A database's table or view.", metavar="NAME")] = None
    query: Annotated[str | None, Setting("A SELECT to run on a database.", metavar="SQL")] = None
