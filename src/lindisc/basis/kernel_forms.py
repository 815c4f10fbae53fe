"""The closed forms' linear algebra in a kernel's space."""

from functools import cached_property
from typing import Any

import numpy as np

from lindisc.basis.kernel_values import KernelValues
from lindisc.criteria.forms import GramForm, ScatterForm
from lindisc.criteria.forms.base import Columns
from lindisc.criteria.scatter import ScatterStats
from lindisc.data.source import Dataset, Source
from lindisc.errors import Note
from lindisc.linalg.rows import Array
from lindisc.linalg.threads import map_shares


class _Features(Columns):
    """Columns that mean nothing to the user, so that no note names them."""

    def note(self, marked: Array, text: str, level: str = "warning") -> list[Note]:
        return []


class LandmarkForm(ScatterForm):
    """The statistics of kernel features, which are never standardised."""

    def __init__(self, stats: ScatterStats, rows: Source | None, dimension: int) -> None:
        super().__init__(stats, False, rows)
        self.columns, self._dimension = _Features(**vars(self.columns)), dimension

    @property
    def dimension(self) -> int:
        """The kernel's, so that shrinkage does not depend on how many landmarks pivoting kept."""
        return self._dimension if self.columns.factor.any() else 0


class ExactForm(GramForm):
    """The n × n form, whose Gram matrix is the kernel's, centred. No features are ever made.

    A weight vector Σ a_j φ(l_j) is written as its a, so solutions are functions of k(x, L).
    ``places`` says which landmark each row is.
    """

    def __init__(self, data: Dataset, kernel: KernelValues, places: Array) -> None:
        self.require_room(len(places), kernel.width, len(data.classes))
        nothing: Any = None
        super().__init__(data, nothing, nothing)
        self.kernel, self.places = kernel, places
        self.gram, means = _centred(kernel.take(places).among_landmarks(), self.roots)
        self.columns = self._columns(means)

    @property
    def dimension(self) -> int:
        return self.kernel.dimension if self.columns.variance.any() else 0

    def lift(self, C: Array) -> Array:
        weights = np.zeros((self.kernel.width, C.shape[1]))
        np.add.at(weights, self.places, C * self.roots[:, None])
        return weights

    def total_times(self, A: Array) -> Array:
        """Only activation patterns ask for this, and a kernel's solutions drop them."""
        return np.zeros_like(A)

    def within_trace(self) -> float:
        return self._within_trace

    @cached_property
    def _within_trace(self) -> float:
        Q, total = self._indicators, self.gram.trace()
        within = float(total - np.vdot(Q, self.gram @ Q))
        return within if within > 1e-12 * total else 0.0

    def _columns(self, means: Array) -> Columns:
        """Each landmark's variance is its rows' share of the trace."""
        m, zeros = self.kernel.width, np.zeros(self.kernel.width)
        centre = zeros.copy()
        centre[self.places] = means
        shares = np.maximum(self.gram.diagonal(), 0) / self.counts.sum()
        variance, by_class = np.bincount(self.places, shares, m), np.zeros((len(self.counts), m))
        return _Features(centre, zeros, np.ones(m), variance, by_class, variance, None)


def _centred(K: Array, roots: Array) -> tuple[Array, Array]:
    """Turn K, in place, into the products of √w (φ − mean φ). Also return K's mean row."""
    shares = roots**2 / (roots @ roots)
    means = shares @ K
    halves, weighted = means - means @ shares / 2, (roots != 1).any()

    def centre(run: Any) -> None:
        for rows in run:
            block = K[rows]
            block -= halves
            block -= halves[rows, None]
            if weighted:
                block *= roots
                block *= roots[rows, None]

    map_shares(centre, len(K), max(2**15 // len(K), 16))
    return K, means
