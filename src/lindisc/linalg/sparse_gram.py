"""AᵀA for a sparse A, added straight into a dense matrix."""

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
