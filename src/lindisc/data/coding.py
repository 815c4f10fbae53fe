"""How the columns of a table become the features of a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lindisc.data.matrix import as_rows
from lindisc.data.spelling import as_text, find_texts, match_names
from lindisc.errors import InputError, listing
from lindisc.linalg.rows import Array, dense


@dataclass(frozen=True)
class Coding:
    """The input columns of a model, in order.

    ``categories`` pairs each dummy-coded column with its levels. The first level is the reference,
    and each of the others is a feature of zeros and ones. ``layout`` names every column of the
    training file, so that a file without a header can be matched by position.
    """

    columns: tuple[str, ...]
    categories: tuple[tuple[str, tuple[str, ...]], ...] = ()
    target: str | None = None
    layout: tuple[str, ...] = ()

    @property
    def numeric(self) -> tuple[str, ...]:
        """The columns that are used as they are."""
        levels = dict(self.categories)
        return tuple(column for column in self.columns if column not in levels)

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the coded columns, such as ``mass`` and ``island=Dream``."""
        levels = dict(self.categories)
        names: list[str] = []
        for column in self.columns:
            names += [f"{column}={v}" for v in levels[column][1:]] if column in levels else [column]
        return tuple(names)

    def encode(self, frame: Any) -> Array:
        """The features of a pandas or polars frame, matched by name. Missing values become NaN."""
        own = match_names(self.columns, frame.columns)
        if absent := [repr(column) for column in self.columns if column not in own]:
            raise InputError(f"X lacks columns that the model needs: {listing(absent)}.")
        numeric = [own[column] for column in self.numeric]
        numbers = dense(as_rows(frame[numeric])[0]) if numeric else np.empty((len(frame), 0))
        codes = {
            column: self.level_codes(column, *factorize(frame[own[column]]))
            for column, _ in self.categories
        }
        return self.assemble(numbers, codes)

    def level_codes(
        self,
        column: str,
        distinct: Sequence[Any],
        codes: Array,
        place: Callable[[int], str] = "row {}".format,
    ) -> Array:
        """A factorized column as positions among its levels, with -1 where it is missing."""
        levels = dict(self.categories)[column]
        found = np.append(find_texts(distinct, levels), -1)[codes]
        if (unseen := (found < 0) & (codes >= 0)).any():
            row = int(unseen.argmax())
            raise InputError(
                f"At {place(row)}, column {column!r}: the model has not seen the category "
                f"{as_text(distinct[codes[row]])!r}. It knows {listing(map(repr, levels))}."
            )
        return found

    def assemble(self, numbers: Array, codes: Mapping[str, Array]) -> Array:
        """The features, from the numeric columns and the ``level_codes`` of the others."""
        if not self.categories:
            return numbers
        levels, plain = dict(self.categories), iter(numbers.T)
        parts = [
            _dummies(codes[column], len(levels[column])) if column in levels else next(plain)[None]
            for column in self.columns
        ]
        return np.concatenate(parts).T


def _dummies(codes: Array, n_levels: int) -> Array:
    return np.where(codes < 0, np.nan, codes == np.arange(1, n_levels)[:, None])


def factorize(series: Any) -> tuple[list[Any], Array]:
    """A pandas or polars column's distinct values, and each row's position there (-1 for null)."""
    if hasattr(series, "factorize"):
        codes, distinct = series.factorize()
        return distinct.tolist(), codes
    import polars as pl

    series = series.fill_nan(None) if series.dtype.is_float() else series
    text = series.cast(pl.String)
    first = text.is_first_distinct() & text.is_not_null()
    codes = text.cast(pl.Enum(text.filter(first))).to_physical().cast(pl.Int32).fill_null(-1)
    return series.filter(first).to_list(), codes.to_numpy()
