"""Reasons quote a time as it was written."""

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa


def visits(odd, spelling, zone="+09:00"):
    """One visit each morning, Monday to Friday, and an odd one at position 30."""
    generator = np.random.default_rng(0)
    days = pd.bdate_range("2024-01-01 08:00", periods=200, normalize=False)
    times = (days + pd.to_timedelta(generator.integers(0, 50, 200), "min")).strftime(spelling)
    cells = [f"{time}{zone}" for time in times]
    cells[30] = odd
    return pd.DataFrame({"visit": cells, "amount": generator.normal(50, 5, 200).round(2)})


@pytest.mark.parametrize("detector", ["auto", "knn"])
@pytest.mark.parametrize("odd", ["9999-12-31", "9999-12-31 23:59:59", "0001-01-01"])
def test_the_ends_of_the_calendar(detector, odd):
    result = oa.analyze(visits(odd, "%Y-%m-%d", ""), detector, top=1)
    assert result.to_frame()["outlier_reason"][30].startswith(f"visit is {odd}")


@pytest.mark.parametrize("detector", ["auto", "knn"])
@pytest.mark.parametrize("typed", [False, True])
def test_a_time_keeps_its_zone(detector, typed):
    frame = visits("2042-02-12 02:30:00+09:00", "%Y-%m-%d %H:%M:%S")
    frame = frame.assign(visit=pd.to_datetime(frame["visit"])) if typed else frame
    reason = oa.analyze(frame, detector, top=1).to_frame()["outlier_reason"][30]
    assert reason.startswith("visit is 2042-02-12 02:30:00+09:00")
    # In UTC, the first visit is on the last day of 2023.
    assert "2023" not in reason and "2042-02-11" not in reason


def test_what_a_time_is_compared_with_is_in_its_zone():
    frame = visits("2024-03-01 08:10:00-05:00", "2024-03-01 %H:%M:%S", "-05:00")
    model = oa.Model.of(oa.analyze(frame, "knn"))
    late = frame[:1].assign(visit="2054-03-01 23:10:00-05:00")
    reason = model.apply(late).to_frame()["outlier_reason"][0]
    assert reason.startswith("visit is 2054-03-01 23:10:00-05:00; ")
    assert "2024-03-01 08:" in reason and "13:" not in reason


def test_a_rare_day_is_not_named_by_its_utc_weekday():
    frame = visits("2024-02-11 08:10:00+09:00", "%Y-%m-%d %H:%M:%S")  # a Sunday
    reason = oa.analyze(frame, "knn", top=3).to_frame()["outlier_reason"][30]
    assert reason == "visit is 2024-02-11 08:10:00+09:00, a time of the week that few rows have"
