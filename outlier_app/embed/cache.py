"""Results on disk, under hashes of the content and the network. The oldest make room first."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

import platformdirs

from outlier_app.errors import InputError

DEFAULT_MEGABYTES = 2_000
IN_MEMORY_MEGABYTES = 100
LOCK_WAIT_SECONDS = 30
_KEYS_AT_ONCE = 900
_SETUP = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE NOT NULL, value BLOB NOT NULL);
"""


def key_of(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()[:16]


def cache_path() -> Path:
    default = platformdirs.user_cache_dir("outlier-app", appauthor=False)
    return Path(os.environ.get("OUTLIER_APP_CACHE") or default) / "embeddings.sqlite"


class Cache:
    """Safe across threads and processes. A file that cannot be used costs time, never a result."""

    def __init__(self) -> None:
        self._lock, self._limit, path = threading.Lock(), _limit_in_bytes(), cache_path()
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
            self._database = _connect(path)
        except (OSError, sqlite3.Error) as error:
            _remove_if_damaged(error)
            self._database = _connect(":memory:")
            self._limit = IN_MEMORY_MEGABYTES * 10**6

    def close(self) -> None:
        self._database.close()

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        waiting = iter(keys)
        with self._lock:
            try:
                while some := list(islice(waiting, _KEYS_AT_ONCE)):
                    query = f"SELECT * FROM entries WHERE key IN ({','.join('?' * len(some))})"
                    found.update(self._database.execute(query, some))
            except sqlite3.Error as error:
                _remove_if_damaged(error)
        return found

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        if not entries:
            return
        with self._lock:
            try:
                with self._database as database:
                    database.executemany("REPLACE INTO entries VALUES (?, ?)", entries.items())
                    self._make_room()
            except sqlite3.Error as error:
                _remove_if_damaged(error)

    def _make_room(self) -> None:
        used = """SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        oldest = "DELETE FROM entries WHERE rowid < (SELECT min(rowid) + 16 FROM entries)"
        execute = self._database.execute
        while execute(used).fetchone()[0] > self._limit and execute(oldest).rowcount:
            pass


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, LOCK_WAIT_SECONDS, check_same_thread=False)
    try:
        database.executescript(_SETUP)
    except sqlite3.Error:
        database.close()
        raise
    return database


def _limit_in_bytes() -> float:
    text = os.environ.get("OUTLIER_APP_CACHE_MB") or DEFAULT_MEGABYTES
    try:
        return float(text) * 10**6
    except ValueError:
        raise InputError(f"OUTLIER_APP_CACHE_MB must be a number; got {text!r}.") from None


def _remove_if_damaged(error: Exception) -> None:
    """The next run starts afresh. A locked file or a full disk raises a subclass."""
    if type(error) is sqlite3.DatabaseError:
        with suppress(OSError):
            cache_path().unlink()
