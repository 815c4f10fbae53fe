"""Checks of parameters. Each error names the parameter, what it takes and what it got."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from lindisc.errors import InputError


def check_choice(name: str, value: Any, choices: tuple[str | None, ...]) -> None:
    """Require one of the given words."""
    if not _is_among(value, choices):
        raise _refusal(name, value, [repr(choice) for choice in choices])


def check_flag(name: str, value: Any) -> None:
    """Require True or False."""
    if not isinstance(value, bool | np.bool_):
        raise _refusal(name, value, ["True", "False"])


def check_number(
    name: str,
    value: Any,
    low: float = 0,
    high: float = math.inf,
    *,
    whole: bool = False,
    strict: bool = False,
    words: tuple[str | None, ...] = (),
) -> None:
    """Require a finite number from low to high (ends left out if strict), or one of the words."""
    if _is_among(value, words):
        return
    if isinstance(value, Integral if whole else Real) and not isinstance(value, bool):
        number: Any = value
        if (low < number < high if strict else low <= number <= high) and number != math.inf:
            return
    if high == math.inf:
        span = f"above {low:g}" if strict else f"of at least {low:g}"
    else:
        span = f"strictly between {low:g} and {high:g}" if strict else f"from {low:g} to {high:g}"
    kind = "a whole number" if whole else "a number"
    raise _refusal(name, value, [f"{kind} {span}", *map(repr, words)])


def _is_among(value: Any, words: tuple[str | None, ...]) -> bool:
    return (value is None or isinstance(value, str)) and value in words


def _refusal(name: str, value: Any, allowed: list[str]) -> InputError:
    head = ", ".join(allowed[:-1])
    return InputError(
        f"{name} must be {head + ' or ' if head else ''}{allowed[-1]}; got {value!r}."
    )
