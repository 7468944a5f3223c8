import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import median_abs_deviation, zscore

import outlier_app as oa
from outlier_app.columns.number import Number
from outlier_app.errors import InputError
from outlier_app.model import Model
from outlier_app.prepare.fitting import prepare
from outlier_app.prepare.preparation import Preparation
from outlier_app.read.sources import load_table
from outlier_app.settings import Settings
from outlier_app.store.archive import pack
from outlier_app.store.schema import dump, load
from tests.prepare.awkward_columns import awkward_frame

SCALES = ("standard", "robust", "minmax", "none")
NOISE = np.random.default_rng(0).normal(size=(300, 3))


def prepared(data, **settings):
    return prepare(load_table(data), Settings.of(**settings))


def test_the_scalings_match_their_definitions():
    data = np.column_stack([NOISE * [1, 50, 1e-3] + 7, np.exp(NOISE[:, 0])])
    expected = {
        "standard": zscore(data),
        "robust": (data - np.median(data, 0)) / median_abs_deviation(data, scale="normal"),
        "minmax": (data - data.min(0)) / np.ptp(data, 0),
    }
    for scale, matrix in expected.items():
        assert_allclose(prepared(data, scale=scale).matrix, matrix, atol=1e-9)
    assert_array_equal(prepared(data, scale="none").matrix, data)


def test_gross_extremes_stay_out_of_the_mean_and_deviation():
    rows = prepared(np.append(NOISE[:, 0], [1e308, -1e4]))
    assert_allclose(rows.matrix[:-2, 0], zscore(NOISE[:, 0]))
    assert any("2 extreme values" in note.text for note in rows.preparation.notes)


def test_a_zero_mad_keeps_the_column():
    values = np.repeat([0.0, 3.0], [90, 10])
    assert_allclose(prepared(values, scale="robust").matrix[:, 0], values / values.std())


def test_rounding_noise_is_a_constant():
    assert not prepared([0.3] * 9 + [0.1 + 0.2]).matrix.any()


@pytest.mark.parametrize("values", [[0.01, 1, 100, 1e4], [-1e4, -1, 0, 1, 1, 100]])
def test_the_log_scale_keeps_order_and_can_be_undone(values):
    rows = prepared(values, log=["x1"])
    preparation, matrix = rows.preparation, rows.matrix
    assert_allclose(preparation.to_units(matrix, "x1"), values, atol=1e-9)
    new = preparation.transform(pd.DataFrame({"x1": [-1e9, -5, 0, 1e-9, 1, 1e3, 1e6]}))[:, 0]
    assert (np.diff(new) > 0).all()
    assert new[6] - new[5] == pytest.approx(new[5] - new[4], rel=0.15)


def test_skew_is_pointed_out_but_outliers_are_not_skew():
    frame = pd.DataFrame({"tail": np.exp(2 * NOISE[:, 0]), "typo": [*NOISE[1:, 1] + 9, 1e6]})
    (note,) = (each for each in prepared(frame).preparation.notes if each.kind == "skewed")
    assert (note.columns, note.suggestion.values) == (("tail",), ("tail",))
    assert "--log" not in note.text
    assert str(note).endswith("--log tail")


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*NOISE[:, 0], -999, -9999], (-9999, -999)),
        ([*range(18, 90), -1, -1], (-1,)),
        ([1, 2, 3, 4, 5] * 20 + [99, 99], (99,)),
        ([*range(100), 99], ()),
        ([*range(900, 1000), 999], ()),
        ([-1, 0, 1] * 20, ()),
    ],
)
def test_suspected_codes_stand_apart(values, codes):
    rows = prepared(values, detector="knn")
    assert tuple(rows.preparation.kinds["x1"].missing_codes(rows.values["x1"]).values()) == codes


def test_missing_applies_to_numbers_names_and_dates():
    frame = pd.DataFrame(
        {
            "size": np.float32([1.5, 2.5, -99.9, 3.5]),
            "kind": ["a", "Unknown", "a", "a"],
            "day": pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03", "1900-01-01"]),
        }
    )
    preparation = prepared(frame, missing=[-99.9, "unknown", "1900-01-01"]).preparation
    assert [column.gaps for column in preparation.columns] == [1, 1, 1]


def test_notes_are_few_on_a_wide_table():
    data = np.exp(2 * np.random.default_rng(0).normal(size=(60, 200)))
    data[0], data[1], data[:, :50] = np.nan, -999, 1
    notes = prepared(data).preparation.notes
    assert len(notes) <= 6
    assert max(len(note.text) for note in notes) < 250


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.filterwarnings("error")
def test_a_stored_preparation_treats_each_row_as_in_training(seed):
    table = load_table(awkward_frame(seed))
    log = list(table.frame) if seed % 5 == 0 else []
    rows = prepare(table, Settings.of(scale=SCALES[seed % 4], log=log))
    preparation, matrix = rows.preparation, rows.matrix
    assert np.isfinite(matrix).all()
    content = dump(preparation.anonymous())
    assert pack(content)
    stored = load(Preparation, content)
    assert_array_equal(stored.transform(table.frame.iloc[::-1, ::-1].assign(more=1)), matrix[::-1])
    assert_array_equal(stored.transform(table.frame.iloc[[2]]), matrix[[2]])
    for name, kind in stored.kinds.items():
        assert not kind.excess(rows.values[name]).any()
        bars = kind.histogram(table.frame[name], kind.log)
        assert bars.counts.sum() == len(table) - preparation.column(name).gaps
        bar = bars.bar_of(table.frame[name].iloc[:1])
        assert bar is None if np.isnan(rows.values[name][0]) else bars.counts[bar] > 0


class TestNewRows:
    frame = pd.DataFrame(
        {
            "x": NOISE[:, 0],
            "fee": 5.0,
            "kind": ["a", "b"] * 150,
            "day": pd.date_range("2024-01-01", periods=300, freq="h"),
        }
    )

    def out_of_range(self, **changes):
        result = Model.of(oa.analyze(self.frame, "mahalanobis")).apply(
            self.frame.iloc[[7]].assign(**changes)
        )
        assert np.isfinite(result.matrix).all()
        return "".join(result.findings.query("kind == 'out of range'").sentence)

    def test_far_values_are_explained(self):
        assert self.out_of_range(x=40).startswith("x is 40; the training rows had -")
        assert self.out_of_range(fee=6) == "fee is 6; the training rows had only 5"
        assert self.out_of_range(kind="z") == 'kind is "z", which no training row had'
        assert self.out_of_range(day=pd.Timestamp("2099-01-01")).startswith("day is 2099-01-01;")

    def test_near_values_gaps_and_later_dates_are_ordinary(self):
        assert not self.out_of_range(x=4, kind=" A", day=pd.Timestamp("2025-06-01"))
        assert not self.out_of_range(x=np.inf, fee=None, kind=None, day=pd.NaT)

    def test_a_missing_column_is_named(self):
        with pytest.raises(InputError, match='"fee"'):
            prepared(self.frame).preparation.transform(self.frame.drop(columns="fee"))


def test_a_histogram_is_not_flattened_by_a_typo():
    bars = Number.histogram(pd.Series([*NOISE[:, 0], 1e6]))
    assert bars.counts.max() < 60
    assert bars.bar_of(pd.Series([1e6])) == len(bars.counts) - 1
