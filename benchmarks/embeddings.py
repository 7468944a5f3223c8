"""Pictures and texts beside transformers, as Markdown: `python -m benchmarks.embeddings FOLDER`.

FOLDER holds `pictures/NAME/` with `pictures/NAME.faulty.txt`, and `text/NAME.csv` with a column
`text` and `text/NAME.truth.csv`. Every run starts with an empty cache. Both sides are timed from
files to scores, with their model loaded; that needs a machine that is doing nothing else.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.datasets import load_sample_images
from sklearn.metrics import average_precision_score

import outlier_app as oa
from outlier_app.arrays import Bools, Floats

from .common import format_seconds, print_table

SECTIONS = ("quality", "speed", "memory")
PHOTO_SIZE = (4000, 3000)
OPENINGS = ("", "hi ", "hello ", "so ", "please ", "hey ", "well ", "ok ", "sorry ", "and ")


def analyze(data: Path) -> oa.Result:
    return oa.analyze(data, roles={} if data.is_dir() else {"text": "meaning"})


def empty_the_cache(scratch: Path) -> None:
    os.environ["OUTLIER_APP_CACHE"] = mkdtemp(dir=scratch)


def timed(data: Path) -> tuple[float, float]:
    """Seconds, and CPU seconds."""
    start, cpu = time.perf_counter(), time.process_time()
    analyze(data)
    return time.perf_counter() - start, time.process_time() - cpu


def stock(python: str, data: Path, scratch: Path, *options: str) -> tuple[Floats, float, float]:
    script, scores = Path(__file__).with_name("stock_embeddings.py"), scratch / "scores.npy"
    printed = subprocess.check_output([python, script, data, scores, *options], text=True)
    taken, cpu = map(float, printed.split())
    return np.load(scores), taken, cpu


def labelled(folder: Path) -> Iterator[tuple[Path, Bools]]:
    for listed in sorted(folder.glob("pictures/*.faulty.txt")):
        pictures = listed.with_name(listed.name.removesuffix(".faulty.txt"))
        yield pictures, np.isin(sorted(os.listdir(pictures)), listed.read_text().split())  # noqa: PTH208
    for truth in sorted(folder.glob("text/*.truth.csv")):
        table = truth.with_name(truth.name.replace(".truth", ""))
        yield table, pd.read_csv(table).index.isin(pd.read_csv(truth).row)


def quality(given: argparse.Namespace, scratch: Path) -> Iterator[list[object]]:
    for data, truth in labelled(given.folder):
        result, peer = analyze(data), ""
        # The peer knows nothing of categories.
        if given.python and len(result.preparation.scored) == 1:
            peer = f"{average_precision_score(truth, stock(given.python, data, scratch)[0]):.3f}"
        precision = f"{average_precision_score(truth, result.scores):.3f}"
        flags = result.flags
        yield [data.stem, truth.sum(), precision, peer, flags.sum(), (flags & truth).sum()]


def write_pictures(folder: Path, count: int, size: tuple[int, int]) -> Path:
    """Random parts of two photographs, with a sensor's noise, which makes files of a real size."""
    folder.mkdir()
    generator = np.random.default_rng(0)
    photographs = [Image.fromarray(each) for each in load_sample_images().images]
    noise = Image.effect_noise(size, 40).convert("RGB")
    for number in range(count):
        left, top, width = generator.uniform((0, 0, 150), (280, 150, 360))
        box = left, top, left + width, top + 0.75 * width
        part = photographs[number % 2].resize(size, Image.Resampling.BILINEAR, box)
        Image.blend(part, noise, 0.1).save(folder / f"{number:05}.jpg", quality=92)
    return folder


def write_texts(path: Path, source: Path, count: int) -> Path:
    """The source's texts under several openings, so that none is a repeat."""
    texts = pd.read_csv(source).text
    varied = pd.concat([opening + texts for opening in OPENINGS]).drop_duplicates()[:count]
    varied.to_csv(path, index=False)
    return path


def speed(given: argparse.Namespace, scratch: Path) -> Iterator[list[object]]:
    small, *_, source = (data for data, _ in labelled(given.folder))
    photos = write_pictures(scratch / "photos", given.photos, PHOTO_SIZE)
    texts = write_texts(scratch / "texts.csv", source, given.texts)
    analyze(write_pictures(scratch / "warm-up", 12, (64, 48)))
    analyze(write_texts(scratch / "warm-up.csv", source, 50))
    megabytes = np.mean([file.stat().st_size for file in photos.iterdir()]) / 1e6
    for name, data in {
        f"{given.photos} photos of 12 megapixels and {megabytes:.1f} MB": photos,
        f"The small pictures of {small.name}": small,
        f"{len(pd.read_csv(texts)):,} texts": texts,
    }.items():
        empty_the_cache(scratch)
        (ours, cpu), again = timed(data), timed(data)[0]
        cells = [name, f"{format_seconds(ours)} ({format_seconds(cpu)})", format_seconds(again)]
        for options in ([], ["sorted"])[: 1 + data.is_file()] if given.python else ():
            _, theirs, their_cpu = stock(given.python, data, scratch, *options)
            cells = ["The same, if the peer sorts them by length", "", ""] if options else cells
            times = f"{format_seconds(theirs)} ({format_seconds(their_cpu)})"
            yield [*cells, times, f"{theirs / ours:.1f}x ({their_cpu / cpu:.1f}x)"]
        if not given.python:
            yield [*cells, "", ""]


def memory(given: argparse.Namespace, scratch: Path) -> Iterator[list[object]]:
    folder = write_pictures(scratch / "many", given.pictures + 10, (160, 120))
    (later := scratch / "later").mkdir()
    for file in sorted(folder.iterdir())[-10:]:
        shutil.move(file, later)
    empty_the_cache(scratch)
    first = timed(folder)[0]
    shutil.copytree(later, folder, dirs_exist_ok=True)
    added, usage = timed(folder)[0], resource.getrusage(resource.RUSAGE_SELF)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    yield [
        f"{given.pictures:,}",
        format_seconds(first),
        format_seconds(added),
        f"{peak / 1e9:.2f} GB",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS[:2])
    parser.add_argument("--python", help="one with torch and transformers, to run the peer")
    parser.add_argument("--photos", type=int, default=40)
    parser.add_argument("--texts", type=int, default=4_000)
    parser.add_argument("--pictures", type=int, default=1_000, help="for memory; run it alone")
    given = parser.parse_args()
    headers = {
        quality: ["Data", "Known", "Average precision", "The peer's", "Flagged", "Of them known"],
        speed: ["Data", "Ours (CPU)", "Second run", "The peer (CPU)", "Ratio"],
        memory: ["Pictures", "First run", "With ten more", "Peak memory"],
    }
    with TemporaryDirectory() as scratch:
        empty_the_cache(Path(scratch))
        for section, header in headers.items():
            if section.__name__ in given.sections:
                print_table(section.__name__.title(), header, section(given, Path(scratch)))


if __name__ == "__main__":
    main()
