"""Ledgers: bursts, unusual hours, and amounts split under a limit."""

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.model import Model

from .grouped_tables import vendors, with_rows
from .tables import flagged

SPLIT = [4950, 4890.5, 4800]


def after(start, minutes):
    return pd.Timestamp(start) + pd.to_timedelta(minutes, "min")


def with_burst(table, day, vendor="vendor-5"):
    amounts = vendors().query("vendor == 'vendor-5'")["amount"].head(14).to_numpy() + 0.37
    return with_rows(table, vendor, after(f"{day} 10:00", np.arange(14) * 3), amounts)


def with_split(table, day):
    return with_rows(table, "vendor-4", after(day, [540, 700, 930]), SPLIT)


def sole_incident(result, rows):
    assert flagged(result) == rows
    assert len(result.incidents) == 1
    assert result.findings.dropna(subset="row")["sentence"].nunique() == 1
    return result.incidents.iloc[0]


@pytest.fixture(scope="module")
def model():
    return Model.from_bytes(Model.of(oa.analyze(vendors())).to_bytes())


@pytest.mark.parametrize(
    "habits",
    [
        (),
        ("bell",),
        ("rush", "batches"),
        ("dates", "rush", "batches"),
        ("prices",),
        ("lines", "dates"),
    ],
)
def test_a_clean_ledger_is_quiet(habits):
    result = oa.analyze(vendors(habits=habits))
    assert result.flags.mean() <= 0.002, result.findings["sentence"].tolist()
    assert "Rows were judged within their vendor and as events in time, by posted." in result.notes


@pytest.mark.parametrize("habits", [(), ("rush", "batches")])
def test_a_burst_of_one_vendor_is_one_incident(habits):
    table, rows = with_burst(vendors(habits=habits), "2024-06-12")
    incident = sole_incident(oa.analyze(table), rows)

    assert (incident.kind, incident.group, incident.value) == ("burst", "vendor-5", 14)
    assert [incident.start, incident.end] == list(after("2024-06-12 10:00", [0, 39]))
    assert incident.expected < 1
    assert incident.sentence.startswith('a burst of 14 rows of vendor "vendor-5" within 39 minutes')


def test_a_burst_over_two_days_in_a_ledger_without_hours():
    table = vendors(habits=("dates",))
    amounts = table.loc[table.vendor == "vendor-20", "amount"].head(16).to_numpy() + 0.37
    table, rows = with_rows(table, "vendor-20", ["2024-06-12", "2024-06-13"] * 8, amounts)
    incident = sole_incident(oa.analyze(table), rows)
    assert incident.end - incident.start == pd.Timedelta(days=1)


@pytest.mark.parametrize("settings", [{}, {"group": "vendor", "time": "posted"}])
def test_amounts_just_under_a_limit_on_one_day_are_one_incident(settings):
    table, rows = with_split(vendors(habits=("prices",)), "2024-03-05")
    incident = sole_incident(oa.analyze(table, **settings), rows)

    assert (incident.kind, incident.column) == ("just under a limit", "amount")
    assert incident.sentence == (
        '3 rows of vendor "vendor-4" on 2024-03-05 have amount just under 5,000, and 14,640.5 '
        "together: 4,950, 4,890.5 and 4,800"
    )


def test_the_same_amounts_on_different_days_or_under_no_round_limit_are_not_linked():
    table = with_rows(vendors(), "vendor-4", after("2024-03-05", [600, 2000, 3500]), SPLIT)[0]
    table = with_rows(table, "vendor-6", after("2024-03-05", [540, 700, 930]), [4150, 4190, 4120])[
        0
    ]
    assert oa.analyze(table).incidents.empty


def test_a_vendor_that_splits_twice_is_found_twice():
    table = with_split(with_split(vendors(), "2024-03-05")[0], "2024-09-10")[0]
    assert oa.analyze(table).incidents["kind"].tolist() == ["just under a limit"] * 2


