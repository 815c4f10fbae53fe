"""The compiled loop of ``quadratic_stats``. Its blocks are too small for Python to keep up with."""

import numpy as np

from lindisc.linalg.jit import compiled
from lindisc.linalg.rows import Array

_BLOCK_ROWS = 128


@compiled
def add_moments(
    U: Array, y: Array, weights: Array, n_classes: int, edges: Array, moments: Array
) -> None:
    """Add the rows v = (u, 1) to ``moments``, taking the values of b between edges together.

    Its rows are the classes and then the pairs a ≤ b, in order of b; its columns are the pairs
    c ≤ e, in order of c. An entry is Σ w v_a v_b v_c v_e wherever b ≤ c.
    """
    (n, d), (height, pairs) = U.shape, moments.shape
    V, w = np.ones((d + 1, _BLOCK_ROWS)), np.zeros(_BLOCK_ROWS)
    left, right = np.zeros((height, _BLOCK_ROWS)), np.empty((pairs, _BLOCK_ROWS))
    for start in range(0, n, _BLOCK_ROWS):
        for i in range(_BLOCK_ROWS):
            row = min(start + i, n - 1)
            w[i] = weights[row] if start + i < n else 0.0
            for j in range(d):
                V[j, i] = U[row, j]
            for k in range(n_classes):
                left[k, i] = w[i] * (y[row] == k)
        by_first = 0
        for a in range(d + 1):
            for b in range(a, d + 1):
                first, second = V[a], V[b]
                plain, weighted = right[by_first], left[n_classes + b * (b + 1) // 2 + a]
                for i in range(_BLOCK_ROWS):
                    plain[i] = first[i] * second[i]
                for i in range(_BLOCK_ROWS):
                    weighted[i] = plain[i] * w[i]
                by_first += 1
        top = 0
        for band in range(len(edges) - 1):
            low, high = edges[band], edges[band + 1]
            bottom, later = n_classes + high * (high + 1) // 2, low * (d + 1) - low * (low - 1) // 2
            part = np.dot(left[top:bottom], right[later:].T)
            for r in range(part.shape[0]):
                total, new = moments[top + r, later:], part[r]
                for c in range(len(new)):
                    total[c] += new[c]
            top = bottom
