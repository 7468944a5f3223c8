"""Reading and writing files beside pandas, and one large file on Dask.

python -m benchmarks.files [--size 1] [csv] [xlsx] [write-csv] [write-xlsx] [growth] [dask]

pandas reads plainly, so money and dates stay text there. It writes the same table, as it read it.
CPU time counts every thread. `--size` multiplies the rows; at 10, the workbooks have 300,000.
"""

import argparse
import csv
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import pandas as pd

import outlier_app as oa
from outlier_app.export.writing import export_frame, format_of, write_table
from outlier_app.read.reading import read_file

from .common import format_seconds, print_table

Row = list[str]
# What each kind of text has in place of some characters.
PUNCTUATION: dict[str, dict[str, str | None]] = {
    "plain": dict.fromkeys(',"\n', " "),
    "with commas": dict.fromkeys('"\n', " "),
    "with quotes, line breaks and accents": {"'": "’", "q": "é"},
}


def business(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    days = pd.date_range("2022-01-01", periods=900).strftime("%m/%d/%Y")
    moments = np.datetime64("2024-01-01T00:00:00") + random.integers(0, 30_000_000, rows)
    units, price = random.integers(1, 40, rows), random.lognormal(4, 1, rows).round(2)
    return pd.DataFrame(
        {
            "invoice": [f"INV-{row:07}" for row in range(rows)],
            "date": days[random.integers(len(days), size=rows)],
            "entered": moments.astype(str),
            "customer": random.choice([f"Customer {n}" for n in range(3000)], rows),
            "region": random.choice(["North", "South", "East", "West"], rows),
            "units": units,
            "price": [f"${each:,.2f}" for each in price],
            "total": [f"${each:,.2f}" for each in units * price],
            "discount": random.choice(["0%", "5%", "12.5%", ""], rows),
            "weight": random.gamma(2, 3, rows).round(3),
            "paid": random.choice(["yes", "no"], rows),
        }
    )


def european(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    days = pd.date_range("2020-01-01", periods=1500).strftime("%d.%m.%Y")
    marks = str.maketrans(",.", ".,")
    return pd.DataFrame(
        {
            "Datum": days[random.integers(len(days), size=rows)],
            "Ort": random.choice(["Köln", "München", "Berlin", "Zürich"], rows),
            "PLZ": [f"{code:05}" for code in random.integers(1000, 99999, rows)],
            "Betrag": [f"{x:,.2f} €".translate(marks) for x in random.normal(500, 2000, rows)],
            "Menge": [f"{x:.1f}".translate(marks) for x in random.gamma(2, 9, rows)],
        }
    )


def numbers(rows: int, columns: int = 10) -> pd.DataFrame:
    values = np.random.default_rng(2).normal(size=(rows, columns)).round(4)
    return pd.DataFrame(values).add_prefix("x")


def long_texts(rows: int, characters: int = 1000, kind: str = "with commas") -> pd.DataFrame:
    """Passages of Python's manual, each from the start of a word."""
    manual = re.sub(r"[^ -~\n]| +", " ", " ".join(topics.values()))
    manual = manual.translate(str.maketrans(PUNCTUATION[kind]))
    starts = [word.start() for word in re.finditer(r"(?<= )\w", manual[:-characters])]
    texts = [manual[at : at + characters] for at in np.random.default_rng(3).choice(starts, rows)]
    return pd.DataFrame({"id": np.arange(rows), "text": texts})


def timed(work: Callable[[], object], repeats: int = 5, budget: float = 3) -> tuple[float, float]:
    """The least wall time and CPU time. Slow work is run once."""
    runs: list[tuple[float, float]] = []
    while len(runs) < repeats and sum(wall for wall, _ in runs) < budget:
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return min(wall for wall, _ in runs), min(cpu for _, cpu in runs)


def compared(name: str, frame: pd.DataFrame, ours: Callable, peer: Callable) -> Row:
    (wall, cpu), (peer_wall, peer_cpu) = timed(ours), timed(peer)
    times = map(format_seconds, (wall, peer_wall, cpu, peer_cpu))
    return [name, f"{len(frame):,} x {frame.shape[1]:,}", *times, f"{cpu / peer_cpu:.2f}"]


def read_csv(folder: Path, size: float) -> Iterator[Row]:
    rows, path = round(300_000 * size), folder / "in.csv"
    cases = {
        "Invoices with money and dates": (partial(business, rows), {}),
        "The same, every cell quoted": (partial(business, rows // 3), {"quoting": csv.QUOTE_ALL}),
        "Semicolons, decimal commas, accents": (partial(european, rows), {"sep": ";"}),
        "Plain numbers": (partial(numbers, rows), {}),
        **{
            f"Texts of 1,000 characters, {kind}": (partial(long_texts, rows // 10, kind=kind), {})
            for kind in PUNCTUATION
        },
        "Texts of 60 characters": (partial(long_texts, rows // 3, 60), {}),
    }
    for name, (make, dialect) in cases.items():
        (frame := make()).to_csv(path, index=False, **dialect)
        peer = partial(pd.read_csv, path, sep=dialect.get("sep", ","))
        yield compared(name, frame, partial(read_file, path), peer)


def read_xlsx(folder: Path, size: float) -> Iterator[Row]:
    rows, path = round(20_000 * size), folder / "in.xlsx"
    for name, frame in {"Plain numbers": numbers(rows), "Invoices": business(rows)}.items():
        writer(folder, frame, path)()
        peer = partial(pd.read_excel, path, engine="calamine")
        yield compared(name, frame, partial(read_file, path), peer)


def writer(folder: Path, frame: pd.DataFrame, target: Path) -> Callable[[], None]:
    """Saves the frame as in.csv. The function exports that table with two columns more."""
    frame.to_csv(folder / "in.csv", index=False)
    table, added = read_file(folder / "in.csv"), added_columns(len(frame))
    return lambda: write_table(export_frame(table, added, format_of(target)), target)


def added_columns(rows: int) -> pd.DataFrame:
    scores = np.random.default_rng(4).random(rows)
    return pd.DataFrame({"score": scores, "flag": (scores > 0.99).astype(int)})


def written(folder: Path, name: str, frame: pd.DataFrame, suffix: str) -> Row:
    ours = writer(folder, frame, target := folder / f"out.{suffix}")
    plain = pd.read_csv(folder / "in.csv").join(added_columns(len(frame)))
    peer = plain.to_csv if suffix == "csv" else partial(plain.to_excel, engine="xlsxwriter")
    return compared(name, plain, ours, partial(peer, target, index=False))


def write_csv(folder: Path, size: float) -> Iterator[Row]:
    yield written(folder, "Invoices", business(round(300_000 * size)), "csv")
    yield written(folder, "Wide", numbers(500, round(5000 * min(size, 1.9))), "csv")
    yield written(folder, "Texts of 1,000 characters", long_texts(round(30_000 * size)), "csv")


def write_xlsx(folder: Path, size: float) -> Iterator[Row]:
    yield written(folder, "Invoices", business(round(30_000 * size)), "xlsx")
    yield written(folder, "Plain numbers", numbers(round(30_000 * size), 11), "xlsx")
    yield written(folder, "Wide", numbers(200, round(1000 * min(size, 9))), "xlsx")


def growth(folder: Path, size: float) -> Iterator[Row]:
    """Ten times the rows or the columns may take twelve times as long."""
    shapes = {
        "rows": (business, round(30_000 * size)),
        "columns": (partial(numbers, 500), round(500 * min(size, 1.9))),
    }
    for axis, (make, count) in shapes.items():
        times: dict[str, list[float]] = {"Writing CSV": [], "Writing xlsx": [], "Reading CSV": []}
        for frame in (make(count), make(10 * count)):
            writers = [writer(folder, frame, folder / name) for name in ("out.csv", "out.xlsx")]
            for stage, work in zip(
                times, [*writers, partial(read_file, folder / "in.csv")], strict=True
            ):
                times[stage].append(timed(work)[1])
        for stage, (small, large) in times.items():
            sizes = f"{count:,} and {10 * count:,} {axis}"
            yield [stage, sizes, *map(format_seconds, (small, large)), f"{large / small:.1f}"]


def dask(folder: Path, size: float) -> Iterator[Row]:
    """A saved model on one file. Each worker has one thread, and has scored a file before."""
    from outlier_app.batch.cluster import local_cluster
    from outlier_app.batch.executors import open_executor
    from outlier_app.batch.parts import find_parts
    from outlier_app.batch.stream import Stream
    from outlier_app.settings import ReadOptions

    frame = business(round(1_000_000 * size))
    frame.to_csv(folder / "large.csv", index=False)
    frame.to_parquet(folder / "large.parquet", row_group_size=100_000)
    frame[:10_000].to_csv(folder / "small.csv", index=False)
    oa.analyze(folder / "small.csv").save(folder / "model")
    model, names = oa.load_model(folder / "model"), ("large.csv", "large.parquet")

    def apply(name: str, scheduler: str | None, copies: int = 1) -> None:
        parts = find_parts([str(folder / name)], ReadOptions()) * copies
        with open_executor(scheduler) as executor:
            Stream(model, parts, executor, False).write(folder / f"out{Path(name).suffix}")

    def walls(scheduler: str | None) -> list[float]:
        apply("small.csv", scheduler, copies=4)
        return [timed(partial(apply, name, scheduler), 2, budget=30)[0] for name in names]

    columns = [walls(None)]
    for workers in (1, 2):
        with local_cluster(n_workers=workers, env={"NUMBA_NUM_THREADS": "1"}) as cluster:
            columns.append(walls(cluster.scheduler_address))
    for name, (here, one, two) in zip(names, zip(*columns, strict=True), strict=True):
        times = map(format_seconds, (here, one, two))
        yield [Path(name).suffix[1:], f"{len(frame):,}", *times, f"{one / two:.2f}"]


BESIDE = ["Table", "Size", "Wall", "pandas", "CPU", "pandas' CPU", "CPU over pandas'"]
GROWTH = ["Stage", "Sizes", "CPU, smaller", "CPU, larger", "Ratio"]
WORKERS = ["Format", "Rows", "No Dask", "One worker", "Two workers", "Gain from the second"]
SECTIONS = {
    "csv": ("Reading CSV", BESIDE, read_csv),
    "xlsx": ("Reading xlsx (pandas with calamine)", BESIDE, read_xlsx),
    "write-csv": ("Writing CSV", BESIDE, write_csv),
    "write-xlsx": ("Writing xlsx (pandas with XlsxWriter)", BESIDE, write_xlsx),
    "growth": ("Ten times the rows or columns", GROWTH, growth),
    "dask": ("One file on Dask", WORKERS, dask),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Reading and writing files, beside pandas.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--size", type=float, default=1, help="a factor on the tables' sizes")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        for title, header, measure in (SECTIONS[key] for key in arguments.sections or SECTIONS):
            print_table(title, header, measure(Path(folder), arguments.size))


if __name__ == "__main__":
    main()
