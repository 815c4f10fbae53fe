"""Turning what a caller passes as X into rows, without copying it."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from lindisc.errors import InputError, NotFiniteError, listing
from lindisc.linalg.rows import (
    Array,
    ColumnRows,
    LazyRows,
    Rows,
    block_rows,
    dense,
    is_sparse,
    namespace,
    read,
)
from lindisc.linalg.threads import row_blocks

Names: TypeAlias = tuple[str, ...] | None

_SMALL_FRAME_CELLS = 2**20


class _NotNumberError(InputError, TypeError):
    """scikit-learn expects a TypeError for objects that are neither numbers nor text."""


def as_rows(X: Any) -> tuple[Rows, Names]:
    """Check X's shape and type, and return its rows and its column names, if it has any.

    Values are not looked at: a pass notices NaN in its own sums, and calls ``require_finite``.
    """
    names = None
    if is_frame(X):
        names = frame_names(X)
        X = _frame_rows(X)
    elif is_sparse(X):
        X = _csr(X) if X.ndim == 2 else X
    elif is_foreign_array(X):
        X = _foreign_rows(X)
    elif not isinstance(X, LazyRows):
        X = _numeric(X)
    _check_shape(X)
    return X, names


def is_frame(X: Any) -> bool:
    """Whether X is a pandas or polars data frame."""
    return hasattr(X, "columns") and hasattr(X, "to_numpy")


def is_dask(X: Any) -> bool:
    """Whether X is a Dask collection, asked without importing Dask."""
    return hasattr(X, "__dask_graph__")


def is_foreign_array(X: Any) -> bool:
    """Whether X is an array of another array library, such as PyTorch or CuPy."""
    return hasattr(X, "__dlpack__") and hasattr(X, "device") and not isinstance(X, np.ndarray)


def frame_names(frame: Any) -> Names:
    """A frame's column names, if all are text."""
    names = tuple(frame.columns if isinstance(frame.columns, list) else frame.columns.tolist())
    return names if all(isinstance(name, str) for name in names) else None


def shown_names(names: Names, n_columns: int) -> tuple[str, ...]:
    """Columns as equations and tables refer to them: by name, or else as x1, x2, …"""
    return names or tuple(f"x{j + 1}" for j in range(n_columns))


def name_columns(columns: Iterable[int], names: Names) -> str:
    """Columns as a message refers to them: by name, or else by position from 0."""
    words = [repr(names[j]) if names else str(j) for j in columns]
    return f"column{'s' if len(words) > 1 else ''} {listing(words)}"


def require_finite(X: Rows, names: Names = None, first_row: int = 0) -> None:
    """Raise an error that names the first NaN or infinity in X."""
    for rows in row_blocks(0, X.shape[0], block_rows(X)):
        block = read(X, rows)
        if is_sparse(block):
            stored = np.flatnonzero(~np.isfinite(block.data))[:1]
            bad = np.searchsorted(block.indptr, stored, side="right") - 1
        else:
            bad = np.flatnonzero(~np.isfinite(dense(block)).all(axis=1))
        if bad.size:
            values = dense(block, bad[:1])[0]
            column = int(np.argmin(np.isfinite(values)))
            what = "NaN" if np.isnan(values[column]) else "infinity"
            raise NotFiniteError(
                f"X contains {what} at row {first_row + rows.start + bad[0]}, "
                f"{name_columns([column], names)}. Leave such rows out, or fill them in."
            )


def _check_shape(X: Rows) -> None:
    shape = tuple(X.shape)
    if len(shape) != 2:
        raise InputError(
            f"X must be a 2D array of rows by columns; its shape is {shape}. Reshape your data "
            "with X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row."
        )
    for size, word, term in zip(shape, ("rows", "columns"), ("sample", "feature"), strict=True):
        if size == 0:
            raise InputError(
                f"X has no {word}: 0 {term}(s) (shape={shape}) while a minimum of 1 is required."
            )


def _numeric(X: Any) -> Array:
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise InputError("The rows of X do not all have the same length.") from error
    if array.dtype.kind in "fiub":
        return array
    _require_real(array.dtype.kind)
    try:
        return array.astype(np.float64)
    except ValueError as error:
        raise InputError(f"X must hold numbers{_first_word(array)}.") from error
    except TypeError as error:
        raise _NotNumberError(f"X must hold numbers{_first_word(array)} ({error}).") from error


def _require_real(kind: str) -> None:
    if kind == "c":
        raise InputError("Complex data not supported: X must hold real numbers.")
    if kind in "mMV":
        raise InputError("X must hold numbers, not dates, durations or records.")


def _first_word(array: Array) -> str:
    for place, value in np.ndenumerate(array if array.ndim == 2 else array.reshape(-1, 1)):
        try:
            float(value)
        except (TypeError, ValueError):
            return f", but row {place[0]}, column {place[1]} is {str(value)[:80]!r}"
    return ""


def _csr(X: Any) -> Any:
    from scipy.sparse import csr_array

    _require_real(X.dtype.kind)
    X = csr_array(X)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def _foreign_rows(X: Any) -> Any:
    X = X.detach() if hasattr(X, "detach") else X
    if namespace(X).isdtype(X.dtype, "complex floating"):
        _require_real("c")
    return X


def _frame_rows(frame: Any) -> Rows:
    if 0 in frame.shape:
        return np.empty(frame.shape)
    pandas = hasattr(frame, "iloc")
    if pandas:
        # The columns of a frame made from one array are views of that array.
        head = frame.iloc[:1].to_numpy()
        if head.dtype.kind in "fiub" and (
            frame.size <= _SMALL_FRAME_CELLS or _is_view(head, frame)
        ):
            return frame.to_numpy()
    series = [column for _, column in frame.items()] if pandas else frame.get_columns()
    columns = ColumnRows([_column_values(column, pandas) for column in series])
    return columns[:] if frame.shape[0] * frame.shape[1] <= _SMALL_FRAME_CELLS else columns


def _is_view(head: Array, frame: Any) -> bool:
    return np.may_share_memory(head, frame.iloc[:, 0].to_numpy())


def _column_values(column: Any, pandas: bool) -> Array:
    values = column.to_numpy()
    if values.dtype.kind in "fiub" and values.ndim == 1:
        return np.asarray(values)
    if values.dtype.kind == "O":
        present = column.dropna() if pandas else column.drop_nulls()
        if all(hasattr(value, "__float__") for value in present):
            if pandas:
                return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))
            return np.asarray(values.astype(np.float64))
    raise InputError(
        f"Column {column.name!r} of X holds {column.dtype} values, not numbers. "
        "Leave it out, or code it as numbers."
    )
