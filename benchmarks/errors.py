"""Wrong cells in real tables, as Markdown: `python -m benchmarks.errors FOLDER`.

FOLDER holds `errors/`, with `NAME.csv.gz` and the planted cells in `NAME.truth.csv`, and `cases/`,
with clean tables as `*-clean.csv` and `public/diamonds.csv.gz`. Everything runs with its defaults
and without labels. The section on speed needs a machine that is doing nothing else.
"""

import argparse
import statistics
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from outliertree import OutlierTree
from pyod.models.base import BaseDetector
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn.metrics import average_precision_score, f1_score
from sklearn.preprocessing import StandardScaler

import outlier_app as oa
from outlier_app.arrays import Bools, Floats

from . import common
from .clean_tables import RECIPES, clean_table
from .quality import print_frame

SECTIONS = ("errors", "clean", "diamonds", "speed")
MEASURES = ("Average precision", "F1 of the flags", "Right column")
OURS = "Outlier App"
MOST_ONE_HOT_LEVELS = 50  # the rarer categories share a column of zeros
CLEAN_ROWS = (100, 1000, 5000)
GROSS_SIZE = 30  # mm; the largest real diamond in the table measures 11
SPEED_ROWS, SPEED_COLUMNS = (5000, 20_000, 100_000), 20


@dataclass(frozen=True)
class Verdict:
    scores: Floats
    flags: Bools
    blamed: pd.Series | None = None  # the column that is named first, by row


def outlier_app(path: Path) -> Verdict:
    result = oa.analyze(path)
    first = result.findings.dropna(subset="row").drop_duplicates("row")
    return Verdict(result.scores, result.flags, first.set_index("row")["column"])


def plain_table(path: Path) -> pd.DataFrame:
    """As a peer's user would prepare it: a stray word among numbers becomes a gap."""
    table = pd.read_csv(path)
    for name in table.select_dtypes(exclude="number"):
        numbers = pd.to_numeric(table[name], errors="coerce")
        mostly_numbers = numbers.count() > 0.9 * table[name].count()
        table[name] = numbers.astype(float) if mostly_numbers else table[name].astype(object)
    return table


def pyod(make: Callable[[], BaseDetector], path: Path) -> Verdict:
    table = plain_table(path)
    numbers = table.select_dtypes("number")
    parts = [StandardScaler().fit_transform(numbers.fillna(numbers.median()))]
    for name in table.columns.difference(numbers.columns):
        levels = table[name].value_counts().index[:MOST_ONE_HOT_LEVELS]
        parts.append(table[name].to_numpy()[:, None] == levels.to_numpy())
    detector = make().fit(np.hstack(parts))
    return Verdict(detector.decision_scores_, detector.labels_ == 1)


def outlier_tree(path: Path) -> Verdict:
    with warnings.catch_warnings(action="ignore"):  # of each column with fewer than three values
        found = OutlierTree().fit(plain_table(path), outliers_print=None, return_outliers=True)
    chances = found["outlier_score"].to_numpy(float)  # low is odd; empty if the row is not flagged
    blamed = found["suspicious_value"].map(lambda cell: cell.get("column"))
    return Verdict(-np.nan_to_num(chances, nan=1), ~np.isnan(chances), blamed)


TOOLS: dict[str, Callable[[Path], Verdict]] = {
    OURS: outlier_app,
    "PyOD IForest": partial(pyod, partial(IForest, random_state=0)),
    "PyOD KNN": partial(pyod, KNN),
    "OutlierTree": outlier_tree,
}


def measure(verdict: Verdict, truth: pd.DataFrame) -> tuple[float, float, float]:
    planted = np.isin(np.arange(len(verdict.scores)), truth["row"])
    caught, right = truth[verdict.flags[truth["row"]]], np.nan
    if verdict.blamed is not None and len(caught):
        named = caught["row"].map(verdict.blamed) == caught["column"]
        right = named.groupby(caught["row"]).any().mean()  # a swap has two right columns
    return average_precision_score(planted, verdict.scores), f1_score(planted, verdict.flags), right


