"""Whole jobs, from file to file, beside the script that a user would write instead.

python -m benchmarks.whole_jobs [--size 1] [--sections score features gaps growth first]

The script reads a CSV with pandas, scores its numbers with PyOD's IForest, and writes it again.
"Terminal" times a whole process, and "Python" a call in a process that has made it before.
"""

import argparse
import compileall
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

import outlier_app as oa
from outlier_app.checks import fit_checks
from outlier_app.prepare.fitting import prepare
from outlier_app.read.sources import load_table
from outlier_app.result import Result
from outlier_app.settings import Settings

from .common import best_seconds, clusters, format_seconds, print_table
from .review import ledger

SMALL_ROWS = 200
WRONG = 0.001  # the share of the rows with a slipped decimal, so that there are reasons to write
GAPS = 0.6
ROOT = Path(oa.__file__).parents[1]
SCRIPT = """
import sys
import pandas as pd
from pyod.models.iforest import IForest
table = pd.read_csv(sys.argv[1])
table["score"] = IForest().fit(table.select_dtypes("number").fillna(0)).decision_scores_
table.to_csv("out.csv", index=False)
"""
# A child's peak memory starts at its parent's, so a small process stands in between.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak)
"""


def _slipped(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return (values * np.where(random.random(values.shape) < WRONG, 10, 1)).round(2)


def orders(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    units, price = random.integers(1, 20, rows), random.lognormal(3, 0.6, rows).round(2)
    return pd.DataFrame(
        {
            "order": np.arange(rows) + 100_000,
            "date": np.datetime64("2024-01-01") + random.integers(700, size=rows),
            "region": random.choice(["north", "south", "east", "west"], rows),
            "product": random.choice([f"P{each}" for each in range(200)], rows),
            "units": units,
            "price": price,
            "total": _slipped(units * price, random),
            "weight": (units * random.normal(2, 0.1, rows)).round(2),
            "age": random.integers(18, 80, rows),
            "rating": random.normal(size=rows).round(4),
            "member": random.choice(["yes", "no"], rows),
        }
    )


def measurements(rows: int, columns: int = 20, gaps: float = 0.0) -> pd.DataFrame:
    X = clusters(rows, columns).round(4)
    X[np.random.default_rng(0).random(X.shape) < gaps] = np.nan
    return pd.DataFrame(X).add_prefix("m")


def survey(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    words, mood = np.array(["never", "rarely", "sometimes", "often", "always"]), random.random(rows)
    answers = (mood * 4 + random.normal(size=(25, rows))).round().clip(0, 4).astype(int)
    table = pd.DataFrame(words[answers.T]).add_prefix("question ")
    return table.assign(minutes=_slipped(random.gamma(9, size=rows), random))


def shops(rows: int) -> pd.DataFrame:
    random, days = np.random.default_rng(0), min(rows, 730)
    shop, day = np.divmod(np.arange(rows), days)
    usual = random.uniform(200, 900, shop[-1] + 1)[shop] * (1 + 0.3 * (day % 7 == 5))
    sales = _slipped(usual * random.normal(1, 0.05, rows), random)
    dates = np.datetime64("2023-01-01") + day
    return pd.DataFrame({"shop": np.char.add("S", shop.astype(str)), "day": dates, "sales": sales})


# Each with the rows of its large form.
SHAPES: dict[str, tuple[Callable[[int], pd.DataFrame], int]] = {
    "orders": (orders, 1_000_000),
    "ledger": (ledger, 100_000),
    "measurements": (measurements, 100_000),
    "gaps": (partial(measurements, gaps=0.2), 50_000),
    "wide": (partial(measurements, columns=200), 5_000),
    "survey": (survey, 100_000),
    "series": (shops, 200_000),
}


class Usage(NamedTuple):
    wall: float
    cpu: float
    memory: float

    def __str__(self) -> str:
        return f"{format_seconds(self.wall)} (CPU {format_seconds(self.cpu)})"


def process(*words: str, **environment: str) -> Usage:
    """The fastest of two to five runs, or one run in another environment."""
    runs: list[Usage] = []
    fewest, most = (1, 1) if environment else (2, 5)
    while len(runs) < fewest or (len(runs) < most and sum(each.wall for each in runs) < 2.5):
        command = [sys.executable, "-c", LAUNCHER, *words]
        variables = os.environ | {"PYTHONPATH": str(ROOT)} | environment
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        runs.append(Usage(*map(float, done.stdout.split())))
    return min(runs)


def terminal(command: str, **environment: str) -> Usage:
    return process("-m", "outlier_app", *command.split(), **environment)


@cache
def script(path: str) -> Usage:
    return process("-c", SCRIPT, path)


@cache
def written(shape: str, rows: int) -> tuple[str, str]:
    """The file and its description. A first analysis compiles the kernels that it needs."""
    table = SHAPES[shape][0](rows)
    table.to_csv(path := f"{shape}-{rows}.csv", index=False)
    oa.analyze(table.head(2_000)).to_frame()
    return path, f"{shape}, {rows:,} x {table.shape[1]}"


def scaled(rows: int, size: float) -> int:
    return max(round(rows * size), SMALL_ROWS)


def score(size: float) -> None:
    def lines() -> Iterator[list[object]]:
        small = [(shape, SMALL_ROWS) for shape in ("orders", "measurements", "series")]
        for shape, rows in small + [(x, scaled(rows, size)) for x, (_, rows) in SHAPES.items()]:
            path, name = written(shape, rows)
            ours, peer = terminal(f"score {path} -o out.csv"), script(path)
            yield [name, ours, f"{ours.memory / 1e9:.2f} GB", peer, f"{peer.wall / ours.wall:.1f}x"]

    print_table("`score`, CSV to CSV", ["Table", "Terminal", "Memory", "Script", "Lead"], lines())


def _jobs(path: str, series: str) -> dict[str, tuple[str, str, Callable[[], object]]]:
    """Each feature's input, command, and call in Python."""
    oa.analyze(path).save("saved.model")
    first = oa.analyze(path, review=(review := f"{path}.review"))
    assert first.review
    first.review.correct(0, "units", 1)
    return {
        "score": (path, f"score {path} -o out.csv", lambda: oa.analyze(path).to_frame()),
        "fit and save": (
            path,
            f"score {path} -o out.csv --save out.model",
            lambda: oa.analyze(path).save("out.model"),
        ),
        "apply": (
            path,
            f"apply saved.model {path} -o out.csv",
            lambda: oa.load_model("saved.model").apply(path).to_frame(),
        ),
        "compare, six detectors": (path, f"compare {path}", lambda: oa.compare(path)),
        "report": (
            path,
            f"score {path} -o out.csv --report out.html",
            lambda: oa.analyze(path).report("out.html"),
        ),
        "series": (series, f"score {series} -o out.csv", lambda: oa.analyze(series).incidents),
        "review, a later run": (
            path,
            f"score {path} -o out.csv --review {review}",
            lambda: oa.analyze(path, review=review).to_frame(),
        ),
        "review and clean": (
            path,
            f"score {path} -o out.csv --review {review} --cleaned cleaned.csv",
            lambda: oa.analyze(path, review=review).cleaned("cleaned.csv"),
        ),
    }


