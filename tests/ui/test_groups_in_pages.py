"""The pages, with rows that are judged within their groups."""

import pytest

from outlier_app.ui.compare.page import COMPARE
from tests.checks.grouped_tables import shops

from .asking import ask, listed, upload


@pytest.fixture
def sales():
    table, levels, spreads = shops(rows=600, groups=6)
    row = int(spreads.argmin())
    table.loc[row, "amount"] = round(1.5 * levels[row], 2)
    return table, row


@pytest.mark.parametrize("detector", ["auto", "knn", "kmeans_euclidean"])
def test_explore_lists_the_row_that_is_odd_in_its_group_first(app, sales, detector):
    table, row = sales
    query = f"dataset={upload(app, table)}&group=shop&detector={detector}"
    reply, parts = ask(app, query, selected=row)
    assert listed(app, reply)[0] == row
    assert f'of shop "{table.shop[row]}"' in str(parts)


def test_compare_runs_within_groups(app, sales):
    parts = ask(app, f"dataset={upload(app, sales[0])}&group=shop", COMPARE)[1]
    assert "within their shop" in str(parts)
