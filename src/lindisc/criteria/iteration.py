"""What the iterative rules share: step sizes, the record of their steps, and reasons to stop."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np

from lindisc.criteria.working_rows import WorkingRows
from lindisc.data.source import Dataset
from lindisc.geometry.augmented import n_functions
from lindisc.linalg.memory import require_memory
from lindisc.linalg.rows import Array, is_sparse
from lindisc.options import check_number

_LEAST_EFFORT = 3e8  # multiplications: some hundredths of a second

Rate: TypeAlias = float | Callable[[int], float]
"""A learning rate: a number, or a function of the step number k = 1, 2, …"""


@dataclass(frozen=True, eq=False)
class History:
    """The steps of an iterative rule.

    Attributes
    ----------
    weights : array of shape (steps, 1 + d), or (steps, K, 1 + d) for a linear machine
        (w0, w) after each step, in the units of the input.
    criterion : array of shape (steps,)
        The value of the rule's criterion for those weights.
    """

    weights: Array
    criterion: Array

    @classmethod
    def of(
        cls, rows: WorkingRows, shape: tuple[int, ...], trace: list[Array], criterion: list[float]
    ) -> "History":
        """From weights in working coordinates, which each have this shape."""
        weights = rows.to_input(np.reshape(trace, (-1, shape[1])))
        return cls(weights if shape[0] == 1 else weights.reshape(-1, *shape), np.array(criterion))

    def __add__(self, later: "History") -> "History":
        return History(
            np.concatenate([self.weights, later.weights]), np.r_[self.criterion, later.criterion]
        )


def remember(trace: list[Array], A: Array) -> None:
    """Add weights to a trace, or refuse while there is still memory left."""
    n_bytes = (len(trace) + 1) * A.nbytes
    if n_bytes % 2**24 < A.nbytes:
        require_memory(
            4 * n_bytes,  # the copies that turn it into a History
            f"The history, with {len(trace):,} steps so far,",
            "Lower max_iter, or leave record off.",
        )
    trace.append(A)


def rates(rate: Rate, first: int, count: int, high: float = math.inf, needed: int = 1) -> Array:
    """η(first), η(first + 1), …, or just η if it is constant.

    After the ``needed`` values, one that cannot be used only cuts the list short, since the rule
    may stop before it.
    """
    if not callable(rate):
        return np.array([rate], dtype=np.float64)
    values: list[float] = []
    for k in range(first, first + count):
        value = rate(k)
        if not ((type(value) is float or isinstance(value, Real)) and 0 < value < high):
            if len(values) >= needed:
                break
            check_number(f"learning_rate({k})", value, 0, high, strict=True)
        values.append(value)
    return np.array(values, dtype=np.float64)


class OverlapTest:
    """Asks for a proof that the classes overlap, at a cost in proportion to the training's."""

    def __init__(self) -> None:
        self.separable: bool | None = None

    def proves_overlap(self, data: Dataset, n_passes: int) -> bool:
        """Whether there is a witness. Only an undecided test is tried again."""
        from lindisc.geometry.strict import strict_separation

        if self.separable is None:
            cells = data.X.nnz if is_sparse(data.X) else data.X.size
            spent = n_passes * cells * n_functions(len(data.classes))
            self.separable = strict_separation(data, _LEAST_EFFORT + spent / 2).separable
        return self.separable is False

    @property
    def advice(self) -> str:
        """What to tell someone whose rule has run out of passes."""
        opening = (
            "The classes can be separated, and"
            if self.separable
            else "If the classes can be separated,"
        )
        return (
            f"{opening} MaxMarginDiscriminant (the max-margin method) finds the boundary, "
            "however thin the margin."
        )