def features(size: float) -> None:
    def lines() -> Iterator[list[object]]:
        for rows in SMALL_ROWS, scaled(50_000, size):
            jobs = _jobs(written("orders", rows)[0], written("series", rows)[0])
            for name, (path, command, call) in jobs.items():
                call()
                in_python = format_seconds(best_seconds(call, budget=0.5))
                yield [name, f"{rows:,}", in_python, terminal(command), script(path)]

    print_table("Features", ["Job", "Rows", "Python", "Terminal", "Script"], lines())


def gaps(size: float) -> None:
    def lines() -> Iterator[list[object]]:
        for rows, columns in (scaled(5_000, size), 200), (scaled(50_000, size), 20):
            tables = (load_table(measurements(rows, columns, share)) for share in (0, GAPS))
            whole, gappy = (best_seconds(partial(prepare, x, Settings()), 5, 20) for x in tables)
            times = map(format_seconds, (whole, gappy))
            yield [f"{rows:,} x {columns}", *times, f"{gappy / whole:.1f}x"]

    print_table("Preparation", ["Table", "No gaps", f"{GAPS:.0%} gaps", "Cost"], lines())


def _stage_seconds(frame: pd.DataFrame) -> np.ndarray:
    table, settings, clock = load_table(frame), Settings(), [time.perf_counter()]
    prepared = prepare(table, settings)
    clock.append(time.perf_counter())
    checked = fit_checks(prepared, settings)
    clock.append(time.perf_counter())
    Result.of(prepared, settings, checked).added_columns()
    return np.diff([*clock, time.perf_counter()])


def growth(size: float) -> None:
    def lines() -> Iterator[list[object]]:
        cases = {
            "Rows of orders": (orders, scaled(100_000, size)),
            "Rows of series": (shops, scaled(30_000, size)),
            "Rows with gaps": (partial(measurements, gaps=0.2), scaled(10_000, size)),
            "Rows of a ledger": (ledger, scaled(30_000, size)),
            "Rows of a survey": (survey, scaled(10_000, size)),
            "Columns with gaps": (partial(measurements, scaled(3_000, size), gaps=0.2), 30),
            "Columns": (partial(measurements, scaled(3_000, size)), 30),
        }
        for name, (make, count) in cases.items():
            tables = make(count), make(10 * count)
            few, many = (np.min([_stage_seconds(x) for _ in range(2)], axis=0) for x in tables)
            stages = zip(map(format_seconds, many), many / few, strict=True)
            yield [f"{name}: {count:,} to {10 * count:,}", *(f"{a} ({b:.1f}x)" for a, b in stages)]

    print_table("Ten times the size", ["Of", "Preparation", "Checks", "Ranks and reasons"], lines())


def first(size: float) -> None:
    def lines() -> Iterator[list[object]]:
        for shape in "orders", "series":
            path, name = written(shape, SMALL_ROWS)
            job = partial(terminal, f"score {path} -o out.csv", NUMBA_CACHE_DIR=f"kernels-{shape}")
            yield [name, job(), job()]

    print_table("After an install", ["Table", "First run, which compiles", "Second run"], lines())


SECTIONS = {each.__name__: each for each in (score, features, gaps, growth, first)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1.0, help="a factor on the rows")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    arguments = parser.parse_args()
    compileall.compile_dir(ROOT / "outlier_app", quiet=1)  # as installing does
    with TemporaryDirectory() as folder, chdir(folder):
        for name in arguments.sections:
            SECTIONS[name](arguments.size)


if __name__ == "__main__":
    main()
