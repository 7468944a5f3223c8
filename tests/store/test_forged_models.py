"""Models that were edited and given a right checksum again."""

import copy
import io
from contextlib import suppress
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest

from outlier_app import detectors
from outlier_app.errors import InputError
from outlier_app.model import Model
from outlier_app.result import run
from outlier_app.settings import Settings
from outlier_app.store import archive
from tests.store.saved_models.make import BUILT_IN, FOLDER, new_claims, new_sales


def content_of(key):
    path = sorted(FOLDER.glob(f"*/{key}.model"))[0]
    return archive.unpack(io.BytesIO(path.read_bytes()), key)


def forged(content, place, value):
    content = copy.deepcopy(content)
    reduce(getitem, place[:-1], content)[place[-1]] = value
    return Model.from_bytes(archive.pack(content), "forged.model")


def places(content, place=()):
    """Every value with its place. Of a list, the first item stands for all of its kind."""
    if isinstance(content, list):
        content = dict(enumerate(content if place == ("checks",) else content[:1]))
    for key, value in content.items() if isinstance(content, dict) else ():
        yield (*place, key), value
        yield from places(value, (*place, key))


def misshapen(array):
    yield array[None]
    yield array.astype("U3")
    yield array.astype(np.float32)
    if array.dtype in (np.int64, np.uint32):
        yield np.full_like(array, 2**31)
        yield np.full(array.shape, -1)
    if array.dtype.kind == "f":
        yield np.full_like(array, np.nan)


def resized(array):
    for axis in range(array.ndim):
        yield array.take([], axis)
        yield array.take(range(array.shape[axis] - 1), axis)
        yield np.concatenate([array, array], axis)


def edits(value):
    if isinstance(value, np.ndarray):
        return [*misshapen(value), *resized(value), np.zeros_like(value), np.flip(value), 1]
    if isinstance(value, list):
        return [[], value[:-1], value * 2, None]
    if isinstance(value, dict):
        return [{}, None]
    return ["other", 1] if isinstance(value, str) else [0, -1, 10**12, np.nan, "text"]


def assert_refused_or_usable(content, rows, count, within=()):
    """For a seeded sample of all edits: any other error, a crash or a hang fails the test."""
    found = places(reduce(getitem, within, content), within)
    every = [(place, edit) for place, value in found for edit in edits(value)]
    for at in np.random.default_rng(0).permutation(len(every))[:count]:
        with suppress(InputError):
            result = forged(content, *every[at]).apply(rows)
            assert not result.to_frame().outlier_score.isna().any(), every[at]
            assert result.notes


STATE = ("checks", 0, "detector", "state")


@pytest.mark.parametrize("key", BUILT_IN)
def test_a_detectors_array_of_another_type_or_range_is_refused_on_loading(key):
    content = content_of(key)
    state = reduce(getitem, STATE, content)
    assert all(detectors.get(key)._specs(state).values()), "give each stored name a spec"
    for name, array in state.items():
        for edit in misshapen(array) if np.ndim(array) and len(array) and name != "notes_" else ():
            with pytest.raises(InputError, match=r"forged\.model is damaged"):
                forged(content, (*STATE, name), edit)


@pytest.mark.parametrize(
    ("key", "name", "edit"),
    [
        ("iforest", "lengths_", lambda lengths: lengths[:, :32]),
        ("iforest", "middles_", lambda middles: middles[:1]),
        ("kmeans_euclidean", "centres_", lambda centres: centres[:, :1]),
        ("knn", "rows_", lambda rows: rows * 1e200),
        ("lof", "densities_", lambda densities: densities[:, :5]),
        ("lof", "n_neighbors_", lambda _: 60),
        ("sod", "n_reference_", lambda _: 61),
        ("fbod", "subspaces_", np.zeros_like),
        ("auto", "neighbours_", lambda _: 0),
        ("ocsvm", "weights_", lambda weights: weights[:1]),
        ("hierarchical", "linkage_", lambda linkage: linkage[::-1]),
        ("rf_proximity", "children_", lambda children: children[::-1]),
        ("rf_proximity", "cuts_", np.zeros_like),
        ("rf_proximity", "trials_", lambda trials: trials[:5]),
    ],
)
def test_arrays_that_contradict_one_another_are_refused_on_loading(key, name, edit):
    content = content_of(key)
    with pytest.raises(InputError, match=r"forged\.model is damaged"):
        forged(content, (*STATE, name), edit(reduce(getitem, STATE, content)[name]))