def compare_on_errors(paths: list[Path]) -> None:
    def figures(tool: Callable[[Path], Verdict]) -> pd.DataFrame:
        rows = {}
        for path in paths:
            name = path.name.removesuffix(".csv.gz")
            rows[name] = measure(tool(path), pd.read_csv(path.with_name(f"{name}.truth.csv")))
        return pd.DataFrame(rows, MEASURES).T

    by_tool = {name: figures(tool) for name, tool in TOOLS.items()}
    means = pd.DataFrame({name: frame.mean() for name, frame in by_tool.items()}).T
    print_frame(f"Planted errors, mean over {len(paths)} tables", "Tool", means)
    peers = {f"{name}, AP": by_tool[name][MEASURES[0]] for name in TOOLS if name != OURS}
    print_frame("Planted errors, by table", "Table", by_tool[OURS].assign(**peers))


def count_clean_flags(paths: list[Path], seeds: int) -> None:
    def most_flags(recipe: str, rows: int) -> str:
        tables = (clean_table(recipe, rows, seed) for seed in range(seeds))
        most = max(oa.analyze(table).flags.sum() for table in tables)
        return f"**{most}**" if most > max(2, 0.002 * rows) else str(most)

    common.print_table(
        "Rows flagged in clean files",
        ["File", *TOOLS],
        ([path.name, *(tool(path).flags.sum() for tool in TOOLS.values())] for path in paths),
    )
    common.print_table(
        f"Rows flagged in generated tables, the most of {seeds} seeds (bold: over 2 and 0.2%)",
        ["Recipe", *(f"{rows:,} rows" for rows in CLEAN_ROWS)],
        ([recipe, *(most_flags(recipe, rows) for rows in CLEAN_ROWS)] for recipe in RECIPES),
    )


def examine_diamonds(path: Path) -> None:
    sizes = pd.read_csv(path)[["x", "y", "z"]].to_numpy()
    zeros, typos = (sizes == 0).any(axis=1), (sizes > GROSS_SIZE).any(axis=1)

    def counts(flags: Bools) -> list[str]:
        return [f"{each.sum():,}" for each in (flags, flags[zeros], flags[typos])]

    common.print_table(
        f"{len(sizes):,} diamonds",
        ["Tool", "Flags", f"Of {zeros.sum()} zero sizes", f"Of {typos.sum()} gross typos"],
        ([name, *counts(tool(path).flags)] for name, tool in TOOLS.items()),
    )


def speed_tables(rows: int) -> dict[str, Floats]:
    random = np.random.default_rng(0)
    related = random.normal(size=(rows, 4)) @ random.normal(size=(4, SPEED_COLUMNS))
    noise = random.normal(size=related.shape)
    return {
        "independent": noise,
        "linear": related + 0.3 * noise,
        "curved": np.sin(related) + 0.1 * noise,
    }


def median_seconds(X: Floats, repeats: int) -> tuple[float, float]:
    """Of `analyze` and of IForest, taken in turns after a run of each that is not counted."""
    works = partial(oa.analyze, X), lambda: IForest(random_state=0).fit(X)
    runs = [[common.seconds(work) for work in works] for _ in range(repeats + 1)]
    ours, theirs = zip(*runs[1:], strict=True)
    return statistics.median(ours), statistics.median(theirs)


def time_analyze(repeats: int) -> None:
    def timings() -> Iterator[list[str]]:
        for rows in SPEED_ROWS:
            for name, X in speed_tables(rows).items():
                ours, theirs = median_seconds(X, repeats)
                times = map(common.format_seconds, (ours, theirs))
                yield [
                    f"{rows:,}",
                    name,
                    *times,
                    f"{ours / theirs:.2f}",
                    f"{ours / rows * 1e6:.0f}",
                ]

    common.print_table(
        f"Speed on {SPEED_COLUMNS} columns, median of {repeats} runs",
        ["Rows", "Columns", "`analyze`", "PyOD IForest", "Ratio", "`analyze`, µs a row"],
        timings(),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--seeds", type=int, default=3, help="for the generated clean tables")
    parser.add_argument("--repeats", type=int, default=5, help="for the section on speed")
    options = parser.parse_args()

    def files(pattern: str) -> list[Path]:
        if not (paths := sorted(options.folder.glob(pattern))):
            parser.error(f"there is no {pattern} in {options.folder}")
        return paths

    if "errors" in options.sections:
        compare_on_errors(files("errors/*.csv.gz"))
    if "clean" in options.sections:
        count_clean_flags(files("cases/*-clean.csv"), options.seeds)
    if "diamonds" in options.sections:
        examine_diamonds(*files("cases/public/diamonds.csv.gz"))
    if "speed" in options.sections:
        time_analyze(options.repeats)


if __name__ == "__main__":
    main()
