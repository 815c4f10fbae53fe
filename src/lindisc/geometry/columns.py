"""A minimal set of columns that shows a separation."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from lindisc.data.source import Dataset
from lindisc.linalg.memory import fits_in_memory
from lindisc.linalg.rows import Array, MappedRows, is_sparse, map_blocks
from lindisc.progress import track


def with_columns(data: Dataset, columns: Array) -> Dataset:
    """The data with only some of its columns."""
    if is_sparse(data.X):
        X = data.X[:, columns]
    else:
        X = MappedRows(data.X, lambda block: block.take(columns, axis=1), len(columns))
        if fits_in_memory(4 * 8 * X.shape[0] * X.shape[1]):
            stored = isinstance(data.X, np.ndarray)
            X = data.X.take(columns, axis=1) if stored else map_blocks(lambda block, _: block, X)
    return replace(data, X=X, names=None)


def minimal_columns(
    normal: Array, factor: Array, normal_within: Callable[[Array], Array | None]
) -> Array:
    """Drop the columns of least weight, in runs, while ``normal_within`` finds a plane on the rest.

    Fewer columns never separate more, so a column that once could not be spared never can. The
    runs double after a success and halve after a failure, which makes a few columns among
    thousands quick to find.
    """
    weights, needed = np.abs(normal), np.zeros(len(normal), bool)
    run = len(normal) // 2

    def trials() -> Iterator[int]:
        """Yields how many columns each trial settled."""
        nonlocal run
        while (open_ := np.flatnonzero((weights > 0) & ~needed)).size:
            run = max(1, min(run, len(open_) - (not needed.any())))
            dropped = open_[np.argsort(weights[open_] / factor[open_], kind="stable")[:run]]
            kept = np.setdiff1d(np.flatnonzero(weights), dropped)
            found = normal_within(kept) if kept.size else None
            if found is not None:
                weights[dropped], weights[kept], run = 0, np.abs(found), 2 * run
            elif run == 1:
                needed[dropped] = True
            else:
                run //= 2
            yield len(open_) - np.count_nonzero((weights > 0) & ~needed)

    for _ in track(trials(), "Sparing columns", np.count_nonzero(weights), size=int):
        pass
    return np.flatnonzero(needed)
