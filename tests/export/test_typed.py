"""Parquet and JSON through to every export: indexes, partitions and unusual types."""

import datetime as dt
import json
from decimal import Decimal
from pathlib import PurePath, PureWindowsPath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import outlier_app as oa
from outlier_app.batch.folder import below_common_folder
from outlier_app.cli.outputs import Outputs
from outlier_app.cli.scoring import apply_model, score_from_sample, score_whole
from outlier_app.errors import InputError
from outlier_app.read import limits
from outlier_app.read.formats import parquet
from outlier_app.read.reading import read_chunks, read_file
from outlier_app.settings import ReadOptions, Settings
from tests.read.files import read, values

KNN = Settings.of(detector="knn")
DAYS = pd.date_range("2020-01-30", periods=12)
FRAME = pd.DataFrame({"x": np.arange(12) % 5 + 0.5, "y": np.arange(12) % 3 + 0.25})


def score(source, out):
    score_whole([str(source)], ReadOptions(), KNN, Outputs(str(out)))


def apply(source, out):
    oa.analyze(FRAME, "knn").save(model := source.with_name("m.model"))
    apply_model(model, [str(source)], ReadOptions(), Outputs(str(out)), None)


def sample(source, out):
    score_from_sample([str(source)], ReadOptions(), KNN, 20, Outputs(str(out)), None)


def own(path):
    frame = read_file(path).frame
    return values(frame.loc[:, ~frame.columns.str.startswith("outlier_")])


INDEXES = {
    "dates": (DAYS, {"index": list(DAYS)}),
    "named dates": (DAYS.rename("day"), {"day": list(DAYS)}),
    "named range": (pd.RangeIndex(100, 124, 2, name="id"), {"id": list(range(100, 124, 2))}),
    "levels": (
        pd.MultiIndex.from_product([["a", "b"], range(6)], names=["shop", None]),
        {"shop": list("aaaaaabbbbbb"), "level_1": [*range(6)] * 2},
    ),
    "a column's name": (pd.Index([*"abcdefghijkl"], name="x"), {"index": [*"abcdefghijkl"]}),
    "row numbers": (pd.Index(np.arange(12) * 7 % 13), {}),
}


@pytest.mark.parametrize(("index", "expected"), INDEXES.values(), ids=INDEXES)
def test_a_parquet_index_becomes_the_first_columns(tmp_path, index, expected):
    FRAME.set_axis(index).to_parquet(path := tmp_path / "in.parquet")
    expected = expected | values(FRAME)
    assert list(values(read_file(path).frame).items()) == list(expected.items())
    assert values(pd.concat(each.frame for each in read_chunks(path, rows=5))) == expected


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
@pytest.mark.parametrize("index", [DAYS, [*"abcdefghijkl"], range(1001, 1013)], ids=type)
def test_the_index_of_pandas_json_is_kept(tmp_path, orient, index):
    frame = FRAME.set_axis(pd.Index(index))
    first, *rest = values(
        read(tmp_path, frame.to_json(orient=orient, date_format="iso")).frame
    ).items()
    assert (first[1], dict(rest)) == (list(index), values(FRAME))


