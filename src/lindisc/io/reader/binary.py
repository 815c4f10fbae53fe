"""Parquet and NumPy files, whose columns come with types."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import polars as pl

from lindisc.errors import InputError
from lindisc.io.reader.options import FileOptions
from lindisc.io.reader.table import Block, Table, block_length, column_names, damaged, sample_length
from lindisc.linalg.rows import Array


class _TypedTable(Table):
    @abstractmethod
    def _frames(self, columns: list[str]) -> Iterator[pl.DataFrame]: ...

    def blocks(self, numeric: Collection[str], others: Collection[str]) -> Iterator[Block]:
        line = 1
        for frame in self._frames(list(dict.fromkeys([*numeric, *others]))):
            yield Block(self, frame, np.arange(line, line + frame.height))
            line += frame.height

    def _set_sample(self, top: pl.DataFrame) -> None:
        if top.is_empty():
            raise InputError(f"{self.path} has no rows.")
        self.sample = list(zip(*map(_as_cells, top.get_columns()), strict=True))


def _as_cells(column: pl.Series) -> list[str]:
    column = column.cast(pl.UInt8) if column.dtype == pl.Boolean else column
    if column.dtype.is_numeric() or column.dtype in (pl.String, pl.Null):
        return column.cast(pl.String).fill_null("").to_list()
    return [column.dtype.base_type().__name__] * len(column)


class ParquetTable(_TypedTable):
    """A Parquet file. pyarrow reads it page by page; polars would hold several row groups."""

    def __init__(self, path: Path, options: FileOptions) -> None:
        super().__init__(path, options)
        with self._open() as file:
            stored, self.estimated_rows = file.schema_arrow.names, file.metadata.num_rows
            top = next(file.iter_batches(sample_length(len(stored))), None)
        self.names = column_names(stored)
        self.stored = dict(zip(self.names, stored, strict=True))
        self.row_names = "__index_level_0__" if "__index_level_0__" in stored else None
        self._set_sample(pl.DataFrame(top))

    def _frames(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        stored = [self.stored[name] for name in columns]
        with self._open() as file:
            for batch in file.iter_batches(block_length(len(columns)), columns=stored):
                yield pl.DataFrame(batch.select(stored).rename_columns(columns))

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import pyarrow.parquet

        with open(self.path, "rb") as file:
            try:
                yield pyarrow.parquet.ParquetFile(file, pre_buffer=False, buffer_size=2**16)
            except (pyarrow.ArrowException, OSError) as error:
                raise damaged(self.path, error) from error


class ArrayTable(_TypedTable):
    """A ``.npy`` file: a matrix, or a vector of records."""

    def __init__(self, path: Path, options: FileOptions) -> None:
        super().__init__(path, options)
        array = self._mapped()
        fields = array.dtype.names
        if array.ndim != (1 if fields else 2) or (not fields and array.dtype.kind not in "fiubU"):
            raise InputError(
                f"{path} must hold a table of real numbers, rows by columns; it holds "
                f"{array.dtype} values in the shape {array.shape}."
            )
        self.names = column_names(fields or [""] * array.shape[1])
        self.has_header, self.estimated_rows = bool(fields), len(array)
        self._set_sample(self._frame(array[: sample_length(len(self.names))]))

    def _frames(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        step = block_length(len(self.names))
        # Mapping the file anew for each block lets go of the pages already read.
        for at in range(0, self.estimated_rows, step):
            yield self._frame(self._mapped()[at : at + step])

    def _mapped(self) -> Array:
        try:
            return np.lib.format.open_memmap(self.path, mode="r")
        except (ValueError, SyntaxError, TokenError) as error:  # its header is Python text
            raise damaged(self.path, error) from error

    def _frame(self, rows: Array) -> pl.DataFrame:
        columns = [rows[field] for field in rows.dtype.names] if rows.dtype.names else rows.T
        return pl.DataFrame(dict(zip(self.names, map(_native, columns), strict=True)))


def _native(column: Array) -> Array:
    kind = column.dtype.kind
    return np.array(
        column, {"f": "f8", "b": "u1", "S": "U"}.get(kind, column.dtype.newbyteorder("="))
    )
