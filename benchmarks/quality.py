"""Detection quality on labelled tables, as Markdown: `python -m benchmarks.quality FOLDER`.

FOLDER holds one `.npz` for each table, with `X` and `y` (1 = outlier), and `pyod-baseline.csv`.
Everything goes through `analyze` with its defaults, and no label reaches a detector.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pyod.models.iforest import IForest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

import outlier_app as oa
from outlier_app.arrays import Bools, Floats

from . import common

SECTIONS = ("detectors", "auto", "speed")
RARE = 0.1  # the cut is judged on tables with at most this share of outliers
ROUNDS, MARKS_PER_ROUND = 10, 5
SPEED_ROWS = 1_000_000


@dataclass(frozen=True)
class Labelled:
    name: str
    X: Floats
    outliers: Bools

    def quality(self, scores: Floats) -> tuple[float, float]:
        return roc_auc_score(self.outliers, scores), average_precision_score(self.outliers, scores)


def read_tables(folder: Path) -> Iterator[Labelled]:
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as arrays:
            yield Labelled(path.stem, arrays["X"], arrays["y"] == 1)


def cut_f1(table: Labelled, result: oa.Result) -> float:
    return f1_score(table.outliers, result.flags) if table.outliers.mean() <= RARE else np.nan


def shares_found(table: Labelled, result: oa.Result) -> tuple[float, float]:
    """Of min(50, outliers): in the top 50, and in 50 rows revealed in rounds with re-ranking."""
    marks: dict[int, bool] = {}
    for _ in range(ROUNDS):
        order = result.refine(marks).order
        unseen = order[~np.isin(order, list(marks))][:MARKS_PER_ROUND]
        marks |= {int(row): bool(table.outliers[row]) for row in unseen}
    most = min(len(marks), table.outliers.sum())
    return table.outliers[result.order[: len(marks)]].sum() / most, sum(marks.values()) / most


def print_frame(title: str, first_column: str, frame: pd.DataFrame) -> None:
    cells = frame.map(lambda value: "" if pd.isna(value) else f"{value:.3f}")
    common.print_table(title, [first_column, *frame.columns], cells.itertuples())


def compare_detectors(tables: list[Labelled], keys: list[str], folder: Path) -> None:
    def measure(key: str, table: Labelled) -> tuple[float, ...]:
        result = oa.analyze(table.X, key)
        return *table.quality(result.scores), cut_f1(table, result)

    means = {key: np.nanmean([measure(key, table) for table in tables], axis=0) for key in keys}
    baseline = pd.read_csv(folder / "pyod-baseline.csv")
    baseline = baseline[baseline["table"].isin([table.name for table in tables])]
    for name, rows in baseline.groupby("detector"):
        means[str(name)] = np.array([*rows[["roc_auc", "average_precision"]].mean(), np.nan])
    frame = pd.DataFrame(means, ["ROC AUC", "Average precision", "F1 of the automatic cut"]).T
    title = f"Every detector, mean over {len(tables)} tables"
    print_frame(title, "Detector", frame.sort_values("ROC AUC", ascending=False))


def examine_auto(tables: list[Labelled], seeds: int) -> None:
    def measure(table: Labelled, seed: int) -> tuple[float, ...]:
        result = oa.analyze(table.X, seed=seed)
        before, after = shares_found(table, result)
        return *table.quality(result.scores), cut_f1(table, result), before, after, after - before

    figures = np.array([[measure(table, seed) for seed in range(seeds)] for table in tables])
    columns = ["ROC AUC", "Average precision", "F1 of the cut", "Found", "With marks", "Gain"]
    frame = pd.DataFrame(figures.mean(axis=1), [table.name for table in tables], columns)
    by_seed = np.nanmean(figures, axis=0)
    frame.loc["**mean**"] = by_seed.mean(axis=0)
    frame.loc["mean, worst seed"] = by_seed.min(axis=0)
    print_frame(f"`auto`, its cut and marks, over {seeds} seeds", "Table", frame)


def time_auto() -> None:
    X = common.clusters(SPEED_ROWS)
    oa.detectors.create("auto").fit(X[:100])  # compiles
    ours = common.best_seconds(lambda: oa.detectors.create("auto").fit(X))
    theirs = common.best_seconds(lambda: IForest(n_jobs=-1, random_state=0).fit(X))
    times = [common.format_seconds(ours), common.format_seconds(theirs), f"{ours / theirs:.2f}"]
    common.print_table(
        f"Fit and score {SPEED_ROWS:,} x {X.shape[1]}",
        ["`auto`", "PyOD IForest", "Ratio"],
        [times],
    )


def main() -> None:
    keys = oa.detectors.keys()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--detectors", nargs="+", choices=keys, default=keys, metavar="KEY")
    parser.add_argument("--seeds", type=int, default=3, help="for the section on auto")
    options = parser.parse_args()
    tables = list(read_tables(options.folder))
    if not tables:
        parser.error(f"there is no .npz file in {options.folder}")
    if "detectors" in options.sections:
        compare_detectors(tables, options.detectors, options.folder)
    if "auto" in options.sections:
        examine_auto(tables, options.seeds)
    if "speed" in options.sections:
        time_auto()


if __name__ == "__main__":
    main()
