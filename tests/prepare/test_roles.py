import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.errors import InputError
from outlier_app.prepare.fitting import prepare
from outlier_app.read.sources import load_table
from outlier_app.settings import Settings

ROWS = 100
RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=ROWS)


def prepared(frame, **settings):
    return prepare(load_table(pd.DataFrame(frame)), Settings.of(**settings))


def roles_of(frame, **settings):
    return {each.name: each.role for each in prepared(frame, **settings).preparation.columns}


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("id", np.arange(ROWS) * 10, "identifier"),
        ("Unnamed: 0", np.arange(ROWS), "identifier"),
        ("ticket", 5000 + 7 * np.arange(ROWS), "identifier"),
        ("n", RANDOM.permutation(ROWS) + 1, "identifier"),
        ("line", np.delete(np.arange(1, ROWS + 4), [5, 6, 50]), "identifier"),
        ("customerID", RANDOM.integers(1000, 1000 + ROWS // 2, ROWS), "identifier"),
        ("invoice_no", RANDOM.choice(10**6, ROWS, replace=False), "identifier"),
        ("card", RANDOM.integers(10**13, 10**14, ROWS), "identifier"),
        ("email", [f"user{row}@example.org" for row in range(ROWS)], "identifier"),
        ("comment", [f"the parcel came {row} days late" for row in range(ROWS)], "text"),
        ("salary", np.sort(RANDOM.choice(90_000, ROWS, replace=False)), "number"),
        ("level", np.linspace(0, 1, ROWS), "number"),
        ("setting", np.linspace(0, ROWS - 1, ROWS), "number"),
        ("year", np.arange(1900, 1900 + ROWS), "number"),
        ("paid", RANDOM.choice(10**6, ROWS, replace=False), "number"),
        ("number_of_visits", RANDOM.choice(999, ROWS, replace=False), "number"),
        ("count", [*range(ROWS - 1), 5000], "number"),
        ("grade", RANDOM.integers(1, 4, ROWS), "number"),
        ("region", RANDOM.choice(["north", "south"], ROWS), "category"),
        ("member", RANDOM.random(ROWS) < 0.5, "category"),
        ("when", pd.date_range("2024-01-01", periods=ROWS), "date"),
        ("blank", np.full(ROWS, np.nan), "ignored"),
        ("outlier_score", NOISE, "ignored"),
    ],
)
def test_the_role_follows_from_name_and_values(name, values, role):
    assert roles_of({name: values, "other": NOISE})[name] == role


def test_even_steps_are_kept_as_the_axis_of_a_series():
    steps = 10 + 5 * np.arange(ROWS)
    assert roles_of({"load": steps, "strain": np.sqrt(steps) + NOISE / 20})["load"] == "number"


def test_the_last_column_to_score_is_no_identifier():
    assert roles_of({"id": np.arange(ROWS)}) == {"id": "number"}


def test_a_given_role_wins():
    frame = {"id": np.arange(ROWS), "grade": np.arange(ROWS) % 3, "noise": NOISE}
    given = {"id": "number", "grade": "category"}
    assert roles_of(frame, roles=given, ignore=["noise"]) == {**given, "noise": "ignored"}


def test_text_made_a_number_reads_alike_in_any_few_rows():
    table = load_table(pd.DataFrame({"size": ["1,5", "1,250", "small", "big", "huge", "tiny"] * 5}))
    rows = prepare(table, Settings(roles={"size": "number"}, scale="none"))
    preparation, matrix = rows.preparation, rows.matrix
    assert matrix[:2, 0].tolist() == [1.5, 1.25]
    assert preparation.transform(table.frame.iloc[[1]]).tolist() == [[1.25]]


def test_numbers_among_declared_missing_words_are_numbers():
    frame = {"size": ["withheld"] * 70 + [str(row) for row in range(30)]}
    assert roles_of(frame, missing=["Withheld"]) == {"size": "number"}


@pytest.mark.parametrize(
    ("values", "label", "marked"),
    [
        ([0, 0, 0, 1], "y", [3]),
        ([1, 1, 0, 1], "y", [0, 1, 3]),
        ([1, 1, -1, 1], "y", [2]),
        (["good", "bad", "Good ", "good"], "y", [1]),
        (["no", "Yes", None, "no"], "y", [1]),
        ([None, "x", None, None], "y", [1]),
        ([1.0, 2.0, 3.0, np.nan], "y=2", [1]),
        ([True, False, False, False], "y=1", [0]),
        (["a=b", "c", "d", "c"], "y=a=b", [0]),
    ],
)
def test_labels_are_read_and_never_scored(values, label, marked):
    rows = prepared({"x": NOISE[:4], "y": values}, label=label)
    preparation, matrix, labels = rows.preparation, rows.matrix, rows.labels
    assert np.flatnonzero(labels).tolist() == marked
    assert preparation.scored == ["x"]
    assert matrix.shape == (4, 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"label": "y"}, 'y=VALUE. Its values: "a", "b" and "c"'),
        ({"label": "y=z"}, 'No row has "z"'),
        ({"label": "z"}, 'no column "z"'),
        ({"ignore": ["z"]}, 'no column "z" to ignore'),
        ({"ignore": ["x", "y"]}, "nothing to score"),
        ({"roles": {"x": "colour"}}, "must be number"),
        ({"scale": "big"}, "scale must be"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        oa.analyze({"x": NOISE[:4], "y": list("abca")}, **settings)


def test_two_rows_are_too_few():
    with pytest.raises(InputError, match="at least 3 rows"):
        prepared({"x": [1.5, 2.5]})
