"""A table or a query's rows from SQLite, DuckDB or PostgreSQL, read-only and in batches.

Only `as_database` makes a `Database`, and only the terminal and Python call it. A file that comes
through the page is read as a file, whatever it holds.
"""

import importlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from outlier_app.errors import InputError
from outlier_app.phrases import listing, quoted
from outlier_app.progress import report
from outlier_app.settings import ReadOptions, Selection

from .. import limits
from ..names import unique_names
from .arrow import common_schema, conformed, from_series, to_series
from .source import RawChunk, Source

BATCH_ROWS = 20_000
CONNECT_SECONDS = 15

_URL = re.compile(r"([a-z][a-z\d]+)(?:\+\w+)?://(.*?)(?:\?(\w+=.*))?", re.IGNORECASE | re.DOTALL)
_CREDENTIALS = re.compile(r"([^:/]*):(.*)@([^@]*)", re.DOTALL)
_SECRET_PARAMETERS = ("password", "sslpassword")
_FILE_MAGIC = {"sqlite": rb"SQLite format 3\0", "duckdb": rb"(?s).{8}DUCK"}
_CATALOGUE = """SELECT table_schema, table_name, table_schema = current_schema()
    FROM information_schema.tables WHERE table_schema NOT IN ('pg_catalog', 'information_schema')"""
_SQLITE_CATALOGUE = """SELECT 'main', name, 1 FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite!_%' ESCAPE '!'"""
# PostgreSQL's standard catalogue leaves these out.
_MATERIALISED = """ UNION ALL SELECT schemaname, matviewname, schemaname = current_schema()
    FROM pg_matviews"""
# The reader parses these from text, which also keeps a date such as infinity.
_AS_TEXT = ("numeric", "date", "timestamp", "timestamptz", "uuid", "json", "jsonb", "inet", "cidr")

Select = Callable[[str], Iterator[pa.Table]]  # runs a query, and gives at least one batch


@dataclass(frozen=True)
class Database:
    engine: str
    address: str  # a file's path, or a URL without its password
    selection: Selection
    secrets: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    @property
    def path(self) -> Path | None:
        return None if self.engine == "postgresql" else Path(self.address).expanduser()

    @property
    def name(self) -> str:
        stem = Path(self.address.partition("?")[0]).stem
        return self.selection.table or ("query" if self.selection.query else stem)


def as_database(source: Any, selection: Selection | None = None) -> Any:
    """A `Database` for a URL or a database's file. Any other source comes back as it is."""
    selection = selection or Selection()
    if selection.table and selection.query:
        raise InputError("Give a table or a query, not both.")
    text = fspath(source) if isinstance(source, str | PathLike) else ""
    if url := _URL.fullmatch(text):
        return _from_url(url[1].lower(), url[2], url[3] or "", selection)
    if engine := _engine_of_file(text):
        return Database(engine, text, selection)
    if selection.changed():
        raise InputError(
            "A table or a query is read from a postgresql:// address, or from the file of a SQLite "
            f"or DuckDB database; {text or 'the data'} is neither."
        )
    return source


def _from_url(scheme: str, place: str, parameters: str, selection: Selection) -> Database:
    if scheme in _FILE_MAGIC:
        if _engine_of_file(path := place.removeprefix("/")) != scheme:
            raise InputError(f"There is no {scheme} database in the file {path}.")
        return Database(scheme, path, selection)
    if scheme not in ("postgresql", "postgres"):
        raise InputError(f"Cannot read {scheme}:// addresses, only postgresql, sqlite and duckdb.")
    # The driver quotes an address that it cannot use, so it gets the password apart. Up to the
    # last @, as people seldom escape the signs in one.
    secrets, kept = {}, []
    if credentials := _CREDENTIALS.fullmatch(place):
        secrets["password"], place = unquote(credentials[2]), f"{credentials[1]}@{credentials[3]}"
    elif "@" in parameters and re.match(r"[^/@]*:(?!\d+(/|$))[^@]*$", place):
        raise InputError("In the address, write a password's ? as %3F, or use PGPASSWORD.")
    for parameter in re.split(r"&(?=\w+=)", parameters) if parameters else ():
        name, _, value = parameter.partition("=")
        if name.lower() in _SECRET_PARAMETERS:
            secrets[name.lower()] = unquote(value)
        else:
            kept.append(parameter)
    address = f"postgresql://{place}" + "?" * bool(kept) + "&".join(kept)
    return Database("postgresql", address, selection, secrets)


def _engine_of_file(name: str) -> str | None:
    with suppress(OSError, ValueError, RuntimeError):  # the reader of files has words for these
        if (path := Path(name).expanduser()).is_file():
            with path.open("rb") as file:
                head = file.read(16)
            return next((key for key, magic in _FILE_MAGIC.items() if re.match(magic, head)), None)
    return None


@contextmanager
def open_database(database: Database, options: ReadOptions, limited: bool) -> Iterator[Source]:
    """A failure to read, also inside the block, becomes an InputError."""
    engine = _ENGINES[database.engine]
    try:
        driver = importlib.import_module(engine.driver)
    except ImportError:
        raise InputError(
            f'Reading {database.engine} needs the extra sql: pip install ".[sql]" in the clone.'
        ) from None
    try:
        with engine.connect(driver, database) as select:
            query = database.selection.query or _whole_table(database, select(engine.catalogue))
            yield Source(partial(_chunks, select, query, database.name, limited), options)
    except driver.Error as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read from {database.address}: {reason}.") from None


