"""Data that several test files share."""

import json

import numpy as np
import pandas as pd


def base(n=200, d=4, k=2, seed=0, sep=2.0):
    """Normal rows whose class moves the first column."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % k
    X = rng.normal(size=(n, d))
    X[:, 0] += sep * y
    return X, y


def real_table(data_dir, file):
    """The numeric columns and the labels of a real data set's complete rows."""
    frame = pd.read_csv(data_dir / file)
    X = frame.iloc[:, :-1].select_dtypes("number").dropna()
    return X.to_numpy(dtype=float), frame.iloc[:, -1][X.index].to_numpy()


def reference(data_dir, name):
    """R's results for a data set, with the rows and labels that it used."""
    r = json.loads((data_dir / "reference" / f"{name}.json").read_text())
    frame = pd.read_csv(data_dir / r["file"]).drop(index=r["rows_dropped"])
    return r, frame[r["columns_used"]].to_numpy(dtype=float), frame[r["class_column"]].to_numpy()
