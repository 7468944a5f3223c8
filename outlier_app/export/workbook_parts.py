"""The parts of an .xlsx archive around the rows of its one sheet (ECMA-376, Part 1)."""

from collections.abc import Iterable, Sequence
from html import escape

SHEET_PART = "xl/worksheets/sheet1.xml"
SHEET_END = b"</sheetData></worksheet>"

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_CONTENT = {"xl/workbook.xml": "sheet.main", SHEET_PART: "worksheet", "xl/styles.xml": "styles"}
_FIRST_CUSTOM_FORMAT = 164
_FONT = '<sz val="11"/><name val="Calibri"/><family val="2"/>'


def other_parts(sheet_name: str, number_formats: Sequence[str]) -> dict[str, str]:
    """By name. Style 0 is plain, 1 is bold, and the number formats follow."""
    overrides = "".join(
        f'<Override PartName="/{name}" ContentType="application/vnd.openxmlformats-'
        f'officedocument.spreadsheetml.{kind}+xml"/>'
        for name, kind in _CONTENT.items()
    )
    parts = {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>'
        ),
        "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
        "xl/workbook.xml": (
            f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>'
            f'<sheets><sheet name="{escape(sheet_name)}" sheetId="1" r:id="rId1"/></sheets>'
            "</workbook>"
        ),
        "xl/_rels/workbook.xml.rels": _relations(
            worksheet=SHEET_PART.removeprefix("xl/"), styles="styles.xml"
        ),
        "xl/styles.xml": _styles(number_formats),
    }
    return {name: _XML + content for name, content in parts.items()}


def sheet_start(last_cell: str, columns: Iterable[tuple[int, bool]]) -> bytes:
    """With a frozen header. `columns` has each one's width, and whether it is hidden."""
    widths = "".join(
        f'<col min="{at}" max="{at}" width="{width + 0.71}" customWidth="1"'
        + ' hidden="1"' * hidden
        + "/>"
        for at, (width, hidden) in enumerate(columns, 1)
    )
    return (
        f'{_XML}<worksheet {_MAIN}><dimension ref="A1:{last_cell}"/><sheetViews>'
        '<sheetView tabSelected="1" workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
        '<selection pane="bottomLeft"/></sheetView></sheetViews>'
        f'<sheetFormatPr defaultRowHeight="15"/>{widths and f"<cols>{widths}</cols>"}<sheetData>'
    ).encode()


def _relations(**targets: str) -> str:
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _styles(number_formats: Sequence[str]) -> str:
    numbered = list(enumerate(number_formats, _FIRST_CUSTOM_FORMAT))
    formats = [f'<numFmt numFmtId="{at}" formatCode="{escape(code)}"/>' for at, code in numbered]
    style = '<xf numFmtId="{}" fontId="{}" fillId="0" borderId="0"{}/>'.format
    styles = [style(0, 0, ' xfId="0"'), style(0, 1, ' xfId="0" applyFont="1"')]
    styles += [style(at, 0, ' xfId="0" applyNumberFormat="1"') for at, _ in numbered]
    lists = {
        "numFmts": formats,
        "fonts": [f"<font>{_FONT}</font>", f"<font><b/>{_FONT}</font>"],
        # Excel reserves the first two fills.
        "fills": [f'<fill><patternFill patternType="{x}"/></fill>' for x in ("none", "gray125")],
        "borders": ["<border><left/><right/><top/><bottom/><diagonal/></border>"],
        "cellStyleXfs": [style(0, 0, "")],
        "cellXfs": styles,
        "cellStyles": ['<cellStyle name="Normal" xfId="0" builtinId="0"/>'],
    }
    body = "".join(
        f'<{tag} count="{len(items)}">{"".join(items)}</{tag}>'
        for tag, items in lists.items()
        if items
    )
    return f"<styleSheet {_MAIN}>{body}</styleSheet>"
