"""Polynomial and kernel bases, beside scikit-learn's pipelines and kernel machines."""

import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
from harness import Job, blobs, real_data
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC

from lindisc import Kernel, KernelFisherDiscriminant, LeastSquaresDiscriminant, Polynomial


def ridge(basis, alpha=1.0):
    return LeastSquaresDiscriminant(alpha, standardize=False, basis=basis)


def polynomial(n, d, k, degree, target=3):
    data = cache(lambda: blobs(n, d, k))
    terms = PolynomialFeatures(degree, include_bias=False, order="F")
    peer = make_pipeline(terms, RidgeClassifier(copy_X=False))
    return Job(
        f"Degree-{degree} basis, {n:,} × {d}, {k} classes",
        lambda: ridge(Polynomial(degree)).fit(*data()),
        {"PolynomialFeatures + ridge": lambda: peer.fit(*data())},
        lambda ours, theirs: np.allclose(ours.coef_, theirs[-1].coef_, atol=1e-6),
        target,
    )


def landmarks(name, data, m, gamma, alpha, slack):
    """The two choose different landmarks, so they agree in test accuracy and not in weights."""
    features = Nystroem(gamma=gamma, n_components=m, random_state=0)
    peer = make_pipeline(features, RidgeClassifier(alpha, copy_X=False))

    def ours():
        return ridge(Kernel(gamma=gamma, n_landmarks=m), alpha).fit(*data()[:2])

    def remark(model):
        tracemalloc.start()
        ours()
        peak = tracemalloc.get_traced_memory()[1] + data()[0].nbytes
        tracemalloc.stop()
        return f"test accuracy {model.score(*data()[2:]):.4f}; {peak / 1e9:.2f} GB with the input"

    return Job(
        f"RBF basis, {m:,} landmarks, {name}",
        ours,
        {"Nystroem + ridge": lambda: peer.fit(*data()[:2])},
        lambda a, b: a.score(*data()[2:]) > b.score(*data()[2:]) - slack,
        3,
        remark=remark,
        prepare=data,
    )


def exact(name, data):
    """Kernel ridge regression is the same factorisation; SVC solves another problem."""

    def regress():
        X, y = data()[:2]
        return KernelRidge(alpha=0.1, kernel="rbf").fit(X, 2.0 * pd.get_dummies(y).to_numpy() - 1)

    def accuracy(model):
        return f"test accuracy {model.score(*data()[2:]):.4f}"

    def fisher():
        return KernelFisherDiscriminant().fit(*data()[:2])

    def least_squares():
        return LeastSquaresDiscriminant(0.1, basis=Kernel()).fit(*data()[:2])

    svc = {"SVC": lambda: SVC().fit(*data()[:2])}
    yield Job(f"Exact kernel least squares, {name}", least_squares, {"KernelRidge": regress})
    yield Job(f"Exact kernel Fisher, {name}", fisher, svc, remark=accuracy)


def held_out(X, y, n):
    return X[:n], y[:n], X[n:], y[n:]


def table(*files):
    frame = pd.concat([pd.read_csv(real_data(file)) for file in files])
    return np.ascontiguousarray(frame.iloc[:, :-1], dtype=float), frame.iloc[:, -1].to_numpy()


def scaled(X, y, n):
    return held_out(StandardScaler().fit(X[:n]).transform(X), y, n)


def synthetic(n, d, k):
    return cache(lambda: held_out(*blobs(n + 10_000, d, k), n))


@cache
def mnist():
    X, y = table("mnist_train.csv.gz", "mnist_test.csv.gz")
    return held_out((X / 255).astype(np.float32), y, 60_000)


def jobs():
    yield polynomial(200_000, 20, 2, 2)
    yield polynomial(100_000, 8, 5, 3)
    yield polynomial(20_000, 50, 2, 2, target=None)
    yield landmarks("50,000 × 20", synthetic(50_000, 20, 2), 1000, 1 / 20, 1.0, 0.01)
    yield landmarks("100,000 × 8", synthetic(100_000, 8, 5), 500, 1 / 8, 1.0, 0.01)
    yield from exact("4,000 × 50", synthetic(4000, 50, 2))
    if real_data("banana.csv"):
        yield from exact("banana", cache(lambda: scaled(*table("banana.csv"), 4800)))
    if real_data("usps_train.csv.gz"):
        files = "usps_train.csv.gz", "usps_test.csv.gz"
        yield from exact("USPS", cache(lambda: scaled(*table(*files), 7291)))
    if real_data("mnist_train.csv.gz"):
        yield landmarks("MNIST", mnist, 4000, 0.02, 0.01, 0.002)
