"""Incidents in real and generated series, as Markdown: `python -m benchmarks.series FOLDER`.

FOLDER holds series of the Numenta Anomaly Benchmark as `NAME.csv.gz`, and their labelled incidents
in `windows.json`. Everything runs with its defaults and without labels. The section on speed needs
a machine that is doing nothing else.
"""

import argparse
import json
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from pyod.models.iforest import IForest
from sklearn.neighbors import NearestNeighbors
from statsmodels.tsa.seasonal import STL

import outlier_app as oa
from outlier_app.arrays import Floats

from . import common
from .generated_series import CLEAN, FAULTS, Shops, clean_series, matches
from .quality import print_frame

SECTIONS = ("real", "panels", "clean", "speed")
WINDOW = 50  # points, for the peers that compare windows
CLEAN_ROWS = (40, 365, 1500)
SPEED_STEPS, SPEED_SERIES = 1000, (250, 1000)
PANELS = {
    "40 shops, 2 years": Shops(),
    "Counts": Shops(20, 365, noise=0),
    "120 days, 12% noise": Shops(10, 120, noise=0.12),
    "60 days": Shops(30, 60),
    "Half closed on Sundays": Shops(20, 200, closed_sundays=0.5),
    "Strong growth and seasons": Shops(20, 400, growth=1, season=0.4),
    "Opening, closing and tiny shops": Shops(20, 300, ragged=True),
    "Hourly": Shops(10, 672, "h"),
    "Business days": Shops(15, 260, "B"),
    "Weekly": Shops(20, 156, "W"),
    "Monthly": Shops(20, 72, "MS"),
}


def windows_of(table: pd.DataFrame) -> Floats:
    return sliding_window_view(table["value"].to_numpy(float), WINDOW)


def at_centres(scores: Floats) -> Floats:
    return np.pad(scores, (WINDOW // 2, WINDOW // 2 - 1), constant_values=scores.min())


def nearest_window(table: pd.DataFrame) -> Floats:
    """The matrix profile: the distance to the nearest z-normalised window that does not overlap."""
    windows = windows_of(table)
    centred = windows - windows.mean(axis=1, keepdims=True)
    shapes = centred / centred.std(axis=1, keepdims=True).clip(1e-12)
    distances, others = NearestNeighbors(n_neighbors=2 * WINDOW).fit(shapes).kneighbors()
    apart = np.abs(others - np.arange(len(shapes))[:, None]) >= WINDOW
    return at_centres(np.where(apart, distances, np.inf).min(axis=1))


TOOLS: dict[str, Callable[[pd.DataFrame], Floats]] = {
    "Outlier App": lambda table: oa.analyze(table).scores,
    "Distance from the mean": lambda table: (
        (table["value"] - table["value"].mean()).abs().to_numpy()
    ),
    "PyOD IForest, windows": lambda table: at_centres(
        IForest(random_state=0).fit(windows_of(table)).decision_scores_
    ),
    "Nearest window": nearest_window,
}


def share_found(times: pd.Series, scores: Floats, windows: Sequence[Sequence[str]]) -> float:
    """There are as many looks as windows. Each takes the top score, and rules out those near it."""
    inside = np.array([times.between(start, end) for start, end in windows])
    left, reach, looks = scores.astype(float), inside.sum(axis=1).max(), []
    for _ in windows:
        looks.append(row := int(left.argmax()))
        left[max(row - reach, 0) : row + reach] = -np.inf
    return inside[:, looks].any(axis=1).mean()


def compare_on_real(folder: Path) -> None:
    shares = {}
    for name, windows in sorted(json.loads((folder / "windows.json").read_text()).items()):
        table = pd.read_csv(folder / name, parse_dates=["timestamp"])
        found = (share_found(table["timestamp"], tool(table), windows) for tool in TOOLS.values())
        shares[name.removesuffix(".csv.gz")] = list(found)
    frame = pd.DataFrame(shares, list(TOOLS)).T
    frame.loc["Mean"] = frame.mean()
    print_frame("Share of the labelled incidents found", "Series", frame)


def count_incidents(shops: Shops, seed: int) -> tuple[int, int, int]:
    """The faults that are one incident of the right kind and span; others; those without faults."""
    (table, planted), step = shops.table(seed), 1.1 * (shops.times[1] - shops.times[0])
    incidents, right, touched = oa.analyze(table).incidents, 0, set()
    for each in planted:
        own = incidents[matches(incidents, each, 3 * step)]
        fits = ((own["start"] - each.start).abs() <= step) & ((own["end"] - each.end).abs() <= step)
        right += (fits & (own["kind"] == each.kind)).tolist() == [True]
        touched.update(own.index)
    clean = oa.analyze(shops.table(seed, ())[0]).incidents
    return right, len(incidents) - len(touched), len(clean)


def examine_panels(seeds: int) -> None:
    common.print_table(
        f"Generated panels, summed over {seeds} seeds",
        ["Panel", f"Right, of {seeds * len(FAULTS)}", "Other incidents", "Incidents when clean"],
        (
            [name, *np.sum([count_incidents(shops, seed) for seed in range(seeds)], axis=0)]
            for name, shops in PANELS.items()
        ),
    )


def examine_clean(seeds: int) -> None:
    def incidents(recipe: str, rows: int) -> int:
        return sum(len(oa.analyze(clean_series(recipe, rows, at)).incidents) for at in range(seeds))

    common.print_table(
        f"Incidents in clean series, summed over {seeds} seeds",
        ["Recipe", *(f"{rows:,} rows" for rows in CLEAN_ROWS)],
        ([recipe, *(incidents(recipe, rows) for rows in CLEAN_ROWS)] for recipe in CLEAN),
    )


def robust_stl(table: pd.DataFrame) -> None:
    for _, own in table.sort_values("day").groupby("shop"):
        STL(own["sales"].to_numpy(), period=7, robust=True).fit()


def incidents_of(table: pd.DataFrame) -> pd.DataFrame:
    return oa.analyze(table).incidents


def timings(count: int) -> Iterator[str]:
    table, seconds = Shops(count, SPEED_STEPS).table(0)[0], []
    for work in (incidents_of, robust_stl):
        wall, cpu = time.perf_counter(), time.process_time()
        work(table)
        seconds.append((time.perf_counter() - wall, time.process_time() - cpu))
    for ours, theirs in zip(*seconds, strict=True):
        yield from (*map(common.format_seconds, (ours, theirs)), f"{theirs / ours:.1f}")
    tracemalloc.start()
    incidents_of(table)
    yield f"{tracemalloc.get_traced_memory()[1] / len(table):.0f}"
    tracemalloc.stop()


def time_panels() -> None:
    incidents_of(Shops().table(0)[0])  # loads the kernels
    times = ["`analyze`", "Robust STL", "Ratio"]
    common.print_table(
        f"Speed on series of {SPEED_STEPS:,} steps",
        ["Series", *times, *(f"{each}, CPU" for each in times), "Peak bytes a row"],
        ([f"{count:,}", *timings(count)] for count in SPEED_SERIES),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--seeds", type=int, default=5, help="for the generated series")
    options = parser.parse_args()
    if "real" in options.sections:
        compare_on_real(options.folder)
    if "panels" in options.sections:
        examine_panels(options.seeds)
    if "clean" in options.sections:
        examine_clean(options.seeds)
    if "speed" in options.sections:
        time_panels()


if __name__ == "__main__":
    main()
