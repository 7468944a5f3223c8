"""A folder as assets/folder.js sends it: a line that lists its files, and then their bytes."""

import zipfile
from typing import IO, Annotated

from pydantic import Field, NonNegativeInt, TypeAdapter, ValidationError

from outlier_app.errors import InputError

LONGEST_LIST = 100 * 2**20
CHUNK_BYTES = 2**20
_Name = Annotated[str, Field(min_length=1, max_length=4096)]
_LIST = TypeAdapter(list[tuple[_Name, NonNegativeInt]])


def write_as_zip(stream: IO[bytes], file: IO[bytes]) -> None:
    """The names become those of the zip's members, so none is ever a path on this machine."""
    try:
        sizes = dict(listed := _LIST.validate_json(stream.readline(LONGEST_LIST)))
    except ValidationError:
        raise InputError("The folder's list of files cannot be read.") from None
    if len(sizes) < len(listed):
        raise InputError("Two of the pictures have the same name. Put them in one folder.")
    with zipfile.ZipFile(file, "w") as archive:
        for name, left in sizes.items():
            with archive.open(name, "w") as member:
                while left:
                    if not (chunk := stream.read(min(left, CHUNK_BYTES))):
                        raise InputError(f"The folder was cut off at {name}. Please try again.")
                    left -= member.write(chunk)
