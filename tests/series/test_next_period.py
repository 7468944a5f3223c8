import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from benchmarks.generated_series import CLEAN, FAULTS, Shops, clean_series
from outlier_app.model import Model
from tests.series.series_tables import assert_only_planted, noise, series

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SHOPS = Shops(20, 400, closed_sundays=0.2)
TRAINING_STEPS = 310
LATER_FAULTS = (*FAULTS[:3], *FAULTS[4:7])


def saved(table):
    return Model.from_bytes(Model.of(oa.analyze(table)).to_bytes())


def next_quarter(faults):
    table, planted = SHOPS.table(3, faults, after=TRAINING_STEPS)
    return table[table.day >= SHOPS.times[TRAINING_STEPS]], planted


@pytest.fixture(scope="module")
def model():
    table = SHOPS.table(3, ())[0]
    return saved(table[table.day < SHOPS.times[TRAINING_STEPS]])


def test_a_clean_next_quarter_is_quiet(model):
    assert not model.apply(next_quarter(())[0]).flags.any()


@pytest.mark.parametrize("recipe", CLEAN)
def test_a_clean_series_goes_on_quietly(recipe):
    table = clean_series(recipe, 455, seed=1)
    assert not saved(table[:365]).apply(table[365:]).flags.any()


def test_each_fault_of_the_next_quarter_is_one_incident(model):
    table, planted = next_quarter(LATER_FAULTS)
    assert_only_planted(model.apply(table).incidents, planted, pd.Timedelta(days=1))


def test_later_rows_never_change_a_score(model):
    table, planted = next_quarter(LATER_FAULTS)
    scores = model.apply(table).scores
    for each in planted:
        for last in (each.start, each.end + pd.Timedelta(days=1)):
            earlier = (table.day <= last).to_numpy()
            assert np.array_equal(model.apply(table[earlier]).scores, scores[earlier])


def test_outside_runs_a_row_scores_the_same_in_any_chunk(model):
    table, _ = next_quarter([FAULTS[0], FAULTS[4]])
    table = table.sort_values("day")
    chunks = [model.apply(table[at : at + 400]).scores for at in range(0, len(table), 400)]
    assert np.array_equal(np.concatenate(chunks), model.apply(table).scores)


def test_a_stuck_run_is_flagged_once_it_is_too_long():
    table = series(noise(330))
    table.loc[310:319, "value"] = 100.5
    result = saved(table[:300]).apply(table[300:])
    flagged = 300 + np.flatnonzero(result.flags)
    assert 312 <= flagged[0] <= 315 and flagged.tolist() == list(range(flagged[0], 320))
    assert result.incidents[["kind", "start"]].to_numpy().tolist() == [["stuck", table.time[310]]]


@pytest.mark.parametrize("shop", ["s0", "s9"])  # the first is closed on Sundays
def test_a_new_group_borrows_the_rhythm_and_noise(model, shop):
    table = next_quarter(())[0].query("shop == @shop").sort_values("day").assign(shop="new")
    table.iloc[40, 2] *= 4
    assert np.flatnonzero(model.apply(table).flags).tolist() == [40]


def test_the_model_holds_no_training_value():
    table = Shops(20, 100, ragged=True).table(0)[0]
    table["sales"] -= 5000 + noise(len(table), 0, 1) / 7  # below zero, values keep their scale
    with zipfile.ZipFile(io.BytesIO(Model.of(oa.analyze(table)).to_bytes())) as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    assert not any(value.tobytes() in stored for value in table.sales.to_numpy())


def test_a_mistyped_year_or_group_is_one_finding(model):
    table = next_quarter(())[0].sort_values("day", ignore_index=True)
    meant = table.day[200]
    table.loc[200, "day"] = meant.replace(year=meant.year + 100)
    table.loc[600, "shop"] = table.shop[600].replace("o", "0")
    found = model.apply(table).findings.set_index("row")
    assert found.loc[200, ["kind", "expected"]].tolist() == ["stray time", meant]
    assert set(found.index) <= {200, 600}
