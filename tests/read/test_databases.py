"""The same table in SQLite, DuckDB and a real PostgreSQL."""

import sqlite3
import sys
import traceback
import zipfile
from contextlib import closing
from urllib.parse import quote

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest

import outlier_app as oa
from outlier_app.cli import run
from outlier_app.read.formats import databases
from outlier_app.read.reading import read_chunks, read_file
from outlier_app.reproduce import command_line, python_lines
from outlier_app.settings import Selection
from tests.read import postgres

ODD_NAME = 'Claims "2025"; old'
AMOUNTS = np.r_[np.random.default_rng(0).normal(100, 5, 59).round(2), 900]
ROWS = ", ".join(
    f"({n}, '{n:05}', '2025-03-{n % 28 + 1:02}', {amount}, {'NULL' if n == 3 else n % 7})"
    for n, amount in enumerate(AMOUNTS)
)
SCRIPT = f"""
CREATE TABLE claims (id integer, zip text, day date, amount decimal(9, 2), days integer);
INSERT INTO claims VALUES {ROWS};
CREATE VIEW "Claims ""2025""; old" AS SELECT amount FROM claims WHERE id < 10;
"""
SECRET = "s3cr"  # how the password begins, however it is escaped


@pytest.fixture(scope="module")
def server():
    with postgres.running() as port:
        address = f"postgresql://{postgres.USER}@127.0.0.1:{port}/postgres"
        with psycopg.connect(address, password=postgres.PASSWORD) as connection:
            connection.execute(SCRIPT)
            connection.execute(
                """CREATE SCHEMA old; CREATE SEQUENCE counter;
                CREATE MATERIALIZED VIEW old.claims AS SELECT * FROM claims LIMIT 4"""
            )
        yield address


def with_password(address, password=postgres.PASSWORD):
    return address.replace("@", f":{password}@")


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgresql"])
def address(request, tmp_path_factory):
    if request.param == "postgresql":
        return with_password(request.getfixturevalue("server"), quote(postgres.PASSWORD, safe=""))
    path = tmp_path_factory.mktemp("a #1") / "claims.db"
    if request.param == "sqlite":
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(SCRIPT)
    else:
        with duckdb.connect(path) as connection:
            connection.execute(SCRIPT)
    return str(path)


@pytest.fixture(autouse=True)
def in_small_batches(monkeypatch, tmp_path):
    monkeypatch.setattr(databases, "BATCH_ROWS", 16)
    monkeypatch.chdir(tmp_path)


def test_a_table_is_read_with_its_types(address):
    frame = oa.read_table(address, table="claims")
    assert frame["amount"].tolist() == AMOUNTS.tolist()
    assert frame.loc[7].tolist() == [7, "00007", pd.Timestamp("2025-03-08"), AMOUNTS[7], 0]
    assert frame["days"].isna().tolist() == [row == 3 for row in range(60)]


def test_a_query_is_scored(address):
    query = "select id, amount from claims where zip like '0%' order by id desc;"
    result = oa.analyze(address, "knn", query=query, top=1)
    assert result.to_frame().query("outlier_flag == 1")["id"].tolist() == [59]
    with pytest.raises(oa.InputError, match="no rows"):
        oa.read_table(address, query="select * from claims where id < 0")


def test_chunks_are_of_bounded_size(address):
    chunks = read_chunks(databases.as_database(address, Selection(table="claims")), rows=16)
    assert [len(chunk) for chunk in chunks] == [16, 16, 16, 12]


def test_a_tables_name_is_only_a_name(address):
    assert len(oa.read_table(address, table=ODD_NAME)) == 10
    assert len(oa.read_table(address, table="CLAIMS")) == 60
    for name in ("claims where id < 5", "(select 1)", None):
        with pytest.raises(oa.InputError, match=r'It has .*"claims"'):
            oa.read_table(address, table=name)


@pytest.mark.parametrize(
    "query",
    [
        "delete from claims",
        "delete from claims returning id",
        "select 1; commit; delete from claims",
        "vacuum into 'copy.db'",
        "copy claims to 'copy.db'",
        "select nextval('counter')",
        "select * from nowhere",
    ],
)
def test_a_query_only_reads(address, query, tmp_path):
    with pytest.raises(oa.InputError) as refusal:
        oa.read_table(address, query=query)
    assert "\n" not in str(refusal.value)
    assert len(oa.read_table(address, table="claims")) == 60
    assert not list(tmp_path.iterdir())