def _whole_table(database: Database, catalogue: Iterator[pa.Table]) -> str:
    """Only a name from the catalogue enters the query, so what the user typed is never SQL."""
    tables = {}
    for batch in catalogue:
        for schema, name, is_default in zip(*batch.to_pydict().values(), strict=True):
            tables[name if is_default else f"{schema}.{name}"] = (schema, name)
    wanted = database.selection.table
    if wanted is None:
        found = list(tables.values())
    else:
        spellings = {own: (name, ".".join(own)) for name, own in tables.items()}
        alike = [x for x, names in spellings.items() if wanted.lower() in map(str.lower, names)]
        found = [tables[wanted]] if wanted in tables else alike
    if len(found) != 1:
        problem = f"has no table {quoted(wanted)}" if wanted else "needs a table or a query"
        known = listing(sorted(map(quoted, tables)), most=12) or "no tables"
        raise InputError(f"{database.address} {problem}. It has {known}.")
    return "SELECT * FROM " + ".".join('"' + part.replace('"', '""') + '"' for part in found[0])


def _chunks(select: Select, query: str, name: str, limited: bool, rows: int) -> Iterator[RawChunk]:
    held: list[pa.Table] = []
    count = size = 0
    for batch in select(query):
        limits.check_columns(batch.num_columns, name)
        if sum(map(len, held)) >= rows:
            yield _joined(held)
            held = []
        held.append(batch)
        count, size = count + len(batch), size + batch.nbytes
        if limited:
            limits.check_rows(count, name)
            limits.check_bytes(size, name)
        report(f"Read {count:,} rows")
    yield _joined(held)


def _joined(batches: list[pa.Table]) -> RawChunk:
    """SQLite lets each cell have a type of its own, so batches may differ."""
    labels = batches[0].column_names
    batches = [batch.rename_columns(unique_names(labels)) for batch in batches]
    schema = common_schema(lambda: batches)
    table = pa.concat_tables(conformed(batch, schema) for batch in batches)
    columns = dict(enumerate(map(to_series, table.columns)))
    return RawChunk(pd.DataFrame(columns, copy=False).set_axis(labels, axis=1))


def _fetched(cursor: Any, query: str) -> Iterator[pa.Table]:
    with closing(cursor):
        cursor.execute(query)
        if not cursor.description:
            raise _not_one_select()
        names = [column[0] for column in cursor.description]
        yield _batch(cursor.fetchmany(BATCH_ROWS), names)
        while rows := cursor.fetchmany(BATCH_ROWS):
            yield _batch(rows, names)


def _batch(rows: Sequence[Sequence[object]], names: list[str]) -> pa.Table:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pa.table([from_series(pd.Series(cells, dtype=object)) for cells in columns], names)


def _not_one_select() -> InputError:
    return InputError("The query must be one SELECT statement: a database is only read.")


@contextmanager
def _sqlite(driver: Any, database: Database) -> Iterator[Select]:
    address = f"{Path(database.address).expanduser().absolute().as_uri()}?mode=ro"
    with closing(driver.connect(address, uri=True)) as connection:
        connection.text_factory = partial(bytes.decode, errors="replace")
        # Read-only, it would still write other files, by ATTACH and VACUUM INTO.
        connection.set_authorizer(
            lambda action, *_: driver.SQLITE_DENY * (action == driver.SQLITE_ATTACH)
        )
        connection.execute("PRAGMA query_only = ON")
        yield lambda query: _fetched(connection.cursor(), query)


@contextmanager
def _duckdb(driver: Any, database: Database) -> Iterator[Select]:
    def select(query: str) -> Iterator[pa.Table]:
        statements = connection.extract_statements(query)
        if [each.type for each in statements] != [driver.StatementType.SELECT]:
            raise _not_one_select()
        reader = connection.sql(query).to_arrow_reader(BATCH_ROWS)
        yield reader.schema.empty_table()
        try:
            yield from (pa.Table.from_batches([batch]) for batch in reader)
        except (OSError, pa.ArrowException) as error:  # how Arrow passes on a later failure
            raise driver.Error(str(error)) from None

    # Without external access, a query reaches no other file and downloads no extension.
    config = {"enable_external_access": False}
    with driver.connect(str(database.path), read_only=True, config=config) as connection:
        yield select


@contextmanager
def _postgresql(driver: Any, database: Database) -> Iterator[Select]:
    parameters = {"connect_timeout": CONNECT_SECONDS, "client_encoding": "utf8"}
    parameters |= driver.conninfo.conninfo_to_dict(database.address) | database.secrets
    with closing(driver.connect(**parameters)) as connection:
        connection.read_only = True
        connection.execute("SET LOCAL DateStyle = ISO")
        for name in _AS_TEXT:
            connection.adapters.register_loader(name, driver.types.string.TextLoader)
        # A named cursor stays on the server, and takes one SELECT and nothing else.
        yield lambda query: _fetched(connection.cursor("outlier_app"), query)


class _Engine(NamedTuple):
    driver: str
    connect: Callable[[Any, Database], AbstractContextManager[Select]]
    catalogue: str  # gives each table's schema and name, and whether the name alone finds it


_ENGINES = {
    "sqlite": _Engine("sqlite3", _sqlite, _SQLITE_CATALOGUE),
    "duckdb": _Engine("duckdb", _duckdb, _CATALOGUE),
    "postgresql": _Engine("psycopg", _postgresql, _CATALOGUE + _MATERIALISED),
}
