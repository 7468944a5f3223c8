"""Files such as people save, read as an analyst would: clean, and with one cell spoilt."""

import numpy as np
import pandas as pd
import pytest

import outlier_app as oa
from tests.checks.tables import first_finding, with_cell

pytestmark = pytest.mark.filterwarnings("error")


def orders(random, rows):
    prices = {"Desk": 249, "Chair": 89.99, "Lamp": 24.5, "Cable": 4.99, "Laptop": 1199}
    products = pd.Series(random.choice(list(prices), rows, p=[0.1, 0.2, 0.28, 0.4, 0.02]))
    units = random.choice([1, 2, 3, 5, 10, 50], rows, p=[0.5, 0.25, 0.1, 0.08, 0.06, 0.01])
    discounts = random.choice([0, 0.05, 0.1, 0.2], rows, p=[0.75, 0.1, 0.1, 0.05])
    amounts = products.map(prices) * units
    return {
        "Order ID": 100_000 + np.arange(rows),
        "Product": products,
        "Qty": units,
        "Unit Price": products.map(prices),
        "Discount": discounts,
        "Total": (amounts * (1 - discounts)).round(2),
        "Shipping": np.where(amounts > 50, 0, 5.99),
    }


def sensor(random, rows):
    times = pd.date_range("2024-03-01", periods=rows, freq="10min")
    celsius = 15 + 6 * np.sin(np.arange(rows) * np.pi / 72) + random.normal(0, 0.08, rows).cumsum()
    return {
        "timestamp": times,
        "celsius": celsius.round(1),
        "fahrenheit": (1.8 * celsius + 32).round(1),
        "humidity": (110 - 2.5 * celsius + random.normal(0, 4, rows)).clip(0, 100).round(),
        "kwh": (5000 + random.exponential(0.2, rows).cumsum()).round(2),
    }


def survey(random, rows):
    moods, children = random.normal(3.7, 0.8, rows), random.poisson(0.8, rows)
    answers = random.normal(moods, 0.7, (6, rows)).round().clip(1, 5).astype(int)
    return {
        "seconds": random.lognormal(5.7, 0.6, rows).round(),
        "income": random.choice(["<25k", "25-50k", "50-100k", ">100k"], rows),
        "children": children,
        "household": children + random.choice([1, 2], rows),
        **{f"q{at}": each for at, each in enumerate(answers, 1)},
    }


def payments(random, rows):
    rates = {"USD": 1, "EUR": 0.9, "JPY": 150}
    currencies = pd.Series(random.choice(list(rates), rows, p=[0.8, 0.15, 0.05]))
    amounts = random.lognormal(4, 0.6, rows) * currencies.map(rates)
    return {"currency": currencies, "amount": amounts.round(2)}


def requests(random, rows):
    statuses = random.choice([200, 304, 404], rows, p=[0.87, 0.08, 0.05])
    sizes = np.select([statuses == 200, statuses == 404], [random.lognormal(9, 1.3, rows), 512])
    return {
        "client": [f"10.0.{a}.{b}" for a, b in random.integers(256, size=(rows, 2))],
        "status": statuses,
        "bytes": sizes.astype(int),
        "ms": random.lognormal(4, 0.9, rows).round(),
    }


def table_of(recipe, rows=1000):
    return pd.DataFrame(recipe(np.random.default_rng(0), rows))


def analyze_as_file(table, folder):
    table.to_csv(folder / "table.csv", index=False)
    return oa.analyze(folder / "table.csv")


@pytest.mark.parametrize("rows", [150, 1000, 4000])
@pytest.mark.parametrize("recipe", [orders, sensor, survey, payments, requests])
def test_a_clean_file_of_an_everyday_kind_has_hardly_a_flag(recipe, rows, tmp_path):
    result = analyze_as_file(table_of(recipe, rows), tmp_path)
    assert result.flags.sum() <= max(2, 0.002 * rows), result.findings["sentence"].tolist()[:5]


@pytest.mark.parametrize(
    ("recipe", "column", "value"),
    [
        (orders, "Qty", 500),
        (orders, "Qty", 1.5),
        (orders, "Discount", 10),
        (orders, "Total", "#REF!"),
        (sensor, "celsius", 85),
        (sensor, "humidity", 104),
        (sensor, "kwh", 5003),
        (survey, "q1", 6),
        (survey, "children", 12),
    ],
)
def test_the_spoilt_cell_is_the_one_named(recipe, column, value, tmp_path):
    result = analyze_as_file(with_cell(table_of(recipe), column, value), tmp_path)
    assert first_finding(result)["column"] == column
