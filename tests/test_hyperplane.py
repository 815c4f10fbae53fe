import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from problems import base

from lindisc import FisherDiscriminant, Hyperplane, InputError


def test_a_worked_example():
    plane = Hyperplane([3, 4], -5)
    assert (plane([3, 4]), plane.signed_distance([3, 4]), plane.origin_distance) == (20, 4, -1)
    assert_allclose(plane.project([3, 4]), [0.6, 0.8])
    assert plane.augmented.tolist() == [-5, 3, 4]
    assert Hyperplane.from_augmented([-5, 3, 4]) == plane


@given(st.integers(0, 10**6), st.sampled_from([1e-200, 1, 1e200]))
def test_feet_lie_on_the_plane_at_the_signed_distance(seed, size):
    rng = np.random.default_rng(seed)
    plane, X = Hyperplane(size * rng.normal(size=3), size * rng.normal()), rng.normal(size=(5, 3))
    feet = plane.project(X)
    assert_allclose(plane.signed_distance(feet), 0, atol=1e-12)
    assert_allclose(np.linalg.norm(X - feet, axis=1), np.abs(plane.signed_distance(X)))
    assert_allclose(np.c_[np.ones(5), X] @ plane.augmented, plane(X))
    assert plane.signed_distance(np.zeros(3)) == plane.origin_distance


def test_an_estimators_plane_is_its_decision_function():
    X, y = base()
    model = FisherDiscriminant().fit(X, y)
    assert_allclose(model.hyperplane_(X), model.decision_function(X))
    assert not hasattr(FisherDiscriminant().fit(*base(k=3)), "hyperplane_")


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: Hyperplane([0, 0], 1), "normal is zero"),
        (lambda: Hyperplane([1, np.nan], 1), "finite"),
        (lambda: Hyperplane([1, 2], 0)([1, 2, 3]), "2 dimensions and x has 3"),
        (lambda: Hyperplane([1, 2], 0)([[1, 2], [np.nan, 0]]), "NaN at row 1"),
    ],
)
def test_what_is_not_a_plane_or_a_point_is_refused(action, message):
    with pytest.raises(InputError, match=message):
        action()
