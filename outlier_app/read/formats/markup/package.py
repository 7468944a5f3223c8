"""The parts of an .xlsx or .xlsb file, which is a zip archive."""

import posixpath
from xml.etree import ElementTree
from zipfile import ZipFile

from .sheet import CONTROL_BYTES


def read_part(archive: ZipFile, path: str) -> bytes:
    """Empty if there is no such part. Excel ignores the letter case of their names."""
    names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    return archive.read(names[path.lower()]) if path.lower() in names else b""


def xml_part(archive: ZipFile, path: str) -> ElementTree.Element:
    content = read_part(archive, path).translate(None, CONTROL_BYTES)
    return ElementTree.fromstring(content or "<empty/>")


def related_part(archive: ZipFile, workbook: str, relation: str) -> bytes:
    relations = xml_part(archive, f"xl/_rels/{workbook}.rels")
    target = {each.get("Id"): each.get("Target", "") for each in relations}[relation]
    folder = "/" if target.startswith("xl/") else "/xl"
    return read_part(archive, posixpath.normpath(posixpath.join(folder, target))[1:])
