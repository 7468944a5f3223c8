"""Small files for the tests of reading and writing."""

import io
import operator
import pickle
import zipfile

import openpyxl
import pandas as pd

from outlier_app.read.reading import read_file
from outlier_app.settings import ReadOptions


def saved(folder, content, name="data.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(folder, content, **options):
    return read_file(saved(folder, content), ReadOptions(**options))


def notes(table):
    return [note.text for note in table.notes]


def values(frame):
    """The columns as lists, with None for every gap."""
    return {
        name: [None if pd.isna(cell) else cell for cell in column.tolist()]
        for name, column in frame.items()
    }


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def written(write, **options):
    buffer = io.BytesIO()
    write(buffer, **options)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


def elsewhere(work, tasks):
    """Like a cluster: everything is pickled, and the last task may run first."""
    packed = [pickle.dumps((work, task)) for task in tasks]
    results = [pickle.dumps(operator.call(*pickle.loads(each))) for each in reversed(packed)]
    return map(pickle.loads, reversed(results))
