"""What the server keeps of the user's work: marks, column choices, and what was cancelled."""

import io
import pickle
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.errors import InputError
from outlier_app.jobs.runner import Task
from outlier_app.store.marks import Mark
from outlier_app.ui import services
from outlier_app.ui.address import Address
from outlier_app.ui.browser import Browser
from outlier_app.ui.explore import deciding
from outlier_app.ui.explore.page import EXPLORE
from outlier_app.ui.steps import data_of
from outlier_app.ui.update import Cancelled
from tests.store.test_marks import VERSION_1, write_version_1
from tests.ui import asking
from tests.ui.asking import BROWSER, ask, listed, new_update, upload

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc"))


def change(app, query, **fields):
    return asking.change(app, ask(app, query)[0], **fields)


def outliers(app, query):
    return answer(app, query).marks.outliers


def answer(app, query, **request):
    EXPLORE.render(update := new_update(app, query, **request))
    return update.finish()


def test_a_note_alone_is_exported_and_ranks_nothing(app):
    before = listed(app, ask(app, "detector=knn")[0])
    change(app, "detector=knn", do="note", row=before[0], note="ask Ann")
    reply = ask(app, "detector=knn")[0]
    assert (listed(app, reply), reply["selected"]["row"]) == (before, before[0])
    frame = oa.analyze("stars", "knn").refine({3: Mark(None, "ask Ann")}).to_frame()
    assert frame.loc[3, ["outlier_mark", "outlier_note"]].tolist() == ["", "ask Ann"]


def test_a_mark_stays_with_its_point_and_out_of_other_drawings(app):
    blank = "dataset=blank&detector=knn&drawing=v1"
    one, other = f"{blank}a1_1a2_2a2_2a9_3", f"{blank}a4_4a5_5a6_7"
    change(app, one, do="set", row=2, outlier=True)
    assert outliers(app, f"{blank}a2_2a2_2a9_3a0_0") == [1]
    assert outliers(app, other) == []
    assert change(app, other, do="undo") == change(app, other, do="clear") == []
    assert change(app, one, do="undo") == [2]

    change(app, "detector=knn&drawing=v1m5_9_9", do="set", row=5, outlier=True)
    assert outliers(app, "detector=knn") == []


def test_format_1_marks_on_a_drawing_open_and_can_be_removed(app):
    query = "detector=knn&drawing=v1r0a5_2"
    drawn = data_of(new_update(app, query), Address(query)).table.fingerprint
    script = VERSION_1.replace("'me', 'claims', 3", f"'local', '{drawn}', 46")
    write_version_1(script)
    assert answer(app, query).marks.notes == {46: "paid twice"}
    assert outliers(app, f"{query}a4_4") == [46]
    change(app, query, do="clear")
    assert outliers(app, query) == []


def test_too_many_rows_for_one_verdict_are_refused(app):
    key = deciding.hold_rows(new_update(app), np.arange(deciding.MOST_ROWS_AT_ONCE + 1), "all")
    with pytest.raises(InputError, match="at most 50,000 rows"):
        change(app, "detector=knn", do="set", rows=key, outlier=True)
    assert outliers(app, "detector=knn") == []


def test_column_choices_outlast_the_server_and_are_their_owners(app):
    choices = "separator=%2C&missing=b%3D0&role=a%3Dignored&log=&rule=c%3E-9"
    ask(app, f"dataset={upload(app, FRAME)}&detector=knn&{choices}")
    with closing(services.Services()) as restarted:
        query = f"dataset={upload(restarted, FRAME)}&detector=lof"
        opened = answer(restarted, query)
        assert opened.address == f"{query}&{choices}"
        assert answer(restarted, query, browser=Browser(BROWSER.id, False)).address is None
        other = upload(restarted, FRAME * 2, "other.csv")
        assert answer(restarted, f"dataset={other}&detector=knn").address is None

        assert answer(restarted, query, sent=opened.sent).address is None  # the user removed them
        assert answer(restarted, query).address is None


def test_a_cancelled_job_stays_cancelled_by_its_name(app):
    update = new_update(app, cancelled=["sweep"])
    with pytest.raises(Cancelled):
        update.need(Task("another key", int, "Sweeping"), name="sweep")
    assert update.finish().cancelled == ["sweep"]


@pytest.mark.parametrize(("detector", "rows"), [("auto", 1), ("auto", 30), ("lof", 2), ("gmm", 30)])
def test_every_view_shows_what_a_saved_model_scored(app, tmp_path, detector, rows):
    app.runner.result = lambda task, *_: app.cache.remember(
        task.key,
        lambda: pickle.loads(pickle.dumps(task.work())),  # as from a worker
    )
    oa.analyze(FRAME, detector, top="10%").save(path := tmp_path / "a.model")
    model = app.files.receive(io.BytesIO(path.read_bytes()), path.name, BROWSER)
    query, new = f"dataset={upload(app, FRAME[:rows] * 2)}@{model}", FRAME[:rows] * 2
    flagged = oa.load_model(path).apply(new).flags.sum()
    for view in ("tab=table", "tab=columns", "view=columns", "view=pca", "view=tsne"):
        reply, parts = ask(app, f"{query}&{view}", exportOpen=True, columnsOpen=True, selected=0)
        assert parts["headline"].startswith(f"{flagged} of {rows} row")
        assert not reply["drawable"]
    assert "Save model" not in str(parts["exports"])


@pytest.mark.parametrize("detector", ["auto", "lof"])
def test_a_saved_model_of_two_columns_has_its_contour_and_no_drawing(app, tmp_path, detector):
    oa.analyze("stars", detector).save(path := tmp_path / "a.model")
    model = app.files.receive(io.BytesIO(path.read_bytes()), path.name, BROWSER)
    reply, parts = ask(app, f"dataset=stars@{model}")
    assert "contour" in [trace["type"] for trace in parts["plot.figure"]["data"]]
    assert not reply["drawable"]


def test_marks_leave_a_models_cut_where_it_is(tmp_path):
    oa.analyze(FRAME, "knn", top="10%").save(tmp_path / "a.model")
    result = oa.load_model(tmp_path / "a.model").apply(FRAME * 2)
    assert result.refine({int(result.order[0]): False}).flags.sum() == result.flags.sum() - 1 > 6
