"""A result as one HTML file that opens offline, prints well and holds only the rows it shows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

import pandas as pd
import plotly.io
import plotly.offline

from outlier_app.arrays import Ints
from outlier_app.export.writing import atomic_path
from outlier_app.incidents import Incident
from outlier_app.phrases import counted, shortened
from outlier_app.reproduce import command_line, python_lines
from outlier_app.resources import ASSETS
from outlier_app.result import Result
from outlier_app.store.marks import Mark
from outlier_app.table import Table

from .hidden import Hidden, shown_columns
from .patterns import patterns_of
from .plane import Plane, quick_plane
from .points import density_notes
from .report_pictures import flagged_pictures
from .scatter import result_figure
from .sorted_scores import sorted_scores_figure
from .theme import CONFIG, LIGHT, Figure, for_browser
from .time_chart import MOST_TRACKS, is_series, series_figure
from .timeline import Lines, Timeline

FEWEST_ROWS, MOST_ROWS = 10, 100
MOST_COLUMNS = 12
LONGEST_CELL = 300
# The browser enforces that opening a report sends nothing anywhere.
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)


def report_html(result: Result, plane: Plane | None = None) -> str:
    """`plane` is the picture to draw; by default a series' line, the only two columns, or PCA."""
    flagged = int(result.flags.sum())
    rows = result.order[: min(max(flagged, FEWEST_ROWS), MOST_ROWS)]
    marked = pd.Index(result.marks, dtype="int64").difference(pd.Index(rows))[:MOST_ROWS]
    hidden = Hidden(result)
    notes = hidden.notes()
    sections = [paragraph(f"{result.headline}. {result.detector.summary()}")]
    sections += flagged_pictures(result)
    incidents = hidden.incidents()
    if is_series(result) and not hidden.scored_columns:
        lines_in_time = Lines.of(result.prepared, left_out=result.table.hidden_rows)
        timeline = Timeline.of(result, lines_in_time, incidents)
        sections += [figure_html(series_figure(result, timeline), 520)]
        if (count := len(timeline.tracks)) > MOST_TRACKS:
            sections += [paragraph(f"The oddest {MOST_TRACKS} of {count:,} series.")]
    sections += _incidents(incidents)
    if not hidden.scored_columns and (plane or not is_series(result)):
        plane = plane or quick_plane(result.prepared)
        sections += [figure_html(result_figure(result, plane, names=False), 520)]
        notes += [*plane.notes, *density_notes(plane)]
    sections += [heading("Scores by rank"), figure_html(sorted_scores_figure(result, LIGHT), 170)]
    if flagged > 1:
        patterns = filter(hidden.allows, patterns_of(result))
        lines = (f"{len(each.rows):,}: {each.title}" for each in patterns)
        sections += [heading("Patterns among the flagged rows"), bullets(lines)]
    sections += [heading(f"The top {len(rows):,} rows"), table_html(top_rows(result, rows))]
    if len(marked):
        sections += [heading("Other marked rows"), table_html(top_rows(result, marked.to_numpy()))]
    sections += [heading("What was done"), bullets(notes or ["The data was used as it is."])]
    sections += [heading("Settings"), bullets(_settings(result)), heading("To reproduce it")]
    sections += [code(command_line(result)), code(python_lines(result))]
    return document(f"Outliers in {result.table.name}", sections)


def summary_html(result: Result) -> str:
    """For a notebook."""
    top = top_rows(result, result.order[:FEWEST_ROWS])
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


def document(title: str, sections: Sequence[str]) -> str:
    """`sections` are HTML, from the functions below, which keep text as text."""
    style = (ASSETS / "report" / "style.css").read_text(encoding="utf-8")
    return (
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f"<title>{escape(title)}</title><style>{style}</style>"
        f"<script>{plotly.offline.get_plotlyjs()}</script></head>"
        f"<body><h1>{escape(title)}</h1>{''.join(sections)}"
        "<footer>Made with Outlier App.</footer></body></html>"
    )


def figure_html(figure: Figure, height: int) -> str:
    drawing = plotly.io.to_html(
        for_browser(figure),
        CONFIG,
        include_plotlyjs=False,
        full_html=False,
        validate=False,
        default_height=f"{height}px",
    )
    return f"<figure>{drawing}</figure>"


def table_html(frame: pd.DataFrame) -> str:
    head = "".join(f"<th>{escape(str(name))}</th>" for name in frame.columns)
    body = "".join(
        f"<tr>{''.join(map(_cell, cells))}</tr>"
        for cells in frame.itertuples(index=False, name=None)
    )
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="table">{table}</div>'


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def bullets(lines: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"


def code(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def _incidents(incidents: list[Incident]) -> list[str]:
    title = counted(len(incidents), "incident")
    title = f"The top {MOST_ROWS} of {title}" if len(incidents) > MOST_ROWS else title
    lines = [(each.kind, each.sentence, len(each.rows)) for each in incidents[:MOST_ROWS]]
    frame = pd.DataFrame(lines, columns=["Kind", "What happened", "Rows"])
    return [heading(title), table_html(frame)] if incidents else []


def _cell(value: object) -> str:
    if pd.isna(value) is True:
        return "<td></td>"
    text = f"{value:.12g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    text = shortened(text, LONGEST_CELL)
    opening = '<td class="long">' if len(text) > 24 else "<td>"
    return f"{opening}{escape(text)}</td>"


def _settings(result: Result) -> list[str]:
    detector, settings = result.detector, result.settings
    values = ", ".join(parameter_values(result))
    return [
        f"Detector: {detector.info.name}" + (f" ({values})" if values else ""),
        f"Scaling: {settings.scale}",
        f"Rows to flag: {settings.top} (scores above {result.cut.threshold:.6g})",
        f"Seed: {settings.seed}",
    ]
