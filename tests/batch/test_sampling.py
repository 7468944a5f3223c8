from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from outlier_app.batch import parts as parts_module
from outlier_app.batch.sampling import draw_sample, fit_on_sample
from outlier_app.model import Model
from outlier_app.read.reading import read_chunks
from outlier_app.result import run
from outlier_app.settings import Settings
from tests.batch.helpers import parts, rows, write_parts

SETTINGS = Settings(detector="iforest", params={"n_trees": 20}, top=40)


def test_the_sample_is_uniform_over_unequal_parts_and_their_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(parts_module, "read_chunks", partial(read_chunks, rows=1000))
    write_parts(tmp_path, [300, 7000, 0, 2700], ".parquet")
    first, again, other = (draw_sample(parts(tmp_path), 2000, seed, map) for seed in (0, 0, 1))
    ids = first.frame["id"]
    assert (ids.nunique(), first.out_of) == (2000, 10_000)
    assert stats.chisquare(np.bincount(ids // 100, minlength=100)).pvalue > 0.01
    assert ids.equals(again.frame["id"])
    assert not ids.equals(other.frame["id"])


def test_a_sample_of_everything_is_the_plain_fit(tmp_path):
    frame = write_parts(tmp_path, [0, 100, 200])
    result = fit_on_sample(parts(tmp_path), 1000, SETTINGS, map)
    assert np.array_equal(result.scores, run(frame, SETTINGS).scores)


def test_a_count_to_flag_is_of_the_whole(tmp_path):
    frame = write_parts(tmp_path, [2000, 2000])
    result = fit_on_sample(parts(tmp_path), 1000, SETTINGS, map)
    assert result.flags.sum() == 10
    assert Model.of(result).apply(frame).flags.sum() == pytest.approx(40, abs=25)


def test_a_row_counter_is_not_scored_although_the_sample_has_gaps(tmp_path):
    rows(2000).rename(columns={"id": "n"}).to_csv(tmp_path / "a.csv", index=False)
    result = fit_on_sample(parts(tmp_path), 100, SETTINGS, map)
    assert result.preparation.scored == ["region", "x", "y"]


def test_parts_that_type_a_column_differently(tmp_path):
    frame = rows(300)
    frame[:3].assign(x="?").to_csv(tmp_path / "a.csv", index=False)
    frame[3:].to_parquet(tmp_path / "b.parquet")
    result = fit_on_sample(parts(tmp_path), 300, SETTINGS, map)
    assert result.table.frame["x"][3:].tolist() == frame["x"][3:].tolist()
    assert {each.name: each.role for each in result.preparation.columns}["x"] == "number"


@pytest.mark.parametrize("ordered", [True, False], ids=["lines of one order", "by chance"])
def test_repeats_that_a_sample_is_too_small_to_show_are_not_flagged(tmp_path, ordered):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(5, [0.5, 1, 1], (60_000, 3)).round(2)).add_prefix("c")
    if ordered:
        frame["order_id"] = np.repeat([generator.bytes(8).hex() for _ in range(20_000)], 3)
    frame.to_csv(tmp_path / "in.csv", index=False)
    fitted = fit_on_sample(parts(tmp_path / "in.csv"), 1000, Settings(), map)
    kinds = Model.of(fitted).apply(frame).findings["kind"]
    assert kinds.str.startswith("repeated").sum() == 0


@pytest.mark.parametrize("size", [300, 1000, 2000])
def test_subtotals_are_not_fitted_as_data(tmp_path, size):
    amounts = np.random.default_rng(0).normal(100, 10, (100, 10)).round(2)
    amounts[50, 5] = 990
    frame = pd.DataFrame(
        {
            "line": np.tile([*["sale"] * 10, "Subtotal"], 100),
            "amount": np.column_stack([amounts, amounts.sum(axis=1).round(2)]).ravel(),
        }
    )
    frame.to_csv(tmp_path / "in.csv", index=False)
    fitted = fit_on_sample(parts(tmp_path / "in.csv"), size, Settings(), map)
    assert np.flatnonzero(Model.of(fitted).apply(frame).flags).tolist() == [555]
