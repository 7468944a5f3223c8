"""Pictures to vectors, measures and heat maps. Only a few are decoded at any time."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image

from outlier_app.kernels.threads import in_blocks, one_blas_thread
from outlier_app.read.pictures.decoding import BadPicture, decode, quiet_decoding
from outlier_app.read.pictures.files import OpenFiles, open_files

from .cache import Cache, key_of
from .measures import MEASURED_SIDE, MEASURES, measure
from .network import Network
from .patches import DIMENSIONS, PatchBank, Patches, as_patches, flaw_scores
from .picture_encoders import SIDE
from .vectors import Vectors, as_vectors

BANK_PICTURES = 256
PICTURES_AT_ONCE = 4  # on one thread, between two reports of progress
FILES_AT_ONCE = 64

T = TypeVar("T")


class Seen(NamedTuple):
    """One picture. Of `patches` and `heat`, it has the one that was asked for."""

    measures: np.ndarray
    vector: Vectors
    patches: Patches | None
    heat: np.ndarray | None


@dataclass(frozen=True, eq=False)
class PictureReader:
    files: OpenFiles
    network: Network
    cache: Cache

    def digests(self, names: Sequence[str]) -> list[bytes | BadPicture]:
        """Hashes of the content. A file is not read again while its size and times stay."""

        def in_block(start: int, stop: int) -> list[bytes | BadPicture]:
            stamps = [_attempt(self.files.stamp, name) for name in names[start:stop]]
            keys = [key_of("file", stamp) for stamp in stamps]
            known, new, digests = self.cache.get(keys), {}, []
            for name, key in zip(names[start:stop], keys, strict=True):
                digests.append(digest := known.get(key) or _attempt(self._digest, name))
                if key not in known and isinstance(digest, bytes):
                    new[key] = digest
            self.cache.put(new)
            return digests

        blocks = in_blocks(in_block, len(names), FILES_AT_ONCE, "Listing the pictures")
        return [each for block in blocks for each in block]

    def fit_bank(self, names: dict[bytes, str]) -> PatchBank | None:
        """`names` has a file for each digest. None if no file is a picture.

        The lowest digests are a random sample, and one that added files seldom change.
        """
        sample: dict[bytes, Seen] = {}
        waiting = sorted(names)
        while waiting and (room := BANK_PICTURES - len(sample)):
            chosen, waiting = {digest: names[digest] for digest in waiting[:room]}, waiting[room:]
            seen = self.look_at(chosen, None, "Looking at a sample of the pictures")
            sample |= {digest: each for digest, each in seen.items() if isinstance(each, Seen)}
        if not sample:
            return None
        vectors = np.array([each.vector for each in sample.values()])
        bank = PatchBank(vectors, np.array([each.patches for each in sample.values()]))
        seen = self.look_at({at: names[at] for at in sample}, bank, "Comparing the sample")
        blank = np.zeros(bank.patches.shape[1])  # for a file that was removed meanwhile
        heat = [each.heat if isinstance(each, Seen) else blank for each in seen.values()]
        return bank.without_oddest(flaw_scores(np.array(heat)))

    def look_at(
        self, names: dict[bytes, str], bank: PatchBank | None, stage: str
    ) -> dict[bytes, Seen | BadPicture]:
        """With a bank, each gets its heat map; without one, its patches."""
        files = list(names.items())

        def in_block(start: int, stop: int) -> list[Seen | BadPicture]:
            return [_attempt(self._seen, *file, bank) for file in files[start:stop]]

        blocks = in_blocks(in_block, len(files), PICTURES_AT_ONCE, stage)
        return dict(zip(names, (each for block in blocks for each in block), strict=True))

    def _digest(self, name: str) -> bytes:
        return hashlib.sha256(self.files.read(name)).digest()[:16]

    def _seen(self, digest: bytes, name: str, bank: PatchBank | None) -> Seen:
        of_summary, of_patches, of_heat = (
            key_of(part, self.network.cache_name, digest)
            for part in ("summary", "patches", bank and bank.fingerprint)
        )
        found, new = self.cache.get([of_summary, of_heat]), {}
        if of_heat not in found:
            found |= self.cache.get([of_patches])
        if of_summary not in found or not (of_heat in found or of_patches in found):
            decoded = decode(self.files.read(name), MEASURED_SIDE)
            vector, patches = embed_picture(decoded.image, self.network)
            summary = measure(decoded).tobytes() + vector.tobytes()
            found |= (new := {of_summary: summary, of_patches: patches.tobytes()})
        measures = np.frombuffer(found[of_summary], MEASURES, count=1)
        vector = np.frombuffer(found[of_summary], np.int16, offset=MEASURES.itemsize)
        patches = np.frombuffer(found.get(of_patches, b""), np.int8).reshape(-1, DIMENSIONS)
        if bank and of_heat not in found:
            found[of_heat] = new[of_heat] = bank.heat(vector, patches).tobytes()
        self.cache.put(new)
        if bank:
            return Seen(measures, vector, None, np.frombuffer(found[of_heat], np.float16))
        return Seen(measures, vector, patches, None)


@contextmanager
def reading_pictures(places: tuple[Path, ...], network: Network) -> Iterator[PictureReader]:
    with (
        open_files(places) as opened,
        closing(Cache()) as cache,
        one_blas_thread(),
        quiet_decoding(),
    ):
        yield PictureReader(opened, network, cache)


def embed_picture(image: Image.Image, network: Network) -> tuple[Vectors, Patches]:
    """The picture is squeezed into a square, as a crop would lose the flaws at its edge."""
    mean, deviation = np.array([network.usage.image_mean, network.usage.image_std], np.float32)
    square = image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, reducing_gap=3)
    pixels = (np.asarray(square, np.float32) / 255 - mean) / deviation
    outputs = network.run({"pixel_values": np.ascontiguousarray(pixels.transpose(2, 0, 1)[None])})
    states = [_as_tokens(each[0]) for each in outputs if each.shape == outputs[0].shape]
    grid = math.isqrt(len(states[0])) ** 2  # any tokens before these are for the whole picture
    whole = states[0][0] if len(states[0]) > grid else states[0].mean(axis=0)
    return as_vectors(whole), as_patches([each[-grid:] for each in states])


def _as_tokens(state: np.ndarray) -> np.ndarray:
    """A transformer gives tokens, a convolutional network a map, and some graphs one vector."""
    return state if state.ndim == 2 else state.reshape(len(state), -1).T


def _attempt(work: Callable[..., T], *arguments: object) -> T | BadPicture:
    try:
        return work(*arguments)
    except BadPicture as error:
        return BadPicture(*error.args)  # without its traceback, which holds the file's bytes
