"""No table, however small or strange, crashes the checks or makes them warn."""

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa

pytestmark = pytest.mark.filterwarnings("error")


def sprinkled(random, rows, values):
    return np.where(
        random.random(rows) < 0.3, random.choice(values, rows), random.normal(size=rows)
    )


COLUMNS = {
    "normal": lambda random, rows: random.normal(size=rows),
    "counting": lambda random, rows: np.arange(rows) * 1.5,
    "copy": lambda random, rows: np.arange(rows) * 1.5,
    "constant": lambda random, rows: np.full(rows, 7.0),
    "zeros": lambda random, rows: np.zeros(rows),
    "empty": lambda random, rows: np.full(rows, np.nan),
    "one value": lambda random, rows: np.r_[1.0, np.full(rows - 1, np.nan)],
    "huge": lambda random, rows: random.normal(size=rows) * 1e300,
    "some huge": lambda random, rows: sprinkled(random, rows, [1e300, -1e300]),
    "tiny": lambda random, rows: random.normal(size=rows) * 1e-300,
    "infinite": lambda random, rows: sprinkled(random, rows, [np.inf, -np.inf, np.nan]),
    "long integers": lambda random, rows: random.integers(2**62, size=rows),
    "truth": lambda random, rows: random.random(rows) < 0.2,
    "category": lambda random, rows: random.choice(["red", "green", "blue", None], rows),
    "other category": lambda random, rows: random.choice(["é", "中", " "], rows),
    "garbled": lambda random, rows: random.choice([*map(str, range(20)), "1O", ">5", "?"], rows),
    "date": lambda random, rows: pd.to_datetime(random.integers(20_000, size=rows), unit="D"),
    "zoned date": lambda random, rows: pd.date_range("2024-03-30", periods=rows, tz="Europe/Paris"),
    "time": lambda random, rows: [f"{hour:02}:30" for hour in random.integers(24, size=rows)],
    "duration": lambda random, rows: pd.to_timedelta(random.integers(-9, 99, rows), "h"),
}


def table_of(names, rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame({name: COLUMNS[name](random, rows) for name in names})


def assert_sound(result):
    assert np.isfinite(result.scores).all()
    findings = result.findings
    assert set(findings["row"].dropna()) == set(np.flatnonzero(result.flags))
    assert np.isfinite(findings["strength"]).all()
    assert not findings["sentence"].str.contains(r"\b(?:nan|NaT|None)\b").any(), findings[
        "sentence"
    ].tolist()


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_awkward_columns_is_scored(seed):
    random = np.random.default_rng(seed)
    names = ["normal", *random.choice(list(COLUMNS), 4).tolist()]
    assert_sound(oa.analyze(table_of(names, (3, 4, 10, 40, 150)[seed % 5], seed)))


@pytest.mark.parametrize("rows", [1, 2, 3, 10, 150])
@pytest.mark.parametrize("name", COLUMNS)
def test_an_awkward_column_alone_is_scored_or_refused_in_words(name, rows):
    table = table_of([name], rows)
    try:
        result = oa.analyze(table)
    except oa.InputError:
        assert rows <= 3 or table[name].nunique() <= 1
    else:
        assert_sound(result)


@pytest.mark.parametrize("rows", [3, 10, 150])
@pytest.mark.parametrize(
    "names",
    [["category", "other category", "truth"], ["date", "zoned date"], list(COLUMNS)],
    ids=["only categories", "only dates", "everything"],
)
def test_a_saved_model_of_an_awkward_table_scores_new_rows(names, rows, tmp_path):
    result = oa.analyze(table_of(names, rows))
    assert_sound(result)
    result.save(tmp_path / "awkward.model")
    assert_sound(oa.load_model(tmp_path / "awkward.model").apply(table_of(names, 30, seed=1)))


@pytest.mark.parametrize("rows", [10, 200])
def test_a_wild_cell_is_first_among_300_columns(rows):
    X = np.random.default_rng(0).normal(size=(rows, 300))
    X[7, 250] = 1000
    result = oa.analyze(X)
    assert_sound(result)
    assert result.order[0] == 7
    assert result.flags.sum() <= 3