def orders():
    """A table in which most checks have something to learn, and something to find."""
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": [f"A-{row:04}" for row in range(300)],
            "shop": generator.choice(["north", "south", "east"], 300),
            "units": generator.integers(1, 40, 300).astype(float),
            "price": generator.uniform(2, 9, 300).round(2),
        }
    )
    frame["manager"] = frame.shop.map({"north": "Ann", "south": "Bo", "east": "Cy"})
    frame["total"] = frame.units * frame.price
    frame["weight"] = 50 * np.sin(frame.price) + generator.normal(100, 2, 300)
    new = frame[:12].copy()
    new.loc[0, "shop"], new.loc[1, "total"], new.loc[2, "weight"] = "nroth", -5.0, 900.0
    new.loc[3, "id"], new.loc[4, "units"], new.loc[5, "price"] = "7", 2.5, np.nan
    new.loc[6, "manager"] = "Cy" if new.manager[6] != "Cy" else "Bo"
    return frame, new


@pytest.fixture(scope="module")
def checks():
    return archive.unpack(io.BytesIO(Model.of(run(orders()[0], Settings())).to_bytes()), "auto")


def test_trees_that_point_outside_the_table_are_refused_on_loading(checks):
    found = [(at, value) for at, value in places(checks) if at[-1] == "predictors"]
    ((place, predictors),) = found
    at, trees = next(
        (at, p["trees"]) for at, p in enumerate(predictors) if len(p["trees"]["leaves"])
    )
    for edit in (
        trees | {"splits": np.full_like(trees["splits"], 6)},
        {name: array[:, :1] for name, array in trees.items()},
        {name: array[:, :, :-1] for name, array in trees.items()},
    ):
        with pytest.raises(InputError, match=r"forged\.model is damaged"):
            forged(checks, (*place, at, "trees"), edit)


def test_a_contradiction_that_only_a_reason_meets_is_refused_too(checks):
    place = next(at for at, _ in places(checks) if at[-2:] == ("shapes", "id"))
    with pytest.raises(InputError, match=r"forged\.model is damaged"):
        forged(checks, place, []).apply(orders()[1]).to_frame()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_edit_of_the_checks_is_refused_or_scores(checks):
    assert_refused_or_usable(checks, orders()[1], 100)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("key", BUILT_IN)
def test_any_edit_of_a_detector_is_refused_or_scores(key):
    assert_refused_or_usable(content_of(key), new_claims(), 15, STATE)


@pytest.fixture(scope="module")
def series():
    path = FOLDER / "format-2" / "series" / "auto.model"
    content = archive.unpack(io.BytesIO(path.read_bytes()), "series")
    keys = [check["key"] for check in content["checks"]]
    return content, [("checks", keys.index(key)) for key in ("in_time", "stamps")]


def test_an_array_of_a_series_of_another_type_or_shape_is_refused_on_loading(series):
    content, within = series
    found = (each for at in within for each in places(reduce(getitem, at, content), at))
    arrays = [(at, value) for at, value in found if isinstance(value, np.ndarray)]
    assert len(arrays) > 10
    for at, array in arrays:
        for edit in (*misshapen(array), array[:0]):
            with pytest.raises(InputError, match=r"forged\.model is damaged"):
                forged(content, at, edit)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_edit_of_a_series_is_refused_or_scores(series):
    for within in series[1]:
        assert_refused_or_usable(series[0], new_sales(), 60, within)
