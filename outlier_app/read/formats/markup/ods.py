"""The markup of an OpenDocument sheet, whose cells hold the text that they show."""

import re
from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from ...values.formatted import format_like
from ...values.numbers import number_form
from .sheet import Markup

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_TIME = re.compile(r"(-?)PT(\d+)H(\d\d)M([\d.]+)S")
_PADDED = re.compile(r"0\d+(-\d+)*")


def ods_markup(path: Path, sheet: str) -> Markup:
    markup, rows, columns = Markup(), range(0), range(0)
    with ZipFile(path) as archive, archive.open("content.xml") as content:
        for _, element in iterparse(content):
            hidden = element.get(f"{_TABLE}visibility") == "collapse"
            match element.tag.removeprefix(_TABLE):
                case "table-column":
                    columns = _following(columns, element, "columns")
                    markup.hidden_columns += [columns] * hidden
                case "table-row":
                    rows = _following(rows, element, "rows")
                    markup.hidden_rows += [rows] * hidden
                    _mark_row(markup, element, rows)
                    element.clear()
                case "table" if element.get(f"{_TABLE}name") == sheet:
                    break
                case "table":
                    markup, rows, columns = Markup(), range(0), range(0)
    return markup


def _following(earlier: range, element: Element, axis: str) -> range:
    return range(earlier.stop, earlier.stop + _count(element, f"{axis}-repeated"))


def _count(element: Element, of: str) -> int:
    return int(element.get(f"{_TABLE}number-{of}", 1))


def _mark_row(markup: Markup, row: Element, rows: range) -> None:
    columns = range(0)
    for cell in row:
        columns = _following(columns, cell, "columns")
        if (height := _count(cell, "rows-spanned")) > 1:
            markup.merged.append(((rows[0], columns[0]), (rows[0] + height - 1, columns[0])))
        shown = "".join(text for line in cell.iterfind("{*}p") for text in line.itertext())
        value, formula = cell.get(f"{_OFFICE}value"), cell.get(f"{_TABLE}formula")
        if cell.get(f"{_CALC}value-type") == "error":
            markup.texts |= dict.fromkeys(product(rows, columns), shown)
        elif time := _TIME.fullmatch(cell.get(f"{_OFFICE}time-value", "")):
            if time[1] or int(time[2]) >= 24:  # calamine knows only times of day
                markup.texts |= dict.fromkeys(product(rows, columns), time.expand(r"\1\2:\3:\4"))
        elif formula and not len(cell) and not cell.get(f"{_OFFICE}value-type"):
            markup.formulas[rows[0], columns[0]] = formula.removeprefix("of:")
        elif value and shown != value and (found := _number_format(shown.strip(), float(value))):
            markup.number_formats += [(*place, found) for place in product(rows, columns)]


def _number_format(shown: str, value: float) -> str | None:
    if _PADDED.fullmatch(shown):
        return re.sub(r"\d", "0", shown)
    form = number_form(shown)
    return format_like(form, value) if form and (form.symbol or form.unit) else None
