"""The closed forms on other shapes and kinds of input. Each should beat scikit-learn."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
from harness import Job, blobs
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.linear_model import RidgeClassifier, SGDClassifier

from lindisc import FisherDiscriminant, LeastSquaresDiscriminant


def words(y):
    return np.array([f"class {k}" for k in range(y.max() + 1)])[y]


def columns(X):
    return {f"x{j}": X[:, j].copy() for j in range(X.shape[1])}


def thinned(X):
    return sparse.csr_array(np.where(X > 1.7, X, 0))


KINDS = {
    "offset": lambda X, y: (X + 1000, y),
    "text labels": lambda X, y: (X, words(y)),
    "Fortran order": lambda X, y: (np.asfortranarray(X + 1000), y),
    "uint8": lambda X, y: ((20 * X + 120).astype("u1"), y),
    "float32": lambda X, y: (X.astype("f4"), y),
    "pandas, text labels": lambda X, y: (pd.DataFrame(columns(X), copy=False), pd.Series(words(y))),
    "polars, text labels": lambda X, y: (pl.DataFrame(columns(X)), pl.Series(words(y))),
    "sparse": lambda X, y: (thinned(X), y),
}
SHAPES = [(2_000_000, 3, 2), (3_000, 300, 2), (60_000, 64, 1000), (120, 900, 2), (30, 2, 2)]


def interfaces(name, X, y, k):
    name = f"{name}, {X.shape[0]:,} × {X.shape[1]:,}, {k} classes"
    peers = {"RidgeClassifier": lambda: RidgeClassifier().fit(X, y)}
    yield Job(
        f"Least-squares fit, {name}",
        lambda: LeastSquaresDiscriminant(1.0).fit(X, y),
        peers,
        None,
        1,
    )
    if sparse.issparse(X):
        ours, theirs = LeastSquaresDiscriminant().fit(X, y), RidgeClassifier().fit(X, y)
    else:
        solver = "lsqr" if X.shape[0] > max(1000, X.shape[1]) else "svd"
        peers = {f"LDA ({solver})": lambda: LDA(solver=solver).fit(X, y)}
        yield Job(f"Fisher fit, {name}", lambda: FisherDiscriminant().fit(X, y), peers, None, 1)
        ours, theirs = FisherDiscriminant().fit(X, y), LDA(solver=solver).fit(X, y)
    peers = {type(theirs).__name__: lambda: theirs.predict(X)}
    yield Job(f"predict, {name}", lambda: ours.predict(X), peers, None, 1)


def kinds(n, d, k):
    X, y = blobs(n, d, k)
    for name, convert in KINDS.items():
        yield from interfaces(name, *convert(X, y), k)
    w = np.random.default_rng(0).uniform(1, 2, n)
    peers = {"RidgeClassifier": lambda: RidgeClassifier().fit(X, y, w)}
    title = f"Least-squares fit, weights, {n:,} × {d}"
    yield Job(title, lambda: LeastSquaresDiscriminant(1.0).fit(X, y, w), peers, None, 1)
    ours, theirs = FisherDiscriminant().fit(X, y), LDA(solver="eigen").fit(X, y)
    yield Job(
        f"transform, {n:,} × {d}",
        lambda: ours.transform(X),
        {"LDA": lambda: theirs.transform(X)},
        None,
        1,
    )


def shapes():
    for n, d, k in SHAPES:
        yield from interfaces("arrays", *blobs(n, d, k), k)
    yield from interfaces("sparse", *KINDS["sparse"](*blobs(33_000, 900, 2)), 2)


def one_row_at_a_time():
    X, y = blobs(2000, 64, 2)

    def stream(model, **options):
        for i in range(len(y)):
            model.partial_fit(X[i : i + 1], y[i : i + 1], **options)
        return model.predict(X[:1])

    peers = {"SGDClassifier": lambda: stream(SGDClassifier(), classes=[0, 1])}
    yield Job(
        "2,000 one-row partial_fit calls, 64 columns",
        lambda: stream(FisherDiscriminant()),
        peers,
        None,
        1,
    )


def first_call():
    def process(module, name):
        code = (
            f"from {module} import {name}; import numpy as np; r = np.random.default_rng(0); "
            f"X = r.normal(size=(500, 9)); {name}().fit(X, r.integers(3, size=500)).predict(X)"
        )
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as installed, with its bytecode
        return lambda: subprocess.run([sys.executable, "-c", code], check=True, env=env)

    peers = {"LDA": process("sklearn.discriminant_analysis", "LinearDiscriminantAnalysis")}
    yield Job(
        "Import, fit and predict in a new process",
        process("lindisc", "FisherDiscriminant"),
        peers,
        None,
        1,
    )


def jobs():
    yield from kinds(230, 7, 3)
    yield from kinds(330_000, 37, 6)
    yield from shapes()
    yield from one_row_at_a_time()
    yield from first_call()
