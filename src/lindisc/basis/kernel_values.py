"""A kernel's values k(x, L) between rows and landmarks: all that a model needs to predict."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lindisc.basis.base import Expansion
from lindisc.data.matrix import Names
from lindisc.errors import InputError
from lindisc.linalg.rows import Array, Rows, dense, is_sparse, map_blocks, shifted

KERNELS = ("rbf", "poly", "linear", "laplacian")


@dataclass(frozen=True, eq=False, repr=False)
class KernelValues(Expansion):
    """The functions k(u, l), one for each landmark l, of u = (x − centre) · factor.

    ``landmarks`` are training rows, in the units of the input. ``exact`` says that they are all of
    the distinct ones. ``dimension`` is that of the kernel's space, as shrinkage counts it. Sparse
    rows are moved only by ``shift``, the centre of the columns that are far from zero.
    """

    kernel: str | Callable[[Any, Any], Any]
    gamma: float
    degree: int
    coef0: float
    centre: Array
    shift: Array
    factor: Array
    landmarks: Rows
    exact: bool
    dimension: int
    names: Names = None

    @property
    def n_columns(self) -> int:
        return len(self.centre)

    @property
    def width(self) -> int:
        return int(self.landmarks.shape[0])

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(f"k(x, L{j + 1})" for j in range(self.width))

    def describe(self) -> str:
        name = self.kernel if isinstance(self.kernel, str) else "function"
        options = f" of degree {self.degree}" if name == "poly" else ""
        options += "" if name in ("linear", "function") else f", gamma {self.gamma:.4g}"
        return f"{name} kernel{options}, {self.width:,} landmarks{' (exact)' if self.exact else ''}"

    def values(self, block: Rows, dtype: str = "float64") -> Array:
        U = self._scaled(block)
        with np.errstate(over="ignore", invalid="ignore"):  # callers check what they sum
            if self.kernel == "rbf":
                K = self._rbf_exponents(U, dtype)
                return np.exp(K, out=K)
            return self._other_kernels(U).astype(dtype, copy=False)

    def among_landmarks(self) -> Array:
        """K_LL."""
        K = map_blocks(lambda block, _: self.values(block), self.landmarks, self.width)
        if not np.isfinite(K.diagonal()).all():
            raise InputError("The kernel overflows. Standardise, or lower gamma or the degree.")
        return np.asarray(K)

    def take(self, places: slice | Array) -> "KernelValues":
        """The functions of some of the landmarks."""
        return replace(self, landmarks=self.landmarks[places])

    def _other_kernels(self, U: Rows) -> Array:
        if callable(self.kernel):
            return _checked(self.kernel(U, self._points.copy()), (U.shape[0], self.width))
        if self.kernel == "laplacian":
            K = self._city_block(U)
            K *= -self.gamma
            return np.exp(K, out=K)
        K = self._products(U)
        if is_sparse(U):
            rest = self._rest
            K -= (U @ rest)[:, None] + (self._points @ rest - rest @ rest)
        if self.kernel == "linear":
            return K
        K *= self.gamma
        K += self.coef0
        return _power(K, self.degree)

    def _rbf_exponents(self, U: Rows, dtype: str) -> Array:
        """−γ‖u − l‖² = (u, 1, ‖u‖²) · γ(2l, −‖l‖², −1), which for dense rows is one product."""
        if is_sparse(U):
            K = self._products(U)
            K -= _squares(U)[:, None] / 2
            K -= self._squares / 2
            return np.multiply(K, 2 * self.gamma, dtype=dtype)
        left = np.empty((len(U), self.n_columns + 2), dtype)
        left[:, :-2], left[:, -2], left[:, -1] = U, 1, _squares(U)
        return np.asarray(left @ (self._rbf_right if dtype == "float64" else self._rbf_single).T)

    def _products(self, U: Rows) -> Array:
        return np.asarray((U @ self._by_column).toarray() if is_sparse(U) else U @ self._points.T)

    def _city_block(self, U: Rows) -> Array:
        if not is_sparse(U):
            from scipy.spatial.distance import cdist

            return np.asarray(cdist(U, self._points, "cityblock"))
        # |u − l| is |u| + |l|, except in the few columns where neither is zero.
        K = np.add.outer(abs(U).sum(axis=1), abs(self._points).sum(axis=1))
        for row, (start, stop) in enumerate(zip(U.indptr[:-1], U.indptr[1:], strict=True)):
            L = self._by_column[U.indices[start:stop]]
            u = np.repeat(U.data[start:stop], np.diff(L.indptr))
            K[row] -= np.bincount(L.indices, abs(u) + abs(L.data) - abs(u - L.data), self.width)
        return np.asarray(K)

    def _scaled(self, block: Rows) -> Rows:
        """The rows u, stored as the landmarks are. Sparse ones still lack ``_rest``."""
        if not is_sparse(self.landmarks):
            U = dense(block) - self.centre
            U *= self.factor
            return U
        from scipy.sparse import csr_array

        U = shifted(csr_array(block), self.shift)
        U.data *= self.factor[U.indices]
        return U

    @cached_property
    def _rest(self) -> Array:
        return (self.centre - self.shift) * self.factor

    @cached_property
    def _points(self) -> Rows:
        return self._scaled(self.landmarks)

    @cached_property
    def _by_column(self) -> Rows:
        return self._points.T.tocsr()

    @cached_property
    def _squares(self) -> Array:
        return _squares(self._points)

    @cached_property
    def _rbf_right(self) -> Array:
        L = self._scaled(self.landmarks)
        return self.gamma * np.column_stack([2 * L, -_squares(L), -np.ones(self.width)])

    @cached_property
    def _rbf_single(self) -> Array:
        return self._rbf_right.astype(np.float32)


def _squares(U: Rows) -> Array:
    return np.asarray(U.power(2).sum(axis=1) if is_sparse(U) else np.einsum("ij,ij->i", U, U))


def _power(K: Array, degree: int) -> Array:
    """By multiplication, which is many times quicker than ``**``."""
    if degree == 1:
        return K
    return K * _power(K, degree - 1) if degree % 2 else np.square(_power(K, degree // 2))


def _checked(result: Any, shape: tuple[int, int]) -> Array:
    K = np.asarray(result.toarray() if is_sparse(result) else result)
    if K.shape != shape or K.dtype.kind not in "fiub":
        raise InputError(
            f"A kernel function takes two matrices of rows, and must return a number for each "
            f"pair: shape {shape} here. It returned {K.dtype} values of shape {K.shape}."
        )
    if not np.isfinite(K).all():
        raise InputError("The kernel function returned NaN or infinity.")
    return K.astype(np.float64)
