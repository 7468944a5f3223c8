"""From an edit of a 200-point drawing to the new figure, contour included, for every detector.

python -m benchmarks.edit_latency [KEY...]
"""

import statistics
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from flask.testing import FlaskClient
from sklearn.ensemble import IsolationForest

from outlier_app import detectors
from outlier_app.arrays import Floats
from outlier_app.figures.surface import GRID_STEPS
from outlier_app.ui.server.access import Access
from outlier_app.ui.server.app import create_app
from outlier_app.ui.services import Services

from .common import clusters, format_seconds, print_table, seconds

POINTS = 200
EDITS = 7


class Browser:
    """Makes the requests that the Explore page makes, through all of Flask."""

    def __init__(self, client: FlaskClient) -> None:
        self.client = client
        client.get("/")
        self.reply: dict[str, Any] = {"number": 0, "sent": {}}

    def ask(self, query: str) -> dict[str, Any]:
        ask = {"tab": "", "query": query, "number": self.reply["number"] + 1}
        self.reply = self.client.post(
            "/update/explore", json=ask | {"sent": self.reply["sent"]}
        ).json
        if self.reply["error"]:
            raise RuntimeError(self.reply["error"])
        return self.reply["parts"]

    def wait_for_contour(self, query: str) -> None:
        while True:
            traces = self.ask(query).get("plot.figure", {}).get("data", [])
            if any(trace["type"] == "contour" for trace in traces):
                return

    def time_edit(self, key: str, points: Floats) -> float:
        drawing = "".join(f"a{x:.3f}_{y:.3f}" for x, y in points)
        query = f"dataset=blank&detector={key}&drawing=v1{drawing}"
        taken = seconds(lambda: self.wait_for_contour(query))
        while self.reply["again"]:
            self.ask(query)
        return taken


def drawings() -> Iterator[Floats]:
    """Each differs from the last by one moved point."""
    points = 5 + clusters(POINTS, 2) / 3
    random = np.random.default_rng(1)
    for edit in range(EDITS):
        points[edit] = random.uniform(0, 10, 2)
        yield points


def peer_seconds(points: Floats) -> float:
    grid = np.dstack(np.meshgrid(*[np.linspace(0, 10, GRID_STEPS)] * 2)).reshape(-1, 2)
    return seconds(lambda: IsolationForest(random_state=0).fit(points).score_samples(grid))


def main() -> None:
    services = Services()
    try:
        browser = Browser(create_app(services, Access()).server.test_client())
        browser.time_edit("auto", clusters(POINTS, 2, seed=1))
        peer = statistics.median(map(peer_seconds, drawings()))
        taken = {
            key: statistics.median(browser.time_edit(key, points) for points in drawings())
            for key in sys.argv[1:] or detectors.keys()
        }
    finally:
        services.close()
    slowest = max(taken, key=taken.__getitem__)
    lines = [
        ("The median detector", statistics.median(taken.values())),
        (f"The slowest, `{slowest}`", taken[slowest]),
    ]
    print_table(
        f"An edit of a drawing (scikit-learn's IsolationForest: {format_seconds(peer)})",
        ["Detector", "Time", "Times the peer's"],
        [(name, format_seconds(time), f"{time / peer:.2f}") for name, time in lines],
    )
    print("\n" + ", ".join(f"`{key}` {format_seconds(time)}" for key, time in taken.items()))


if __name__ == "__main__":
    main()
