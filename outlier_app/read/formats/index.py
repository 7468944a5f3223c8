"""The index of a pandas DataFrame that was saved to a file becomes its first columns."""

from collections.abc import Collection, Sequence


def index_labels(
    names: Sequence[object], taken: Collection[str], blank: str = "index"
) -> list[str]:
    """As `reset_index` names them, but never like another column."""
    labels: list[str] = []
    for at, name in enumerate(names):
        label = str(name) if name is not None else blank if len(names) == 1 else f"level_{at}"
        while label in taken or label in labels:
            label += "_"
        labels.append(label)
    return labels
