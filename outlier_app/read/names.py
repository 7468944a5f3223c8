"""Unique, normalised column names."""

import unicodedata
from collections.abc import Iterable


def unique_names(labels: Iterable[object]) -> list[str]:
    """Blank labels become column_3, repeats amount_2. A label given once keeps its name."""
    given = [tidy_name(label) for label in labels]
    taken = set(given)
    seen: set[str] = set()
    names = []
    for position, label in enumerate(given, 1):
        name = label
        if not label or label in seen:
            stem, count = (label, 2) if label else ("column", position)
            while (name := f"{stem}_{count}") in taken:
                count += 1
        seen.add(label)
        taken.add(name)
        names.append(name)
    return names


def tidy_name(label: object) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    text = " ".join(str(part) for part in parts if part is not None)
    return " ".join(unicodedata.normalize("NFC", text).split())


def written_labels(labels: Iterable[object]) -> list[str]:
    """For an export's header: text stays as it came, repeats and blanks included."""
    return [label if isinstance(label, str) else tidy_name(label) for label in labels]
