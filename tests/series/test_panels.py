import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from benchmarks.generated_series import FAULTS, Shops
from outlier_app.cli import run
from tests.series.series_tables import assert_only_planted, spans

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
DAY = pd.Timedelta(days=1)
PANELS = {
    "daily": Shops(20, 365),
    "counts": Shops(20, 365, noise=0),
    "short and noisy": Shops(10, 120, noise=0.12),
    "closed on Sundays": Shops(20, 200, closed_sundays=0.5),
    "growing": Shops(20, 400, growth=1, season=0.4),
    "hourly": Shops(10, 672, "h"),
    "weekly": Shops(20, 156, "W"),
    "business days": Shops(15, 260, "B", noise=0.04),
    "opening and closing": Shops(20, 300, ragged=True),
}


@pytest.fixture
def clean():
    return Shops(10, 200).table(0, ())[0]


@pytest.mark.parametrize("name", PANELS)
def test_each_planted_fault_is_one_incident(name):
    shops = PANELS[name]
    table, planted = shops.table(seed=1)
    result = oa.analyze(table)
    assert (result.preparation.shape.group, result.preparation.shape.time) == ("shop", "day")
    assert_only_planted(result.incidents, planted, shops.times[1] - shops.times[0])


@pytest.mark.parametrize("name", PANELS)
def test_a_clean_panel_has_no_flags(name):
    assert not oa.analyze(PANELS[name].table(2, ())[0]).flags.any()


@pytest.mark.parametrize(("groups", "share"), [(3, 1), (12, 1), (20, 0.7)])
def test_a_holiday_is_one_incident(groups, share):
    shops = Shops(groups, 200, holiday=share)
    result = oa.analyze(shops.table(0, ())[0])
    assert spans(result) == [("dip", shops.times[-3], shops.times[-3])]
    assert result.incidents["group"].tolist() == [None]


@pytest.mark.parametrize(
    ("kind", "factor", "last", "end"),
    [
        ("outage", 0, "2023-04-05", "2023-04-05"),
        ("dip", 0.5, "2023-04-25", "2023-04-25"),
        ("missing period", np.nan, "2023-04-11", "2023-04-11"),
        ("level shift", 1.5, "2030-01-01", "2023-04-05"),
    ],
)
def test_what_hits_every_group_is_one_incident(clean, kind, factor, last, end):
    clean.loc[clean.day.between("2023-04-05", last), "sales"] *= factor
    result = oa.analyze(clean.dropna().round({"sales": 2}))
    assert spans(result) == [(kind, pd.Timestamp("2023-04-05"), pd.Timestamp(end))]


def test_a_group_that_stops_while_all_others_go_on_is_reported(clean):
    result = oa.analyze(clean[(clean.shop != "s3") | (clean.day < "2023-06-01")])
    assert spans(result) == [("missing period", pd.Timestamp("2023-06-01"), clean.day.max())]


def test_a_promotion_explains_its_rise(clean):
    clean["promotion"] = np.random.default_rng(0).choice(["no", "yes"], len(clean), p=[0.85, 0.15])
    clean["sales"] = (clean.sales * np.where(clean.promotion == "yes", 1.8, 1)).round(2)
    row = np.argmax(clean.promotion == "yes")
    clean.loc[row, "promotion"] = "no"
    assert np.flatnonzero(oa.analyze(clean).flags).tolist() == [row]


def test_an_incident_that_two_columns_show_is_told_once():
    table, planted = Shops(10, 200).table(0, FAULTS[:3])
    table["visits"] = (
        table.sales * np.random.default_rng(0).normal(0.05, 0.002, len(table))
    ).round()
    assert_only_planted(oa.analyze(table).incidents, planted, DAY)


def test_an_outage_is_worded_and_measured():
    table, (planted,) = Shops(10, 200).table(0, FAULTS[:1])
    own = table.day.between(planted.start, planted.end) & (table.shop == planted.group)
    (incident,) = oa.analyze(table).incidents.itertuples()
    assert incident.value == 0
    usual = Shops(10, 200).table(0, ())[0].sales[own].mean()
    assert incident.expected == pytest.approx(usual, rel=0.15)
    when = f"from {planted.start:%Y-%m-%d} to {planted.end:%Y-%m-%d} (3 days)"
    assert incident.sentence.startswith(f'sales for shop "{planted.group}" is 0 {when}; expect')


def test_group_and_time_can_be_named_or_turned_off():
    table, _ = Shops(10, 120).table(0)
    named = oa.analyze(table, group="shop", time="day")
    assert np.array_equal(named.scores, oa.analyze(table).scores)
    assert oa.analyze(table, time=None).incidents.empty
    assert oa.analyze(table, group=None).preparation.shape.group is None


def test_the_terminal_lists_the_incidents(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table, _ = Shops(10, 200).table(0, FAULTS[:3])
    table.to_csv("sales.csv", index=False)

    def notes(command):
        assert not run(f"{command} sales.csv -o out.csv".split())
        return capsys.readouterr().err

    listed = notes("score --group shop --time day --findings found.csv --save sales.model")
    assert "3 incidents:" in listed
    assert all(each in listed for each in oa.analyze(table).incidents.sentence)
    assert set(pd.read_csv("found.csv").kind) == {"outage", "dip"}
    assert "3 incidents:" in notes("apply sales.model")
    assert "3 incidents:" in notes("score --fit-rows 800")
    assert "incident" not in notes("score --no-time --no-group")


def test_groups_that_take_turns_miss_nothing_when_a_name_is_mistyped():
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=100)})
    table["region"] = np.resize(["northern", "southern"], 100)
    table["amount"] = np.random.default_rng(0).normal(1000, 100, 100)
    table.loc[60, "region"] = "nothern"
    result = oa.analyze(table)
    assert result.preparation.shape.measures == ("amount",)
    assert result.findings[["row", "kind"]].to_numpy().tolist() == [[60, "misspelt"]]
