"""The scatter statistics of kernel features, by the quickest way that is accurate.

Whitening the statistics of k(x, L) costs m³ once, where whitening the rows costs m² for each. But
it magnifies their rounding errors by the condition of K_LL. So the products are taken in float32,
then in float64, for as long as the scatter's smallest eigenvalue may dwarf their errors; that is
checked afterwards, and failing it the rows are whitened after all.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from lindisc.basis.kernel import KernelFeatures
from lindisc.basis.kernel_values import KernelValues
from lindisc.criteria.scatter import ScatterStats
from lindisc.data.source import Dataset, Source
from lindisc.linalg.memory import require_memory
from lindisc.linalg.moments import moments
from lindisc.linalg.rows import Array, MappedRows, Rows, dense, on_device

# The least eigenvalue that the scatter must have at a unit diagonal, and the least pivot of K_LL
# for which it is likely to.
_EIGENVALUE = {"float32": 2e-5, "float64": 1e-11}
_PIVOT = {"float32": 2e-2, "float64": 1e-5}
# Below these numbers of multiplications, a shortcut saves too little time to be worth any digits.
_WORK = {"float32": 1e10, "float64": 1e9}


def kernel_stats(features: KernelFeatures, source: Source, per_class: bool) -> ScatterStats:
    """The statistics of the features of a source's rows."""
    m, F = features.width, features.factor.triangle
    require_memory(8 * 8 * m * m, f"The scatter matrix of {m:,} landmarks", "Lower n_landmarks.")
    pivot = (F.diagonal() ** 2 / np.einsum("ij,ij->i", F, F)).min()
    for dtype in () if per_class else ("float32", "float64"):
        if source.shape[0] * m * m > _WORK[dtype] and pivot > _PIVOT[dtype]:
            stats = source.reduce(partial(_measure, features.kept, dtype))
            if _resolved(stats.within, _EIGENVALUE[dtype]):
                return _whitened(stats, F)
    return ScatterStats.of(source.map(features.expand, m), per_class=per_class)


def _measure(kernel: KernelValues, dtype: str, chunk: Dataset) -> ScatterStats:
    """The statistics of k(x, L), from products of its values less their rough means."""
    data, m = chunk.compact(), kernel.width
    if len(data.y) == 0:
        return ScatterStats.of(kernel.expand(chunk))
    shift = kernel.values(kernel.landmarks[-256:]).mean(axis=0).astype(dtype)

    def shifted(block: Rows) -> Array:
        K = kernel.values(dense(block) if on_device(block) else block, dtype)
        K -= shift
        return K

    counts, K = data.class_weights(), len(data.classes)
    sums, within = moments(MappedRows(data.X, shifted, m), data.y, K, data.weights, None, dtype)
    scaled = sums / np.sqrt(counts)[:, None]
    within -= scaled.T @ scaled
    means = np.tile(shift.astype(np.float64), (K, 1)), sums / counts[:, None]
    return ScatterStats(data.classes, counts, np.bincount(data.y), *means, within)


def _resolved(S: Array, least: float) -> bool:
    from scipy.linalg.lapack import dpotrf

    if not np.isfinite(S.diagonal()).all():
        return False
    S = S.copy()
    S.flat[:: len(S) + 1] *= 1 - least
    return bool(dpotrf(S.T, lower=True, overwrite_a=True, clean=False)[1] == 0)


def _whitened(stats: ScatterStats, F: Array) -> ScatterStats:
    """``stats.transform(F⁻ᵀ)`` for a lower triangle F, in a quarter of the operations."""
    from scipy.linalg import solve_triangular
    from scipy.linalg.lapack import dsygst

    means = np.vstack([stats.mean, stats.means_from(stats.mean)])
    means = solve_triangular(F, means.T, lower=True, check_finite=False).T
    S = dsygst(stats.within.T, F, lower=True, overwrite_a=True)[0]
    for at in range(0, len(S), 256):  # only the lower triangle is written
        rows, corner = slice(at, at + 256), np.tril(S[at : at + 256, at : at + 256])
        S[rows, at + 256 :] = S[at + 256 :, rows].T
        S[rows, rows] = corner + np.tril(corner, -1).T
    shifts = np.tile(means[0], (len(stats.classes), 1))
    return replace(stats, shifts=shifts, offsets=means[1:], within=S.T)
