"""How the columns of a table become the features of a model."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lindisc.data.matrix import as_rows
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


def as_text(value: Any) -> str:
    """A name, label or category as typed, apart from trimming and Unicode normalisation."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value)).strip()


def loosely(text: str) -> str | float:
    """What is left of a text without its case, or without the spelling of the number in it."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    return number if abs(number) < 2**53 else unicodedata.normalize("NFKC", text).casefold()


def find_texts(values: Iterable[Any], texts: Sequence[str], exactly: bool = True) -> Array:
    """Each value's position among the texts, or -1.

    Numbers and booleans have lost their spelling, so 1 finds ``01`` if there is no ``1``.
    Unless ``exactly``, text is given the same benefit.
    """
    exact = {text: at for at, text in enumerate(texts)}
    loose: dict[str | float, int] = {}
    for at, key in enumerate(map(loosely, texts)):
        loose[key] = -1 if key in loose else at

    def find(value: Any) -> int:
        text = as_text(value)
        spelled = exactly and isinstance(value, str)
        return exact.get(text, -1 if spelled else loose.get(loosely(text), -1))

    return np.array([find(value) for value in values], dtype=np.intp)


def match_names(wanted: Iterable[str], names: Iterable[Any]) -> dict[str, Any]:
    """Each wanted name that is among ``names``, and its spelling there.

    Padding never matters, and case matters only where it tells two columns apart.
    """
    wanted, exact = list(wanted), {as_text(name): name for name in names}
    folded: dict[str, list[Any]] = {}
    for text in exact.keys() - set(wanted):
        folded.setdefault(text.casefold(), []).append(exact[text])
    matches = {}
    for name in wanted:
        text = as_text(name)
        options = [exact[text]] if text in exact else folded.pop(text.casefold(), [])
        if len(options) == 1:
            matches[name] = options[0]
    return matches


def natural_order(labels: Iterable[Any]) -> list[int]:
    """The positions of labels as a person would sort them: -1, 2, 10, a2, a10."""
    texts = [str(label) for label in labels]

    def key(at: int) -> tuple[Any, ...]:
        loose = loosely(texts[at])
        if isinstance(loose, float):
            return 0, loose, texts[at]
        pieces = re.split(r"([0-9]{1,18})", loose)
        return 1, [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], texts[at]

    return sorted(range(len(texts)), key=key)
