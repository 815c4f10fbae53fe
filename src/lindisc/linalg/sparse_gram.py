"""AᵀA and the columns' moments for a sparse A, added straight into dense matrices."""

import numpy as np

from lindisc.linalg.jit import compiled
from lindisc.linalg.rows import Array


@compiled
def add_upper_products(starts: Array, columns: Array, values: Array, out: Array) -> None:
    """Add each CSR row's products with itself. Sorted columns fill the upper triangle."""
    for i in range(len(starts) - 1):
        end = np.uint64(starts[i + 1])  # unsigned, or every index is tested for wrapping around
        for a in range(np.uint64(starts[i]), end):
            row, value = out[np.uint64(columns[a])], values[a]
            for b in range(a, end):
                row[np.uint64(columns[b])] += value * values[b]


@compiled
def add_column_moments(starts: Array, columns: Array, values: Array, w: Array, out: Array) -> None:
    """Add w x and w x² to each column's row of ``out``, for the first ``len(w)`` CSR rows."""
    for i in range(len(w)):
        weight = w[i]
        for a in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            j, value = np.uint64(columns[a]), values[a]
            out[j, 0] += weight * value
            out[j, 1] += weight * value * value
