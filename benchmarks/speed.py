"""Speed and memory, as Markdown. The method is in docs/performance.md.

    python -m benchmarks.speed [SECTION]... [-d KEY]... [--size 0.1]

Needs the `benchmark` extra, Linux or macOS, and a machine that is doing nothing else.
"""

import platform
from importlib.metadata import version

import click

from outlier_app import detectors
from outlier_app.kernels.threads import CORES

from . import scale

SECTIONS = "peers", "shapes", "wide", "long", "million", "sampling"
LIBRARIES = "numba", "numpy", "scikit-learn", "pyod", "coniferest", "scikit-fuzzy"


@click.command(help="Measure the named sections, or all of them.")
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option(
    "-d",
    "--detector",
    "keys",
    multiple=True,
    type=click.Choice(detectors.keys()),
    metavar="KEY",
    help="Only this detector; may be repeated.",
)
@click.option(
    "--size",
    default=1.0,
    type=click.FloatRange(0.01, 1),
    help="Shrink the timed tables to this share, for a quick look.",
)
@click.option(
    "--sampling-rows",
    type=click.IntRange(100),
    help="Compare sampled with exact on this many rows. Mind the detectors that are quadratic.",
)
def main(
    sections: tuple[str, ...], keys: tuple[str, ...], size: float, sampling_rows: int | None
) -> None:
    # The processes whose memory is measured import this module, and must not load the peers.
    from . import peers

    sections, chosen = sections or SECTIONS, keys or detectors.keys()
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    print(f"{CORES} cores, {platform.machine()}, Python {platform.python_version()}, {libraries}.")
    if "peers" in sections:
        peers.print_peers(chosen, size)
    if "shapes" in sections:
        peers.print_shapes(chosen, size)
    if "wide" in sections:
        peers.print_wide(chosen, size)
    if "long" in sections:
        peers.print_long(chosen, size)
    if "million" in sections:
        scale.print_million(chosen, size)
    if "sampling" in sections:
        scale.print_sampling(chosen, sampling_rows)


if __name__ == "__main__":
    main()
