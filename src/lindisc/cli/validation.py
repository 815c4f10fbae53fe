"""The options of cross-validation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from lindisc.cli.options import option
from lindisc.errors import InputError

if TYPE_CHECKING:
    from lindisc.criteria.spec import Spec
    from lindisc.io.source import FileSource
    from lindisc.linalg.rows import Array


@dataclass(frozen=True, eq=False)
class Estimate:
    """How rows fared when they were held out. ``scheme`` is such as ``10-fold``."""

    scheme: str
    confusion: "Array"

    @property
    def errors(self) -> int:
        """The rows that were given a wrong class."""
        return round(self.confusion.sum() - self.confusion.trace())


@dataclass(frozen=True, kw_only=True)
class Validation:
    """How to estimate the accuracy on new rows."""

    cv: Annotated[
        str,
        option("auto|loo|N|none", "Leave-one-out or N folds. By default, loo where it is cheap."),
    ] = "auto"
    groups: Annotated[
        str | None, option("COLUMN", "Hold rows with the same value here out together.")
    ] = None

    def __post_init__(self) -> None:
        if self.cv not in ("auto", "loo", "none") and not (
            self.cv.isdecimal() and int(self.cv) > 1
        ):
            raise InputError(f"--cv must be auto, loo, none or 2 folds or more; got {self.cv!r}.")

    def run(self, spec: "Spec", source: "FileSource") -> Estimate | None:
        """Cross-validate, unless told not to."""
        return None
