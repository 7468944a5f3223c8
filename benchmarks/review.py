"""What a review adds to a run: a ledger's second week, with and without one.

python -m benchmarks.review [--rows 1000000] [--repeats 3]
"""

import argparse
import os
import shutil
from collections.abc import Iterator
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import outlier_app as oa
from outlier_app.cli import run
from outlier_app.review.routine import open_match, recorded, reviewed

from .common import format_seconds, print_table, seconds

WRONG, ADDED, CHANGED, REMOVED = 0.001, 0.02, 0.001, 0.001  # shares of the rows


def ledger(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    vendor, quantity = random.integers(200, size=rows), random.integers(1, 20, rows)
    price = (random.uniform(20, 200, 200)[vendor] * random.uniform(0.9, 1.1, rows)).round(2)
    slipped = np.where(random.random(rows) < WRONG, 10, 1)
    return pd.DataFrame(
        {
            "entry": "E" + pd.Series(np.arange(rows)).astype("str").str.zfill(8),
            "posted": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(np.arange(rows) * 365 // rows, "D"),
            "vendor": "vendor " + pd.Series(vendor).astype("str"),
            "region": random.choice(["north", "south", "east", "west"], rows),
            "channel": random.choice(["web", "phone", "shop"], rows),
            "quantity": quantity,
            "price": price,
            "amount": (quantity * price * slipped).round(2),
            "weight": (quantity * random.uniform(1, 2, rows)).round(1),
            "days": random.integers(5, 40, rows),
        }
    )


def write_weeks(rows: int, folder: Path) -> None:
    second = ledger(rows)
    second[: round(rows * (1 - ADDED))].to_csv(folder / "week1.csv", index=False)
    second.loc[second.sample(frac=CHANGED, random_state=1).index, "days"] += 1
    second.sample(frac=1 - REMOVED, random_state=2).to_csv(folder / "week2.csv", index=False)


def score(folder: Path, *options: str) -> str:
    """Returns the command's last line."""
    with redirect_stderr(messages := StringIO()):
        status = run(["score", str(folder / "week2.csv"), "-o", str(folder / "out.csv"), *options])
    assert status == 0, messages.getvalue()
    return messages.getvalue().splitlines()[-1]


def measure(folder: Path, repeats: int) -> Iterator[list[str]]:
    """The cases take turns, so that they meet the same load."""
    keys = {"By key": "auto", "By content": None}
    for name, key in keys.items():
        first = oa.analyze(folder / "week1.csv", review=folder / name, key=key)
        flagged = np.flatnonzero(first.flags).tolist()
        first.review.mark({row: row % 2 == 0 for row in flagged[::2]})
    times: dict[str, list[float]] = {name: [] for name in ("No review", *keys)}
    lines = {}

    def week(name: str) -> None:
        lines[name] = score(folder, *["--review", str(folder / "used")] * (name in keys))

    for _ in range(repeats):
        for name, own in times.items():
            if name in keys:
                shutil.copy(folder / name, folder / "used")
            own.append(seconds(partial(week, name)))
    result = oa.analyze(folder / "week2.csv")
    _ = result.reasons  # which any run writes

    def steps(name: str) -> float:
        shutil.copy(folder / name, used := folder / "used")
        return seconds(lambda: recorded(reviewed(result, open_match(result.table, used))))

    for name, own in times.items():
        added = f"{min(own) / min(times['No review']) - 1:+.0%}" * (name in keys)
        alone = size = ""
        if name in keys:
            alone = format_seconds(min(steps(name) for _ in range(repeats)))
            size = f"{(folder / 'used').stat().st_size / 1e6:.0f} MB"
        yield [name, format_seconds(min(own)), added, alone, size, lines[name]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ["OUTLIER_APP_DATA"] = folder
        write_weeks(arguments.rows, Path(folder))
        print_table(
            f"`score` on {arguments.rows:,} rows of 10 columns, CSV to CSV",
            ["", "Time", "Added", "The review's steps alone", "Review's file", "Last line"],
            measure(Path(folder), arguments.repeats),
        )


if __name__ == "__main__":
    main()
