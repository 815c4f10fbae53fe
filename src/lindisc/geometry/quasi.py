"""Telling quasi-complete separation from overlap, and finding the separated rows.

If Za ≥ 0 and Σ λ z = 0, then z·a = 0 wherever λ > 0: a witness's rows are *tied* to every plane
that misplaces no row, and so is each row in their span. So we project that span out, and ask
again about the rows that have any length left. Either a plane separates them all, or the next
witness ties some more. If no row is left, the classes overlap.
"""

from dataclasses import dataclass, replace

import numpy as np

from lindisc.geometry import working_set
from lindisc.geometry.descent import CLEAR, descend
from lindisc.geometry.exact import ON_PLANE
from lindisc.geometry.inequalities import EPS, Inequalities
from lindisc.geometry.witness import Witness
from lindisc.geometry.working_set import Effort, unit_rows
from lindisc.linalg.rows import Array
from lindisc.linalg.threads import serial_blas

_PROBES = 8


@dataclass(frozen=True, eq=False)
class _Remainder:
    """The rows of Z with the span of the tied ones projected out.

    A row that is a combination c of tied rows is left with an error of about ε‖c‖, and only a
    length well above that counts. Products with a few random vectors estimate both for all rows
    in one pass: ``probes`` are orthogonal to the span, and ``gauges`` give each tied unit row a
    standard normal value.
    """

    Z: Inequalities
    basis: Array  # orthonormal rows
    probes: Array
    gauges: Array
    lengths: Array  # estimated; zero for a tied row

    @classmethod
    def of(cls, Z: Inequalities) -> "_Remainder":
        n, width = Z.shape
        probes, gauges = np.random.default_rng(0).standard_normal((2, _PROBES, width))
        return cls(Z, np.empty((0, width)), probes, gauges, np.ones(n))

    def project(self, vectors: Array) -> Array:
        return vectors - (vectors @ self.basis.T) @ self.basis

    @property
    def freedom(self) -> int:
        return self.Z.freedom - len(self.basis)

    def scores(self, a: Array) -> Array:
        return np.where(self.lengths > 0, (self.Z @ self.project(a)) / self.lengths, np.inf)

    def rows(self, duels: Array) -> tuple[Array, Array, Array]:
        whole, lengths = unit_rows(self.Z[duels])
        rows, left = unit_rows(self.project(whole))
        return rows, lengths * left, self._errors(whole) / left

    def tie(self, duels: Array, weights: Array) -> "_Remainder | None":
        """Project out what a witness shows beyond doubt. Its weights are those of the rows of Z.

        A row of small weight may be there only by rounding, and a row near the span of the others
        gives a poor direction. Both kinds wait for another round.
        """
        from scipy.linalg import qr, solve_triangular

        whole, lengths = unit_rows(self.Z[duels])
        rows, errors = self.project(whole), self._errors(whole)
        weights = weights * lengths
        shares = weights * np.linalg.norm(rows, axis=1)
        sure = np.flatnonzero(shares >= min(1e-2 * shares.max(), 1e8 * weights @ errors))
        longest = np.abs(rows[sure]).max()
        rows = self.project(rows[sure]) / errors[sure, None]  # again, for rows that were cut short
        Q, R, order = qr(rows.T, mode="economic", pivoting=True, check_finite=False)
        sizes = np.abs(np.diag(R))
        rank = np.count_nonzero(sizes > max(4, 1e-4 * sizes[0]))
        left, tied = self.lengths.copy(), sure[order[:rank]] if rank else sure
        left[duels[tied]] = 0
        if rank == 0:  # nothing is left of these rows but their errors
            return replace(self, lengths=left) if longest <= ON_PLANE else None
        random = np.random.default_rng(1 + len(self.basis))
        misses = random.standard_normal((rank, _PROBES)) - whole[tied] @ self.gauges.T
        steps = solve_triangular(R[:rank, :rank], misses / errors[tied, None], trans="T")
        Q = self.project(Q[:, :rank].T)
        basis = np.vstack([self.basis, Q])
        return replace(self, basis=basis, gauges=self.gauges + steps.T @ Q, lengths=left)

    def measured(self) -> "_Remainder":
        """With the lengths brought up to date."""
        if self.freedom <= 0:
            return replace(self, lengths=np.zeros_like(self.lengths))

        def length(g: Array) -> Array:
            left, gauge, whole = _typical(g.reshape(len(g), 3, -1)).T
            return np.where(left > np.minimum(64 * EPS * gauge, ON_PLANE * whole), left, 0)

        vectors = np.vstack([self.project(self.probes), self.gauges, self.probes])
        return replace(self, lengths=self.Z.map_values(vectors, length) * (self.lengths > 0))

    def _errors(self, whole: Array) -> Array:
        return 4 * EPS * np.maximum(_typical(whole @ self.gauges.T), 1)


def _typical(values: Array) -> Array:
    return np.abs(values) @ np.full(_PROBES, 1 / _PROBES)


@np.errstate(all="ignore")
def separated_rows(Z: Inequalities, witness: Witness) -> tuple[Array, Array] | None:
    """The most rows that an a with Za ≥ 0 can take off its plane, and that a. None if undecided.

    Z has two classes, which the witness shows not to be strictly separable.
    """
    rest, duels, weights = _Remainder.of(Z), witness.rows, witness.weights
    while True:
        with serial_blas():
            smaller = rest.tie(duels, weights)
        if smaller is None:
            return None
        rest = smaller.measured()
        live = rest.lengths > 0
        if not live.any():
            return np.empty(0, np.intp), np.zeros(Z.shape[1])
        a, scores = descend(Z, Effort(), live, rest.project)
        if scores.min() < CLEAR:
            # Without a guess, start from the longest rows, whose directions are the most exact.
            guess = scores if a.any() else np.where(live, -rest.lengths, np.inf)
            outcome = working_set.solve(rest, guess, Effort(), enough=CLEAR)
            if outcome.solved is None or not np.isfinite(outcome.weights).all():
                return None
            if not outcome.solved:
                duels, weights = outcome.duels, outcome.weights / outcome.lengths
                continue
            a = outcome.a
        return np.flatnonzero(live), rest.project(a)
