"""The markup of an .xlsx or .xlsm sheet. openpyxl gives it too, at many times the cost."""

import re
from functools import cache
from pathlib import Path
from xml.parsers import expat
from zipfile import ZipFile

from .package import related_part, xml_part
from .sheet import CONTROL_BYTES, Markup, formats_by_style

_TRUE = ("1", "true")
_SIGNS_OF_MARKUP = (b"hidden", b'width="0"', b"<f", b":f>", b":f ")


def xlsx_markup(path: Path, sheet: str) -> Markup:
    with ZipFile(path) as archive:
        book, styles = xml_part(archive, "xl/workbook.xml"), xml_part(archive, "xl/styles.xml")
        entry = {each.get("name"): each for each in book.iterfind("{*}sheets/{*}sheet")}[sheet]
        relation = {key.rpartition("}")[2]: value for key, value in entry.items()}["id"]
        content = related_part(archive, "workbook.xml", relation)
    custom = styles.iterfind("{*}numFmts/{*}numFmt")
    formats = formats_by_style(
        [int(each.get("numFmtId", 0)) for each in styles.iterfind("{*}cellXfs/{*}xf")],
        {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in custom},
    )
    scanner = _Scanner(formats)
    if formats or any(sign in content for sign in _SIGNS_OF_MARKUP):
        scanner.parser.Parse(
            _without_plain_cells(content, formats).translate(None, CONTROL_BYTES), True
        )
    calculation = book.iterfind("{*}calcPr")
    scanner.markup.stale = any(each.get("fullCalcOnLoad") in _TRUE for each in calculation)
    return scanner.markup


def _without_plain_cells(content: bytes, formats: dict[int, str]) -> bytes:
    """Drops cells with neither formula nor number format, as usually spelt, to spare the scanner.

    One stays if the next has no address, which is then counted from it.
    """
    formatted = "|".join(map(str, formats))
    style = rf'(?: s="(?!(?:{formatted})")\d++")' + "?+" * (0 not in formats)
    value = r"(?:/>|><v>[^<]*+</v></c>|><is><t[^>]*+>[^<]*+</t></is></c>)"
    cell = rf'<c r="\w++"{style}(?: t="\w++")?+{value}(?=<c r=|</row>)'
    return re.sub(f"{cell}(?:{cell})*+".encode(), b"", content)


class _Scanner:
    def __init__(self, formats: dict[int, str]) -> None:
        self.markup = Markup()
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self._formats = {str(style): each for style, each in formats.items()}
        self._row = self._column = -1
        self._holds_text = False

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "v":
            return
        match name.rpartition(":")[2]:
            case "c":
                letters = attributes.get("r", "").rstrip("0123456789")
                self._column = _column_at(letters) if letters else self._column + 1
                self._holds_text = attributes.get("t") == "str"
                if number_format := self._formats.get(attributes.get("s", "0")):
                    self.markup.number_formats.append((self._row, self._column, number_format))
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
                if attributes.get("hidden") in _TRUE:
                    self.markup.hidden_rows.append(range(self._row, self._row + 1))
            case "f" if not self._holds_text:  # then an empty result is a result
                self.markup.formulas[self._row, self._column] = "="
                self.parser.CharacterDataHandler = self._formula_text
                self.parser.EndElementHandler = self._end_of_formula
            case "col" if attributes.get("hidden") in _TRUE or attributes.get("width") == "0":
                columns = range(int(attributes["min"]) - 1, int(attributes["max"]))
                self.markup.hidden_columns.append(columns)
            case "filters" | "customFilters" | "dynamicFilter" | "colorFilter" | "top10":
                self.markup.hidden_rows.clear()
            case "customSheetViews" | "extLst" if self._row >= 0:  # they reuse these names
                self.parser.StartElementHandler = None

    def _formula_text(self, text: str) -> None:
        self.markup.formulas[self._row, self._column] += text

    def _end_of_formula(self, name: str) -> None:
        self.parser.CharacterDataHandler = self.parser.EndElementHandler = None
        if self.markup.formulas[self._row, self._column] == "=":
            self._formula_text("(shared formula)")  # its text is that of another cell, shifted


@cache
def _column_at(letters: str) -> int:
    places = enumerate(reversed(letters.upper()))
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in places) - 1
