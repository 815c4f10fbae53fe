"""The result of ``lindisc fit``, as text and as JSON."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lindisc.cli.confusion import accuracy_line, in_natural_order, show_confusion
from lindisc.cli.equations import equations_json, show_equations
from lindisc.cli.reading import describe, reading_json
from lindisc.cli.terminal import paragraph, plural
from lindisc.cli.validation import Estimate
from lindisc.criteria.scatter import ScatterStats
from lindisc.data.coding import natural_order
from lindisc.data.source import Source
from lindisc.errors import listing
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
        first = next(iter(self.source.chunks()))
        seen_all = first.shape == self.source.shape
        equations = show_equations(self.model, first.X, seen_all, all_equations)
        return [*describe(self.source), "", _title(self.model), *self._accuracy(), "", *equations]

    def json(self) -> dict[str, Any]:
        """The same for a program. Whatever is listed by class follows ``classes``."""
        estimate, n_rows = self.estimate, self.source.shape[0]
        return {
            **reading_json(self.source),
            "training_errors": self.training_errors,
            "training_accuracy": 1 - self.training_errors / n_rows,
            "cv": estimate and estimate.scheme,
            "cv_errors": estimate and estimate.errors,
            "cv_accuracy": estimate and 1 - estimate.errors / n_rows,
            "cv_confusion": estimate and in_natural_order(estimate.confusion, self.model.classes),
            **_model_json(self.model),
        }

    def _accuracy(self) -> list[str]:
        estimate, n_rows = self.estimate, self.source.shape[0]
        lines = [accuracy_line("Training accuracy", self.training_errors, n_rows)]
        if estimate is not None:
            title = f"Cross-validated accuracy ({estimate.scheme})"
            lines += [accuracy_line(title, estimate.errors, n_rows), ""]
            lines += show_confusion(estimate.confusion, self.model.classes)
        return lines


@dataclass(frozen=True, eq=False)
class MergedAnalysis:
    """A model from statistics, which has no rows to be judged on."""

    stats: ScatterStats
    model: Model

    def lines(self, all_equations: bool) -> list[str]:
        """What a person wants to read."""
        stats, facts = self.stats, self.json()
        counts = (f"{label} ({n:,})" for label, n in facts["class_counts"].items())
        spread = np.sqrt(stats.total.diagonal() / stats.counts.sum())
        typical = np.array([stats.mean - spread, stats.mean + spread])
        return [
            f"Merged {plural(facts['rows'], 'row')} of {plural(stats.n_columns, 'feature')}.",
            *paragraph(f"Classes: {listing(counts, 200)}"),
            *("", _title(self.model), ""),
            *show_equations(self.model, typical, False, all_equations),
        ]

    def json(self) -> dict[str, Any]:
        """The same for a program."""
        stats = self.stats
        counts = {
            str(stats.classes[k]): int(stats.row_counts[k]) for k in natural_order(stats.classes)
        }
        return {
            "rows": sum(counts.values()),
            "features": stats.names,
            "classes": list(counts),
            "class_counts": counts,
            **_model_json(self.model),
        }


def _model_json(model: Model) -> dict[str, Any]:
    spec = model.spec
    facts = {"method": spec.method, "multiclass": spec.multiclass, "details": _details(model)}
    return facts | equations_json(model)


def _details(model: Model) -> dict[str, Any]:
    details, hidden = model.solution.details, ("n_iter",) if model.spec.closed_form else ()
    return {key: details[key] for key in _DETAILS if key in details and key not in hidden}


def _title(model: Model) -> str:
    words = [_TITLES[model.spec.method]]
    if model.spec.multiclass in _SCHEMES and len(model.classes) > 2:
        words.append(_SCHEMES[model.spec.multiclass])
    for key, value in _details(model).items():
        if np.isscalar(value) and value:
            words.append(
                f"{_DETAILS[key]}: {value:.4g}"
                if isinstance(value, float)
                else f"{_DETAILS[key]}: {value!s}"
            )
    return "; ".join(words)


def count_errors(model: Model, source: Source) -> int:
    """How many rows the model puts in a wrong class. Each chunk must list the model's classes."""
    return source.reduce(lambda chunk: int((model.winners(chunk.X) != chunk.y).sum()))
