"""Seeded tables of many shapes in which nothing is wrong."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator


def names(random: Generator, stem: str, count: int, rows: int, skew: float = 0.0) -> np.ndarray:
    weights = 1 / np.arange(1, count + 1) ** skew
    return random.choice([f"{stem}-{at}" for at in range(count)], rows, p=weights / weights.sum())


def days(random: Generator, rows: int) -> pd.DatetimeIndex:
    return pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(700, size=rows), "D")


def ledger(random: Generator, rows: int) -> dict:
    products = names(random, "item", 60, rows, skew=1)
    prices = pd.Series(products).map(
        {name: round(random.lognormal(3, 1), 2) for name in np.unique(products)}
    )
    units, cities = random.geometric(0.3, rows), random.integers(25, size=rows)
    ordered = days(random, rows).sort_values()
    return {
        "invoice_no": [f"INV-{10_000 + row}" for row in range(rows)],
        "ordered": ordered,
        "shipped": ordered + pd.to_timedelta(random.poisson(3, rows), "D"),
        "city": [f"Town {at}" for at in cities],
        "state": [("Ohio", "Utah", "Maine", "Texas")[at % 4] for at in cities],
        "product": products,
        "price": prices,
        "units": units,
        "total": (prices * units).round(2),
    }


def refunds(random: Generator, rows: int) -> dict:
    kinds = random.choice(["sale", "refund", "sample"], rows, p=[0.96, 0.02, 0.02])
    net = (
        random.lognormal(4, 0.9, rows)
        * pd.Series(kinds).map({"sale": 1, "refund": -1, "sample": 0})
    ).round(2)
    tax, postage = (net * 0.2).round(2), 4.95 * (random.random(rows) < 0.04)
    return {
        "kind": kinds,
        "net": net,
        "tax": tax,
        "postage": postage,
        "gross": (net + tax + postage).round(2),
    }


def skewed(random: Generator, rows: int) -> dict:
    return {
        "lognormal": random.lognormal(5, 1.5, rows).round(2),
        "exponential": random.exponential(30, rows).round(1),
        "gamma": random.gamma(2, 100, rows).round(),
        "pareto": (1000 * (1 + random.pareto(1.5, rows))).round(),
        "returns": random.standard_t(3, rows).round(3),
    }


def counts(random: Generator, rows: int) -> dict:
    return {
        "rare": random.poisson(0.2, rows),
        "some": random.poisson(4, rows),
        "many": random.poisson(40, rows),
        "bursty": random.negative_binomial(1, 0.1, rows),
        "stars": random.choice([1, 2, 3, 4, 5], rows, p=[0.03, 0.05, 0.12, 0.3, 0.5]),
    }


def mostly_zeros(random: Generator, rows: int) -> dict:
    return {
        "claim": ((random.random(rows) < 0.06) * random.lognormal(7, 1, rows)).round(2),
        "rain": ((random.random(rows) < 0.3) * random.gamma(0.7, 8, rows)).round(1),
        "overtime": random.normal(6, 3, rows).clip(0).round(1),
        "member": (random.random(rows) < 0.03).astype(int),
        "age": random.integers(18, 80, rows),
    }


def shares(random: Generator, rows: int) -> dict:
    parts = (100 * random.dirichlet([5, 3, 1], rows)).round(1)
    return {
        "uptime": random.beta(30, 1, rows).round(4),
        "split": random.beta(0.5, 0.5, rows).round(3),
        "mark": random.normal(78, 12, rows).clip(0, 100).round(),
        **dict(zip(("sand", "silt", "clay"), parts.T, strict=True)),
    }


def staff(random: Generator, rows: int) -> dict:
    grades, ages = (
        random.choice(6, rows, p=[0.35, 0.3, 0.2, 0.1, 0.04, 0.01]),
        random.integers(21, 66, rows),
    )
    years = (random.random(rows) * (ages - 20)).astype(int)
    salaries = 30_000 * 1.45**grades * (1 + years / 80) * random.lognormal(0, 0.07, rows)
    return {
        "grade": [f"G{grade}" for grade in grades],
        "team": names(random, "team", 40, rows, skew=1.3),
        "age": ages,
        "years": years,
        "salary": salaries.round(-2),
        "starts": [
            f"{minute // 60:02}:{minute % 60:02}"
            for minute in random.normal(520, 25, rows).astype(int)
        ],
    }


def curves(random: Generator, rows: int) -> dict:
    x, size = random.uniform(0, 10, rows), random.lognormal(1, 0.5, rows)
    return {
        "x": x.round(2),
        "wave": (np.sin(x) + random.normal(0, 0.1, rows)).round(3),
        "fan": (x * random.normal(5, 1, rows)).round(2),
        "size": size.round(2),
        "mass": (size**3 * random.lognormal(0, 0.05, rows)).round(2),
    }


def clusters(random: Generator, rows: int) -> dict:
    which = random.integers(3, size=rows)
    points = random.uniform(-8, 8, (3, 4))[which] + random.normal(size=(rows, 4)) * (
        0.5 + which[:, None] / 2
    )
    return dict(zip("abcd", points.round(3).T, strict=True))


def gaps(random: Generator, rows: int) -> dict:
    values = 50 + 10 * (random.normal(size=(rows, 1)) + random.normal(0, 0.3, (rows, 6)))
    values[random.random(values.shape) < [0.002, 0.02, 0.1, 0.1, 0.3, 0.6]] = np.nan
    return dict(zip("abcdef", values.round(1).T, strict=True))


def noise(random: Generator, rows: int) -> dict:
    return {f"c{at}": random.normal(size=rows) for at in range(20)}


RECIPES: dict[str, Callable[[Generator, int], dict]] = {
    each.__name__: each
    for each in (
        ledger,
        refunds,
        skewed,
        counts,
        mostly_zeros,
        shares,
        staff,
        curves,
        clusters,
        gaps,
        noise,
    )
}


def clean_table(recipe: str, rows: int, seed: int = 0) -> pd.DataFrame:
    return pd.DataFrame(RECIPES[recipe](np.random.default_rng(seed), rows))
