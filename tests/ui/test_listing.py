import json

import numpy as np
import pandas as pd
import pytest

from outlier_app.table import Table
from outlier_app.ui.components.listing import BLOCK_ROWS, GridColumn, Listing, table_columns

FRAME = pd.DataFrame(
    {
        "a.b": [3.5, np.nan, -np.inf, 1.0],
        "name": ["Zoë (x)", None, "anna", "Bo"],
        "long": [2**53 + 1, 2, 3, 4],
    }
)
LISTING = Listing(
    table_columns(Table(FRAME)) | {"reason": GridColumn("Reason", {2: "odd"})},
    np.array([3, 2, 1, 0]),
)


def test_cells_that_javascript_would_spoil_go_as_text():
    first, second, third = LISTING.block(np.arange(3))
    assert first == {"id": 0, "c0": 3.5, "c1": "Zoë (x)", "c2": str(2**53 + 1), "reason": None}
    assert (second["c0"], third["c0"], third["reason"]) == (None, "-inf", "odd")


@pytest.mark.parametrize(
    ("field", "condition", "rows"),
    [
        ("c0", {"filterType": "number", "type": "greaterThan", "filter": 0}, [3, 0]),
        ("c0", {"filterType": "number", "type": "inRange", "filter": 0, "filterTo": 1}, [3]),
        ("c0", {"filterType": "number", "type": "blank"}, [1]),
        ("c1", {"filterType": "text", "type": "contains", "filter": "(X"}, [0]),
        ("c1", {"filterType": "text", "type": "equals", "filter": "bo"}, [3]),
        ("reason", {"filterType": "text", "type": "notBlank"}, [2]),
    ],
)
def test_filters_keep_the_ranking_order(field, condition, rows):
    assert LISTING.arranged([], {field: condition}).tolist() == rows


def test_gaps_sort_last_either_way():
    assert LISTING.arranged([("c0", "asc")], {}).tolist() == [2, 3, 0, 1]
    assert LISTING.arranged([("c0", "desc")], {}).tolist() == [0, 3, 2, 1]


def test_a_block_of_a_wide_wordy_table_stays_small():
    wordy = pd.DataFrame("<" * 5000, index=range(BLOCK_ROWS), columns=map(str, range(300)))
    block = Listing(table_columns(Table(wordy)), np.arange(BLOCK_ROWS)).block(np.arange(BLOCK_ROWS))
    assert len(json.dumps(block).replace("<", "\\u003c")) < 3_000_000


@pytest.mark.parametrize("direction", ["asc", "desc"])
@pytest.mark.parametrize("kind", ["float", "Int64", "str", "category", "datetime64[s]", "bool"])
def test_sorting_agrees_with_pandas_and_so_do_the_leading_rows(kind, direction):
    random = np.random.default_rng(0)
    numbers = pd.Series(random.integers(40, size=500)).astype(kind)
    frame = pd.DataFrame({"a": numbers, "b": random.integers(3, size=500)})
    if kind != "bool":
        frame["a"] = frame["a"].mask(random.random(500) < 0.1)
    listing = Listing(table_columns(Table(frame)), random.permutation(500)[:400])
    sorting, ascending = [("c0", direction), ("c1", "desc")], [direction == "asc", False]
    expected = frame.iloc[listing.order].sort_values(["a", "b"], ascending=ascending).index.tolist()
    assert listing.arranged(sorting, {}).tolist() == expected
    assert listing.leading(sorting, 25).tolist() == expected[:25]


def test_dates_and_empty_columns_are_filtered_as_text():
    frame = pd.DataFrame({"day": pd.to_datetime(["2024-03-01", None, "2023-03-02"]), "none": None})
    listing = Listing(table_columns(Table(frame)), np.arange(3))

    def passing(field, kind, text=None):
        condition = {"filterType": "text", "type": kind, "filter": text}
        return listing.arranged([(field, "desc")], {field: condition}).tolist()

    assert (passing("c0", "contains", "-03-"), passing("c0", "blank")) == ([0, 2], [1])
    assert (passing("c1", "contains", "a"), passing("c1", "blank")) == ([], [0, 1, 2])
