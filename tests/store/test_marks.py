"""The marks of release 0.1, which reviews take over, and the file of choices."""

import sqlite3
from contextlib import closing

import pytest

from outlier_app.errors import InputError
from outlier_app.store.choices import ChoiceStore
from outlier_app.store.earlier_marks import earlier_steps
from outlier_app.store.marks import Mark
from outlier_app.store.sqlite_file import data_folder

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


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTLIER_APP_DATA", str(tmp_path / "data"))


def write_version_1(script=VERSION_1):
    data_folder().mkdir(exist_ok=True)
    with closing(sqlite3.connect(path := data_folder() / "marks.sqlite")) as database:
        database.executescript(script)
    return path


def test_a_version_1_file_is_read_step_by_step_and_made_private():
    (path := write_version_1()).chmod(0o644)  # as that release left it
    content = path.read_bytes()
    steps = earlier_steps("me", lambda: "claims")
    assert steps == [{3: Mark(True, "paid twice")}, {8: Mark(False)}]
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (content, 0o600)


def test_owners_and_tables_are_kept_apart():
    write_version_1()
    assert earlier_steps("you", lambda: "claims") == earlier_steps("me", lambda: "orders") == []


@pytest.mark.parametrize("spoil", [lambda content: content[:5000], lambda _: b"some notes\n" * 50])
def test_an_unusable_file_is_refused_and_left_alone(spoil):
    path = write_version_1()
    path.write_bytes(content := spoil(path.read_bytes()))
    with pytest.raises(InputError, match="could not be read"):
        earlier_steps("me", lambda: "claims")
    assert path.read_bytes() == content


def test_choices_are_found_again_by_their_owner_alone():
    ChoiceStore().keep("me", "claims", "sheet=May")
    store = ChoiceStore()
    assert [store.choices(owner, "claims") for owner in ("me", "you")] == ["sheet=May", ""]
    assert store.path.stat().st_mode & 0o777 == 0o600


def test_a_folder_that_cannot_be_made_is_named():
    data_folder().touch()
    with pytest.raises(InputError, match="cannot be used"):
        ChoiceStore().keep("me", "claims", "sheet=May")
