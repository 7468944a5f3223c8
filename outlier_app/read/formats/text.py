"""Open a stored file as text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper

import chardet

from outlier_app.errors import InputError
from outlier_app.table import AmbiguousFile

from .stored import Stored, damaged

_SAMPLE_BYTES = 1 << 20
_WORD = re.compile(rb"[^\s!-?]+")
_UNIT = re.compile(rb"[\x80\xa3\xa5]|\xb0[CF]?")  # a lone €, £, ¥ or ° is no word of any language


def detect_encoding(stored: Stored) -> str:
    with stored.path.open("rb") as file:
        # Plain ASCII says nothing of the encoding: the first accent may come on the last line.
        while (sample := file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)).isascii():
            if not sample:
                return "utf-8"
            if b"\0" in sample:  # UTF-16, or not text
                break
    if b"\0" not in sample:
        # Chardet knows languages: show it the table's vocabulary, without digits and repeats.
        words = dict.fromkeys(_WORD.findall(sample))
        sample = b" ".join(word for word in words if not _UNIT.fullmatch(word)) or b"0"
    encoding = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(sample),
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise InputError(f"{stored.name} is a binary file, not a table in a known format.")
    return "utf-8" if is_utf8(encoding) else encoding


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf-8")


def encoding_notes(encoding: str) -> tuple[str, ...]:
    return () if is_utf8(encoding) else (f"Read the text as {encoding}.",)


@contextmanager
def open_text(stored: Stored, encoding: str, errors: str = "strict") -> Iterator[TextIOWrapper]:
    """Line ends stay as they are, and a byte-order mark is passed over."""
    try:
        with stored.path.open(encoding=encoding, errors=errors, newline="") as stream:
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            yield stream
    except UnicodeError as error:
        if getattr(error, "reason", "") in ("unexpected end of data", "truncated data"):
            raise damaged(stored.name) from error
        message = f"{stored.name} is not {encoding} text: name its encoding with --encoding."
        raise AmbiguousFile(message, "encoding") from error
