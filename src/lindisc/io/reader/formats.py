"""Opening a file as the kind of table that it is."""

import gzip
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from lindisc.errors import InputError
from lindisc.io.reader.binary import ArrayTable, ParquetTable
from lindisc.io.reader.delimited import DelimitedTable
from lindisc.io.reader.options import FileOptions
from lindisc.io.reader.svmlight import SparseTable, is_svmlight
from lindisc.io.reader.table import Table, damaged
from lindisc.io.reader.text import first_lines

PARQUET = (".parquet", ".pq", ".parq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PACKED = (".zip", ".bz2", ".xz", ".zst", ".7z", ".npz", ".feather", ".arrow", ".json", ".jsonl")


def list_files(paths: Iterable[Path | str]) -> list[Path]:
    """The files meant by some paths. A folder stands for the Parquet files in it."""
    files: list[Path] = []
    for path in map(Path, paths):
        if path.is_dir():
            inside = sorted(p for p in path.iterdir() if p.suffix.lower() in PARQUET)
            if not inside:
                raise InputError(f"{path} is a folder without Parquet files. Name the files.")
            files += inside
        elif path.is_file():
            files.append(path)
        elif path.exists():
            raise InputError(f"{path} is a pipe or a device. Save the data to a file first.")
        else:
            raise InputError(f"{path} does not exist.")
    return files


def open_table(
    path: Path, options: FileOptions, expected: Collection[str] = ()
) -> Table | SparseTable:
    """Look at the top of a file. ``expected`` are names that help to find its header."""
    suffix = path.suffix.lower()
    if suffix in PACKED:
        raise InputError(
            f"{path}: {suffix} files cannot be read. Use CSV (gzipped or not), a workbook, "
            "Parquet, svmlight or .npy."
        )
    with reading(path):
        if suffix in PARQUET:
            return ParquetTable(path, options)
        if suffix == ".npy":
            return ArrayTable(path, options)
        if suffix in WORKBOOKS:
            from lindisc.io.reader.sheet import SheetTable

            return SheetTable(path, options, expected)
        lines, scale = first_lines(path, options.encoding)
        if options.separator is None and is_svmlight(lines):
            return SparseTable(path, options, round(len(lines) * scale))
        return DelimitedTable(path, options, expected, lines, scale)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a library's complaint about a damaged file into a message that names the file."""
    try:
        yield
    except (pl.exceptions.PolarsError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise damaged(path, error) from error