def test_a_json_index_of_milliseconds_is_dates(tmp_path):
    content = json.dumps({"x": {str(day.value // 10**6): at for at, day in enumerate(DAYS)}})
    assert values(read(tmp_path, content).frame) == {"index": list(DAYS), "x": [*range(12)]}


def test_a_json_index_takes_no_columns_place(tmp_path):
    content = '{"a": {"key": 1}, "b": {"key": 2}}'
    assert values(read(tmp_path, content).frame) == {"key_": ["a", "b"], "key": [1, 2]}


def test_a_json_map_keyed_by_data_stays_one_column(tmp_path):
    records = [{"at": {"x": at}, "prices": {f"p{at}": 1.5}} for at in range(3000)]
    frame = read(tmp_path, json.dumps(records)).frame
    assert (list(frame), frame["prices"][7]) == (["at.x", "prices"], '{"p7": 1.5}')
    by_key = {"ok": True, "products": {f"p{at}": {"price": at} for at in range(3000)}}
    assert read(tmp_path, json.dumps(by_key)).frame.iloc[7].to_dict() == {"key": "p7", "price": 7}
    flat = {"shop": "A", "prices": {f"p{at}": at for at in range(3000)}}
    assert read(tmp_path, json.dumps(flat)).frame.iloc[7].to_dict() == {"key": "p7", "value": 7}
    with pytest.raises(InputError, match="share too few keys"):
        read(tmp_path, json.dumps([record["prices"] for record in records]))


@pytest.mark.parametrize("run", [score, apply, sample])
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_hive_partitions_are_columns(tmp_path, run, suffix):
    frame = FRAME.assign(year=[2023] * 4 + [2024] * 8, region=["N/E"] * 8 + [None] * 4)
    frame.to_parquet(tmp_path / "sales", partition_cols=["year", "region"])
    run(tmp_path / "sales", out := tmp_path / f"out.{suffix}")
    assert own(out) == values(frame) == values(oa.read_table(tmp_path / "sales"))


def test_hive_partitions_of_text_files(tmp_path):
    for region in "NS":
        (folder := tmp_path / "sales" / f"region={region}").mkdir(parents=True)
        FRAME.to_csv(folder / "part.csv", index=False)
    apply(tmp_path / "sales", tmp_path / "out.csv")
    assert own(tmp_path / "out.csv")["region"] == ["N"] * 12 + ["S"] * 12


def test_a_folder_of_outputs_is_partitioned_like_its_input(tmp_path):
    frame = FRAME.assign(year=2024, region=["N"] * 6 + ["S"] * 6)
    frame.to_parquet(tmp_path / "sales", partition_cols=["year", "region"])
    apply(tmp_path / "sales", tmp_path / "out")
    assert values(pd.read_parquet(tmp_path / "out")[list(frame)]) == values(frame)


def test_inputs_on_two_drives_get_a_folder_each():
    paths = [PureWindowsPath(r"C:\in\a.csv"), PureWindowsPath(r"D:\in\a.csv")]
    assert below_common_folder(paths) == [PurePath("C/in/a.csv"), PurePath("D/in/a.csv")]


@pytest.fixture
def unusual(tmp_path):
    def endless(largest, width, kind):
        return pa.array([largest, -largest, *[largest] * 6, 0, 0, 0, None], width).cast(kind)

    table = pa.Table.from_pandas(
        FRAME.assign(month=pd.period_range("2020-02", periods=12, freq="M"))
    )
    table = table.append_column("fee", pa.array([Decimal(0)] * 12, pa.decimal128(18, 8)))
    table = table.append_column("until", endless(2**31 - 1, pa.int32(), pa.date32()))
    table = table.append_column("seen", endless(2**63 - 1, pa.int64(), pa.timestamp("us")))
    pq.write_table(table, tmp_path / "in.parquet")
    return tmp_path / "in.parquet"


@pytest.mark.parametrize("run", [score, apply, sample])
def test_periods_decimals_and_infinite_dates_are_exported_as_they_came(tmp_path, unusual, run):
    for suffix in ("csv", "xlsx", "parquet"):
        run(unusual, tmp_path / f"out.{suffix}")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[1].startswith("0.5,0.25,2020-02,0.00000000,infinity,infinity,")
    assert lines[2].startswith("1.5,1.25,2020-03,0.00000000,-infinity,-infinity,")
    sheet = pd.read_excel(tmp_path / "out.xlsx", dtype=object, engine="openpyxl")
    assert sheet.iloc[0, 2:6].tolist() == ["2020-02", 0, "infinity", "infinity"]
    assert sheet.iloc[8, 4:6].tolist() == [dt.datetime(1970, 1, 1)] * 2
    given = pq.read_table(unusual)
    assert pq.read_table(tmp_path / "out.parquet", columns=given.column_names).equals(given)


def test_infinite_dates_are_gaps_in_a_column_of_dates(tmp_path, unusual):
    result = oa.analyze(unusual)
    expected = [None] * 8 + [pd.Timestamp(0)] * 3 + [None]
    assert values(result.table.frame[["until", "seen"]]) == {"until": expected, "seen": expected}
    assert "infinity" in repr(result.to_frame()[["until"]])
    result.report(tmp_path / "report.html")


@pytest.mark.parametrize("detector", ["auto", "knn"])
def test_integers_that_floats_would_merge_are_told_apart(tmp_path, detector):
    counts = 2**60 + np.random.default_rng(0).integers(0, 9, 200)
    counts[17] = 2**60 + 101
    pd.DataFrame({"count": counts}).to_parquet(path := tmp_path / "in.parquet")
    result = oa.analyze(path, detector)
    assert result.order[0] == 17
    assert str(2**60 + 101) in result.reasons[17].sentence
    assert not any("Constant" in note for note in result.notes)
    bars = result.preparation.kinds["count"].histogram(cells := result.table.frame["count"])
    assert bars.bar_of(cells[17:18]) == len(bars.counts) - 1
    result.save(tmp_path / "m.model")
    score(path, tmp_path / "out.csv")
    for again in (path, tmp_path / "out.csv"):
        assert (oa.load_model(tmp_path / "m.model").apply(again).scores == result.scores).all()


def test_long_integers_beside_a_gap_keep_every_digit(tmp_path):
    pq.write_table(pa.table({"id": [2**60 + 1, None, 2**60 + 2]}), path := tmp_path / "in.parquet")
    assert own(path) == {"id": [str(2**60 + 1), None, str(2**60 + 2)]}


@pytest.mark.parametrize("run", [score, apply, sample])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (1, 2.5, [1, 2.5]),
        (2**60 + 1, 2.5, [str(2**60 + 1), "2.5"]),
        (2.5, 2**60 + 1, ["2.5", str(2**60 + 1)]),
        ([1, 2], "a", ["[1, 2]", "a"]),
        (dt.date(2024, 1, 31), 7, ["2024-01-31", "7"]),
        (None, True, [None, True]),
    ],
)
def test_parts_of_different_types_are_joined_without_loss(tmp_path, run, first, second, expected):
    (tmp_path / "in").mkdir()
    for name, cell in (("a", first), ("b", second)):
        FRAME.assign(extra=[cell] * 12).to_parquet(tmp_path / "in" / f"{name}.parquet")
    run(tmp_path / "in", out := tmp_path / "out.parquet")
    assert pq.read_table(out)["extra"].to_pylist()[11:13] == expected
    assert not list(tmp_path.glob(".*"))


DELTA = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
SWELLING = {
    "text": (pa.array(["x" * 1000] * 1000, pa.large_string()), {}),
    "delta-encoded text": (["x" * 1000] * 1000, DELTA),
    "fixed width": (pa.array([b"x" * 1000] * 1000, pa.binary(1000)), {}),
    "lists": ([["x" * 1000] * 10] * 100, {}),
    "structs": ([{"a": "x" * 1000}] * 1000, {}),
    "numbers": ([0] * 125_000, {}),
}


@pytest.mark.parametrize(("cells", "options"), SWELLING.values(), ids=SWELLING)
def test_the_size_limit_holds_for_decoded_parquet(tmp_path, monkeypatch, cells, options):
    pq.write_table(pa.table({"cells": cells}), path := tmp_path / "in.parquet", **options)
    assert path.stat().st_size < 10_000
    monkeypatch.setattr(limits, "MAX_BYTES", 1_100_000)
    assert len(read_file(path)) == len(cells)
    monkeypatch.setattr(limits, "MAX_BYTES", 900_000)
    with pytest.raises(InputError, match="once unpacked"):
        read_file(path)
    monkeypatch.setattr(parquet, "CHUNK_BYTES", 260_000)
    assert len(list(read_chunks(path))) == 4
