"""A wide table of orders, with one fault of each sort that has its own picture."""

import numpy as np
import pandas as pd

COUNTRIES = {"Leeds": "UK", "York": "UK", "Paris": "France", "Lyon": "France", "Bonn": "Germany"}
TOTAL, COUNTRY, SHIPPED, AGE, PRICE, REPEAT, TWIN = 3, 10, 30, 40, 90, 60, 5  # rows
ZEROS = list(range(100, 107))
COMMENT = "<b>Late</b>, and " + "the parcel was wet, " * 30 + "so it went back."


def faulty_orders(rows=800):
    random = np.random.default_rng(0)
    ordered = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 360, rows), "D")
    frame = pd.DataFrame({"ordered": ordered})
    frame["shipped"] = frame.ordered + pd.to_timedelta(random.integers(0, 9, rows), "D")
    frame["city"] = random.choice(list(COUNTRIES), rows)
    frame["country"] = frame.city.map(COUNTRIES)
    frame["comment"] = [f"Parcel {row} came on time and was well packed" for row in range(rows)]
    frame["customer_age"] = random.integers(18, 80, rows)
    frame["units"] = random.integers(1, 30, rows)
    frame["price"] = random.uniform(5, 50, rows).round(2)
    frame["weight"] = (frame.units * random.normal(2, 0.04, rows) + 5).round(1)
    frame.loc[TOTAL, ["units", "price", "weight"]] = 10, 12.5, 25
    frame["total"] = (frame.units * frame.price).round(2)

    frame.loc[TOTAL, ["total", "comment"]] = 1250, COMMENT
    frame.loc[COUNTRY, ["city", "country"]] = "Lyon", "UK"
    frame.loc[SHIPPED, "shipped"] = frame.ordered[SHIPPED] - pd.Timedelta(days=20)
    frame.loc[AGE, "customer_age"] = -999
    frame.loc[ZEROS, "weight"] = 0
    frame.loc[200:211, "city"] = None
    frame.loc[REPEAT] = frame.loc[TWIN]
    frame["price"] = frame.price.astype(str)
    frame.loc[PRICE, "price"] = "2O.5"
    return frame
