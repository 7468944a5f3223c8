"""The command and the Python lines that give a result again."""

import shlex
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from . import detectors
from .datasets.catalogue import DATASETS, load_dataset
from .export.writing import safe_file_name
from .result import Result
from .settings import Settings
from .table import Table

_MODEL_FILE = "saved.model"

# Comments hold no text of the user's: a line break in it would end the comment.
_EXPORT_FIRST = "# This table is not in a file: export it as CSV, under the name below."
_NAME_THE_MODEL = f"# Put your model's file in place of {_MODEL_FILE}."


def command_line(result: Result) -> str:
    """For a POSIX shell."""
    table = result.table
    output = ["-o", f"{safe_file_name(Path(table.name).stem).lstrip('-')}_scored.csv"]
    comments = _comments(result)
    if _is_applied(result):
        words = ["apply", _MODEL_FILE, _data(table), *_flags(_read_options(table))]
    elif _has_key(result.detector):
        words = ["score", *_table_arguments(table, _seeded(result)), "-d", result.detector.info.key]
        words += _flags({"set": [f"{name}={value}" for name, value in _params(result).items()]})
        words += _flags({"scale": result.settings.scale})
    else:
        return "# This detector is a Python object, so only the Python lines can reproduce it."
    if result.unrefined is not None:
        comments.append("# This gives the ranking before the marks; the Python lines apply them.")
    return "\n".join([*comments, shlex.join(["outlier-app", *words, *output])])


def python_lines(result: Result) -> str:
    """They leave the result in `result`."""
    table = result.table
    lines, data = _opening_lines(result)
    if _is_applied(result):
        lines.append(f"result = oa.load_model({_MODEL_FILE!r}).apply({data})")
    else:
        arguments = {"scale": result.settings.scale, **_table_options(table, _seeded(result))}
        if _has_key(result.detector):
            params = {"params": _params(result)} if _params(result) else {}
            arguments = {"detector": result.detector.info.key, **params, **arguments}
        else:
            lines.append("# Set `detector` to your own detector first.")
            data += ", detector"
        lines.append(f"result = {_call('oa.analyze', data, arguments)}")
    if result.unrefined is not None:
        verdicts = {int(row): bool(mark.outlier) for row, mark in result.marks.items()}
        lines.append(f"result = result.refine({verdicts})")
    return "\n".join(lines)


def comparison_lines(result: Result, entries: list[str]) -> tuple[str, str]:
    """The command and the Python lines that compare `entries`; `result` is that of any of them."""
    words = ["outlier-app", "compare", *_table_arguments(result.table, result.settings)]
    words += [word for entry in entries for word in ("-d", entry)]
    lines, data = _opening_lines(result)
    options = _table_options(result.table, result.settings)
    lines.append(f"table = {_call('oa.compare', f'{data}, {entries!r}', options)}")
    return "\n".join([*_comments(result), shlex.join(words)]), "\n".join(lines)


def _opening_lines(result: Result) -> tuple[list[str], str]:
    """The Python lines that get the table, and the expression that then stands for it."""
    table = result.table
    lines, data = ["import outlier_app as oa", "", *_comments(result)], repr(_data(table))
    if _is_dataset(table):
        return lines, data
    return [*lines, f"frame = {_call('oa.read_table', data, _read_options(table))}"], "frame"


def _table_arguments(table: Table, settings: Settings) -> list[str]:
    """DATA and the options that `score` and `compare` share, not yet quoted."""
    options = _table_options(table, settings)
    roles = [f"{column}={role}" for column, role in options.pop("roles", {}).items()]
    no_log = ["--no-log"] if options.get("log") == [] else []
    return [_data(table), *_flags({**_read_options(table), **options, "role": roles}), *no_log]


def _comments(result: Result) -> list[str]:
    table = result.table
    in_memory = table.path is None and not _is_dataset(table)
    return [_EXPORT_FIRST] * in_memory + [_NAME_THE_MODEL] * _is_applied(result)


def _is_applied(result: Result) -> bool:
    return result.stored_background is not None


def _is_dataset(table: Table) -> bool:
    """An edited dataset, or another sample of it, keeps the name but not the rows."""
    named_so = table.path is None and table.name in DATASETS
    return named_so and load_dataset(table.name).fingerprint == table.fingerprint


def _has_key(detector: detectors.Detector) -> bool:
    key = detector.info.key
    return key in detectors.keys() and detectors.get(key) is type(detector)  # noqa: SIM118


def _data(table: Table) -> str:
    if _is_dataset(table):
        return table.name
    if table.path is None:
        name = f"{safe_file_name(table.name).removesuffix('.csv')}.csv"
    else:
        # An upload lies on the server under another name, which is of no use to the user.
        name = str(table.path) if table.path.name == table.name else table.name
    return f"./{name}" if name.startswith("-") else name


def _read_options(table: Table) -> dict[str, Any]:
    """Detected ones too: nothing tells them from those that settled an ambiguity."""
    options = asdict(table.options) if table.path else {}
    return {name: value for name, value in options.items() if value is not None}


def _table_options(table: Table, settings: Settings) -> dict[str, Any]:
    """By the names that `analyze` gives them, without those that change nothing."""
    log = list(table.log if settings.log is None else settings.log)
    # An exported copy of a dataset or an array has lost the roles and logs that came with it.
    bundled = _is_dataset(table)
    options = {
        "top": str(settings.top),
        "seed": int(settings.seed),
        "label": settings.label,
        "ignore": list(settings.ignore),
        "missing": [_plain(value) for value in settings.missing],
        "roles": {**({} if bundled else table.roles), **settings.roles},
    }
    options = {name: value for name, value in options.items() if value}
    return options if log == list(table.log if bundled else ()) else {**options, "log": log}


def _seeded(result: Result) -> Settings:
    """The result's settings with the seed that was used: a detector instance may bring its own."""
    seed = result.detector.random_state
    return replace(result.settings, seed=seed) if isinstance(seed, int) else result.settings


def _params(result: Result) -> dict[str, Any]:
    return {
        name: _plain(value)
        for name, parameter in result.detector.parameters().items()
        if (value := getattr(result.detector, name)) != parameter.default
    }


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _flags(options: dict[str, Any]) -> list[str]:
    words = []
    for name, given in options.items():
        values: Iterable[Any] = given if isinstance(given, list) else [given]
        for value in values:
            # A tab would not survive being pasted into a shell.
            is_tab = (name, value) == ("separator", "\t")
            words += [f"--{name.replace('_', '-')}", "tab" if is_tab else str(value)]
    return words


def _call(function: str, first: str, arguments: dict[str, Any]) -> str:
    named = [f"{name}={value!r}" for name, value in arguments.items()]
    return f"{function}({', '.join([first, *named])})"
