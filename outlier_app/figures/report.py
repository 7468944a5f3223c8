"""A result as one HTML file for someone who was not there: the outcome first, the method last.

It opens offline, prints well and holds only the rows that it shows.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from outlier_app.arrays import Ints
from outlier_app.export.writing import atomic_path
from outlier_app.reproduce import command_line, python_lines
from outlier_app.resources import ASSETS
from outlier_app.result import Result
from outlier_app.store.marks import Mark
from outlier_app.table import Table

from .hidden import Hidden, shown_columns
from .markup import (
    bullets,
    code,
    document,
    element,
    figure_html,
    heading,
    paragraph,
    table_html,
    worded,
)
from .money import Money
from .plane import Plane, own_columns, quick_plane
from .points import density_notes
from .report_findings import Findings
from .report_overview import overview
from .report_pictures import flagged_pictures
from .scatter import result_figure
from .sorted_scores import sorted_scores_figure
from .theme import LIGHT
from .time_chart import is_series

NOTEBOOK_ROWS = 10
MOST_COLUMNS = 12


def report_html(result: Result, plane: Plane | None = None) -> str:
    """`plane` is the map to draw; by default the only two columns, or PCA, and none of a series."""
    hidden, money = Hidden(result), Money.of(result)
    has_map = not hidden.scored_columns and (plane or not is_series(result))
    drawn = _map(result, plane or quick_plane(result.prepared)) if has_map else ""
    # Of a wider table, a map shows how the rows lie and not why one is odd.
    is_evidence = own_columns(result.preparation) and not is_series(result)
    style, script = (
        (ASSETS / "report" / name).read_text(encoding="utf-8")
        for name in ("result.css", "paper.js")
    )
    sections = [
        f"<style>{style}</style><script>{script}</script>",
        *overview(hidden, money),
        *flagged_pictures(result),
        *Findings(hidden, money, drawn if is_evidence else "").sections(),
        element("section", _method(hidden, "" if is_evidence else drawn), "method"),
    ]
    return document(f"Outliers in {result.table.name}", sections)


def summary_html(result: Result) -> str:
    """For a notebook."""
    top = top_rows(result, result.order[:NOTEBOOK_ROWS])
    return paragraph(result.headline) + table_html(top) + bullets(Hidden(result).notes())


def write_report(make: Callable[[], str], path: Path | str, inputs: Iterable[Path] = ()) -> None:
    with atomic_path(path, inputs) as temporary:
        temporary.write_text(make(), encoding="utf-8")


def top_rows(result: Result, rows: Ints) -> pd.DataFrame:
    """These rows for a reader: their rank and reason, and the columns that matter most."""
    reasons = result.reasons
    listed = {
        "Rank": rank_column(result, rows),
        "Row": [f"{row + 1:,}" for row in rows],
        "Score": [f"{result.scores[row]:.4g}" for row in rows],
        "Reason": list(map(Hidden(result).reason, rows)),
    } | mark_columns(result.marks, rows)
    shown = shown_columns(result.table)
    identifier = result.preparation.names_with("identifier")[:1]
    cited = [name for row in rows if row in reasons for name in reasons[row].columns]
    wanted = [name for name in dict.fromkeys([*identifier, *cited, *shown]) if name in shown]
    own = own_cells(result.table, rows, shown[shown.isin(wanted[:MOST_COLUMNS])])
    return pd.concat([pd.DataFrame(listed), own], axis=1)


def own_cells(table: Table, rows: Ints, names: pd.Index) -> pd.DataFrame:
    """A cell that could not be read is shown as it was written."""
    cells = table.frame.iloc[rows][names].reset_index(drop=True).astype(object)
    written = pd.DataFrame({name: table.written(name, rows) for name in names}, dtype=object)
    cells = cells.where(cells.notna(), written)
    cells.loc[table.hidden_rows[rows]] = None
    return cells


def rank_column(result: Result, rows: Ints) -> list[str]:
    return [f"{'★ ' * bool(result.flags[row])}{result.ranks[row]:,}" for row in rows]


def mark_columns(marks: Mapping[int, Mark], rows: Ints) -> dict[str, list[str]]:
    verdicts = [marks[row].verdict if row in marks else "" for row in rows]
    notes = [marks[row].note if row in marks else "" for row in rows]
    return {"Mark": verdicts, "Note": notes} if marks else {}


def parameter_values(result: Result) -> list[str]:
    return [f"{name} = {getattr(result.detector, name)}" for name in result.detector.parameters()]


def _map(result: Result, plane: Plane) -> str:
    figure = figure_html(result_figure(result, plane, names=False), 420)
    caption = " ".join(["Each point is a row.", *plane.notes, *density_notes(plane)])
    return element("div", [figure, worded("p", caption, "aside")], "together")


def _method(hidden: Hidden, drawn: str) -> Iterator[str]:
    result = hidden.result
    yield heading("Method")
    yield paragraph(f"{result.headline}. {result.detector.summary()}")
    yield worded("h3", "Scores by rank") + figure_html(sorted_scores_figure(result, LIGHT), 170)
    if drawn:
        yield worded("h3", "Map of the rows") + drawn
    yield worded("h3", "What was done") + bullets(hidden.notes() or ["The data was used as it is."])
    yield worded("h3", "Settings") + bullets(_settings(result))
    lines = command_line(result, shared=True), python_lines(result, shared=True)
    yield worded("h3", "To reproduce it") + "".join(map(code, lines))


def _settings(result: Result) -> list[str]:
    detector, settings = result.detector, result.settings
    values = ", ".join(parameter_values(result))
    return [
        f"Detector: {detector.info.name}" + (f" ({values})" if values else ""),
        f"Scaling: {settings.scale}",
        f"Rows to flag: {settings.top} (scores above {result.cut.threshold:.6g})",
        f"Seed: {settings.seed}",
    ]
