"""The file of a saved model: a zip of JSON and `.npy` arrays, so reading it runs no code.

docs/models.md describes the format. A change that an earlier release would misread needs a
migration, which raises `FORMAT_VERSION`, and new fixtures beside the old ones in the tests.
"""

import hashlib
import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import IO, Any

import numpy as np

from outlier_app.errors import InputError

from .migrations import MIGRATIONS

FORMAT = "outlier-app model"
FORMAT_VERSION = len(MIGRATIONS) + 1
MOST_BYTES = 2 * 1024**3
MOST_JSON_BYTES = 128 * 1024**2  # parsed, JSON takes many times its own size

_MANIFEST = "model.json"
_CHECKSUM = "sha256"

_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AssertionError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)

_Place = tuple[str | int, ...]


def pack(content: Mapping[str, Any]) -> bytes:
    """`content` nests JSON values and arrays. Equal content gives equal bytes."""
    arrays: dict[_Place, Any] = {}
    plain = _without_arrays(content, (), arrays)
    places = {f"arrays/{number}.npy": place for number, place in enumerate(arrays)}
    manifest = {"format": FORMAT, "version": FORMAT_VERSION, "arrays": places, "content": plain}
    members = {_MANIFEST: json.dumps(manifest).encode()}
    members |= {name: _npy(arrays[place]) for name, place in places.items()}
    members[_CHECKSUM] = _checksum(members)
    _check_sizes({name: len(data) for name, data in members.items()}, "The model")
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name)  # made from a name, it carries no time of writing
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return file.getvalue()


def is_model(path: Path) -> bool:
    """Whether the file is laid out as a model, sound or not."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {_MANIFEST, _CHECKSUM} <= set(archive.namelist())
    except (zipfile.BadZipFile, OSError, NotImplementedError, ValueError):
        return False


def unpack(file: IO[bytes], name: str) -> dict[str, Any]:
    """The reverse of `pack`, in today's format. `name` is what messages call the file."""
    with refusing_damage(name, MemoryError, OSError), zipfile.ZipFile(file) as archive:
        _check_sizes({entry.filename: entry.file_size for entry in archive.infolist()}, name)
        members = {_MANIFEST: _read(archive, _MANIFEST)}
        manifest = json.loads(members[_MANIFEST])
        if manifest["format"] != FORMAT or manifest["version"] < 1:
            raise ValueError("another program's file")
        if manifest["version"] > FORMAT_VERSION:
            raise InputError(
                f"{name} was saved by a newer Outlier App (format {manifest['version']}; this one "
                f"reads up to {FORMAT_VERSION}). Upgrade to open it."
            )
        members |= {member: _read(archive, member) for member in manifest["arrays"]}
        # The zip's own checks would pass a member that was exchanged for another model's.
        if _read(archive, _CHECKSUM) != _checksum(members):
            raise ValueError("the checksum differs")
        content: dict[str, Any] = manifest["content"]
        for member, (*parents, key) in manifest["arrays"].items():
            array = np.lib.format.read_array(io.BytesIO(members.pop(member)), allow_pickle=False)
            reduce(getitem, parents, content)[key] = array if array.ndim else array[()]
        for migrate in MIGRATIONS[manifest["version"] - 1 :]:
            content = migrate(content)
        return content


@contextmanager
def refusing_damage(name: str, *also: type[Exception]) -> Iterator[None]:
    """Turns any error that a damaged file can cause into one message."""
    refused: tuple[type[Exception], ...] = (*_SIGNS_OF_DAMAGE, *also)
    try:
        yield
    except InputError:
        raise
    except refused as error:
        raise InputError(f"{name} is damaged, or is not a model saved by Outlier App.") from error


def _without_arrays(value: Any, place: _Place, arrays: dict[_Place, Any]) -> Any:
    """`value` as JSON. What JSON cannot hold exactly moves to `arrays`, and leaves None."""
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: _without_arrays(each, (*place, key), arrays) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_without_arrays(each, (*place, at), arrays) for at, each in enumerate(value)]
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, float | np.generic | np.ndarray) and not np.asarray(value).dtype.hasobject:
        arrays[place] = value
        return None
    raise InputError(
        f"The model cannot be saved: {'.'.join(map(str, place))} is a {type(value).__name__}, "
        "and a model file holds only arrays, numbers and text."
    )


def _npy(array: Any) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def _checksum(members: Mapping[str, bytes]) -> bytes:
    digest = hashlib.sha256()
    for data in members.values():
        digest.update(data)
    return digest.hexdigest().encode()


def _read(archive: zipfile.ZipFile, member: str) -> bytes:
    entry = archive.getinfo(member)
    # For the other methods, zipfile inflates without a bound whatever size the entry claims.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("an unexpected kind of compression")
    with archive.open(entry) as file:
        return file.read(entry.file_size)


def _check_sizes(sizes: Mapping[str, int], name: str) -> None:
    if sum(sizes.values()) > MOST_BYTES or sizes[_MANIFEST] > MOST_JSON_BYTES:
        raise InputError(
            f"{name} is too large: a model may unpack to {MOST_BYTES / 1024**3:g} GB, "
            f"of which {MOST_JSON_BYTES / 1024**2:g} MB may be text."
        )
