"""What the server answers the pages, without a browser or workers."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from dash import html
from plotly.io.json import to_json_plotly

from outlier_app.notes import Suggestion
from outlier_app.options import Options, Setting
from outlier_app.ui.address import NAMES
from outlier_app.ui.compare.page import COMPARE
from outlier_app.ui.components.controls import setting_control
from outlier_app.ui.components.notes import suggestion_chip
from outlier_app.ui.explore.page import EXPLORE
from outlier_app.ui.state import View
from tests.ui.asking import ask, change, listed, new_update, upload


def mark_selected(app, reply):
    change(app, reply, do="set", row=reply["selected"]["row"], outlier=False)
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
    chips = ask(app, query)[1]["narrowing"]
    subset = json.loads(getattr(chips[1], "data-argument"))
    rows = listed(app, ask(app, query, subset=subset)[0])
    assert str(len(rows)) == chips[1].children[0].children
    marked = [mark_selected(app, ask(app, query, subset=subset)[0]) for _ in rows]
    assert len(marked) > 1
    assert sorted(marked) == sorted(rows)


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
    assert not waiting["download"]

    app.runner.slow = None
    assert ask(app, query, export=export)[0]["download"]


STEPS = [
    ("dataset=stars&detector=knn", {}),
    ("dataset=stars&detector=knn&top=7", {"selected": 3}),
    ("dataset=stars&detector=lof&top=7&seed=4", {"selected": 3, "dark": True}),
    (
        "dataset=stars&detector=lof&drawing=v1a5_2",
        {"subset": {"outline": [[0, 0], [9, 0], [9, 9]]}},
    ),
    ("dataset=hbk&detector=kmeans_euclidean&view=pca&colour=cluster", {"columnsOpen": True}),
    ("dataset=hbk&detector=kmeans_euclidean&view=columns&scale=none", {"exportOpen": True}),
    ("dataset=hbk&detector=kmeans_euclidean&view=columns&order=disputed&sweep=1.n_clusters", {}),
]


@pytest.mark.parametrize("page", [EXPLORE, COMPARE], ids=lambda page: page.name)
def test_a_page_that_was_updated_equals_one_opened_afresh(app, page):
    sent, screen = {}, {}
    for query, view in STEPS:
        reply, parts = ask(app, query, page, sent, **view)
        sent, screen = reply["sent"], screen | parts
        for part, content in ask(app, query, page, **view)[1].items():
            assert to_json_plotly(screen[part]) == to_json_plotly(content), (query, part)
        assert ask(app, query, page, sent, **view)[1] == {}


def test_choosing_a_row_sends_only_the_parts_that_show_it(app):
    sent = ask(app, "detector=knn")[0]["sent"]
    parts = ask(app, "detector=knn", sent=sent, selected=2)[1]
    assert set(parts) == {"plot.figure", "why-title", "sentences", "shares", "record-cells.data"}


def test_an_emptied_drawing_leaves_nothing_of_the_last_result(app):
    sent = ask(app, "detector=knn")[0]["sent"]
    parts = ask(app, "detector=knn&dataset=blank", sent=sent)[1]
    emptied = ("notes", "sentences", "shares", "why-title", "narrowing", "views")
    assert not any(parts[name] for name in emptied)
    assert "data" not in parts["sorted.figure"]


def test_a_part_cannot_have_an_input_that_is_not_an_argument(app):
    update, hidden = new_update(app), "text"
    with pytest.raises(TypeError, match="no key"):
        update.draw("notes", lambda: hidden)
    with pytest.raises(TypeError, match="no key"):
        update.draw("notes", str, pd.DataFrame())


def test_a_bad_value_in_the_view_gives_way_to_its_default():
    sent = {
        "selected": -1,
        "drag": "twirl",
        "zoom": {"key": "", "spans": [[0, None]]},
        "dark": True,
    }
    assert View.model_validate(sent | {"export": {"what": "all", "format": "exe"}}) == View(
        dark=True
    )


@pytest.mark.parametrize(("page", "part"), [(EXPLORE, "notes"), (COMPARE, "compare-notes")])
def test_each_missing_value_code_has_a_chip_and_no_note_names_an_option(app, page, part):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    frame.loc[:5, "a"], frame.loc[10:15, "b"] = -999, 9999
    notes = html.Div(ask(app, f"dataset={upload(app, frame)}&detector=knn", page)[1][part])
    chips = [each for each in notes._traverse() if getattr(each, "className", "") == "chip"]
    edits = [json.loads(getattr(chip, "data-argument")) for chip in chips]
    codes = [edit["values"] for edit in edits if edit["name"] == "missing"]
    assert codes == [["-999"], ["9999"]]
    assert "missing-value code" in str(notes)
    assert "--missing" not in str(notes)


def test_a_suggestion_adds_to_a_list_and_replaces_a_single_value():
    def chip(setting, attribute):
        offer = Suggestion("try it", "Try it", setting, ("new",))
        return json.loads(getattr(suggestion_chip(None, offer), attribute))

    added = {"name": "role", "values": ["new"], "on": True}
    assert chip("roles", "data-argument").items() >= added.items()
    for setting in ("top", "sheet"):
        assert chip(setting, "data-set") == {setting: ["new"]}


@dataclass
class Toys(Options):
    count: Annotated[int, Setting("", slider=(1, 9))] = 3
    mode: Annotated[Literal["a", "b"], Setting("")] = "a"
    name: Annotated[str | None, Setting("")] = None
    names: Annotated[tuple[str, ...], Setting("")] = ()
    pairs: Annotated[Mapping[str, str], Setting("")] = field(default_factory=dict)


def test_each_type_of_setting_gets_its_control():
    widgets = ["Slider", "Select", "TextInput", "TagsInput", "TagsInput"]
    for option, widget in zip(Toys.options().values(), widgets, strict=True):
        assert f"{widget}(" in repr(setting_control(option, []))


def test_the_settings_that_name_columns_are_found_from_their_declarations():
    assert {"label", "ignore", "missing", "role", "log", "rule"} <= set(NAMES["columns"])
    assert not {"scale", "top", "seed"} & set(NAMES["columns"])
