"""The short cuts that a long table takes give what Python gives."""

import pytest

import outlier_app as oa
from outlier_app.ui import steps
from outlier_app.ui.components.grid import block_of_rows
from outlier_app.ui.components.listing import BLOCK_ROWS
from outlier_app.ui.explore.analysis import load_analysis
from outlier_app.ui.explore.page import EXPLORE
from outlier_app.ui.state import RowsRequest
from tests.review.ledger import ledger
from tests.ui.asking import BROWSER, ask, change, listed, new_update, upload

FRAME = ledger(300, wrong=[10, 50, 90])


@pytest.fixture
def query(app, monkeypatch):
    monkeypatch.setattr(steps, "SMALL_CELLS", 10)
    return f"dataset={upload(app, FRAME)}"


def shown(app, query):
    return load_analysis(new_update(app, query)).result


def test_a_verdict_is_shown_before_it_is_learned_from(app, query):
    before = ask(app, query)[0]
    first = shown(app, query)
    change(app, before, do="set", row=10, outlier=False)
    EXPLORE.render(update := new_update(app, query, sent=before["sent"]))
    reply = update.finish().model_dump()
    assert (reply["marks"]["fine"], reply["again"], reply["learning"]) == ([10], True, True)
    assert listed(app, reply) == listed(app, before)
    after = ask(app, query, sent=reply["sent"])[0]
    assert not after["stale"] and listed(app, after) == first.refine({10: False}).order.tolist()


def test_pinned_rows_are_ranked_as_in_python(app, query):
    reply = ask(app, query)[0]
    first = shown(app, query)
    change(app, reply, do="drop", row=200)
    change(app, reply, do="set", row=50, outlier=False)
    result = shown(app, query)
    expected = first.with_marks(result.marks)
    assert (result.order[0], result.order[-1]) == (200, 50)
    assert (result.order == expected.order).all() and (result.ranks == expected.ranks).all()


def test_each_cut_is_that_of_python_whichever_came_first(app, query):
    for top in "7", "auto", "10%":
        own = shown(app, f"{query}&detector=knn&top={top.replace('%', '%25')}")
        expected = oa.analyze(own.table, "knn", top=top)
        assert (own.flags == expected.flags).all() and own.cut == expected.cut


def test_the_first_sorted_block_joins_the_next(app, query):
    listing = ask(app, query)[0]["listing"]
    grid = {
        "sort_model": [{"col_id": f"c{FRAME.columns.get_loc('region')}", "sort": "desc"}],
        "filter_model": {"row": {"filterType": "number", "type": "lessThan", "filter": 91}},
    }
    blocks = [
        block_of_rows(app.cache, BROWSER, RowsRequest(listing=listing, start_row=start, **grid))
        for start in (0, BLOCK_ROWS)
    ]
    ranked = FRAME.iloc[shown(app, query).order]
    expected = ranked[ranked.index < 90].sort_values("region", ascending=False, kind="stable")
    assert [row["id"] for block in blocks for row in block["rows"]] == expected.index.tolist()
    assert [block["count"] for block in blocks] == [90, 90]
