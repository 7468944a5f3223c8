"""The thumbnails in a report, each with the place that makes it odd."""

from collections.abc import Mapping
from html import escape

from outlier_app.resources import ASSETS
from outlier_app.result import Result

from .hidden import Hidden
from .pictures import as_address, heat_map, is_odd_in_one_place, thumbnails, with_heat

MOST_PICTURES = 100
SIDE = 256


def flagged_pictures(result: Result) -> list[str]:
    """Sections of HTML: none for a result without pictures, or without flags."""
    flagged, hidden = int(result.flags.sum()) * bool(result.prepared.pictures), Hidden(result)
    rows = result.order[: min(flagged, MOST_PICTURES)].tolist()
    captions = {row: f"{result.ranks[row]:,}. {hidden.reason(row)}" for row in rows}
    top = f"top {MOST_PICTURES} of the {flagged:,} " * (flagged > MOST_PICTURES)
    return picture_sheet(f"The {top}flagged pictures", result, captions)


def picture_sheet(title: str, result: Result, captions: Mapping[int, str]) -> list[str]:
    """`captions` are by row. What a workbook hides is left out."""
    table, figures = result.table, []
    rows = [row for row in captions if not table.hidden_rows[row]]
    columns = [name for name in result.prepared.pictures if name not in table.hidden_columns]
    images = [_images(result, name, rows) for name in columns]
    for row, *own in zip(rows, *images, strict=True):
        caption = f"<figcaption>{escape(captions[row])}</figcaption>"
        figures.append(f"<figure><div>{''.join(own)}</div>{caption}</figure>")
    if not (columns and figures):
        return []
    style = (ASSETS / "report" / "pictures.css").read_text(encoding="utf-8")
    sheet = f'<div class="picture-sheet">{"".join(figures)}</div>'
    return [f"<style>{style}</style><h2>{escape(title)}</h2>{sheet}"]


def _images(result: Result, column: str, rows: list[int]) -> list[str]:
    images = []
    for row, content in zip(rows, thumbnails(result.table, column, rows, SIDE), strict=True):
        if content and is_odd_in_one_place(result, column, row):
            content = with_heat(content, heat_map(result, column, row))
        name = escape(str(result.table.frame[column].iloc[row]))
        images.append(
            f'<img src="{as_address(content)}" alt="{name}">' if content else "No picture"
        )
    return images
