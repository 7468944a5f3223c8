"""Peak memory of `outlier-app apply` on a table, and on one ten times as long.

python -m benchmarks.streaming [--rows 2000000]

The longer table may take at most 20% more. Each run is a process of its own, and its peak resident
size is the operating system's figure. Needs about 3 GB of temporary disk space, and Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

COMMAND = Path(sysconfig.get_path("scripts")) / "outlier-app"
BLOCK_ROWS = 100_000
MOST_GROWTH = 1.2


def write_rows(path: Path, rows: int) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet

    generator = np.random.default_rng(0)

    def block(start: int) -> pa.Table:
        size = min(BLOCK_ROWS, rows - start)
        numbers = {f"x{column}": generator.normal(size=size).round(4) for column in range(1, 6)}
        regions = pa.array(["north", "south", "east", "west"]).take(
            generator.integers(4, size=size)
        )
        return pa.table({"id": np.arange(start, start + size), "region": regions, **numbers})

    open_writer = csv.CSVWriter if path.suffix == ".csv" else parquet.ParquetWriter
    with open_writer(str(path), block(0).schema) as writer:
        for start in range(0, rows, BLOCK_ROWS):
            writer.write_table(block(start))


def make_table(path: Path, rows: int) -> Path:
    # Elsewhere, because a child's peak starts from the size of the process that launched it.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_rows, path, rows).result()
    return path


def measure(*arguments: object) -> tuple[float, float]:
    """Peak megabytes and seconds of one command."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen([COMMAND, *map(str, arguments)], stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            messages.seek(0)
            sys.exit(messages.read() or f"outlier-app ended with wait status {status}")
    unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_maxrss * unit / 1e6, time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description="Peak memory of `outlier-app apply`.")
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the shorter table")
    rows = parser.parse_args().rows
    growths = []
    print("| Format | Rows | Peak MB | Seconds | Memory ratio |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model, training = folder / "model", make_table(folder / "training.csv", 10_000)
        measure("score", training, "-d", "iforest", "--save", model, "-o", folder / "out.csv")
        for format in ("csv", "parquet"):
            peaks = []
            for size in (rows, 10 * rows):
                table = make_table(folder / f"in.{format}", size)
                peak, seconds = measure("apply", model, table, "-o", folder / f"out.{format}")
                peaks.append(peak)
                growths.append(peak / peaks[0])
                cells = f"{format} | {size:,} | {peak:,.0f} | {seconds:.1f} | {growths[-1]:.2f}"
                print(f"| {cells} |", flush=True)
            for used in folder.glob(f"*.{format}"):
                used.unlink()
    return 0 if max(growths) <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
