import numpy as np
import pytest
from scipy.stats import siegelslopes

from outlier_app.prepare.pooling import Estimates, spread_trend


def test_the_trend_of_spreads_is_siegels_slope():
    random = np.random.default_rng(0)
    levels = random.lognormal(3, 1, 20)
    spreads = levels**0.6 * random.lognormal(0, 0.2, 20)
    slope = siegelslopes(np.log(spreads), np.log(levels))[0]
    trend = spread_trend(Estimates(np.full(20, 30.0), levels, spreads), 0.0)
    assert 0 < slope < 1 and trend == pytest.approx(slope * np.log(levels))
