import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from outlier_app.errors import InputError
from outlier_app.store.marks import Mark, MarkStore

# What release 0.1 wrote. Later releases must go on reading it, so never edit it.
VERSION_1 = """
PRAGMA application_id = 1333097580;
PRAGMA user_version = 1;
CREATE TABLE marks (
    owner TEXT, fingerprint TEXT, row INTEGER, outlier INTEGER NOT NULL, note TEXT NOT NULL,
    PRIMARY KEY (owner, fingerprint, row));
CREATE TABLE history (
    owner TEXT, fingerprint TEXT, step INTEGER, row INTEGER, outlier INTEGER, note TEXT,
    PRIMARY KEY (owner, fingerprint, step, row));
INSERT INTO marks VALUES ('me', 'claims', 3, 1, 'paid twice'), ('me', 'claims', 8, 0, '');
INSERT INTO history VALUES ('me', 'claims', 1, 3, NULL, NULL), ('me', 'claims', 2, 8, NULL, NULL);
"""
KEY = ("me", "claims")


@pytest.fixture
def store(tmp_path):
    return MarkStore(tmp_path / "marks.sqlite")


def run_sql(store, script):
    with closing(sqlite3.connect(store.path)) as database:
        database.executescript(script)


def test_marks_are_found_again_in_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTLIER_APP_DATA", str(tmp_path / "new"))
    mark = Mark(True, "Crème'); DROP TABLE marks; --\n007")
    MarkStore().set(*KEY, 3, mark)
    assert MarkStore(tmp_path / "new" / "marks.sqlite").marks(*KEY) == {3: mark}


@pytest.mark.parametrize("other", [("you", "claims"), ("me", "orders")])
def test_owners_and_tables_are_kept_apart(store, other):
    store.set(*KEY, 3, Mark(True))
    assert store.marks(*other) == {}
    assert not store.undo(*other)
    store.clear(*other)
    assert store.marks(*KEY) == {3: Mark(True)}


def test_undo_walks_back_through_every_kind_of_change(store):
    states = []
    for row, mark in [(1, Mark(True)), (2, Mark(False)), (1, Mark(False, "no")), (2, None)]:
        states.append(store.marks(*KEY))
        store.set(*KEY, row, mark)
        store.set(*KEY, row, mark)  # changes nothing, so it is no step
    states.append(store.marks(*KEY))
    assert states[-1] == {1: Mark(False, "no")}
    store.clear(*KEY)
    assert store.marks(*KEY) == {}
    for state in reversed(states):
        assert store.undo(*KEY)
        assert store.marks(*KEY) == state
    assert not store.undo(*KEY)


def test_threads_lose_no_mark(store):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda row: store.set(*KEY, row, Mark(True)), range(40)))
    assert list(store.marks(*KEY)) == list(range(40))


def test_a_crash_in_the_middle_of_a_change_keeps_what_came_before(store):
    script = """
import os, sys
from outlier_app.store import marks
store = marks.MarkStore(sys.argv[1])
for row in (1, 2):
    store.set("me", "claims", row, marks.Mark(True))
write = marks._write
marks._write = lambda *arguments: (write(*arguments), os._exit(9))
store.clear("me", "claims")
"""
    assert subprocess.run([sys.executable, "-c", script, store.path]).returncode == 9
    assert store.marks(*KEY) == {1: Mark(True), 2: Mark(True)}


def test_a_version_1_file_opens(store):
    run_sql(store, VERSION_1)
    assert store.marks(*KEY) == {3: Mark(True, "paid twice"), 8: Mark(False)}
    store.undo(*KEY)
    assert list(store.marks(*KEY)) == [3]
    store.judge(*KEY, [3], None)
    assert store.marks(*KEY) == {3: Mark(None, "paid twice")}


def test_one_verdict_on_many_rows_keeps_their_notes_and_is_one_step(store):
    store.set(*KEY, 2, Mark(None, "ask Ann"))
    store.judge(*KEY, [1, 2], False)
    assert store.marks(*KEY) == {1: Mark(False), 2: Mark(False, "ask Ann")}
    assert sorted(store.undo(*KEY)) == [1, 2]
    assert store.marks(*KEY) == {2: Mark(None, "ask Ann")}


@pytest.mark.parametrize(
    ("script", "spoil", "message"),
    [
        (VERSION_1 + "PRAGMA user_version = 3;", bytes, "newer"),
        ("CREATE TABLE recipes (name);", bytes, "not a file of marks"),
        (VERSION_1, lambda content: content[:5000], "damaged"),
        (VERSION_1, lambda content: b"some notes\n" * 50, "damaged"),
    ],
    ids=["newer", "foreign", "truncated", "text"],
)
def test_an_unusable_file_is_refused_and_left_alone(store, script, spoil, message):
    run_sql(store, script)
    store.path.write_bytes(content := spoil(store.path.read_bytes()))
    with pytest.raises(InputError, match=message):
        store.marks(*KEY)
    with pytest.raises(InputError, match=message):
        store.set(*KEY, 1, Mark(True))
    assert store.path.read_bytes() == content


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be used"):
        MarkStore(tmp_path / "file" / "marks.sqlite").set(*KEY, 1, Mark(True))


def test_only_its_owner_can_read_the_file(tmp_path):
    store = MarkStore(tmp_path / "marks.sqlite")
    store.set("me", "table", 0, Mark(True))
    assert store.path.stat().st_mode & 0o777 == 0o600
    store.path.chmod(0o644)  # as an earlier release left it
    assert store.marks("me", "table") == {0: Mark(True)}
    assert store.path.stat().st_mode & 0o777 == 0o600
