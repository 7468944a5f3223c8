"""Which view of the result is on screen. assets/explore.css arranges the page for each."""

from dash.development.base_component import Component

from outlier_app.figures.plane import own_columns
from outlier_app.result import Result

from ..address import Address
from ..components.controls import aria, button
from ..update import Update

TABS = {"table": "Table", "map": "Map", "columns": "Columns"}
MAP_NAMES = ("view", "x", "y", "z", "colour")  # in the address


def chosen_tab(address: Address, result: Result) -> str:
    """The detector has no say, so that choosing another never changes the view."""
    of_the_map = any(name in address for name in MAP_NAMES)
    usual = "map" if of_the_map or own_columns(result.preparation) else "table"
    return address.choice("tab", TABS, usual)


def show_tab(update: Update, tab: str, playground: bool) -> None:
    """In the `playground` the map shows all that is scored, and so gets the most room."""
    arrangement = "playground" if playground else "desk"
    update.show("explore.className", f"explore {arrangement} showing-{tab}")
    update.show("tabs", _tabs(tab))


def _tabs(chosen: str) -> list[Component]:
    return [
        button(label, {"tab": key}, "view-tab", role="tab", **aria(selected=key == chosen))
        for key, label in TABS.items()
    ]
