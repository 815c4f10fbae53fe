"""What holds for every iterative rule, and the criteria's public values."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from problems import base
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import estimator_checks as checks
from threadpoolctl import threadpool_limits

import lindisc
from lindisc import (
    HoKashyapDiscriminant,
    InputError,
    LeastSquaresDiscriminant,
    PerceptronDiscriminant,
    sign_normalize,
)

pytestmark = pytest.mark.filterwarnings("ignore::lindisc.LindiscWarning", "error::RuntimeWarning")

EVERY_RULE = pytest.mark.parametrize(
    "rule",
    [
        PerceptronDiscriminant(max_iter=30),
        PerceptronDiscriminant(step="relaxation", margin=1.0, keep="pocket", max_iter=30),
        PerceptronDiscriminant(learning_rate=lambda k: 1 / k, max_iter=5),
        PerceptronDiscriminant("batch", max_iter=50),
        HoKashyapDiscriminant(max_iter=50),
        LeastSquaresDiscriminant(solver="gradient"),
        LeastSquaresDiscriminant(solver="lms", max_iter=20),
    ],
    ids=["single", "relaxation", "schedule", "batch", "ho-kashyap", "gradient", "lms"],
)


def depends_on_order(estimator):
    single = getattr(estimator, "rule", "") == "single" or getattr(estimator, "solver", "") == "lms"
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(names if single else [], "repeated rows are visited in another order")


@checks.parametrize_with_checks(
    [
        PerceptronDiscriminant(),
        PerceptronDiscriminant("batch", multiclass="ovo"),
        HoKashyapDiscriminant(),
        LeastSquaresDiscriminant(solver="gradient"),
        LeastSquaresDiscriminant(solver="lms", max_iter=50),
    ],
    expected_failed_checks=depends_on_order,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [PerceptronDiscriminant(), HoKashyapDiscriminant()])
def test_column_names_are_checked(estimator):
    checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@EVERY_RULE
@settings(max_examples=4)
@given(st.integers(0, 10**6), st.sampled_from([np.asarray, sparse.csr_array]))
def test_schemes_equal_separate_fits(rule, seed, store):
    X, y = base(80, 3, 4, seed, sep=3)
    ovo, ovr = (clone(rule).set_params(multiclass=m).fit(store(X), y) for m in ("ovo", "ovr"))
    duels = [np.isin(y, pair) for pair in itertools.combinations(range(4), 2)]
    for model, problems in (
        (ovo, [(X[rows], y[rows]) for rows in duels]),
        (ovr, [(X, y == k) for k in range(4)]),
    ):
        apart = [clone(rule).fit(*problem) for problem in problems]
        assert_allclose(model.coef_, [part.coef_[0] for part in apart], atol=1e-7)
        assert_allclose(model.intercept_, [part.intercept_[0] for part in apart], atol=1e-7)


@pytest.mark.parametrize("scheme", ["ovr", "ovo"])
def test_the_number_of_cores_changes_nothing(scheme):
    X, y = base(5000, 30, 7)
    model = PerceptronDiscriminant(multiclass=scheme, max_iter=3)
    with threadpool_limits(1):
        alone = model.fit(X, y).coef_
    assert_allclose(model.fit(X, y).coef_, alone, rtol=1e-9)


@EVERY_RULE
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_bad_value_is_named(rule, standardize, store, value, word):
    X, y = base(k=3)
    X[77, 2] = value
    for scheme in ("machine", "ovr", "ovo"):
        with pytest.raises(InputError, match=f"{word} at row 77, column 2"):
            clone(rule).set_params(standardize=standardize, multiclass=scheme).fit(store(X), y)


@pytest.mark.parametrize("rule", [PerceptronDiscriminant(), HoKashyapDiscriminant()])
@pytest.mark.parametrize("scheme", ["machine", "ovo"])
def test_a_saved_rule_keeps_its_history_and_verdict(rule, scheme, tmp_path):
    X, y = base(40, k=3)
    model = clone(rule).set_params(record=True, multiclass=scheme).fit(X, y)
    lindisc.save_model(model, tmp_path / "model")
    loaded = lindisc.load_model(tmp_path / "model")
    assert (loaded.stop_reason_, loaded.n_iter_) == (model.stop_reason_, model.n_iter_)
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))
    ours, theirs = (m.history_ if scheme == "machine" else m.history_[2] for m in (model, loaded))
    assert_array_equal(ours.weights, theirs.weights)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_criterion_values_by_hand(store):
    X, y = store([[0], [1], [2], [10]]), [0, 0, 1, 1]
    Z, a = sign_normalize(X, y), [-3, 1]  # Za = 3, 2, −1, 7
    assert lindisc.perceptron_criterion(a, Z) == 1
    assert lindisc.perceptron_criterion(a, Z, margin=2.5) == 0.5 + 3.5
    assert lindisc.relaxation_criterion(a, Z, 3) == pytest.approx((1 / 2 + 16 / 5) / 2)
    assert lindisc.squared_error_criterion(a, Z) == 4 + 1 + 4 + 36
    assert lindisc.squared_error_criterion(a, Z, [3, 2, 1, 7]) == 4
    assert lindisc.fisher_criterion([2], X, y) == pytest.approx(5.5**2 / (0.5 + 32))
    with pytest.raises(InputError, match="a must have 2 values"):
        lindisc.perceptron_criterion([1], Z)


@EVERY_RULE
@pytest.mark.parametrize("scheme", ["ovr", "ovo"])
def test_counts_and_convergence_speak_for_all_planes(rule, scheme):
    X, y = base(n=60, k=3, sep=3)
    duels = itertools.combinations(range(3), 2)
    problems = {
        "ovr": [(X, y == k) for k in range(3)],
        "ovo": [(X[np.isin(y, duel)], y[np.isin(y, duel)]) for duel in duels],
    }
    whole = clone(rule).set_params(multiclass=scheme).fit(X, y)
    parts = [clone(rule).fit(*problem) for problem in problems[scheme]]
    for name, overall in {"n_iter_": max, "n_updates_": sum, "converged_": all}.items():
        if hasattr(whole, name):
            value = getattr(whole, name)
            assert value == overall(getattr(part, name) for part in parts)
            assert type(value) is (bool if overall is all else int)
