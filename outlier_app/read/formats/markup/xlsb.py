"""The markup of an .xlsb sheet. Records are named as in Microsoft's specification, [MS-XLSB]."""

from collections.abc import Iterator
from pathlib import Path
from struct import unpack_from
from zipfile import ZipFile

from .package import read_part, related_part
from .sheet import Markup, formats_by_style

_ROW_HDR, _FMT, _XF, _COL_INFO, _BUNDLE_SH, _BEGIN_CELL_XFS = 0, 44, 47, 60, 156, 617
_NUMBER_CELLS = (2, 5, 9)  # BrtCellRk, BrtCellReal and BrtFmlaNum


def xlsb_markup(path: Path, sheet: str) -> Markup:
    with ZipFile(path) as archive:
        relation = dict(_sheets(read_part(archive, "xl/workbook.bin")))[sheet]
        formats = _formats(read_part(archive, "xl/styles.bin"))
        content = related_part(archive, "workbook.bin", relation)
    markup, row = Markup(), 0
    for kind, at in _records(content):
        if kind in _NUMBER_CELLS:
            column, style = unpack_from("<IH", content, at)
            if style in formats:
                markup.number_formats.append((row, column, formats[style]))
        elif kind == _ROW_HDR:
            row, flags = unpack_from("<I7xB", content, at)
            if flags & 0x10:  # fDyZero
                markup.hidden_rows.append(range(row, row + 1))
        elif kind == _COL_INFO:
            first, last, width, flags = unpack_from("<III4xH", content, at)
            if flags & 1 or not width:  # fHidden
                markup.hidden_columns.append(range(first, last + 1))
    return markup


def _sheets(workbook: bytes) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and the id of its part."""
    for kind, at in _records(workbook):
        if kind == _BUNDLE_SH:
            relation, end = _text(workbook, at + 8)
            yield _text(workbook, end)[0], relation


def _formats(styles: bytes) -> dict[int, str]:
    format_ids: list[int] = []
    custom = {}
    for kind, at in _records(styles):
        if kind == _FMT:
            custom[unpack_from("<H", styles, at)[0]] = _text(styles, at + 2)[0]
        elif kind == _BEGIN_CELL_XFS:  # those so far were of named styles
            format_ids.clear()
        elif kind == _XF:
            format_ids.append(unpack_from("<2xH", styles, at)[0])
    return formats_by_style(format_ids, custom)


def _records(content: bytes) -> Iterator[tuple[int, int]]:
    """Each record's type, and where its data begins."""
    at = 0
    while at < len(content):
        kind, at = _varint(content, at)
        size, at = _varint(content, at)
        yield kind, at
        at += size


def _varint(content: bytes, start: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(content[start : start + 4]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise EOFError


def _text(content: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + 2 * unpack_from("<I", content, at)[0]
    return content[at + 4 : end].decode("utf-16-le", "replace"), end
