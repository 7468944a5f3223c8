"""A folder or a zip of pictures as a table, with a row for each file."""

import os
import posixpath
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from outlier_app.errors import InputError
from outlier_app.notes import Note
from outlier_app.phrases import counted, listing
from outlier_app.table import Table

from ..formats.unpacking import TABLE_SUFFIXES, protected
from .files import folder_of, open_files, shown_name

PICTURE = "picture"  # the role
FILE, FOLDER, BYTES = "file", "folder", "bytes"
SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif")
FEWEST_BESIDE_TABLES = 5  # fewer are taken for the tables' illustrations
_DOCUMENT_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def holds_pictures(path: Path | str) -> bool:
    """Whether it is a picture, or a folder or zip with no fewer pictures than tables."""
    return _are_pictures(_sizes_in(path))


def picture_table(source: Path | str, name: str | None = None) -> Table | None:
    """None unless it `holds_pictures`. No picture is opened."""
    if not _are_pictures(sizes := _sizes_in(source)):
        return None
    path = Path(source).expanduser()
    name = name or shown_name(path.resolve().name)
    if None in sizes.values():
        raise protected(name)
    files = sorted(filter(is_picture_name, sizes))
    folders = list(map(folder_of, files))
    frame = pd.DataFrame({FILE: files, FOLDER: folders, BYTES: [sizes[file] for file in files]})
    frame = frame.astype({FOLDER: "str"}) if any(folders) else frame.drop(columns=FOLDER)
    notes = []
    if others := [file for file in sizes if not is_picture_name(file)]:
        kinds = listing(sorted({_suffix(file) or "no suffix" for file in others}))
        text = f"Passed over {counted(len(others), 'file')} not named as a picture: {kinds}."
        notes.append(Note("other files", text))
    is_one_picture = is_picture_name(path.name) and path.is_file()
    return Table(
        frame,
        name=name,
        notes=tuple(notes),
        path=path,
        roles={column: PICTURE if column == FILE else "ignored" for column in frame},
        picture_places=((path.parent if is_one_picture else path).absolute(),),
    )


def folder_version(folder: Path) -> list[object]:
    """Changes when a picture is added, removed, renamed or rewritten."""
    with open_files((folder,)) as files:
        return [files.stamp(name) for name in sorted(_sizes_in(folder)) if files.exists(name)]


def opened_from_disk(table: Table) -> Table:
    """The user's own table, whose paths may be followed. Never call this for an upload."""
    if table.picture_places:
        return table
    places = [table.path.absolute().parent] if table.path else []
    with suppress(OSError):  # the working directory may be gone
        places.append(Path.cwd())
    return replace(table, picture_places=tuple(places))


def places_of(table: Table, column: str) -> tuple[Path, ...]:
    if not table.picture_places:
        raise InputError(
            f'The paths in "{column}" are not followed, as the table was not opened whole from '
            "disk. Open it with: outlier-app FILE"
        )
    return table.picture_places


def is_picture_name(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def _suffix(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def _are_pictures(sizes: dict[str, int | None]) -> bool:
    tables = sum(_suffix(name) in TABLE_SUFFIXES for name in sizes)
    fewest = max(tables, FEWEST_BESIDE_TABLES) if tables else 1
    return sum(map(is_picture_name, sizes)) >= fewest


def _sizes_in(source: Path | str) -> dict[str, int | None]:
    """By relative name, without hidden files. None stands for an encrypted one."""
    if str(source) in ("", "-"):
        return {}
    try:
        if (path := Path(source).expanduser()).is_dir():
            return _sizes_in_folder(path)
        if not path.is_file():  # a pipe can be read only once
            return {}
        if is_picture_name(path.name):
            return {shown_name(path.name): path.stat().st_size}
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return {}  # the reader of tables says what is wrong
    if _DOCUMENT_PARTS & {entry.filename for entry in entries}:
        return {}
    return {
        entry.filename: None if entry.flag_bits & 1 else entry.file_size
        for entry in entries
        if not entry.is_dir() and not any(map(_is_hidden, entry.filename.split("/")))
    }


def _sizes_in_folder(root: Path) -> dict[str, int | None]:
    sizes: dict[str, int | None] = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        prefix = Path(folder).relative_to(root).as_posix() + "/"
        for file in (name for name in files if not _is_hidden(name)):
            sizes[name := shown_name(prefix.removeprefix("./") + file)] = 0
            with suppress(OSError):  # a broken link becomes a finding
                sizes[name] = Path(folder, file).stat().st_size
    return sizes


def _is_hidden(name: str) -> bool:
    """An underscore hides nothing here: cameras write _DSC0001.JPG."""
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))
