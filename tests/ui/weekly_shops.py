"""Eight shops' daily sales, with a spike, an outage and a missing week."""

import numpy as np
import pandas as pd

DAYS = 200
SPIKE, OUTAGE, MISSING = (2, 50), (5, 100), (7, 150)  # a shop and a day


def row_of(shop, day):
    return shop * DAYS + day


def weekly_shops():
    shop, day = np.divmod(np.arange(8 * DAYS), DAYS)
    noise = np.random.default_rng(0).uniform(0.93, 1.07, len(day))
    sales = (100 * (shop + 1) * np.where(day % 7 == 5, 1.5, 1) * noise).round(2)
    sales[row_of(*SPIKE)] *= 3
    sales[row_of(*OUTAGE) :][:3] = 0
    days = pd.Timestamp("2023-01-02") + pd.to_timedelta(day, "D")
    table = pd.DataFrame({"shop": [f"s{each}" for each in shop], "day": days, "sales": sales})
    return table.drop(row_of(*MISSING) + np.arange(7)).reset_index(drop=True)
