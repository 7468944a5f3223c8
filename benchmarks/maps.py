"""The map's t-SNE beside openTSNE, as Markdown. The method is in docs/performance.md.

    python -m benchmarks.maps [SECTION]... [--size 0.1]

Needs the `benchmark` extra. At full size it takes about seven minutes, most of them openTSNE's.
"""

import time
from collections.abc import Iterator

import click
import numpy as np
from openTSNE import TSNE
from sklearn.neighbors import NearestNeighbors

from outlier_app import progress
from outlier_app.arrays import Floats
from outlier_app.figures.projections import tsne
from outlier_app.kernels.probing import approximate_nearest

from .common import clusters, format_seconds, print_table

SECTIONS = "peer", "growth"
NEIGHBOURS = 10, 100
JUDGED_ROWS = 2000


def sheets(rows: int, columns: int) -> Floats:
    """Twenty curved sheets of 3 to 12 dimensions with a little noise, as embeddings have."""
    random = np.random.default_rng(1)
    groups, X = random.integers(20, size=rows), random.normal(0, 0.1, (rows, columns))
    for group in range(20):
        own, depth = groups == group, random.integers(3, 13)
        inner = random.normal(size=(own.sum(), depth)) * 0.8 ** np.arange(depth)
        phases = inner @ random.normal(size=(depth, columns)) + random.uniform(0, 6, columns)
        X[own] += np.sin(phases) + random.normal(0, 0.5, columns)
    return X


def kept_neighbours(X: Floats, points: Floats) -> str:
    """The shares of a row's nearest rows in the table that are as near it on the map."""
    judged = slice(None, None, max(1, len(X) // JUDGED_ROWS))
    true, drawn = (
        NearestNeighbors().fit(each).kneighbors(each[judged], max(NEIGHBOURS) + 1)[1][:, 1:]
        for each in (X, points)
    )
    shares = ((true[:, :k, None] == drawn[:, None, :k]).any(axis=2).mean() for k in NEIGHBOURS)
    return ", ".join(f"{share:.3f}" for share in shares)


def timed_map(X: Floats) -> tuple[Floats, float, float]:
    """The points, and the seconds to the first preview and to the end."""
    start, previews = time.perf_counter(), []
    with progress.listening(lambda each: each.preview and previews.append(time.perf_counter())):
        points = tsne(X).points
    return points, previews[0] - start, time.perf_counter() - start


def peer_rows(size: float) -> Iterator[list[str]]:
    for rows in (10_000, 100_000):
        for make, columns in ((clusters, 10), (sheets, 50)):
            X = make(round(rows * size), columns)
            points, _, ours = timed_map(X)
            start = time.perf_counter()
            peer_points = np.asarray(TSNE(n_jobs=-1, random_state=0).fit(X))
            peer = time.perf_counter() - start
            yield [
                f"{make.__name__.capitalize()}, {len(X):,} x {columns}",
                *map(format_seconds, (ours, peer)),
                f"{peer / ours:.1f}x",
                *(kept_neighbours(X, each) for each in (points, peer_points)),
            ]


def growth_rows(size: float) -> Iterator[list[str]]:
    for rows, columns in ((10_000, 10), (100_000, 10), (100_000, 100), (1_000_000, 10)):
        X = clusters(round(rows * size), columns)
        yield [f"{len(X):,} x {columns}", *map(format_seconds, timed_map(X)[1:])]


@click.command(help="Measure the named sections, or all of them.")
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option("--size", default=1.0, type=click.FloatRange(0.02, 1), help="A share of the rows.")
def main(sections: tuple[str, ...], size: float) -> None:
    for columns in (5, 50):  # compiles the kernels, or loads them
        tsne(sheets(2000, columns))
        approximate_nearest(sheets(2000, columns), 5, "")
    if "peer" in (sections or SECTIONS):
        header = "Table", "Ours", "openTSNE", "Ratio", "Kept of 10, of 100", "By openTSNE"
        print_table("Beside openTSNE", header, peer_rows(size))
    if "growth" in (sections or SECTIONS):
        print_table("Growth", ("Table", "First preview", "Finished"), growth_rows(size))


if __name__ == "__main__":
    main()
