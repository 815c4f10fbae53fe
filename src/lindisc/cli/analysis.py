"""The result of ``lindisc fit``, as text and as JSON."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lindisc.cli.confusion import accuracy_line, in_natural_order, show_confusion
from lindisc.cli.equations import equations_json, show_equations
from lindisc.cli.reading import describe, reading_json
from lindisc.cli.validation import Estimate
from lindisc.data.source import Source
from lindisc.io.source import FileSource
from lindisc.model import Model

_TITLES = {
    "fisher": "Fisher's discriminant",
    "least-squares": "Least squares",
    "perceptron": "Perceptron",
    "ho-kashyap": "Ho-Kashyap",
    "max-margin": "Maximum margin",
}
_SCHEMES = {"ovr": "one against the rest", "ovo": "one against one"}
# The details of a solution that are worth showing, and what to call them.
_DETAILS = {
    "shrinkage": "shrinkage",
    "alpha": "penalty",
    "margin": "margin",
    "n_iter": "passes",
    "n_updates": "updates",
    "stop_reason": "ended",
}


@dataclass(frozen=True, eq=False)
class Analysis:
    """A model, the rows that it was fitted to, and how well it does."""

    source: FileSource
    model: Model
    training_errors: int
    estimate: Estimate | None

    def lines(self, all_equations: bool) -> list[str]:
        """What a person wants to read."""
        equations = show_equations(self.model, self.source, all_equations)
        return [*describe(self.source), "", self._title(), *self._accuracy(), "", *equations]

    def json(self) -> dict[str, Any]:
        """The same for a program. Whatever is listed by class follows ``classes``."""
        estimate, n_rows = self.estimate, self.source.shape[0]
        return {
            **reading_json(self.source),
            "method": self.model.spec.method,
            "multiclass": self.model.spec.multiclass,
            "details": self._details(),
            "training_errors": self.training_errors,
            "training_accuracy": 1 - self.training_errors / n_rows,
            "cv": estimate and estimate.scheme,
            "cv_errors": estimate and estimate.errors,
            "cv_accuracy": estimate and 1 - estimate.errors / n_rows,
            "cv_confusion": estimate and in_natural_order(estimate.confusion, self.model.classes),
            **equations_json(self.model),
        }

    def _details(self) -> dict[str, Any]:
        details = self.model.solution.details
        hidden = ("n_iter",) if self.model.spec.closed_form else ()
        return {key: details[key] for key in _DETAILS if key in details and key not in hidden}

    def _title(self) -> str:
        spec = self.model.spec
        words = [_TITLES[spec.method]]
        if spec.multiclass in _SCHEMES and len(self.model.classes) > 2:
            words.append(_SCHEMES[spec.multiclass])
        for key, value in self._details().items():
            if np.ndim(value) == 0 and value:
                shown = f"{value:.4g}" if isinstance(value, float) else value
                words.append(f"{_DETAILS[key]}: {shown}")
        return "; ".join(words)

    def _accuracy(self) -> list[str]:
        estimate, n_rows = self.estimate, self.source.shape[0]
        lines = [accuracy_line("Training accuracy", self.training_errors, n_rows)]
        if estimate is not None:
            title = f"Cross-validated accuracy ({estimate.scheme})"
            lines += [accuracy_line(title, estimate.errors, n_rows), ""]
            lines += show_confusion(estimate.confusion, self.model.classes)
        return lines


def count_errors(model: Model, source: Source) -> int:
    """How many rows the model puts in a wrong class. Each chunk must list the model's classes."""
    return source.reduce(lambda chunk: int((model.winners(chunk.X) != chunk.y).sum()))
