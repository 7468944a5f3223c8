"""Every detector, at its defaults, on a million rows; and what fitting on a sample costs."""

import multiprocessing
import resource
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import spearmanr

from outlier_app import detectors
from outlier_app.arrays import Floats, Ints

from .common import FAR_ROWS, best_seconds, clusters, format_seconds, plant_far_rows, print_table

SMALL_ROWS = 100_000
LARGE_ROWS = 1_000_000
# The table on which sampled and exact rankings are compared holds at least this many samples.
SAMPLES_PER_TABLE = 3
TOP_SHARE = 0.01


@dataclass(frozen=True)
class Measurement:
    seconds: float
    sampled: bool
    far_rows_on_top: int
    peak_bytes: int


def print_million(keys: Sequence[str], size: float) -> None:
    sizes = round(SMALL_ROWS * size), round(LARGE_ROWS * size)

    def line(key: str) -> Sequence[object]:
        small, large = _in_fresh_process(key, sizes)
        growth = large.seconds / small.seconds
        return (
            f"`{key}`",
            f"{_sample_size(key):,}" if large.sampled else "all",
            format_seconds(small.seconds),
            format_seconds(large.seconds),
            f"{growth:.1f}x",
            f"{large.peak_bytes / 1e9:.2f} GB",
            f"{small.far_rows_on_top}, {large.far_rows_on_top}",
        )

    times = (f"{rows:,} rows" for rows in sizes)
    far = f"Far rows in the top {FAR_ROWS}"
    header = "Detector", "Rows fitted", *times, "Growth", "Peak memory", far
    print_table("Every detector on a large table", header, map(line, keys))


def print_sampling(keys: Sequence[str], rows: int | None) -> None:
    """Without `rows`, each detector gets a table just large enough for sampling to matter."""

    def lines() -> Iterator[Sequence[object]]:
        for key in keys:
            info = detectors.get(key).info
            if info.exact_rows is None:
                continue
            X = clusters(rows or max(info.exact_rows + 1, SAMPLES_PER_TABLE * _sample_size(key)))
            sampled, exact = detectors.create(key).fit(X), detectors.create(key)
            vars(exact)["info"] = replace(info, exact_rows=None)
            rankings = sampled.decision_scores_, exact.fit(X).decision_scores_
            count = round(len(X) * TOP_SHARE)
            shared = np.intersect1d(*(_top(scores, count) for scores in rankings))
            yield (
                f"`{key}`",
                f"{len(X):,}",
                f"{_sample_size(key):,}" if sampled.sampled_ else "all",
                f"{spearmanr(*rankings).statistic:.3f}",
                f"{len(shared) / count:.0%}",
            )

    header = "Detector", "Rows", "Rows fitted", "Rank correlation"
    print_table("Sampled against exact", (*header, f"Top {TOP_SHARE:.0%} shared"), lines())


def _sample_size(key: str) -> int | None:
    info = detectors.get(key).info
    return info.sample_rows or info.exact_rows


def _top(scores: Floats, count: int) -> Ints:
    return np.argsort(-scores, kind="stable")[:count]


def _in_fresh_process(key: str, sizes: Sequence[int]) -> list[Measurement]:
    # A spawned process would start with this one's peak memory; a fork server's children do not.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([])
    with ProcessPoolExecutor(1, context) as pool:
        pool.submit(_warm_up, key).result()
        return [pool.submit(_measure, key, rows).result() for rows in sizes]


def _warm_up(key: str) -> None:
    detectors.create(key).fit(clusters(500)).outlier_score(clusters(500, seed=1))


def _measure(key: str, rows: int) -> Measurement:
    X = clusters(rows)
    planted = plant_far_rows(X)
    detector = detectors.create(key)
    taken = best_seconds(lambda: detector.fit(X), budget=1.0)
    scores = detector.decision_scores_
    # Counting the rows that score as high keeps a tie from passing for a place on top.
    on_top = sum((scores >= score).sum() <= FAR_ROWS for score in scores[planted])
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return Measurement(taken, detector.sampled_, int(on_top), peak)
