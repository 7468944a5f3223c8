"""The role `meaning`, with the real default model."""

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.errors import InputError
from outlier_app.figures.pictures import nearest_ordinary
from tests.embed import samples
from tests.store.saved_models.make import BUILT_IN

MEANING = {"text": "meaning"}
STRANGER, MISFILED, REPEAT, NEAR = range(108, 112)
VOLCANO = "Volcanoes erupt when magma rises through the crust"


@pytest.fixture(scope="module")
def faulty():
    clean = samples.tickets()
    added = [
        (VOLCANO, "billing"),
        ("My parcel never came, although the courier says he delivered it", "login"),
        (clean.text[1].upper(), "billing"),
        (clean.text[40].replace("answered", "answred"), "delivery"),
        (None, "login"),
        ("  ", "login"),
    ]
    return pd.concat([clean, pd.DataFrame(added, columns=clean.columns)], ignore_index=True)


@pytest.fixture(scope="module")
def result(faulty):
    return oa.analyze(faulty, roles=MEANING)


def test_a_clean_table_has_no_flags():
    assert not oa.analyze(samples.tickets(), roles=MEANING).flags.any()


def test_each_fault_is_found_and_nothing_else(result):
    found = result.findings.set_index("row")
    kinds = {STRANGER: "off topic", MISFILED: "misfiled", REPEAT: "duplicate"}
    assert found.kind.to_dict() == kinds | {NEAR: "near duplicate"}
    assert found.loc[MISFILED, ["column", "value", "expected"]].tolist() == [
        *("topic", "login", "delivery")
    ]
    assert found.sentence[REPEAT].endswith("repeats row 2")
    assert "nearly repeats row 41" in found.sentence[NEAR]


def test_the_nearest_ordinary_texts_show_the_likely_category(result, faulty):
    assert faulty.topic[nearest_ordinary(result, "text", MISFILED)].tolist() == ["delivery"] * 5


def test_a_category_that_has_nothing_to_do_with_the_text_is_never_wrong():
    frame = samples.tickets()
    frame["topic"] = np.random.default_rng(0).choice(["low", "high"], len(frame), p=[0.8, 0.2])
    assert not oa.analyze(frame, roles=MEANING).flags.any()


def test_stock_phrases_and_templates_are_no_findings():
    templates = [f"The parcel with the number {n} has left our warehouse" for n in range(100, 108)]
    texts = [*samples.tickets().text, *["Thank you very much, have a nice day"] * 15, *templates]
    assert not oa.analyze(pd.DataFrame({"text": texts}), roles=MEANING).flags.any()


def test_meaning_is_the_default_only_with_nothing_else_to_score(faulty):
    assert oa.analyze(faulty[["text"]]).preparation.scored == ["text"]
    assert oa.analyze(faulty[["text"]].assign(id=faulty.index)).preparation.scored == ["text"]
    assert oa.analyze(faulty).preparation.scored == ["topic"]
    with pytest.raises(InputError, match="nothing to score"):
        oa.analyze(faulty[["text"]], roles={"text": "text"})
    with pytest.raises(InputError, match="has 2 readable texts"):
        oa.analyze(faulty[-4:], roles=MEANING)


@pytest.mark.parametrize("detector", ["auto", "knn"])
def test_other_columns_are_still_checked(faulty, detector):
    generator = np.random.default_rng(0)
    frame = faulty.assign(
        hours=generator.normal(20, 2, len(faulty)).round(1),
        shop=generator.choice(["north", "south", "east"], len(faulty)),
    )
    frame.loc[7, "hours"], frame.loc[9, "hours"] = 2000, np.nan
    result = oa.analyze(frame, detector, roles=MEANING, group="shop", rules="text != 'spam'")
    assert {7, STRANGER} <= set(result.findings.row)
    assert result.explain(STRANGER).index[0] == "text"


def test_a_saved_model_scores_each_new_row_on_its_own(result, faulty, tmp_path):
    result.save(tmp_path / "tickets.model")
    model = oa.load_model(tmp_path / "tickets.model")
    assert model.holds_rows
    np.testing.assert_array_equal(model.apply(faulty).scores, result.scores)
    new = pd.DataFrame(
        [
            ("I cannot sign in with my password", "login"),
            ("I cannot sign in to my account with my new password", "billing"),
            ("Mozart wrote his last symphony in Vienna", "login"),
            (None, "login"),
        ],
        columns=faulty.columns,
    )
    applied = model.apply(new)
    assert applied.flags.tolist() == [False, True, True, False]
    assert applied.reasons[1].expected == "login"
    assert [model.apply(new[at : at + 1]).scores[0] for at in range(4)] == applied.scores.tolist()


def test_every_detector_ranks_the_stranger_high(faulty):
    frame = faulty[["text"]][: STRANGER + 1]
    ranks = {key: oa.analyze(frame, key).ranks[STRANGER] for key in BUILT_IN}
    # A clustering may give a lone row a cluster of its own.
    assert np.median(list(ranks.values())) == 1, ranks
    assert all(ranks[key] <= 3 for key in ("knn", "lof", "mcd", "pca", "ocsvm", "kde")), ranks


def test_compare_and_marks_work(faulty, result):
    frame = faulty[["text"]].assign(known=faulty.index == STRANGER)
    assert oa.compare(frame, ["auto", "lof"], label="known").hits.tolist() == [1, 1]
    refined = result.refine({STRANGER: False, 5: True})
    assert (refined.ranks[5], refined.ranks[STRANGER]) == (1, len(faulty))
