"""The files of tests/reference, and the comparison that goes with them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[1] / "reference"
CHECKS = json.loads((FOLDER / "params.json").read_text())
FITS = json.loads((FOLDER / "centres.json").read_text())


def table(name):
    return pd.read_csv(FOLDER / "inputs" / f"{name}.csv").to_numpy(float)


def expected_scores(name, key):
    return pd.read_csv(FOLDER / "scores" / f"{name}.csv")[key].to_numpy()


def assert_matches(scores, expected, tolerance):
    np.testing.assert_allclose(
        scores, expected, rtol=tolerance, atol=tolerance * np.abs(expected).mean()
    )
