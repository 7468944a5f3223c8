"""Which view of the result is on screen. assets/explore.css arranges the page for each."""

from dash.development.base_component import Component

from outlier_app.figures.plane import own_columns
from outlier_app.prepare.preparation import Prepared
from outlier_app.result import Result

from ..address import Address
from ..components.controls import aria, button
from ..update import Update

TABS = {
    "pictures": "Pictures",
    "table": "Table",
    "map": "Map",
    "columns": "Columns",
    "time": "Time",
}
MAP_NAMES = ("view", "x", "y", "z", "colour")  # in the address


def chosen_tab(address: Address, result: Result, timed: Prepared | None) -> str:
    """The detector has no say, so that choosing another never changes the view."""
    of_the_map = any(name in address for name in MAP_NAMES)
    usual = "map" if of_the_map or own_columns(result.preparation) else "table"
    if timed and timed.preparation.shape.measures and not of_the_map:
        usual = "time"
    if (pictures := bool(result.prepared.pictures)) and not of_the_map:
        usual = "pictures"
    return address.choice("tab", _offered(timed is not None, pictures), usual)


def show_tab(
    update: Update, tab: str, playground: bool, timed: bool = False, pictures: bool = False
) -> None:
    """In the `playground` the map shows all that is scored, and so gets the most room."""
    arrangement = "playground" if playground else "desk"
    update.show(
        "explore.className", f"explore {arrangement} showing-{tab}" + " of-pictures" * pictures
    )
    update.show("tabs", _tabs(tab, _offered(timed, pictures)))


def _offered(timed: bool, pictures: bool) -> dict[str, str]:
    optional = {"time": timed, "pictures": pictures}
    return {key: label for key, label in TABS.items() if optional.get(key, True)}


def _tabs(chosen: str, offered: dict[str, str]) -> list[Component]:
    return [
        button(label, {"tab": key}, "view-tab", role="tab", **aria(selected=key == chosen))
        for key, label in offered.items()
    ]
