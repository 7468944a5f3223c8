from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from outlier_app.cli import run


@pytest.fixture(autouse=True)
def claims(tmp_path, monkeypatch):
    """claims.csv in the working folder; its row at position 17 is far out."""
    monkeypatch.chdir(tmp_path)
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "claim_id": [f"{row:05}" for row in range(100)],
            "amount": generator.normal(1000, 100, 100).round(2),
            "days": generator.normal(30, 5, 100).round(1),
            "fraud": np.where(np.arange(100) == 17, "yes", "no"),
        }
    )
    frame.loc[17, "amount"] = 9000
    frame.to_csv("claims.csv", index=False)
    return frame


@pytest.fixture
def cli(capsys):
    """Runs a command in this process."""

    def call(command):
        status = run(command.split())
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
