"""A small model, and parts for it to score."""

from functools import cache, partial

import numpy as np
import pandas as pd

from outlier_app.batch.parts import find_parts
from outlier_app.model import Model
from outlier_app.result import run
from outlier_app.settings import ReadOptions, Settings


def rows(count, start=0):
    generator = np.random.default_rng(start)
    return pd.DataFrame(
        {
            "id": np.arange(start, start + count),
            "region": generator.choice(["north", "south"], count),
            "x": generator.normal(size=count).round(4),
            "y": generator.normal(size=count).round(4),
        }
    )


@cache
def model(seed=0):
    settings = Settings(detector="iforest", params={"n_trees": 20}, top="2%", seed=seed)
    return Model.of(run(rows(500, start=10**6), settings))


def checked_invoices(path):
    """Writes a table with a repeated key, a typo and a missing-value code, and analyses it."""
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "invoice": [f"INV-{row:04}" for row in range(300)],
            "amount": generator.normal(70, 8, 300).round(2).astype(str),
            "days": generator.normal(30, 5, 300).round(1),
        }
    )
    frame.loc[250, "invoice"] = "INV-0240"
    frame.loc[130, "amount"] = "7O.5"
    frame.loc[::20, "days"] = -999
    frame.to_csv(path, index=False)
    return run(path, Settings())


def saved(result):
    return Model.from_bytes(Model.of(result).to_bytes())


def write_parts(folder, sizes, suffix=".csv"):
    """Returns all their rows, whose ids count from 0."""
    folder.mkdir(parents=True, exist_ok=True)
    frames = [rows(size, sum(sizes[:number])) for number, size in enumerate(sizes)]
    for number, frame in enumerate(frames):
        write = frame.to_csv if suffix == ".csv" else frame.to_parquet
        write(folder / f"part-{number:02}{suffix}", index=False)
    return pd.concat(frames, ignore_index=True)


def parts(*sources):
    return find_parts(map(str, sources), ReadOptions())


def read(*paths):
    read_excel = partial(pd.read_excel, engine="openpyxl")
    readers = {".csv": pd.read_csv, ".parquet": pd.read_parquet, ".xlsx": read_excel}
    return pd.concat([readers[path.suffix](path) for path in sorted(paths)], ignore_index=True)


def assert_scored(written, frame):
    """Every row once and in order, with the scores and flags that it gets in memory."""
    expected = model().apply(frame)
    assert written["id"].tolist() == frame["id"].tolist()
    np.testing.assert_allclose(written["outlier_score"], expected.scores, rtol=1e-14)
    assert np.array_equal(written["outlier_flag"], expected.flags)
