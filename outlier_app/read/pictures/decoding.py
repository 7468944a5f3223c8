"""A picture's bytes as upright RGB pixels, no larger than it is cheap to make them."""

import io
import re
import warnings
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from .files import BadPicture

MAX_PIXELS = 80_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF")
FULL_RANGE_BITS = 14  # deep pictures whose values need fewer bits are stretched
_SIGNATURES = re.compile(rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|II[*+]\0|MM\0[*+]|GIF8", re.DOTALL)


class Decoded(NamedTuple):
    image: Image.Image
    size: tuple[int, int]  # of the upright picture in full
    gain: float  # by how much its values were stretched


def decode(content: bytes, side: int) -> Decoded:
    """A JPEG is decoded at a half, a quarter or an eighth, while about `side` pixels remain."""
    if not content:
        raise BadPicture("unreadable", "is an empty file")
    try:
        return _decoded(Image.open(io.BytesIO(content), formats=FORMATS), side)
    except (BadPicture, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise _too_large("") from None
    except Exception:  # Pillow raises many kinds for a damaged file
        if _SIGNATURES.match(content):
            raise BadPicture("cut off", "is cut off or damaged, and cannot be read") from None
        raise BadPicture("unreadable", "cannot be read: it is not a picture") from None


def quiet_decoding() -> AbstractContextManager[object]:
    """Pillow warns of what the findings say. Enter it once, around all the threads."""
    return warnings.catch_warnings(action="ignore")


def _decoded(image: Image.Image, side: int) -> Decoded:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise _too_large(f"{width:,} × {height:,} pixels, ")
    image.draft(None, (side * 3 // 4, side * 3 // 4))
    image.load()
    with suppress(Exception):  # damaged metadata leave the pixels sound
        ImageOps.exif_transpose(image, in_place=True)
    if (image.width > image.height) != (width > height) and image.width != image.height:
        width, height = height, width
    image, gain = _in_8_bits(image) if image.mode[0] in "IF" else (image, 1.0)
    return Decoded(_opaque(image), (width, height), gain)


def _too_large(size: str) -> BadPicture:
    limit = f"the limit of {MAX_PIXELS // 10**6} megapixels"
    return BadPicture("too large", f"has {size}more than {limit}, and was not read")


def _in_8_bits(image: Image.Image) -> tuple[Image.Image, float]:
    """Pillow's own conversion clips at 255. Sensors often fill only 10 or 12 of the 16 bits."""
    values = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
    values -= min(values.min(), 0)
    highest = float(values.max())
    if image.mode == "F" and highest <= 1:
        top = full = 1.0
    else:
        bits = max(int(highest).bit_length(), 8)
        full = 2.0 ** max(bits, 16) - 1
        top = full if bits > FULL_RANGE_BITS else 2.0**bits - 1
    values *= 255 / top
    return Image.fromarray(np.rint(values, out=values).astype(np.uint8)), full / top


def _opaque(image: Image.Image) -> Image.Image:
    """What is transparent becomes white, or grey behind a drawing that is white itself."""
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    image = image.convert("RGBA")
    for backdrop in ("white", "grey"):
        flat = Image.new("RGB", image.size, backdrop)
        flat.paste(image, mask=image)
        if flat.convert("L").getextrema() != (255, 255):
            break
    return flat
