"""What a Table keeps besides its values: cells as written, tagged cells and rows, and notes."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

from outlier_app.export.writing import export_frame, write_table
from outlier_app.notes import Note
from outlier_app.read.reading import read_chunks, read_file, read_table
from outlier_app.read.sources import load_table
from outlier_app.table import Table, TaggedRow
from tests.read.files import read, saved, values

TYPOS = pd.DataFrame(
    {
        "level": ["1,200.50", "7O.5", None, ">2400", "n/a", "3", "4", "5"],
        "day": ["2024-01-31", "2024-02-01", "2023-02-29", None, *["2024-03-01"] * 4],
        "name": [" Ann ", "7", *"cdefgh"],
    }
)


def unparsed(table):
    return {name: rows.tolist() for name, rows in table.unparsed.items()}


@pytest.mark.parametrize("name", ["data.csv", "data.xlsx", "data.parquet", "data.json", None])
def test_unparsed_cells_are_tagged_and_kept_as_written(tmp_path, name):
    if name == "data.json":
        TYPOS.to_json(tmp_path / name, orient="records")
    elif name:
        write_table(TYPOS, tmp_path / name)
    table = load_table(tmp_path / name if name else TYPOS.set_axis([*"zyxwvuts"]))
    assert unparsed(table) == {"level": [1, 3], "day": [2]}
    assert values(table.frame)["level"] == [1200.5, None, None, None, None, 3, 4, 5]
    written = table.written("level", np.array([3, 1, 0, 2, 4]))
    assert written == [">2400", "7O.5", "1,200.50", None, "n/a"]
    assert table.written("name", np.array([0])) == [" Ann "]
    assert [(note.kind, note.columns, note.rows) for note in table.notes] == [
        ("unparsed", ("level",), (1, 3)),
        ("unparsed", ("day",), (2,)),
    ]


def test_pinned_kinds_tag_every_cell_that_does_not_fit(tmp_path):
    path = saved(tmp_path, "a,b,c\nlow,soon,1\n,2024-01-31,x\nhigh,,2\n")
    kinds = {"a": "number", "b": "date", "c": "text"}
    for table in (
        read_file(path, kinds=kinds),
        next(read_chunks(path, kinds=kinds)),
        load_table(pd.read_csv(path), kinds=kinds),
    ):
        assert unparsed(table) == {"a": [0, 2], "b": [0]}


def test_a_note_lists_the_first_unparsed_rows_and_the_table_all():
    table = load_table(pd.DataFrame({"x": ["1", "2", "late"] * 7000}))
    assert unparsed(table) == {"x": list(range(2, 21_000, 3))}
    assert table.notes[0].rows == tuple(range(2, 300, 3))


def test_written_finds_a_column_by_its_unique_name(tmp_path):
    table = read(tmp_path, ",a,a\n,1.0,2.50\n,3,4\n")
    assert table.written("a_2", np.array([0])) == ["2.50"]


def test_written_spells_typed_cells_plainly():
    days = [dt.datetime(2024, 1, 31), dt.datetime(2024, 1, 31, 8, 30), None]
    table = Table(
        pd.DataFrame({"x": np.float32([0.1, 2, np.nan]), "d": days, "t": ["a", "", None]})
    )
    assert {name: table.written(name, np.arange(3)) for name in table.frame} == {
        "x": ["0.1", "2", None],
        "d": ["2024-01-31", "2024-01-31 08:30:00", None],
        "t": ["a", None, None],
    }


def test_rows_that_are_not_data_are_tagged_and_not_exported(tmp_path):
    table = read(tmp_path, "k,v\na,1\n# checked\n,\nb,2\nk,v\nc,3\nTotal, 6.0\nSource: the shop\n")
    assert table.set_aside == (
        TaggedRow("comment", 1, {"k": "# checked"}),
        TaggedRow("repeated header", 2, {"k": "k", "v": "v"}),
        TaggedRow("total", 3, {"k": "Total", "v": " 6.0"}),
        TaggedRow("footnote", 3, {"k": "Source: the shop"}),
    )
    exported = export_frame(table, pd.DataFrame(index=range(3)), "csv")
    assert values(exported) == {"k": [*"abc"], "v": [*"123"]}


def test_a_sheets_total_is_tagged(tmp_path):
    write_table(pd.DataFrame({"k": [*"abc", "Total"], "v": [1, 2, 3, 6]}), tmp_path / "data.xlsx")
    total = TaggedRow("total", 3, {"k": "Total", "v": "6"})
    assert read_file(tmp_path / "data.xlsx").set_aside == (total,)


def test_a_total_known_by_its_sum_leaves_no_tag_past_the_last_row(tmp_path):
    table = read(tmp_path, "n,v\n7,1\n8,2\n9,3\n# above\nAll three,6\n# below\n")
    assert [(row.tag, row.position, row.cells["n"]) for row in table.set_aside] == [
        ("comment", 3, "# above"),
        ("total", 3, "All three"),
        ("comment", 3, "# below"),
    ]
    assert not table.unparsed
    assert not any(note.rows for note in table.notes)


def test_each_chunk_counts_positions_from_its_own_first_row(tmp_path):
    rows = [f"a,{'7O.5' if at == 150 else at}\n" for at in range(250)]
    path = saved(tmp_path, "".join(["k,v\n", *rows[:210], "# note\n", *rows[210:], "Total,\n"]))
    chunks = list(read_chunks(path, rows=100))
    assert list(map(unparsed, chunks)) == [{}, {"v": [50]}, {}]
    assert chunks[1].written("v", chunks[1].unparsed["v"]) == ["7O.5"]
    assert [(row.tag, row.position) for row in chunks[2].set_aside] == [
        ("comment", 10),
        ("total", 50),
    ]


def test_an_assumed_thousands_separator_suggests_the_decimal_comma(tmp_path):
    content = 'a,b\n"1,234",x\n950,y\n'
    (note,) = read(tmp_path, content).notes
    assert note.columns == ("a",)
    assert str(note).endswith("To read it as a decimal mark: --decimal ,")
    remedy = {note.suggestion.setting: note.suggestion.values[0]}
    assert read(tmp_path, content, **remedy).frame["a"][0] == 1.234


def test_notes_travel_with_a_frame_through_pandas(tmp_path):
    frame = read_table(saved(tmp_path, 'a,b\n"1,234",1\n950,late\n7,3\n'))
    expected = read_file(tmp_path / "data.csv").notes
    frame.to_parquet(tmp_path / "saved.parquet")
    assert load_table(pd.read_parquet(tmp_path / "saved.parquet")).notes == expected
    assert expected[1].rows == (1,)
    for moved in (frame[::-1], frame[:1], pd.concat([frame, frame], ignore_index=True)):
        assert load_table(moved).notes == (expected[0], Note("unparsed", expected[1].text, ("b",)))
