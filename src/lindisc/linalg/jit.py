"""Compiling a loop. Importing this loads Numba, so its users are imported on first use.

Numba's cache misses edits to other files, so a compiled function calls only its neighbours.
"""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """A cached, compiled function that releases the GIL. Its sums may be reordered."""
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}} | options
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # no folder can be written, so every process compiles for itself
        return njit(**options)(function)
