"""Dask's overhead over the threaded fit, which is the peer here."""

import pickle

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait
from harness import Job, blobs

from lindisc import FisherDiscriminant, ScatterStats


def jobs(n=2_000_000, d=100, k=10, partitions=16):
    X, y = blobs(n, d, k)
    step = n // partitions
    rows, labels = da.from_array(X, (step, d), name=False), da.from_array(y, step, name=False)
    moved = len(pickle.dumps(ScatterStats.from_data(X[:step], y[:step])))

    def job(scheduler, rows, labels):
        return Job(
            f"Fisher fit, {n:,} × {d} in {partitions} partitions, {scheduler}",
            lambda: FisherDiscriminant().fit(rows, labels),
            {"lindisc on the array": lambda: FisherDiscriminant().fit(X, y)},
            lambda ours, theirs: np.allclose(ours.coef_, theirs.coef_, rtol=0, atol=1e-9),
            remark=lambda _: f"{moved:,} bytes of statistics for {X[:step].nbytes:,} of rows",
        )

    yield job("Dask's threads", rows, labels)
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):

        def placed(array):
            parts = client.scatter(np.split(array, partitions), hash=False)
            wait(parts)
            shape = (step, *array.shape[1:])
            return da.concatenate([da.from_delayed(part, shape, array.dtype) for part in parts])

        yield job("two worker processes", placed(X), placed(y))
