"""Downloads. A worker writes the file, with progress and Cancel, and the page then fetches it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from outlier_app.export.writing import safe_file_name
from outlier_app.jobs.runner import Task

from .turn import Turn, stamp_of


def deliver(turn: Turn, table_name: str, ending: str, write: Callable[[Path], None]) -> None:
    """Answer the `export` request in the page's view. `write` must pickle.

    `ending` follows the table's name in the name of the download, as in "_outliers.csv".
    """
    key = stamp_of((turn.browser, turn.view["export"])) + "." + ending.rpartition(".")[2]
    name = safe_file_name(Path(table_name).stem) + ending
    path = turn.services.files.export(key, name, turn.browser)
    if turn.want(Task(key, partial(_written, write, path), f"Writing {name}", heavy=True)):
        turn.tell["download"] = f"/download/{key}"


def _written(write: Callable[[Path], None], path: Path) -> bool:
    write(path)
    return True
