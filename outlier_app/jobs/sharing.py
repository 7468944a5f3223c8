"""Large tables and arrays pass between the server and its workers as files, each written once.

A message names such an object by its file. The receiver takes the object itself if it still has
it, and otherwise maps the file into memory. So a shared object must never be changed in place.
"""

import io
import mmap
import os
import pickle
import secrets
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from .sizes import sizes_in

# By name, as its module is slow to import and the first worker is started from here.
PREPARED = ("outlier_app.prepare.preparation", "Prepared")
SMALLEST_SHARED = 2**18  # bytes
SMALLEST_MAPPED = 2**24  # a mapping holds a file descriptor, so smaller files are read instead
ALIGNMENT = 64


class SharedFiles:
    def __init__(self, folder: Path, owner: bool = True) -> None:
        """The `owner` removes each file once nothing in its process holds the file's object."""
        self.folder = folder
        self._owner = owner
        self._names: dict[int, str] = {}  # by the object's id
        self._objects: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
        self._lock = threading.RLock()

    def dumps(self, message: object, held: list[object]) -> bytes:
        """Adds the shared objects to `held`, which must live until the message has been read."""
        return _pickled(message, lambda value: self._share(value, held))

    def load(self, file: IO[bytes]) -> Any:
        return self._unpickled(file, None, [])

    def remove_unused(self, writer: int | str = "*") -> None:
        """Remove the files that the process with this id wrote, except those in use here."""
        with suppress(FileNotFoundError):  # a server that is stopping removes the whole folder
            for path in self.folder.glob(f"shared-{writer}-*"):
                if path.name not in self._objects:
                    _remove(path)

    def _share(self, value: object, held: list[object]) -> str | None:
        """The name of the value's file; None for a value that goes in the message itself."""
        if not (isinstance(value, np.ndarray | pd.DataFrame) or _is_prepared(value)):
            return None
        if id(value) not in self._names and _size(value) < SMALLEST_SHARED:
            return None
        with self._lock:
            if id(value) not in self._names:
                path = self.folder / f"shared-{os.getpid()}-{secrets.token_hex(8)}"
                parts: list[object] = []
                try:
                    _write(path, self._chunks(value, parts))
                except OSError:  # with a full disk, the pipe still works
                    _remove(path)
                    return None
                self._register(path.name, value, parts)
        held.append(value)
        return self._names[id(value)]

    def _chunks(self, value: object, parts: list[object]) -> list[memoryview]:
        def share_inner(inner: object) -> str | None:
            """A table and its matrix are also sent alone, so each gets a file of its own."""
            return self._share(inner, parts) if getattr(inner, "ndim", 0) == 2 else None

        buffers: list[pickle.PickleBuffer] = []
        pickled = _pickled(value, share_inner if _is_prepared(value) else None, buffers)
        return [memoryview(pickled), *(each.raw() for each in buffers)]

    def _unpickled(self, file: IO[bytes], buffers: Any, held: list[object]) -> Any:
        unpickler: Any = _Unpickler(file, buffers=buffers)
        unpickler.persistent_load = lambda name: self._open(name, held)
        return unpickler.load()

    def _open(self, name: str, held: list[object]) -> Any:
        if (value := self._objects.get(name)) is None:
            pickled, *buffers = _read(self.folder / name)
            parts: list[object] = []
            value = self._unpickled(io.BytesIO(pickled), buffers, parts)
            self._register(name, value, parts)
        held.append(value)
        return value

    def _register(self, name: str, value: object, parts: list[object]) -> None:
        """Its file names the files of `parts`, which must last even if the value lets go of one."""
        self._names[id(value)], self._objects[name] = name, value
        weakref.finalize(value, parts.clear)
        weakref.finalize(value, self._names.pop, id(value))
        if self._owner:
            weakref.finalize(value, _remove, self.folder / name)


# The built-in classes take their `persistent_` hooks only as subclasses.
class _Pickler(pickle.Pickler): ...


class _Unpickler(pickle.Unpickler): ...


def _is_prepared(value: object) -> bool:
    return (type(value).__module__, type(value).__name__) == PREPARED


def _size(value: object) -> int:
    """Of a view, only its own part is sent."""
    return value.nbytes if isinstance(value, np.ndarray) else sum(sizes_in(value).values())


def _pickled(
    value: object, name_of: Callable[[object], str | None] | None, buffers: list[Any] | None = None
) -> bytes:
    file = io.BytesIO()
    pickler: Any = _Pickler(file, 5, buffer_callback=None if buffers is None else buffers.append)
    if name_of:
        pickler.persistent_id = name_of
    pickler.dump(value)
    return file.getvalue()


def _write(path: Path, chunks: list[memoryview]) -> None:
    with path.open("wb") as file:
        pickle.dump([len(chunk) for chunk in chunks], file)
        for chunk in chunks:
            file.write(bytes(-file.tell() % ALIGNMENT))
            file.write(chunk)


def _read(path: Path) -> list[memoryview]:
    """The chunks are writable copies, as numba compiles a kernel again for read-only arrays."""
    with path.open("rb") as file:
        sizes, end = pickle.load(file), file.tell()
        if sum(sizes) < SMALLEST_MAPPED:
            content = np.fromfile(path, np.uint8).data
        else:
            content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    chunks = []
    for size in sizes:
        start = end + -end % ALIGNMENT
        chunks.append(content[start : (end := start + size)])
    return chunks


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a mapped file, which then goes with the folder
        path.unlink()
