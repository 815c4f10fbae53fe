"""The svmlight format: on each line a label, then ``index:value`` for what is not zero."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lindisc.data.coding import factorize
from lindisc.errors import InputError
from lindisc.io.reader.options import FileOptions
from lindisc.io.reader.text import line_runs
from lindisc.linalg.rows import Array

_START = re.compile(r"\s*(?:[^\s:,;]+\s+)?(?:qid:\d+\s+)?\d+:[-+.\deE]+(?:\s+\d+:|\s*$|\s+#)")


def is_svmlight(lines: Sequence[str]) -> bool:
    """Whether most of the first lines, bare labels aside, hold ``index:value`` pairs."""
    texts = [line.partition("#")[0] for line in lines[:200]]
    rows = [text for text in texts if len(text.split(None, 1)) > 1 or "," in text]
    return 2 * sum(bool(_START.match(row)) for row in rows) > len(rows)


@dataclass(frozen=True, eq=False)
class SparseBlock:
    """Some rows, with a column for each index from 0 to the largest among them."""

    X: Any
    labels: tuple[list[str], Array]
    lines: Array


@dataclass(frozen=True)
class SparseTable:
    """An svmlight file."""

    path: Path
    options: FileOptions
    estimated_rows: int
    unit = "line"

    def blocks(self) -> Iterator[SparseBlock]:
        """The rows, without comments and query numbers."""
        line = 1
        for run in line_runs(self.path, self.options.encoding):
            texts = pl.Series(run[:-1].decode().split("\n")).str.replace(r"#.*|\sqid:\d+", "")
            tokens = texts.str.replace("#.*", "").str.extract_all(r"\S+")
            filled = tokens.list.len() > 0
            if filled.any():
                yield self._block(tokens.filter(filled), line + np.flatnonzero(filled.to_numpy()))
            line += len(texts)

    def _block(self, tokens: pl.Series, lines: Array) -> SparseBlock:
        from scipy.sparse import coo_array

        first = tokens.list.first()
        unlabelled = first.str.contains(":", literal=True)
        skipped = pl.lit((~unlabelled).cast(pl.Int64))
        pairs = pl.select(pl.lit(tokens).list.slice(skipped)).to_series()
        counts = pairs.list.len()
        rows = np.repeat(np.arange(len(lines), dtype=np.int32), counts.to_numpy())
        indices, values = self._pairs(pairs.filter(counts > 0).explode(), lines[rows])
        shape = len(lines), int(indices.max(initial=0)) + 1
        X = coo_array((values, (rows, indices)), shape=shape).tocsr()
        if X.nnz < len(values):
            row = (np.diff(X.indptr) < counts.to_numpy()).argmax()
            raise InputError(f"At line {lines[row]} of {self.path}: an index appears twice.")
        absent = unlabelled | first.is_in(self.options.missing)
        return SparseBlock(X, factorize(first.set(absent, None)), lines)

    def _pairs(self, pairs: pl.Series, lines: Array) -> tuple[Array, Array]:
        index, value = pairs.str.splitn(":", 2).struct.unnest()
        indices = index.cast(pl.Int32, strict=False).fill_null(-1).to_numpy()
        values = value.cast(pl.Float64, strict=False).to_numpy()
        if (bad := (indices < 0) | ~np.isfinite(values)).any():
            at = int(bad.argmax())
            raise InputError(
                f"At line {lines[at]} of {self.path}: {pairs[at][:80]!r} is not an index and a "
                "finite number, such as 3:0.5."
            )
        return indices, values


def fit_width(X: Any, first: int, width: int) -> Any:
    """The ``width`` columns from index ``first`` on, of which a block may lack the last ones."""
    X = X[:, first : first + width] if first or X.shape[1] > width else X
    return type(X)((X.data, X.indices, X.indptr), shape=(X.shape[0], width))
