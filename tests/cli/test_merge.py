import numpy as np
import pandas as pd
import pytest
from command import run
from problems import base

import lindisc
from lindisc.io.saved.stats_file import save_stats

X, Y = base(n=90, d=2, k=3)
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1] + 1e6, "kind": np.sort(Y)})
FRAME["site"] = ["s3", "s2"] * 15 + ["s10"] * 30 + ["s1", "s3"] * 15


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def measure(frame, name, *options):
    frame.to_csv("part.csv", index=False)
    result = run("stats", "part.csv", "-t", "kind", "-o", name, *options)
    assert result.code == 0, result.err


@pytest.mark.parametrize("options", [[], ["--multiclass", "ovo"], ["-m", "least-squares"]])
def test_sites_with_their_own_classes_categories_and_column_order_fit_the_pooled_model(options):
    for name, part in {"1": FRAME[:20], "2": FRAME.iloc[20:45, ::-1], "3": FRAME[45:]}.items():
        measure(part, name, "--categorical", "site", "--per-class")
    run("merge", "1", "2", "--save-stats", "12")
    assert run("merge", "12", "3", "-o", "merged", "--json", *options).json["rows"] == 90
    FRAME.to_csv("all.csv", index=False)
    run("fit", "all.csv", "-t", "kind", "--categorical", "site", "-o", "whole", *options)
    ours, theirs = (lindisc.load_model(m).decision_function(FRAME) for m in ("merged", "whole"))
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


def test_statistics_from_python_can_be_merged():
    for name, rows in {"1": slice(40), "2": slice(40, None)}.items():
        save_stats(lindisc.ScatterStats.from_data(X[rows], Y[rows]), name)
    assert "g(2) =" in run("merge", "1", "2", "-o", "m").out
    expected = lindisc.FisherDiscriminant().fit(X, Y).coef_
    np.testing.assert_allclose(lindisc.load_model("m").coef_, expected, atol=1e-9)


def test_files_that_do_not_go_together_are_refused():
    measure(FRAME, "1")
    measure(FRAME, "2", "--ignore", "b")
    assert "differ in the columns 'b'" in run("merge", "1", "2").err
    assert "twice" in run("merge", "1", "1").err
    assert "--per-class" in run("merge", "1", "--multiclass", "ovo").err
