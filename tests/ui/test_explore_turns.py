"""What the server answers the Explore page, without a browser or workers."""

import io
import json
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from outlier_app.jobs.runner import Pending
from outlier_app.progress import Progress
from outlier_app.store.marks import Mark
from outlier_app.ui import services
from outlier_app.ui.explore.page import render
from outlier_app.ui.turn import Turn


class InlineRunner:
    """Runs each task at once, except those of the `slow` stage, which never finish."""

    def __init__(self, cache, _folder, _warm_up):
        self.cache, self.slow = cache, None

    def result(self, task, _client, _wait):
        if task.stage == self.slow:
            raise Pending(Progress(task.stage))
        return self.cache.remember(task.key, task.work)

    def keep_only(self, _client, _keys): ...

    def close(self): ...


@pytest.fixture
def app(monkeypatch, tmp_path):
    monkeypatch.setenv("OUTLIER_APP_DATA", str(tmp_path))
    monkeypatch.setattr(services, "Runner", InlineRunner)
    running = services.Services()
    yield running
    running.close()


def ask(app, query, **view):
    """The reply and the parts, after the second request that reasons wait for."""
    reply, parts = {"sent": {}}, {}
    for number in (1, 2):
        request = {"tab": "", "number": number, "query": query, "sent": reply["sent"], "view": view}
        turn = Turn(app, "browser", request)
        render(turn)
        reply, parts = turn.finish(), parts | turn.parts
    assert reply["error"] is None
    return reply, parts


def upload(app, frame):
    return app.files.receive(io.BytesIO(frame.to_csv(index=False).encode()), "a.csv", "browser")


def listed(app, reply):
    return app.cache.get(("listing", "browser", reply["listing"])).order.tolist()


def mark_selected(app, reply):
    app.marks.set("local", reply["table"], reply["selected"]["row"], Mark(False, ""))
    return reply["selected"]["row"]


RANDOM = np.random.default_rng(0)
NUMBERS, OTHERS = RANDOM.normal(size=(2, 40))
WORDS = RANDOM.choice(["red", "green", "blue"], (3, 40))
DAYS = pd.date_range("2020-01-01", periods=400)[RANDOM.integers(0, 400, 40)]
ODD_TABLES = {
    "one column": {"a": NUMBERS},
    "only categories": dict(zip("abc", WORDS, strict=True)),
    "only dates": {"day": DAYS},
    "constant": {"a": NUMBERS, "b": 2},
    "huge": {"a": [1e39, *NUMBERS[1:]], "b": [np.inf, *OTHERS[1:]]},
    "gaps": {"a": np.where(OTHERS > 1, np.nan, NUMBERS), "b": [None, *WORDS[0, 1:]], "c": DAYS},
}


@pytest.mark.parametrize("name", ODD_TABLES)
@pytest.mark.parametrize("view", ["columns", "pca"])
def test_an_odd_table_is_plotted_and_listed_and_scores_another_file(app, name, view):
    frame = pd.DataFrame(ODD_TABLES[name])
    query = f"dataset={upload(app, frame)}&detector=kmeans_euclidean&top=3&view={view}"
    for more, rows in (("", 40), (f"&new={upload(app, frame[:2])}", 2)):
        reply, parts = ask(app, query + more, columnsOpen=True, exportOpen=True, selected=0)
        traces = parts["plot.figure"]["data"]
        points = [each["x"] for each in traces if each["name"] in ("Flagged", "Not flagged")]
        assert sum(int(each["shape"]) for each in points if each) == rows
        assert sorted(listed(app, reply)) == list(range(rows))


def test_many_logged_columns_do_not_swell_the_answer(app):
    names = [f"{'a long name ' * 8}{number}" for number in range(600)]
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(size=(8, 600)), columns=names)
    query = {"dataset": upload(app, frame), "detector": "knn", "view": "pca", "log": names}
    _, parts = ask(app, urlencode(query, doseq=True), columnsOpen=True)
    assert len(to_json_plotly(parts)) < 3e6


def test_a_run_of_marks_stays_within_its_pattern(app):
    query = "dataset=stars&detector=knn&top=12"
    chips = ask(app, query)[1]["narrowing.children"]
    subset = json.loads(getattr(chips[1], "data-argument"))
    marked = [mark_selected(app, ask(app, query, subset=subset)[0]) for _ in subset["rows"]]
    assert len(marked) > 1
    assert sorted(marked) == sorted(subset["rows"])


def test_a_run_of_marks_stays_within_the_filter(app):
    grid = {"filterModel": {"row": {"filterType": "number", "type": "lessThan", "filter": 4}}}
    marked = {mark_selected(app, ask(app, "detector=knn", grid=grid)[0]) for _ in range(3)}
    assert marked == {0, 1, 2}


def test_the_last_ranking_stays_and_an_export_waits_while_marks_are_learnt(app):
    query, export = "detector=knn", {"what": "all", "format": "csv"}
    original, _ = ask(app, query)
    mark_selected(app, original)
    refined, _ = ask(app, query)
    mark_selected(app, refined)

    app.runner.slow = "Learning from your marks"
    waiting, _ = ask(app, query, export=export)
    assert listed(app, waiting) == listed(app, refined) != listed(app, original)
    assert "download" not in waiting

    app.runner.slow = None
    assert "download" in ask(app, query, export=export)[0]
