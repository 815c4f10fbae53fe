"""The errors and warnings that lindisc raises, and the wording they share."""

from collections.abc import Iterable
from dataclasses import dataclass


class InputError(ValueError):
    """The data, a file or a parameter cannot be used. The message names the cause."""


class TooLargeError(InputError):
    """The job would not fit in memory. The message gives its size and a way out."""


class NotFiniteError(InputError):
    """X contains NaN or infinity. The message names the first."""


class LindiscWarning(UserWarning):
    """The result stands, but something about it needs the user's attention."""


@dataclass(frozen=True)
class Note:
    """Something that a fit has to tell the user.

    The mathematics only collects notes; estimators and the command line deliver them.
    ``level`` is ``"info"``, ``"warning"``, or ``"convergence"`` for a rule that ran out of passes.
    """

    text: str
    level: str = "info"


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join items for a message, and cut a long list short."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest
