"""Detect a file's encoding, and open it as text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TextIO

from outlier_app.errors import InputError
from outlier_app.table import AmbiguousFile

from .unpacking import UnpackedFile, damaged

_SAMPLE_BYTES = 1 << 20
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CLOSE = 0.5  # of the likeliest encoding's confidence
_WORD = re.compile(rb"[^\s!-?]+")
_SIGN = re.compile(rb"[\x80\xa3\xa5]|\xb0[CF]?")  # €, £, ¥ or °, in Windows-1252


def detect_encoding(file: UnpackedFile) -> str:
    with file.path.open("rb") as stream:
        # ASCII says nothing about the encoding, and the first accent may come on the last line.
        blocks = iter(lambda: stream.read(_SAMPLE_BYTES), b"")
        sample = next((block for block in blocks if b"\0" in block or not block.isascii()), None)
        sample = sample and sample + stream.readline(_SAMPLE_BYTES)
    if sample is None or (
        b"\0" not in sample and sample.decode(errors="ignore").encode() == sample
    ):
        return "utf-8"
    import chardet  # only now, as it is slow to import

    if b"\0" not in sample:
        # chardet models prose: digits and repeats skew it, and it takes a lone £ for Thai.
        words = dict.fromkeys(_WORD.findall(sample))
        sample = b" ".join(word for word in words if not _SIGN.fullmatch(word)) or b"0"
    era = chardet.EncodingEra.MODERN_WEB
    best, *others = chardet.detect_all(
        sample, ignore_threshold=True, encoding_era=era, max_bytes=len(sample), prefer_superset=True
    )
    if (encoding := best["encoding"]) is None:
        raise InputError(f"{file.name} is a binary file, not a table in a known format.")
    if is_utf8(encoding):
        return "utf-8"
    if codecs.lookup(encoding).name != "cp1252":  # by far the commonest, so it wins a close call
        for other in others:
            if other["encoding"] and other["confidence"] > _CLOSE * best["confidence"]:
                _check_same_reading(file.name, sample, encoding, other["encoding"])
    return encoding


def _check_same_reading(name: str, sample: bytes, one: str, other: str) -> None:
    readings = (sample.decode(encoding, "replace").split(" ") for encoding in (one, other))
    for first, second in zip(*readings, strict=False):
        if first != second:
            raise AmbiguousFile(
                f"{name} does not say how its text is encoded: it has {first[:30]!r} with "
                f"--encoding {one.lower()}, and {second[:30]!r} with --encoding {other.lower()}.",
                "encoding",
            )


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf-8")


def has_byte_order_mark(file: UnpackedFile) -> bool:
    with file.path.open("rb") as stream:
        return stream.read(4).startswith(_BYTE_ORDER_MARKS)


@contextmanager
def open_text(file: UnpackedFile, encoding: str, errors: str = "strict") -> Iterator[TextIO]:
    """Line ends stay as they are, and a byte-order mark is skipped."""
    with (
        _decoding(file, encoding),
        file.path.open(encoding=encoding, errors=errors, newline="") as stream,
    ):
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        yield stream


@dataclass(frozen=True)
class Offset:
    """A place in a text file, from which it can be decoded."""

    byte: int = 0
    state: tuple[bytes, int] | None = None  # of the decoder, such as half a character


def utf8_length(file: UnpackedFile, encoding: str, lines: int) -> int:
    """How many of the bytes from `utf8_blocks` are the first lines, or a byte-order mark."""
    with _decoding(file, encoding), file.path.open(encoding=_codec(encoding), newline="") as stream:
        head = "".join(islice(stream, lines)) or "\ufeff" * (stream.read(1) == "\ufeff")
        return len(head.encode())


def utf8_blocks(
    file: UnpackedFile, encoding: str, size: int, start: Offset
) -> Iterator[tuple[bytes, Offset]]:
    """The text as UTF-8, cut anywhere, each block with the place where it ends."""
    decoder, as_it_is = codecs.getincrementaldecoder(_codec(encoding))(), is_utf8(encoding)
    if start.state:
        decoder.setstate(start.state)
    with _decoding(file, encoding), file.path.open("rb") as stream:
        stream.seek(start.byte)
        while block := stream.read(size):
            if not (as_it_is and block.isascii() and not decoder.getstate()[0]):
                text = decoder.decode(block)
                block = block if as_it_is else text.encode()
            yield block, Offset(stream.tell(), decoder.getstate())
        yield decoder.decode(b"", final=True).encode(), Offset(stream.tell(), decoder.getstate())


def _codec(encoding: str) -> str:
    return "utf-8" if is_utf8(encoding) else encoding  # utf-8-sig would drop the mark


@contextmanager
def _decoding(file: UnpackedFile, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        if getattr(error, "reason", "") in ("unexpected end of data", "truncated data"):
            raise damaged(file.name) from error
        message = f"{file.name} is not {encoding} text: name its encoding with --encoding."
        raise AmbiguousFile(message, "encoding") from error
