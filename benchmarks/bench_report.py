"""The tables and the report page, for many rows, many columns and many classes."""

import tempfile
from functools import cache, partial
from pathlib import Path

from harness import Job, blobs

import lindisc

SHAPES = [(150, 4, 3), (10**6, 20, 3), (20_000, 1000, 10), (100_000, 100, 100)]

data = cache(blobs)


def page_size(shape):
    """Fit, cross-validate in 10 folds, make every table and write the page. Return its bytes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "page.html")
        lindisc.analyze(*data(*shape), cv=10).write_report(path)
        return path.stat().st_size


def tables(shape):
    return lindisc.analyze(*data(*shape), cv=None)


def jobs():
    for shape in SHAPES:
        size = "{:,} × {:,}, {} classes".format(*shape)
        yield Job(f"Fit and tables, {size}", partial(tables, shape))
        yield Job(
            f"Fit, 10 folds and report, {size}",
            partial(page_size, shape),
            remark=lambda n_bytes: f"a page of {n_bytes / 1e3:,.0f} kB",
        )
