import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from problems import base

from lindisc import FisherDiscriminant, InputError, LeastSquaresDiscriminant

X, codes = base(3000, k=3)
X, y = X[np.argsort(codes)] + 1e4, np.array(["a", "b", "c"])[np.sort(codes)]
FRAME = pd.DataFrame(X, columns=list("pqrs")).assign(label=y)


def refuse_to_compute(*args, **kwargs):
    raise AssertionError("computed")


@pytest.mark.parametrize("kind", [FisherDiscriminant, LeastSquaresDiscriminant])
@pytest.mark.parametrize("scheme", ["machine", "ovo"])
def test_a_fit_equals_the_one_in_memory_and_prediction_is_lazy(kind, scheme):
    w, rows = np.arange(3000) % 3, da.from_array(X, chunks=(130, 3))
    model = kind(multiclass=scheme).fit(rows, da.from_array(y, chunks=1000), w)
    expected = kind(multiclass=scheme).fit(X, y, w)
    with dask.config.set(scheduler=refuse_to_compute):
        labels, scores = model.predict(rows), model.decision_function(rows)
    assert_array_equal(labels.compute(), expected.predict(X))
    assert_allclose(scores.compute(), expected.decision_function(X), atol=1e-10)


def test_each_partition_is_computed_once():
    calls = []

    def load(block):
        calls.append(len(block))
        return block

    table = da.from_array(np.c_[X, codes], chunks=(600, 5)).map_blocks(load, meta=X[:0])
    FisherDiscriminant().fit(table[:, :4], table[:, 4])
    assert calls == [600] * 5


def test_unknown_lengths_and_empty_partitions_on_a_cluster():
    frame = dd.from_pandas(FRAME, npartitions=12)
    frame, kept = frame[frame.p > 1e4 + 2.5], FRAME[FRAME.p > 1e4 + 2.5]
    expected = FisherDiscriminant().fit(kept[list("pqrs")], kept["label"])
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        rows = frame[list("pqrs")]
        assert np.isnan(rows.values.shape[0])
        for given, labels in ((rows.values, frame["label"].values), (rows, frame["label"])):
            model = FisherDiscriminant().fit(given, labels)
            assert_allclose(
                model.transform(given).compute(), expected.transform(kept[list("pqrs")]), atol=1e-10
            )


def test_a_bad_value_is_named_with_its_partition():
    spoilt = X.copy()
    spoilt[2001, 3] = np.nan
    with pytest.raises(InputError, match=r"partition 2: .* row 1, column 3"):
        FisherDiscriminant().fit(da.from_array(spoilt, chunks=(1000, 4)), y)


def test_a_basis_sees_only_the_callers_rows():
    model = FisherDiscriminant(basis=np.log).fit(X, y)
    assert_array_equal(model.predict(da.from_array(X, (1000, 4))).compute(), model.predict(X))
