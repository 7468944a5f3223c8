"""The offer to score a column of free text by what it says."""

from typing import Any

from dash.development.base_component import Component

from outlier_app.columns.meaning import Meaning
from outlier_app.phrases import quoted, shortened

from ..steps import Analysis
from .controls import entry_button

LONGEST_NAME, MOST_CHIPS = 30, 3
ABOUT = (
    "Finds texts that are off the topic, repeated, or filed under the wrong category. "
    "A language model reads them on this machine."
)


def meaning_chip(name: str, named: bool = False) -> Component:
    """A `named` one says which column it is for."""
    label = f"Check what {quoted(shortened(name, LONGEST_NAME)) if named else 'it'} says"
    more: dict[str, Any] = {"title": ABOUT}
    return entry_button(label, "role", [f"{name}={Meaning.key}"], **more)


def meaning_chips(analysis: Analysis) -> list[Component]:
    """For the first columns of free text. A fitted model takes none."""
    names = [] if analysis.result.applied_model else analysis.plotted.preparation.names_with("text")
    return [meaning_chip(name, named=True) for name in names[:MOST_CHIPS]]