def test_an_hour_that_is_unusual_for_the_table():
    table, rows = with_rows(vendors(), "vendor-30", ["2024-08-07 03:12"], [np.nan])
    incident = sole_incident(oa.analyze(table), rows)
    assert incident.sentence.startswith(
        "posted is 2024-08-07 03:12, an unusual hour: most rows are"
    )


def test_an_hour_that_is_unusual_for_one_vendor_only():
    table = vendors()
    table.loc[table.vendor == "vendor-1", "posted"] += pd.Timedelta(hours=12)  # 20:00 to 06:00
    table, rows = with_rows(table, "vendor-1", ["2024-08-07 13:00"], [np.nan])
    incident = sole_incident(oa.analyze(table), rows)
    assert 'most rows of vendor "vendor-1" are from 20:00 to 0' in incident.sentence


def test_dates_without_a_time_among_others_are_not_at_midnight():
    table = vendors()
    table.loc[[5, 900, 2000], "posted"] = table["posted"].dt.normalize()
    assert oa.analyze(table).flags.sum() == 0


def test_a_running_balance_makes_no_series_of_a_ledger():
    table, rows = with_split(vendors(), "2024-03-05")
    table["balance"] = table.sort_values("posted")["amount"].cumsum().round(2)
    assert oa.analyze(table).incident_records[0].rows.tolist() == rows


def test_time_can_be_turned_off():
    assert oa.analyze(with_burst(vendors(), "2024-06-12")[0], time=None).flags.sum() == 0


def test_a_saved_model_finds_all_three_from_what_it_learnt(model):
    table = vendors(seed=1, start="2025-01-06").head(250)
    table, burst = with_burst(table, "2025-01-15")
    table, split = with_split(table, "2025-01-21")
    table, night = with_rows(table, "vendor-2", ["2025-01-23 02:30"], [np.nan])

    result = model.apply(table)

    assert flagged(result) == burst + split + night
    assert sorted(result.incidents["kind"]) == ["burst", "just under a limit", "unusual hour"]
    for rows in (burst, split, night):  # no other row has a say, least of all a later one
        assert model.apply(table.iloc[rows]).flags.all()
    early = table[table["posted"] < "2025-01-22"]
    assert (model.apply(early).scores == result.scores[early.index]).all()


def test_a_new_vendor_is_no_finding_unless_it_bursts(model):
    table = vendors(seed=1, start="2025-01-06").head(500).replace({"vendor-1": "Newcomer"})
    assert model.apply(table).flags.sum() == 0
    table, rows = with_burst(table, "2025-01-15", "Stranger")
    assert sole_incident(model.apply(table), rows).group == "Stranger"


def test_a_model_of_a_random_sample_takes_no_batch_for_a_burst():
    table = vendors(6000, habits=("dates", "batches"))
    result = Model.of(oa.analyze(table.sample(400, random_state=0))).apply(table)
    assert "burst" not in result.incidents["kind"].tolist()


@pytest.mark.parametrize("gaps", ["posted", "vendor", "amount"])
def test_new_rows_with_an_empty_column(model, gaps):
    table = vendors(seed=1, start="2025-01-06").head(60)
    assert model.apply(table.assign(**{gaps: table[gaps].shift(60)})).flags.sum() == 0


def test_a_vendors_rarer_list_prices_are_no_findings():
    table, random = vendors(4000, 50, seed=1), np.random.default_rng(1)
    codes = table["vendor"].str.removeprefix("vendor-").astype(int)
    prices = np.array([4.99, 9.99, 14.99, 19.99, 49.99, 99.99, 199, 499, 999])
    listed = prices[(codes + random.choice(3, len(table), p=[0.9, 0.08, 0.02])) % len(prices)]
    table["amount"] = table["amount"].mask(codes % 3 == 0, listed)
    assert oa.analyze(table).findings.empty
