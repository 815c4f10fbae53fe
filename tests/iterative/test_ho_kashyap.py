import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from problems import base, real_table
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from lindisc import HoKashyapDiscriminant, InputError, separability, sign_normalize

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("k", [2, 4])
def test_iterations_are_the_textbooks(store, k):
    X, y = base(80, 3, k)
    model = HoKashyapDiscriminant(0.6, record=True).fit(store(X), y)
    Z = sign_normalize(X, y)
    b, e = np.ones(len(Z)), 0
    for weights, value in zip(model.history_.weights, model.history_.criterion, strict=True):
        b = b + 0.6 * (e + np.abs(e))
        a = np.linalg.pinv(Z) @ b
        e = Z @ a - b
        assert_allclose(weights.ravel(), a, atol=1e-9)
        assert value == pytest.approx(e @ e)
    assert_allclose(model.margins_.ravel(), b)
    assert model.n_iter_ == len(model.history_.weights) > 1


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_a_verdict_is_never_wrong(seed, d):
    X, y = base(24, d, seed=seed, sep=2.5)
    with warnings.catch_warnings():  # a mark would lose to the module's
        warnings.filterwarnings("ignore", "Ho-Kashyap ran out")
        model = HoKashyapDiscriminant(max_iter=2000).fit(X, y)
    if separability(X, y).verdict == "separable":
        assert model.separable_ is None or (model.separable_ and model.score(X, y) == 1)
    else:
        assert model.separable_ is False


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]),
        ([[0], [1], [1], [2]], [0, 0, 1, 1]),
        ([[3], [3]], [0, 1]),
    ],
)
def test_hulls_that_cross_or_touch_are_not_separable(X, y):
    assert HoKashyapDiscriminant().fit(X, y).separable_ is False


def test_thin_margins_are_not_called_overlap(data_dir):
    assert HoKashyapDiscriminant().fit(*real_table(data_dir, "sonar.csv")).separable_ is True
    with pytest.warns(ConvergenceWarning, match="MaxMarginDiscriminant"):
        assert HoKashyapDiscriminant().fit(*real_table(data_dir, "wdbc.csv")).separable_ is None


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("k", [2, 3])
def test_units_and_redundant_columns_change_nothing(standardize, k):
    X, y = base(k=k)
    changed = np.c_[X * [1, 1e-9, 1e9, 1] + [1e6, 0, 0, 0], X[:, 3], np.full(200, 0.1)]
    model = HoKashyapDiscriminant(standardize=standardize).fit(changed, y)
    expected = HoKashyapDiscriminant().fit(X, y).decision_function(X)
    assert_allclose(model.decision_function(changed), expected, atol=1e-7)
    assert_allclose(model.coef_[:, 3], model.coef_[:, 4], atol=1e-9)
    assert not model.coef_[:, 5].any()


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("d", [50, 400])
@pytest.mark.parametrize("k", [2, 3])
def test_wide_rows_get_the_shortest_weights(store, d, k):
    X, y = base(30, d, k)
    X -= X.mean(axis=0)
    model = HoKashyapDiscriminant(standardize=False).fit(store(X), y)
    expected = np.linalg.pinv(sign_normalize(X, y)).sum(axis=1).reshape(-1, d + 1)
    assert (model.separable_, model.n_iter_) == (True, 1)
    assert_allclose(model.coef_, expected[:, 1:], atol=1e-7)


@pytest.mark.parametrize("rate", [0, 1.5, "auto"])
def test_a_learning_rate_out_of_range_is_named(rate):
    with pytest.raises(InputError, match="learning_rate must be"):
        HoKashyapDiscriminant(rate).fit(*base())
