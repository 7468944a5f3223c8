import numpy as np
import pandas as pd

import outlier_app as oa


def ledger(rows, start=0, wrong=()):
    """Ten entries a day. In the `wrong` rows, counted from `start`, the amount is tenfold."""
    random, numbers = np.random.default_rng(start), np.arange(start, start + rows)
    frame = pd.DataFrame(
        {
            "entry": [f"{number:05}" for number in numbers],
            "posted": pd.Timestamp("2025-01-01") + pd.to_timedelta(numbers // 10, "D"),
            "region": random.choice(["north", "south", "east", "west"], rows),
            "amount": random.uniform(1200, 1800, rows).round(2),
            "weight": random.uniform(20, 40, rows).round(1),
        }
    )
    frame.loc[list(wrong), "amount"] = (frame["amount"] * 10).round(2)
    return frame


def shuffled(*frames, seed=0):
    return pd.concat(frames).sample(frac=1, random_state=seed, ignore_index=True)


def quickly(data, review="r", **more):
    """Flags by a rule alone, so that a test knows what is flagged."""
    return oa.analyze(
        data, "pca", review=review, rules="amount < 5000", top=_too_high(data), **more
    )


def _too_high(data):
    frame = data if isinstance(data, pd.DataFrame) else oa.read_table(data)
    return int((pd.to_numeric(frame["amount"], errors="coerce") >= 5000).sum())


def statuses(result, by="entry"):
    frame = result.to_frame()
    return frame[frame["outlier_status"] != ""].set_index(by)["outlier_status"].to_dict()
