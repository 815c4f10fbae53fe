import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from problems import base, real_table
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from lindisc import (
    InputError,
    LeastSquaresDiscriminant,
    augment,
    sign_normalize,
    squared_error_criterion,
)

pytestmark = pytest.mark.filterwarnings("error")

SOLVERS = pytest.mark.parametrize(("solver", "tolerance"), [("gradient", 1e-7), ("lms", 1e-2)])


@SOLVERS
@given(
    seed=st.integers(0, 10**6),
    k=st.integers(2, 3),
    alpha=st.sampled_from([0, 30.0]),
    standardize=st.booleans(),
    store=st.sampled_from([np.asarray, sparse.csr_array]),
    weighted=st.booleans(),
)
def test_descent_reaches_the_closed_form(
    solver, tolerance, seed, k, alpha, standardize, store, weighted
):
    X, y = base(150, 5, k, seed, sep=1)
    X = X * (X > 0) * ([1, 1e-6, 1e5, 1, 1] if standardize else 1)
    rng = np.random.default_rng(seed)
    extras = (rng.integers(3, size=150), rng.uniform(0.5, 2, 150)) if weighted else ()
    exact = LeastSquaresDiscriminant(alpha, standardize=standardize).fit(X, y, *extras)
    model = LeastSquaresDiscriminant(alpha, solver, standardize=standardize)
    model.fit(store(X), y, *extras)
    assert_allclose(model.decision_function(X), exact.decision_function(X), atol=2 * tolerance)


@SOLVERS
@pytest.mark.parametrize("file", ["iris.csv", "wine.csv", "vowel_train.csv"])
def test_default_steps_suit_real_data(data_dir, solver, tolerance, file):
    X, y = real_table(data_dir, file)
    model, exact = LeastSquaresDiscriminant(solver=solver), LeastSquaresDiscriminant().fit(X, y)
    assert_allclose(model.fit(X, y).coef_ * X.std(0), exact.coef_ * X.std(0), atol=tolerance)


@SOLVERS
@pytest.mark.parametrize("alpha", [0, "as-needed"])
def test_wide_rows_with_a_constant_column(solver, tolerance, alpha):
    X, y = base(40, 200)
    X[:, 3] = 0.1
    with warnings.catch_warnings(action="ignore"):  # it names the column
        exact = LeastSquaresDiscriminant(alpha).fit(X, y).coef_
    model = LeastSquaresDiscriminant(alpha, solver).fit(X, y)
    assert model.converged_
    assert_allclose(model.coef_, exact, atol=tolerance * np.abs(exact).max())


@pytest.mark.parametrize("rate", [1e-3, lambda k: 1e-3 / k])
def test_gradient_steps_are_the_textbooks(rate):
    X, y = base(30, 2)
    model = LeastSquaresDiscriminant(
        0, "gradient", learning_rate=rate, max_iter=5, record=True, standardize=False
    )
    with pytest.warns(ConvergenceWarning, match="max_iter=5"):
        history = model.fit(X, y).history_
    Z, a = sign_normalize(X, y), np.zeros(3)
    for k in range(1, 6):
        a = a - (rate(k) if callable(rate) else rate) * 2 * Z.T @ (Z @ a - 1)
        assert_allclose(history.weights[k - 1], a, atol=1e-14)
        assert history.criterion[k - 1] == pytest.approx(squared_error_criterion(a, Z))


def test_lms_steps_are_widrow_and_hoffs():
    X, y = np.array([[1.0], [3.0]]), [0, 1]
    model = LeastSquaresDiscriminant(
        0, "lms", learning_rate=lambda k: 0.1 / k, max_iter=1, standardize=False
    )
    with pytest.warns(ConvergenceWarning):
        found = model.fit(X, y).hyperplane_.augmented
    Z = sign_normalize(X, y)
    orders = [0.1 * p + 0.05 * (1 - 0.1 * p @ q) * q for p, q in (Z, Z[::-1])]
    assert any(np.allclose(found, a) for a in orders)


def test_the_automatic_gradient_step_never_raises_the_criterion():
    X, y = base(k=3)
    model = LeastSquaresDiscriminant(solver="gradient", record=True).fit(X @ np.tri(4), y)
    assert model.history_.weights.shape == (model.n_iter_, 3, 5)
    assert (np.diff(model.history_.criterion) <= 0).all()
    assert_allclose(model.history_.weights[-1, :, 1:], model.coef_)


def test_gradient_descent_diverges_just_past_the_bound():
    X, y = base()
    bound = 1 / np.linalg.eigvalsh(augment(X).T @ augment(X))[-1]
    model = LeastSquaresDiscriminant(0, "gradient", standardize=False)
    assert model.set_params(learning_rate=0.98 * bound).fit(X, y).converged_
    with pytest.raises(InputError, match="diverges"):
        model.set_params(learning_rate=1.01 * bound).fit(X, y)


@pytest.mark.parametrize("solver", ["gradient", "lms"])
@pytest.mark.parametrize("rate", [1.0, 1e300, lambda k: 5.0])
@pytest.mark.parametrize("max_iter", [1, 1000])
def test_divergence_is_an_error_never_nan(solver, rate, max_iter):
    with pytest.raises(InputError, match="diverges with this learning_rate"):
        LeastSquaresDiscriminant(0, solver, learning_rate=rate, max_iter=max_iter).fit(*base())


@pytest.mark.parametrize("solver", ["gradient", "lms"])
def test_a_flat_valley_does_not_pass_for_the_minimum(solver):
    X, y = base()
    with pytest.warns(ConvergenceWarning):
        LeastSquaresDiscriminant(0, solver, standardize=False, max_iter=50).fit(X + 1e9, y)


def test_a_minimum_at_zero_is_found_at_once():
    xor = LeastSquaresDiscriminant(0, "gradient").fit(
        [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    )
    assert xor.n_iter_ == 1 and not xor.coef_.any()
