"""Five passes of the perceptron, and small fits, beside scikit-learn and mlpack.

"Same rule" takes raw rows and the last weights, as they do. "Defaults" standardises and averages.
"""

from functools import cache, partial
from importlib.util import find_spec

import numpy as np
from harness import Job, blobs
from scipy import sparse
from sklearn.linear_model import Perceptron

from lindisc import PerceptronDiscriminant

SAME_RULE = {"standardize": False, "keep": "last"}


def words(n, d, k, per_row=100):
    """Sparse rows in which a fifth of the entries fall in columns that belong to the class."""
    rng = np.random.default_rng(0)
    y = rng.integers(k, size=n)
    columns = rng.integers(d, size=(n, per_row), dtype=np.int32)
    columns[:, ::5] = columns[:, ::5] // k * k + y[:, None]
    starts = np.arange(n + 1, dtype=np.int32) * per_row
    X = sparse.csr_array((rng.random(n * per_row), columns.ravel(), starts), shape=(n, d))
    X.sum_duplicates()
    return X, np.where(rng.random(n) < 0.1, rng.integers(k, size=n), y)


def ours(data, **options):
    return PerceptronDiscriminant(early_stop=False, **options).fit(*data())


def scikit_learn(data, passes, n_jobs):
    return Perceptron(max_iter=passes, tol=None, n_jobs=n_jobs).fit(*data())


def no_less_accurate(data, model, peer):
    """The orders differ, and the last weights on overlapping classes are a matter of luck."""
    X, y = data()
    return model.score(X[:20_000], y[:20_000]) > peer.score(X[:20_000], y[:20_000]) - 0.15


def mlpack_machine(data):
    import mlpack

    X, y = data()
    return mlpack.perceptron(training=X, labels=y, max_iterations=5)["output_model"]


def same_machine(data, model, peer):
    import mlpack

    X, y = (part[:20_000] for part in data())
    theirs = mlpack.perceptron(input_model=peer, test=X)["predictions"].ravel()
    return model.score(X, y) > np.mean(theirs == y) - 0.05


def planes(name, make, k, target, passes=5):
    data = cache(make)
    n_jobs = 2 if k > 2 and passes == 5 else None
    peers = {"`Perceptron`": partial(scikit_learn, data, passes, n_jobs)}
    for variant, options, goal in (("same rule", SAME_RULE, target), ("defaults", {}, None)):
        fit = partial(ours, data, multiclass="ovr", max_iter=passes, **options)
        label = f"Perceptron, {passes} shuffled passes, {name}, {variant}"
        yield Job(label, fit, peers, partial(no_less_accurate, data), goal)


def jobs():
    yield from planes("1M × 20, 2", lambda: blobs(1_000_000, 20, 2), 2, 2)
    yield from planes("200k × 100, 10", lambda: blobs(200_000, 100, 10), 10, 4)
    yield from planes("60k × 784, 10, float32", lambda: blobs(60_000, 784, 10, "f4"), 10, 10)
    yield from planes("sparse 50k × 100k, 2", lambda: words(50_000, 100_000, 2), 2, 2)
    yield from planes("sparse 50k × 100k, 20", lambda: words(50_000, 100_000, 20), 20, 2)
    yield from planes("150 × 4, 3", lambda: blobs(150, 4, 3), 3, 2, passes=20)
    yield from planes("500 × 30, 2", lambda: blobs(500, 30, 2), 2, 2, passes=1000)
    data = cache(lambda: blobs(200_000, 100, 10))
    peers = {"mlpack": partial(mlpack_machine, data)} if find_spec("mlpack") else {}
    for variant, options, goal in (("same rule", SAME_RULE, 2), ("defaults", {}, None)):
        yield Job(
            f"Linear machine, 5 passes in order, 200k × 100, 10, {variant}",
            partial(ours, data, shuffle=False, max_iter=5, **options),
            peers,
            partial(same_machine, data),
            goal if peers else None,
        )
