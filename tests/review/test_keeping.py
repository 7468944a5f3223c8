"""Marks from elsewhere come into the review, and nothing in it is lost."""

import multiprocessing
import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

import outlier_app as oa
from outlier_app.read.sources import load_table
from outlier_app.review.folder import match_in_data_folder
from outlier_app.review.kept_settings import Given
from outlier_app.review.routine import analyse, recorded
from outlier_app.store.marks import Mark
from tests.review.ledger import ledger, quickly, shuffled, statuses
from tests.store.test_marks import VERSION_1, write_version_1

WEEK = ledger(120, wrong=[3, 40, 77])
JUDGED = {"00003": "confirmed", "00040": "dismissed"}


@pytest.mark.parametrize("review", [None, "r"])
def test_an_exports_marks_are_read_back(review):
    marks = {3: Mark(True, "ask Ann"), 40: Mark(False), 5: Mark(None, "1234")}
    quickly(WEEK, review=None).refine(marks).to_frame().to_csv("export.csv", index=False)
    again = quickly("export.csv", review=review)
    assert again.marks == marks
    assert again.flags.nonzero()[0].tolist() == [3, 77]
    if review:
        assert statuses(quickly(shuffled(WEEK))) == JUDGED | {"00077": "seen"}


def test_an_old_export_undoes_no_later_verdict_but_an_edited_one_does():
    export = quickly(WEEK).refine({3: True, 40: True}).to_frame()
    quickly(WEEK).refine({40: False})
    assert statuses(quickly(export)) == JUDGED | {"00077": "seen"}
    export.loc[[3, 77], "outlier_mark"] = "Fine", "ask Bob"
    result = quickly(export)
    assert result.marks == {3: Mark(False), 40: Mark(False), 77: Mark(None, "ask Bob")}
    assert list(result.to_frame()) == list(export)
    result.review.undo()
    assert statuses(quickly(export)) == JUDGED | {"00077": "seen"}


def test_format_1_marks_come_whole_with_their_undo():
    script = VERSION_1.replace("'me', 'claims'", f"'local', '{load_table(WEEK).fingerprint}'")
    content = (path := write_version_1(script)).read_bytes()
    assert quickly(WEEK).marks == {3: Mark(True, "paid twice"), 8: Mark(False)}
    later = quickly(WEEK[::-1])
    assert later.marks == {116: Mark(True, "paid twice"), 111: Mark(False)}
    assert list(later.review.undo().marks) == [116]
    assert list(quickly(WEEK).marks) == [3]
    assert path.read_bytes() == content


def test_another_owners_marks_stay_out():
    write_version_1(VERSION_1.replace("'claims'", f"'{load_table(WEEK).fingerprint}'"))
    assert quickly(WEEK).marks == {}


def test_a_table_gets_one_review_in_the_data_folder():
    def opened(frame, name, owner="local"):
        frame.to_csv(name, index=False)
        match = match_in_data_folder(load_table(name), owner)
        return recorded(analyse(match, Given.of(detector="pca"))).review.path

    first = opened(WEEK, "week 1.csv")
    assert opened(shuffled(WEEK, ledger(40, 120)).assign(more=1), "renamed.csv") == first
    assert opened(ledger(120, 500).assign(more=1), "next.csv") == first
    points = [WEEK[["amount", "weight"]][start:][:60] for start in (0, 60)]
    others = [
        opened(points[0], "a.csv"),
        opened(points[1], "b.csv"),
        opened(WEEK, "w.csv", "guest"),
    ]
    assert len({first, *others}) == 4
    assert opened(points[0][5:], "c.csv") == others[0]
    assert first.stat().st_mode & 0o777 == 0o600


def test_runs_at_once_lose_nothing():
    def work(number):
        table = shuffled(WEEK, ledger(5, 200 + 10 * number, wrong=[0]), seed=number)
        row = table.index[table["entry"] == f"{number:05}"][0]
        quickly(table).review.mark({row: Mark(True, f"by {number}")})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    added = [ledger(5, 200 + 10 * number, wrong=[0]) for number in range(4)]
    result = quickly(shuffled(WEEK, *added))
    assert sorted(mark.note for mark in result.marks.values()) == [f"by {n}" for n in range(4)]
    assert sorted(result.statuses.values()) == ["confirmed"] * 4 + ["seen"] * 6


def dump():
    with closing(sqlite3.connect("r")) as database:
        return list(database.iterdump())


def killed_at(statement, work):
    """Whether a process was killed before that statement, or had finished by then."""

    def run():
        connect, counter = sqlite3.connect, count()

        def connected(*arguments, **options):
            database = connect(*arguments, **options)
            database.execute("PRAGMA cache_size = 1")  # so that unfinished work reaches the file
            database.set_trace_callback(
                lambda _: next(counter) == statement and os.kill(os.getpid(), signal.SIGKILL)
            )
            return database

        sqlite3.connect = connected
        work()

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return bool(process.exitcode)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_statement_leaves_the_run_unrecorded():
    quickly(WEEK).refine({3: True, 40: False})
    later = shuffled(WEEK, ledger(10, 120, wrong=[5]))
    before, content = dump(), Path("r").read_bytes()
    review = quickly(later).review
    Path("r").write_bytes(content)
    for statement in count():
        if not killed_at(statement, review.record):
            break
        assert dump() == before
    assert statement > 15
    assert statuses(quickly(later)) == JUDGED | {"00077": "seen", "00125": "seen"}


@pytest.mark.parametrize(
    ("script", "spoil", "message"),
    [
        ("PRAGMA user_version = 9", bytes, "newer"),
        ("PRAGMA application_id = 1", bytes, "not a review"),
        ("", lambda content: content[:9000], "damaged"),
        ("", lambda content: b"entry,amount\n" * 50, "not a review"),
    ],
    ids=["newer", "foreign", "truncated", "text"],
)
def test_an_unusable_file_is_refused_and_left_alone(script, spoil, message):
    quickly(WEEK)
    with closing(sqlite3.connect(path := Path("r"))) as database:
        database.executescript(script)
    path.write_bytes(content := spoil(path.read_bytes()))
    with pytest.raises(oa.InputError, match=message):
        quickly(WEEK)
    assert path.read_bytes() == content


def test_the_docs_name_every_table_and_column():
    quickly(WEEK)
    page = (Path(__file__).parents[2] / "docs/review-format.md").read_text("utf-8")
    with closing(sqlite3.connect("r")) as database:
        names = database.execute(
            """SELECT tables.name, columns.name FROM sqlite_master AS tables,
            pragma_table_info(tables.name) AS columns WHERE tables.type = 'table'"""
        ).fetchall()
    assert names and not {name for pair in names for name in pair if f"`{name}`" not in page}
