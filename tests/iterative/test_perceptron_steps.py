"""The perceptron's steps, against the textbook's traces and against plain loops."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from problems import base
from scipy import sparse
from sklearn.linear_model import Perceptron
from sklearn.preprocessing import StandardScaler

from lindisc import (
    MaxMarginDiscriminant,
    PerceptronDiscriminant,
    perceptron_criterion,
    relaxation_criterion,
    sign_normalize,
)

pytestmark = pytest.mark.filterwarnings("ignore::lindisc.LindiscWarning")

SQUARE = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
TEXTBOOK = {"shuffle": False, "standardize": False, "early_stop": False}
STORAGE = pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])


def weights(model):
    return np.column_stack([model.intercept_, model.coef_])


def plain_single(duels, passes, rate, margin=0, relax=False, frequencies=None):
    """The weights after every visit. Each row takes on the rival that it does worst against."""
    a, visits, k = 0 * duels[0, 0], [], 1
    for _ in range(passes):
        for i, Z in enumerate(duels):
            z = Z[np.argmin(Z @ a)]
            if z @ a <= margin:
                size = (margin - z @ a) / (z @ z) if relax else 1
                a = a + rate(k) * size * (1 if frequencies is None else frequencies[i]) * z
                k += 1
            visits.append(a)
    return np.array(visits)


def duels_of(X, y):
    Z = sign_normalize(X, y)
    return Z.reshape(len(X), -1, Z.shape[1])


@STORAGE
@pytest.mark.parametrize(
    ("rule", "trace"),
    [
        ("single", [(1, 0, 0), (0, -1, 0), (1, -1, 0), (0, -2, 0), (1, -2, 0)]),
        ("batch", [(0, -2, 0), (2, -2, 1), (0, -4, 0), (2, -4, 1)]),
    ],
)
def test_the_textbook_traces(store, rule, trace):
    model = PerceptronDiscriminant(rule, record=True, **TEXTBOOK).fit(store(SQUARE), [1, 1, 0, 0])
    assert_array_equal(model.history_.weights, trace)
    assert_array_equal(weights(model), trace[-1:])
    assert (model.converged_, model.n_iter_, model.n_updates_) == (True, 4, len(trace))


@STORAGE
@pytest.mark.parametrize(("d", "k"), [(1, 2), (7, 2), (8, 3), (9, 6), (33, 11)])
@pytest.mark.parametrize("step", ["fixed", "relaxation"])
@pytest.mark.parametrize("scheduled", [False, True])
def test_single_sample_rule_equals_a_plain_loop(store, d, k, step, scheduled):
    X, y = base(90, d, k, sep=0.3)
    rate = (lambda k: 1.5 / k**0.5) if scheduled else (lambda k: 1.5)
    visits = plain_single(duels_of(X, y), 3, rate, 0.5, step == "relaxation")
    for keep, expected in (("last", visits[-1]), ("average", visits.mean(axis=0))):
        model = PerceptronDiscriminant(
            "single", step, 0.5, rate if scheduled else 1.5, keep, max_iter=3, **TEXTBOOK
        )
        assert_allclose(weights(model.fit(store(X), y)).ravel(), expected, atol=1e-9)


@STORAGE
@pytest.mark.parametrize("k", [2, 4])
@pytest.mark.parametrize("step", ["fixed", "relaxation"])
def test_batch_rule_equals_a_plain_loop_on_keslers_rows(store, k, step):
    X, y = base(60, 3, k, sep=1)
    Z = sign_normalize(X, y)
    a, trace = np.zeros(Z.shape[1]), []
    for number in range(1, 7):
        wrong = Z[Z @ a <= 0.5]
        shares = (0.5 - wrong @ a) / (wrong**2).sum(axis=1) / len(wrong)
        a = a + (wrong.sum(axis=0) if step == "fixed" else shares @ wrong) / number
        trace.append(a)
    model = PerceptronDiscriminant(
        "batch", step, 0.5, lambda k: 1 / k, max_iter=6, record=True, **TEXTBOOK
    ).fit(store(X), y)
    criterion = perceptron_criterion if step == "fixed" else relaxation_criterion
    assert_allclose(model.history_.weights.reshape(6, -1), trace, atol=1e-10)
    assert_allclose(model.history_.criterion, [criterion(a, Z, 0.5) for a in trace])
    assert_allclose(weights(model).ravel(), np.mean(trace, axis=0), atol=1e-10)


def test_ties_are_mistakes_as_in_exact_arithmetic():
    for seed in range(40):
        tenths = np.random.default_rng(seed).integers(-5, 6, size=(8, 2))
        y = np.arange(8) % 2
        exact = np.vectorize(Fraction)(np.c_[np.full(8, 10), tenths].tolist()) / 10
        duels = (exact * (2 * y - 1)[:, None])[:, None]
        expected = plain_single(duels, 10, lambda k: Fraction(1, 10))[-1].astype(float)
        model = PerceptronDiscriminant(learning_rate=0.1, keep="last", max_iter=10, **TEXTBOOK)
        assert_allclose(weights(model.fit(tenths / 10, y))[0], expected, atol=1e-12)


@pytest.mark.parametrize("k", [2, 7])
def test_same_weights_as_scikit_learn(k):
    X, y = base(300, 10, k, sep=0.5)
    ours = PerceptronDiscriminant(keep="last", max_iter=4, multiclass="ovr", **TEXTBOOK).fit(X, y)
    theirs = Perceptron(max_iter=4, tol=None, shuffle=False).fit(X, y)
    assert_allclose(weights(ours), weights(theirs), atol=1e-10)


@given(st.integers(0, 10**6), st.integers(1, 6), st.booleans())
def test_mistake_bound(seed, d, shuffle):
    rng = np.random.default_rng(seed)
    X, normal = rng.normal(size=(60, d)), rng.normal(size=d)
    g = (X - X.mean(axis=0)) @ normal / np.linalg.norm(normal)
    X, y = X[np.abs(g) > 0.1], g[np.abs(g) > 0.1] > 0
    Z = sign_normalize(X, y)
    gamma = MaxMarginDiscriminant().fit(np.r_[Z, -Z], np.arange(2 * len(Z)) < len(Z)).margin_
    model = PerceptronDiscriminant(shuffle=shuffle, standardize=False, max_iter=10**5).fit(X, y)
    assert model.converged_
    assert model.n_updates_ <= (Z**2).sum(axis=1).max() / gamma**2


@STORAGE
@pytest.mark.parametrize("rule", ["single", "batch"])
@pytest.mark.parametrize("step", ["fixed", "relaxation"])
@pytest.mark.parametrize("k", [2, 3])
def test_standardising_equals_a_scaler_in_front(store, rule, step, k):
    X, y = base(120, 6, k, sep=1)
    X[:, 1:4] *= np.random.default_rng(1).random((120, 3)) < 0.3
    X = X * [1, 1e-6, 50, 1, 1e3, 0] + [0, 0, 0, 0, 1e6, 0.1]
    S = StandardScaler().fit_transform(X) * [1, 1, 1, 1, 1, 0]
    ours = PerceptronDiscriminant(rule, step, 1.0, max_iter=4).fit(store(X), y)
    theirs = PerceptronDiscriminant(rule, step, 1.0, max_iter=4, standardize=False).fit(S, y)
    assert_allclose(ours.decision_function(X), theirs.decision_function(S), atol=1e-6)
    assert not ours.coef_[:, -1].any()


@pytest.mark.parametrize("k", [2, 3])
def test_history_is_in_the_units_of_the_input(k):
    X, y = base(50, 3, k)
    X = X * [1, 30, 0.1] + 100
    plain = PerceptronDiscriminant(keep="last", margin=1.0).fit(X, y)
    model = PerceptronDiscriminant(keep="last", margin=1.0, record=True).fit(X, y)
    history, Z = model.history_, sign_normalize(X, y)
    assert len(history.weights) == model.n_updates_ == plain.n_updates_
    assert_allclose(history.weights[-1].ravel(), weights(plain).ravel())
    assert_allclose(history.criterion, [perceptron_criterion(a, Z, 1.0) for a in history.weights])


def test_a_weight_multiplies_its_rows_step():
    X, y = base(80, sep=1)
    w = np.random.default_rng(0).integers(4, size=80)
    model = PerceptronDiscriminant(keep="last", max_iter=3, **TEXTBOOK).fit(X, y, w)
    expected = plain_single(duels_of(X, y), 3, lambda k: 1, frequencies=w)[-1]
    assert_allclose(weights(model)[0], expected)


@STORAGE
@pytest.mark.parametrize("rule", ["single", "batch"])
@pytest.mark.parametrize("scheme", ["machine", "ovr", "ovo"])
def test_starting_weights_that_separate_are_kept(store, rule, scheme):
    X, y = base(60, 3, 3, sep=0)
    X = (X + 12 * np.eye(3)[y]) * [1, 20, 0.1] + 5
    first = PerceptronDiscriminant(multiclass=scheme).fit(X, y)
    model = PerceptronDiscriminant(rule, multiclass=scheme)
    model.fit(store(X), y, coef_init=first.coef_, intercept_init=first.intercept_)
    assert model.n_updates_ == 0
    assert_allclose(weights(model), weights(first), atol=1e-9)
    assert_allclose(weights(model.partial_fit(store(X), y)), weights(first), atol=1e-9)


def test_each_pass_visits_every_row_once_in_a_new_order():
    X, y = np.eye(30), np.arange(30) % 2
    options = {"margin": 1e6, "max_iter": 2, "standardize": False, "record": True}

    def order(seed):
        steps = PerceptronDiscriminant(random_state=seed, **options).fit(X, y).history_.weights
        return np.abs(np.diff(steps[:, 1:], axis=0, prepend=0)).argmax(axis=1).reshape(2, 30)

    assert_array_equal(np.sort(order(0)), [np.arange(30)] * 2)
    assert (order(0)[0] != order(0)[1]).any() and (order(0) != order(1)).any()
    assert_array_equal(order(None), order(None))


@pytest.mark.parametrize("form", ["f4", "u1", "fortran", "read-only"])
def test_large_input_of_any_type_gives_the_float64_result(form):
    rng = np.random.default_rng(0)
    X, y = rng.integers(256, size=(11_000, 99)).astype(float), rng.integers(3, size=11_000)
    stored = (
        np.asfortranarray(X) if form == "fortran" else X.astype(form if len(form) == 2 else float)
    )
    stored.flags.writeable = form != "read-only"
    model = PerceptronDiscriminant(max_iter=2)
    assert_allclose(weights(model.fit(stored, y)), weights(model.fit(X, y)), rtol=1e-7)
