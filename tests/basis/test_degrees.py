import numpy as np
import pandas as pd
import pytest
from command import run
from sklearn.preprocessing import PolynomialFeatures

from lindisc import (
    FisherDiscriminant,
    InputError,
    Kernel,
    Polynomial,
    class_separability,
    lowest_separating_degree,
    separability,
)
from lindisc.io.reader import spool

XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


def rings(n=200):
    rng = np.random.default_rng(0)
    y, angle = np.arange(n) % 2, rng.uniform(0, 2 * np.pi, n)
    return (1 + y + rng.normal(0, 0.08, n))[:, None] * np.c_[np.cos(angle), np.sin(angle)], y


def table(folder, X, y):
    pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y}).to_csv(folder / "rows.csv", index=False)
    return folder / "rows.csv", "--target", "y"


@pytest.mark.parametrize("problem", [XOR, rings()], ids=["xor", "rings"])
def test_degree_two_separates_with_a_certificate(problem):
    X, y = problem
    result = separability(X, y, basis=Polynomial(2))
    g = result.hyperplane(PolynomialFeatures(2, include_bias=False).fit_transform(X))
    assert separability(X, y).verdict == "overlapping"
    assert result.verdict == "separable" and result.verify(X, y)
    assert ((2 * y - 1) * g > 0).all()


@pytest.mark.parametrize("offset", [0, 1.7e9])
@pytest.mark.parametrize("changes", range(1, 12))
def test_on_a_line_the_degree_is_the_number_of_sign_changes(changes, offset):
    x = np.arange(2 * changes + 2)
    X, y = x[:, None] + offset, x // 2 % 2
    found = lowest_separating_degree(X, y)
    assert found.degree == changes
    assert [one.separable for one in found.verdicts] == [False] * (changes - 1) + [True]
    assert all(one.verify(X, y) for one in found.verdicts)


@pytest.mark.parametrize("interaction_only", [False, True])
@pytest.mark.parametrize("d", [2, 3, 4, 5])
def test_parity_needs_the_full_degree(d, interaction_only):
    X = np.arange(2**d)[:, None] >> np.arange(d) & 1
    found = lowest_separating_degree(X, X.sum(axis=1) % 2, interaction_only=interaction_only)
    assert found.degree == d


@pytest.mark.parametrize("offset", [0, 3, 10**9])
def test_rounding_does_not_separate_points_that_lie_on_one_conic(offset):
    circle = [(5, 0), (4, 3), (3, 4), (0, 5), (-3, 4), (-4, 3), (-5, 0), (0, -5)]
    X, y = np.array([*circle, (7, 2), (1, 1), (0, 1)]) + offset, [0, 1] * 4 + [1, 0, 0]
    assert separability(X, y, basis=Polynomial(2)).verdict == "quasi-separable"


def test_a_row_in_both_classes_ends_the_search():
    found = lowest_separating_degree([[0.0], [1], [2], [-0.0]], [0, 1, 0, 1])
    assert (found.degree, found.clash, len(found.verdicts)) == (None, (0, 3), 1)


def test_the_search_stops_at_the_limit():
    found = lowest_separating_degree(np.arange(8)[:, None], np.arange(8) % 2, max_degree=3)
    assert (found.degree, len(found.verdicts)) == (None, 3)
    with pytest.raises(InputError, match="two classes"):
        lowest_separating_degree([[0], [1], [2]], [0, 1, 2])


def test_an_rbf_kernel_never_calls_distinct_rows_overlapping():
    X, y = np.linspace(0, 1, 200)[:, None], np.arange(200) % 2
    assert separability(*XOR, basis=Kernel()).verdict == "separable"
    assert separability(X, y, basis=Kernel()).verdict == "undecided"
    assert class_separability(X, np.arange(200) % 3, basis=Kernel()).verdict == "undecided"


def test_the_command_finds_the_lowest_degree(tmp_path):
    found = run("separable", *table(tmp_path, *rings()), "--lowest-degree", "--json").json
    assert (found["lowest_degree"], found["verdict"]) == (2, "separable")
    assert [one["verdict"] for one in found["degrees"]] == ["overlapping", "separable"]
    assert found["terms"] == ["a", "b", "a^2", "a*b", "b^2"]


@pytest.mark.parametrize("offset", [0, 50, 1e8])
@pytest.mark.parametrize("command", ["fit", "separable"])
def test_the_printed_polynomial_classifies_the_rows(command, offset, tmp_path):
    X, y = rings()
    out = run(command, *table(tmp_path, X + offset, y), "--degree", 2).out
    formula = " ".join(out.split("\n  g = ")[1].split()).replace("^", "**")
    g = eval(formula, {"a": X[:, 0] + offset, "b": X[:, 1] + offset})
    np.testing.assert_array_equal(g > 0, y == 1)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("options", "basis"),
    [
        ("--degree 3 --interaction-only", Polynomial(3, interaction_only=True)),
        ("--kernel rbf --gamma 0.7", Kernel(gamma=0.7)),
        ("--kernel poly --degree 2 --coef0 3", Kernel("poly", degree=2, coef0=3)),
        ("--kernel laplacian --n-landmarks 9", Kernel("laplacian", n_landmarks=9)),
    ],
)
def test_the_command_fits_the_librarys_model(options, basis, streamed, tmp_path, monkeypatch):
    if streamed:
        monkeypatch.setattr(spool, "MEMORY_BYTES", 0)
    X, y = rings()
    data = table(tmp_path, X.round(3), y)
    assert run("fit", *data, *options.split(), "--output", tmp_path / "model").code == 0
    assert run("predict", tmp_path / "model", data[0], "--output", tmp_path / "out.csv").code == 0
    expected = FisherDiscriminant(basis=basis).fit(X.round(3), y).predict(X.round(3))
    np.testing.assert_array_equal(pd.read_csv(tmp_path / "out.csv")["prediction"], expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("fit --gamma 2", "Choose a --kernel"),
        ("fit --kernel rbf --degree 2", "does not take --degree"),
        ("fit --kernel gauss", "kernel must be"),
        ("separable --kernel rbf --lowest-degree", "does not go with --kernel"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, message, tmp_path):
    command, *flags = options.split()
    result = run(command, *table(tmp_path, *XOR), *flags)
    assert result.code != 0 and message in result.err
