import numpy as np
import pandas as pd
import pytest

from outlier_app.prepare.fitting import prepare
from outlier_app.read.sources import load_table
from outlier_app.settings import Settings


@pytest.mark.parametrize("shuffled", [False, True])
def test_many_short_series_may_be_named_by_fractions(shuffled):
    random = np.random.default_rng(0)
    station, day = np.divmod(np.arange(1_500 * 14), 14)
    frame = pd.DataFrame(
        {
            "day": np.datetime64("2024-03-01") + day,
            "latitude": 40.005 + station / 100,
            "rain": random.gamma(4, size=len(day)).round(2),
        }
    )
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    shape = prepare(load_table(frame), Settings()).preparation.shape
    assert (shape.time, shape.group, shape.measures) == ("day", "latitude", ("rain",))
