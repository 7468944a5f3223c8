"""The settings that a review keeps: what one run was given holds for the next."""

import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import pandas as pd

from outlier_app.notes import Note
from outlier_app.prepare.labels import split_label
from outlier_app.rules import columns_in, parse_rule
from outlier_app.settings import AUTOMATIC, Settings
from outlier_app.table import Table

_SPELLING = ("decimal", "date_order", "encoding", "sheet")


@dataclass(frozen=True)
class Given:
    """Settings, and which of them the user named, be it with the default value."""

    settings: Settings
    names: Collection[str] = ()

    @classmethod
    def of(cls, **given: Any) -> Self:
        options = Settings.options()
        settings = Settings.of(**given)
        named = (n for n, value in given.items() if value is not None or options[n].can_be_off)
        return cls(settings, set(named))

    def over(self, stored: Mapping[str, Any], table: Table) -> tuple[Settings, list[Note]]:
        """These settings, with the stored ones wherever none was named."""
        kept = applicable(Settings.from_texts(stored), table.frame.columns)
        names = {each.name for each in fields(Settings)} - set(self.names)
        if "detector" in self.names and self.settings.detector != kept.detector:
            names.discard("params")
        taken = {name: getattr(kept, name) for name in names}
        words = [
            word
            for key, texts in replace(Settings(), **taken).to_texts().items()
            for text in texts
            for word in ((f"--{key}", text) if text else (f"--no-{key}",))
        ]
        notes = [Note("review", f"Settings from the review: {shlex.join(words)}.")] if words else []
        return replace(self.settings, **taken), notes

    def to_store(self, stored: Mapping[str, Any]) -> dict[str, list[str]]:
        """The stored settings that change. No text at all stands for the default."""
        names, texts = set(self.names), self.settings.to_texts()
        if not isinstance(self.settings.detector, str):  # a Python object has no text form
            names -= {"detector", "params"}
        elif "detector" in names and texts.get("detector", []) != stored.get("detector", []):
            names.add("params")
        keys = (Settings.options()[name].key for name in names)
        return {key: texts.get(key, []) for key in keys if key in texts or key in stored}


def spelling_of(table: Table, stored: Mapping[str, str]) -> dict[str, str]:
    """How a later file is to be read if it leaves a doubt."""
    options = {name: getattr(table.options, name) for name in _SPELLING}
    return {**stored, **{name: value for name, value in options.items() if value}}


def applicable(settings: Settings, columns: pd.Index) -> Settings:
    """Without what names a column that is gone. That is a finding, and must not stop the run."""

    def present(names: Collection[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name in columns)

    def has_column(code: str) -> bool:
        name, value = split_label(code, columns)
        return value is None or name in columns or not any(map(str.isalnum, name))

    def column_or_auto(name: str | None) -> str | None:
        return name if name is None or name in columns else AUTOMATIC

    has_label = settings.label and split_label(settings.label, columns)[0] in columns
    return replace(
        settings,
        label=settings.label if has_label else None,
        ignore=present(settings.ignore),
        missing=tuple(filter(has_column, settings.missing)),
        roles={name: settings.roles[name] for name in present(settings.roles)},
        log=settings.log and present(settings.log),
        group=column_or_auto(settings.group),
        time=column_or_auto(settings.time),
        rules=tuple(x for x in settings.rules if set(columns_in(parse_rule(x))) <= set(columns)),
    )
