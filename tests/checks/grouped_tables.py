"""Seeded tables of shops and ledgers of vendors, in which nothing is wrong."""

import numpy as np
import pandas as pd

from benchmarks.clean_tables import names

START = pd.Timestamp("2024-01-01")


def shops(rows=3000, groups=40, seed=0):
    """Shops of all sizes, with the level and the relative spread of each row's."""
    random = np.random.default_rng(seed)
    shop = names(random, "shop", groups, rows, skew=1)
    codes = np.array([int(name[5:]) for name in shop])
    levels = random.lognormal(5, 1.3, groups)[codes]
    spreads = np.geomspace(0.02, 0.4, groups)[random.permutation(groups)][codes]
    amounts = levels * random.lognormal(0, spreads)
    table = pd.DataFrame({"shop": shop, "amount": amounts.round(2)})
    return table.assign(weight=random.normal(20, 3, rows).round(2)), levels, spreads


def vendors(rows=3000, groups=40, seed=0, habits=(), start=START):
    """A year of invoices on working days, in office hours."""
    random = np.random.default_rng(seed)
    vendor = names(random, "vendor", groups, rows, skew=1.1)
    codes = np.array([int(name[7:]) for name in vendor])
    days = pd.bdate_range(start, periods=260)
    weights = 1 + 5.0 * (days.day > 27) * ("rush" in habits)
    day = random.choice(len(days), rows, p=weights / weights.sum())
    hours = random.normal(13, 2, rows) if "bell" in habits else random.uniform(8, 18, rows)
    levels = np.random.default_rng(0).lognormal(6, 1, groups)
    amounts = (levels[codes] * random.lognormal(0, 0.7, rows)).round(2)
    if "batches" in habits:  # on Fridays, or once a month at night
        weekly, monthly = codes % 5 == 1, codes % 7 == 2
        day[weekly], hours[weekly] = day[weekly] // 5 * 5 + 4, 16
        day[monthly], hours[monthly] = day[monthly] // 20 * 20 + 19, 2
    if "prices" in habits:
        priced = codes % 3 == 0
        points = np.array([9.99, 49.99, 99.99, 199, 299, 349, 499, 999, 1299, 1999, 4999])
        amounts[priced] = points[(codes + random.integers(3, size=rows))[priced] % len(points)]
    posted = days[day] + pd.to_timedelta((hours * 3600).round() * ("dates" not in habits), "s")
    table = pd.DataFrame({"posted": posted, "vendor": vendor, "amount": amounts})
    if "lines" in habits:  # several for one invoice, of about the same amount
        table = table.loc[table.index[: rows // 2].repeat(random.geometric(0.5, rows // 2))]
        table["amount"] = (table["amount"] * random.lognormal(0, 0.01, len(table))).round(2)
    table = table.sort_values("posted", ignore_index=True)
    return table.assign(invoice=[f"INV-{seed}{row:07}" for row in table.index])


def with_rows(table, vendor, posted, amounts):
    """The table with these rows at its end, and their positions."""
    added = pd.DataFrame({"posted": pd.to_datetime(posted), "vendor": vendor, "amount": amounts})
    added["invoice"] = [f"INV-9{len(table) + row:07}" for row in added.index]
    return pd.concat([table, added], ignore_index=True), list(len(table) + added.index)