def test_the_terminal_scores_and_streams_and_keeps_no_password(address, tmp_path, capsys):
    source = [address, "--table", "claims"]
    outputs = "-d pca --review r --save m --summary s.json --cleaned c.csv -o o.csv"
    assert run(["score", *source, *outputs.split()]) == 0
    assert run(["apply", "m", *source, "-o", "again.csv", "--fail-on", "any"]) == 1
    assert run(["score", *source, "-d", "pca", "--fit-rows", "60", "-o", "sample.csv"]) == 0
    for name in ("o.csv", "again.csv", "sample.csv"):
        assert pd.read_csv(name)["outlier_score"].argmax() == 59
    result = oa.analyze(address, "pca", table="claims")
    shown = command_line(result) + python_lines(result)
    assert "--table claims" in shown and "table='claims'" in shown
    with zipfile.ZipFile("m") as model:
        kept = model.read("model.json") + b"".join(x.read_bytes() for x in tmp_path.iterdir())
    assert SECRET not in shown + "".join(capsys.readouterr()) + repr(vars(result.table))
    assert SECRET.encode() not in kept


def test_a_databases_file_is_never_replaced_nor_opened_as_an_upload(tmp_path, capsys):
    with closing(sqlite3.connect(path := tmp_path / "data.csv")) as connection:
        connection.executescript("CREATE TABLE t (x); INSERT INTO t VALUES (1), (2.5), ('7O'), (4)")
    content = path.read_bytes()
    assert oa.read_table(f"sqlite:///{path}")["x"].fillna(0).tolist() == [1, 2.5, 0, 4]
    for option in ("-o", "--review"):
        assert run(["score", str(path), option, str(path)]) == 2
    with pytest.raises(oa.InputError, match="not a review"):
        oa.analyze(path, review=path)
    with pytest.raises(oa.InputError, match="binary"):
        read_file(path)  # as the page reads
    assert path.read_bytes() == content


def test_a_password_is_taken_however_it_is_given(server, monkeypatch):
    for address in (
        with_password(server),
        f"{server}?sslmode=disable&password={postgres.PASSWORD}",
    ):
        assert len(oa.read_table(address, table="old.claims")) == 4
    monkeypatch.setenv("PGPASSWORD", postgres.PASSWORD)
    assert len(oa.read_table(server.replace("ql:", "ql+psycopg:"), table="public.claims")) == 60


def test_postgresqls_own_types_are_read(server):
    query = """select day, timestamptz '2025-01-01 12:00+02' as at, gen_random_uuid() as u,
        '{"a": 1}'::jsonb as j, true as b, interval '90 s' as took, array[1] as list, 'NaN'::numeric
        from (values (date '2025-01-01'), ('2025-01-02'), ('infinity')) as days (day)"""
    frame = oa.read_table(with_password(server), query=query)
    assert frame["day"].isna().tolist() == [False, False, True]
    assert frame.loc[0, ["at", "j", "b", "took"]].tolist() == [
        *(pd.Timestamp("2025-01-01 10:00"), '{"a": 1}', True, 90)
    ]
    assert frame["u"].str.len().eq(36).all()


def test_no_error_quotes_a_password(server, capsys):
    good, wrong = with_password(server), with_password(server, f"{SECRET}%zz wrong")
    for address in (
        wrong,
        f"{good}_gone",
        f"{good}?no_such=1",
        good.replace("postgresql", "mysql"),
    ):
        with pytest.raises(oa.InputError) as refusal:
            oa.analyze(address, table="claims")
        assert SECRET not in "".join(traceback.format_exception(refusal.value))
    for words in (
        ["score", wrong],
        ["compare", good],
        ["apply", good, "x.csv"],
        ["score", "stars", "--review", good],
        ["score", f"host=127.0.0.1 password={SECRET}"],
        [good],
    ):
        assert run(words) == 2
        assert SECRET not in "".join(capsys.readouterr())


def test_what_is_missing_is_named(monkeypatch, server):
    with pytest.raises(oa.InputError, match="is neither"):
        oa.analyze("stars", table="claims")
    with pytest.raises(oa.InputError, match="not both"):
        oa.analyze(server, table="claims", query="select 1")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(oa.InputError, match="extra sql"):
        oa.analyze(server, table="claims")
