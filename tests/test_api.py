import subprocess
import sys

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import outlier_app as oa

POINTS = np.vstack([np.random.default_rng(0).normal(size=(60, 2)), [8, 8]])


def test_importing_and_analysing_leave_dash_alone():
    code = "import sys, outlier_app as oa; oa.analyze('stars'); assert 'dash' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_frame_keeps_the_users_rows_index_and_columns():
    frame = pd.DataFrame(POINTS, columns=["x", "y"], index=range(200, 139, -1))
    scored = oa.analyze(frame, "knn", top=1).to_frame()
    pd.testing.assert_frame_equal(scored[["x", "y"]], frame)
    assert scored.loc[140, ["outlier_rank", "outlier_flag"]].tolist() == [1, 1]
    assert (scored.outlier_reason != "").tolist() == scored.outlier_flag.astype(bool).tolist()


def test_equal_scores_share_a_rank():
    result = oa.analyze([[0], [0], [1], [9]], "mahalanobis")
    assert result.ranks.tolist() == [2, 2, 4, 1]


def test_refining_gives_a_new_result_and_adds_up():
    first = oa.analyze(POINTS)
    refined = first.refine({60: False}).refine({3: True})
    assert (first.ranks[60], refined.ranks[60], refined.ranks[3]) == (1, 61, 1)
    assert (refined.flags[3], refined.flags[60]) == (True, False)
    assert refined.unrefined is first
    assert isinstance(refined, oa.Result)
    assert refined.to_frame().outlier_mark[[3, 60]].tolist() == ["outlier", "fine"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: oa.analyze(POINTS, "nope"), "no detector 'nope'"),
        (lambda: oa.analyze(POINTS, "lof", params={"k": 3}), "no parameter 'k'"),
        (lambda: oa.analyze(POINTS, "lof", params=[3]), "params must be a dict"),
        (lambda: oa.analyze(POINTS, scale="unit"), "scale must be"),
        (lambda: oa.analyze(POINTS, seed=-1), "seed must be"),
        (lambda: oa.analyze(POINTS[:2]), "at least 3 rows"),
        (lambda: oa.analyze(POINTS).explain(61), "no row 61"),
        (lambda: oa.analyze(POINTS).refine({0: "yes"}), "A mark is True"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(oa.InputError, match=message):
        call()


@pytest.mark.parametrize("data", ["stars", "animals", "glass", POINTS[:, :1]])
def test_a_plot_is_a_valid_plotly_figure_of_every_row(data):
    result = oa.analyze(data, "kmeans_euclidean", top=3)
    figure = result.plot()
    assert isinstance(figure, go.Figure)
    sizes = {trace.name: len(trace.x) for trace in figure.data}
    assert (sizes["Flagged"], sizes["Not flagged"]) == (result.flags.sum(), (~result.flags).sum())


def test_the_display_lists_the_top_rows_as_text():
    frame = pd.DataFrame(POINTS, columns=["<i>x</i>", "y"])
    display = oa.analyze(frame, top=1)._repr_html_()
    assert "1 of 61 rows flagged" in display
    assert "&lt;i&gt;x&lt;/i&gt; is 8" in display
    assert "<i>" not in display
