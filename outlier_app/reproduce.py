"""The command and the Python lines that give a result again.

Lines that are `shared`, as in a report, leave out each setting that names a hidden column.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from . import detectors
from .datasets.catalogue import DATASETS, load_dataset
from .export.writing import safe_file_name
from .options import Option, as_tuple
from .result import Result
from .review.folder import is_in_data_folder
from .rules import columns_in, parse_rule
from .settings import Settings
from .shells import script
from .table import Table

_MODEL_FILE = "saved.model"

# Comments hold no text of the user's: a line break in it would end the comment.
_EXPORT_FIRST = "# This table is not in a file: export it as CSV, under the name below."
_ONLY_PYTHON = "# This detector is a Python object, so only the Python lines can reproduce it."
_NAME_THE_MODEL = f"# Put your model's file in place of {_MODEL_FILE}."
_DOWNLOAD_REVIEW = "# Download the review from Export first, under the name below."
_LEFT_OUT = "# Settings that name a hidden column are left out, so the result may differ."


def command_line(result: Result, shared: bool = False) -> str:
    """For the user's shell."""
    table = result.table
    output = ["-o", f"{safe_file_name(Path(table.name).stem).lstrip('-')}_scored.csv"]
    comments = _comments(result, shared)
    if result.applied_model is not None:
        words = ["apply", _MODEL_FILE, _data(table), *_flags(_read_options(table))]
    elif _has_key(result.detector):
        words = ["score", *_table_arguments(table, _settings(result), shared)]
        words += _flags(_reset_settings(result))
    else:
        return script([], [_ONLY_PYTHON])
    if _is_reranked(result):
        comments.append("# This gives the ranking before the marks; the Python lines apply them.")
    return script(["outlier-app", *words, *_review_flags(result, shared), *output], comments)


def python_lines(result: Result, shared: bool = False) -> str:
    """They leave the result in `result`."""
    table = result.table
    lines, data = _opening_lines(result, shared)
    of_review = _review_arguments(result, shared)
    review = "".join(f", {name}={value!r}" for name, value in of_review.items())
    if result.applied_model is not None:
        lines.append(f"result = oa.load_model({_MODEL_FILE!r}).apply({data}{review})")
    else:
        arguments = _arguments(table, _settings(result), shared) | _reset_settings(result)
        if not _has_key(result.detector):
            lines.append("# Set `detector` to your own detector first.")
            data += ", detector"
        lines.append(f"result = {_call('oa.analyze', data + review, arguments)}")
    if _is_reranked(result):
        lines.append(f"result = result.refine({result.verdicts})")
    return "\n".join(lines)


def comparison_lines(result: Result, entries: list[str], shared: bool = False) -> tuple[str, str]:
    """The command and the Python lines that compare `entries`; `result` is that of any of them."""
    common = replace(result.settings, detector=Settings.detector, params={}, scale=Settings.scale)
    words = ["outlier-app", "compare", *_table_arguments(result.table, common, shared)]
    words += [word for entry in entries for word in ("-d", entry)]
    lines, data = _opening_lines(result, shared)
    options = _arguments(result.table, common, shared)
    lines.append(f"table = {_call('oa.compare', f'{data}, {entries!r}', options)}")
    return script(words, _comments(result, shared)), "\n".join(lines)


def review_name(result: Result) -> str:
    """One that the page keeps is named as its download is."""
    assert result.review
    if is_in_data_folder(path := result.review.path):
        return f"{safe_file_name(result.table.name.partition('.')[0])}.review"
    name = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return f"./{name}" if name.startswith("-") else name


def _review_arguments(result: Result, shared: bool) -> dict[str, Any]:
    if not result.review:
        return {}
    key = result.review.match.key
    is_told = key.named and not (shared and result.table.hidden_columns.intersection(key.columns))
    return {"review": review_name(result)} | ({"key": [*key.columns] or None} if is_told else {})


def _review_flags(result: Result, shared: bool) -> list[str]:
    words: list[str] = []
    for name, value in _review_arguments(result, shared).items():
        pairs = ((f"--{name}", text) for text in as_tuple(value))
        words += [word for pair in pairs for word in pair] if value else [f"--no-{name}"]
    return words


def _reset_settings(result: Result) -> dict[Option, Any]:
    """The defaults that must be named, as the review holds other values."""
    if not result.review or not _has_key(result.detector):
        return {}
    with result.review.match.file.reading() as records:
        stored = Settings.from_texts(records.settings()).changed()
    own = _settings(result).changed()
    return {x: x.default for x in stored if x not in own and not x.shape and x.default is not None}


def _is_reranked(result: Result) -> bool:
    """A review applies its verdicts by itself, each to its own row."""
    if result.review and np.array_equal(result.scores, result.review.result.scores):
        return False
    return result.unrefined is not None


def _opening_lines(result: Result, shared: bool) -> tuple[list[str], str]:
    """The Python lines that get the table, and the expression that then stands for it."""
    table = result.table
    lines, data = ["import outlier_app as oa", "", *_comments(result, shared)], repr(_data(table))
    if _is_dataset(table):
        return lines, data
    return [*lines, f"frame = {_call('oa.read_table', data, _read_options(table))}"], "frame"


def _table_arguments(table: Table, settings: Settings, shared: bool) -> list[str]:
    """DATA and its options, not yet quoted."""
    return [_data(table), *_flags(_read_options(table) | _arguments(table, settings, shared))]


def _comments(result: Result, shared: bool) -> list[str]:
    table = result.table
    in_memory = table.path is None and not table.database and not _is_dataset(table)
    comments = {
        _EXPORT_FIRST: in_memory,
        _NAME_THE_MODEL: result.applied_model is not None,
        _DOWNLOAD_REVIEW: result.review and is_in_data_folder(result.review.path),
        _LEFT_OUT: shared and _names_hidden_columns(result),
    }
    return [text for text, applies in comments.items() if applies]


def _names_hidden_columns(result: Result) -> bool:
    def given(shared: bool) -> object:
        own = {} if result.applied_model else _arguments(result.table, result.settings, shared)
        return _flags(own), _review_arguments(result, shared)

    return bool(result.table.hidden_columns) and given(True) != given(False)


def _is_dataset(table: Table) -> bool:
    """An edited dataset, or another sample of it, keeps the name but not the rows."""
    named_so = table.path is None and table.name in DATASETS
    return named_so and load_dataset(table.name).fingerprint == table.fingerprint


def _has_key(detector: detectors.Detector) -> bool:
    key = detector.info.key
    return key in detectors.keys() + detectors.pyod_keys() and detectors.get(key) is type(detector)


def _data(table: Table) -> str:
    if _is_dataset(table):
        return table.name
    if table.database:
        return table.database[0]
    if table.path is None:
        name = f"{safe_file_name(table.name).removesuffix('.csv')}.csv"
    else:
        # An upload lies on the server under another name, which is of no use to the user.
        name = str(table.path) if table.path.name == table.name else table.name
    return f"./{name}" if name.startswith("-") else name


def _read_options(table: Table) -> dict[Option, Any]:
    """Detected ones too: nothing tells them from those that settled an ambiguity."""
    if table.database:
        return table.database[1].changed() | table.options.changed()
    return table.options.changed() if table.path else {}


def _arguments(table: Table, settings: Settings, shared: bool) -> dict[Option, Any]:
    # An exported copy of a dataset or an array has lost the roles and logs that came with it.
    if not _is_dataset(table):
        log = table.log if settings.log is None else settings.log
        settings = replace(settings, roles={**table.roles, **settings.roles}, log=log or None)
    arguments = settings.changed()
    for option, value in list(arguments.items()) if shared and table.hidden_columns else ():
        texts = option.to_texts(value)
        told = [x for x in texts if table.hidden_columns.isdisjoint(_columns_in(option, x))]
        if len(told) == len(texts):
            continue
        del arguments[option]
        if told:
            arguments[option] = getattr(Settings.from_texts({option.key: told}), option.name)
    return arguments


def _columns_in(option: Option, text: str) -> list[str]:
    """Those that it may name. A name, like a value, may hold an equals sign."""
    if option.name == "rules":
        return columns_in(parse_rule(text))
    starts = [text[:at] for at, sign in enumerate(f"{text}=") if sign == "="]
    return starts if "COLUMN" in option.metavar else []


def _settings(result: Result) -> Settings:
    """With the parameters and the seed that were used: a detector instance brings its own."""
    detector, seed = result.detector, result.detector.random_state
    settings = replace(result.settings, seed=seed) if isinstance(seed, int) else result.settings
    if _has_key(detector):
        return replace(settings, detector=detector.info.key, params=detector.changed_parameters())
    return replace(settings, detector=Settings.detector, params={})


def _plain(value: Any) -> Any:
    """Lists and Python numbers, whose `repr` is valid source."""
    if isinstance(value, tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return value.item() if isinstance(value, np.generic) else value


def _flags(options: dict[Option, Any]) -> list[str]:
    words = []
    for option, value in options.items():
        if value in ((), None):
            words.append(option.flag.replace("--", "--no-"))
            continue
        for text in option.to_texts(value):
            # A tab would not survive being pasted into a shell.
            is_tab = (option.name, text) == ("separator", "\t")
            words += [option.param.short or option.flag, "tab" if is_tab else text]
    return words


def _call(function: str, first: str, arguments: dict[Option, Any]) -> str:
    named = [f"{option.name}={_plain(value)!r}" for option, value in arguments.items()]
    return f"{function}({', '.join([first, *named])})"
