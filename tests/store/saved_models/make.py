"""Save small models in the current format, with their scores: the default detector's on a table
and on series, and that of any detector that has none yet.

    python -m tests.store.saved_models.make

Run it for a new detector or a new format. It leaves existing models alone: they stand for the files
that users already have.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from outlier_app import detectors
from outlier_app.model import Model
from outlier_app.result import run
from outlier_app.settings import Settings
from outlier_app.store.archive import FORMAT_VERSION

FOLDER = Path(__file__).parent
BUILT_IN = list(filter(detectors.built_in, detectors.keys()))
_SMALL = {"n_trees": 10, "n_subspaces": 3, "n_estimators": 10, "n_init": 1}


def claims(rows, seed):
    """Every kind of column, with a gap."""
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "claim_id": [f"C{seed}-{row:04}" for row in range(rows)],
            "date": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(generator.integers(365, size=rows), "D"),
            "region": generator.choice(["north", "south", "east"], rows),
            "amount": generator.lognormal(7, 0.4, rows).round(2),
            "days": generator.normal(30, 5, rows).round(3),
            "rate": 0.2,
        }
    )
    frame.loc[rows // 2, "days"] = np.nan
    return frame


def new_claims():
    """Ordinary rows, then two of the training rows, an unseen region and a far-out amount."""
    frame = pd.concat([claims(8, seed=1), claims(60, seed=0)[:2], claims(2, seed=2)])
    frame = frame.reset_index(drop=True)
    frame.loc[10, "region"] = "overseas"
    frame.loc[11, "amount"] = 1e15
    return frame


def sales():
    """Ten weeks of two shops, of which one is closed on Sundays."""
    days = pd.date_range("2024-01-01", periods=70).repeat(2)
    frame = pd.DataFrame({"day": days, "shop": ["north", "south"] * 70})
    levels = np.tile([200, 900], 70) * np.where(days.day_of_week == 5, 1.5, 1)
    frame["sales"] = (levels * np.random.default_rng(0).lognormal(0, 0.05, 140)).round(2)
    frame.loc[(days.day_of_week == 6) & (frame.shop == "north"), "sales"] = 0
    return frame


def new_sales():
    """The two weeks after `sales()[:112]`, with an outage, a stuck run, a gap and a new shop."""
    frame = sales()[112:].reset_index(drop=True)
    frame.loc[2, "sales"], frame.loc[15:23:2, "sales"], frame.loc[27, "shop"] = 0, 905.5, "west"
    return frame.drop(index=[6, 8])


def save_series_model(folder):
    folder.mkdir()
    new_sales().to_csv(rows := folder / "new_rows.csv", index=False)
    model = Model.of(run(sales()[:112], Settings()))
    model.save(folder / "auto.model")
    (folder / "expected.json").write_text(
        json.dumps({"auto": model.apply(rows).scores.tolist()}) + "\n"
    )


def small_result(key):
    own = detectors.get(key).parameters()
    params = {name: value for name, value in _SMALL.items() if name in own}
    return run(claims(60, seed=0), Settings(detector=key, params=params, top=6, log=("amount",)))


def main():
    folder = FOLDER / f"format-{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    if not (folder / "series").exists():
        save_series_model(folder / "series")
    rows, scores = folder / "new_rows.csv", folder / "expected.json"
    if not rows.exists():
        new_claims().to_csv(rows, index=False)
    expected = json.loads(scores.read_text()) if scores.exists() else {}
    for key in BUILT_IN:
        if key not in expected and (key == "auto" or not any(FOLDER.glob(f"*/{key}.model"))):
            model = Model.of(small_result(key))
            model.save(folder / f"{key}.model")
            expected[key] = model.apply(rows).scores.tolist()
    lines = [f"  {json.dumps(key)}: {json.dumps(expected[key])}" for key in sorted(expected)]
    scores.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
