"""Centred and scaled rows, (X − centre)/scale, without a copy of dense X or a dense sparse X."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lindisc.linalg.moments import class_sums, gram
from lindisc.linalg.rows import (
    Array,
    MappedRows,
    Rows,
    dense,
    is_sparse,
    map_blocks,
    spread_positions,
    sum_blocks,
)
from lindisc.linalg.threads import map_shares, row_blocks

_WORTH_COMPILING = 2**21  # stored values


def shift_sparse(X: Any) -> tuple[Any, Array]:
    """Return X − shift, still sparse, and the shift: a typical value in each mostly full column.

    A column that is at least half zeros has mean² ≤ variance, so centring it after a product
    loses nothing. The others, such as timestamps, would lose everything, and are dense anyway.
    """
    from scipy.sparse import csr_array

    n, d = X.shape
    X, shift = X.astype(np.float64, copy=False), np.zeros(d)
    sample = X[spread_positions(n, 65)]
    full = _mostly_full(sample)
    if full.size:  # elsewhere the typical value is zero, so most matrices need no count
        full = np.intersect1d(full, _mostly_full(X))
    if full.size == 0:
        return X, shift
    shift[full] = _typical(sample[:, full].toarray())
    places = (np.tile(full, n), np.arange(n + 1) * full.size)
    return X - csr_array((np.tile(shift[full], n), *places), shape=(n, d)), shift


def _mostly_full(X: Any) -> Array:
    return np.flatnonzero(np.bincount(X.indices) > X.shape[0] / 2)


def _typical(sample: Array) -> Array:
    """A median that is one of the values, so that a constant column shifts to exactly zero."""
    return np.sort(sample, axis=0)[len(sample) // 2]


def squared(X: Any) -> Any:
    """The squares of a CSR matrix's values. SciPy's ``power`` would copy the indices too."""
    with np.errstate(over="ignore"):
        return type(X)((X.data**2, X.indices, X.indptr), shape=X.shape)


def _sparse_moments(X: Any, w: Array) -> tuple[Array, Array]:
    """Each column's Σ w x and Σ w x²."""
    if X.nnz < _WORTH_COMPILING:
        return w @ X, w @ squared(X)
    from lindisc.linalg.sparse_gram import add_column_moments

    def share(run: Iterator[slice]) -> Array:
        out = np.zeros((X.shape[1], 2))
        for rows in run:
            add_column_moments(X.indptr[rows.start :], X.indices, X.data, w[rows], out)
        return out

    totals = np.sum(map_shares(share, len(w), len(w) // 64 + 1, X.nnz // X.shape[1]), axis=0)
    return totals[:, 0].copy(), totals[:, 1]


def merged_moments(
    mean: Array, variance: Array, other_mean: Array, other_variance: Array, share: float
) -> tuple[Array, Array]:
    """The columns' means and variances over two sets of rows, the other having this share."""
    gap = other_mean - mean
    return mean + share * gap, (1 - share) * (variance + share * gap * gap) + share * other_variance


def scale_factor(variance: Array) -> Array:
    """1/(standard deviation), and 0 for a constant column."""
    return np.divide(1, np.sqrt(variance), out=np.zeros(len(variance)), where=variance > 0)


@dataclass(frozen=True, eq=False)
class Standardized:
    """The matrix Z = (X − centre) · factor, column by column.

    ``factor`` is 1/(standard deviation), or 1 without scaling; it is 0 for a constant column.
    The centre is kept in two parts: ``shift`` is taken off the values, and the small ``rest``
    off the products. Sparse ``X`` has had its shift taken off already.
    """

    X: Rows
    shift: Array
    rest: Array
    factor: Array
    variance: Array

    @classmethod
    def of(cls, X: Rows, weights: Array | None = None, scale: bool = True) -> "Standardized":
        """Measure X's columns. NaN or infinity in X shows as a ``variance`` that is not finite."""
        n, d = X.shape
        w = np.full(n, 1 / n) if weights is None else weights / weights.sum()
        with np.errstate(all="ignore"):
            if is_sparse(X):
                X, shift = shift_sparse(X)
                rest, squares = _sparse_moments(X, w)
            else:
                kept = np.arange(n) if weights is None else np.flatnonzero(weights)
                shift = _typical(dense(X, kept[spread_positions(len(kept), 9)]))

                def moments(block: Any, rows: slice) -> Array:
                    Z = dense(block) - shift
                    return np.array([np.dot(w[rows], Z), np.dot(w[rows], np.square(Z, out=Z))])

                rest, squares = sum_blocks(moments, X)
            variance = np.maximum(squares - rest**2, 0)
            factor = np.where(variance > 0, variance**-0.5 if scale else np.ones(d), 0)
        return cls(X, shift, rest, factor, variance)

    @property
    def shape(self) -> tuple[int, int]:
        return self.X.shape[0], self.X.shape[1]

    @property
    def centre(self) -> Array:
        """The (weighted) mean row."""
        return self.shift + self.rest

    def __getitem__(self, rows: slice | Array) -> Array:
        """Some rows of Z, as a new dense array."""
        Z = self._shifted(dense(self.X, rows)) - self.rest
        Z *= self.factor
        return Z

    def __matmul__(self, W: Array) -> Array:
        """Z W, for a vector or a matrix W."""
        W = (W.T * self.factor).T
        width = W.size // len(W)
        return map_blocks(lambda block, _: self._shifted(block) @ W, self.X, width) - self.rest @ W

    def transposed_times(self, V: Array) -> Array:
        """Zᵀ V, for a vector or a matrix V."""
        product = sum_blocks(lambda block, rows: V[rows].T @ self._shifted(block), self.X)
        return ((product - np.multiply.outer(V.sum(axis=0), self.rest)) * self.factor).T

    def class_sums(self, y: Array, n_classes: int, weights: Array | None) -> Array:
        """Each class's (weighted) sum of X − centre, in X's own units."""

        def part(block: Any, rows: slice) -> Array:
            w = None if weights is None else weights[rows]
            return np.asarray(class_sums(self._shifted(block), y[rows], n_classes, w))

        return np.asarray(
            sum_blocks(part, self.X, 1) - np.outer(np.bincount(y, weights, n_classes), self.rest)
        )

    def gram(self) -> Array:
        """Z Zᵀ. Dense columns are standardised a block at a time."""
        n, d = self.shape
        if is_sparse(self.X):
            scaled, mean = self.X.multiply(self.factor).tocsr(), self.rest * self.factor
            along = scaled @ mean - mean @ mean / 2
            return np.asarray(gram(scaled.T) - along - along[:, None])
        if isinstance(self.X, MappedRows):
            return self._gram_by_rows()
        X = self.X if isinstance(self.X, np.ndarray) else dense(self.X)

        def part(columns: slice) -> Array:
            Z = X[:, columns] - self.shift[columns]
            Z -= self.rest[columns]
            if (self.factor[columns] != 1).any():
                Z *= self.factor[columns]
            return np.asarray(Z @ Z.T)

        # Each block costs a mirroring and an addition of n² values, so large ones are made wider.
        step = max(512, n) if n < 1024 else max(min(3 * n, 2**24 // n), 2048)
        return np.asarray(sum(map_shares(lambda run: sum(map(part, run)), d, step, 2**26 // n**2)))

    def _gram_by_rows(self) -> Array:
        """From two blocks of rows at a time, since a basis cannot be read by columns."""
        n = self.shape[0]
        G, blocks = np.empty((n, n)), list(row_blocks(0, n, max(n // 8, 256)))
        for at, rows in enumerate(blocks):
            Z = self[rows]
            G[rows, rows] = Z @ Z.T
            for others in blocks[:at]:
                G[rows, others] = Z @ self[others].T
                G[others, rows] = G[rows, others].T
        return G

    def _shifted(self, block: Any) -> Any:
        return block if is_sparse(self.X) else dense(block) - self.shift
