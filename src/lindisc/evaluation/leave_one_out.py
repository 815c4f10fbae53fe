"""Closed-form leave-one-out, with refits for the rows that the formulas cannot be trusted on.

It equals refits that keep the whole data's column scales, basis, and γ or α.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from lindisc import fitting
from lindisc.criteria import multiclass
from lindisc.criteria.closed_form import ClosedForm
from lindisc.criteria.forms import Form, GramForm, IterativeForm, ScatterForm, form_of
from lindisc.criteria.scatter import ScatterStats
from lindisc.data.source import Dataset, require_classes
from lindisc.evaluation.folds import ListedFolds
from lindisc.evaluation.held_out import FoldRun
from lindisc.evaluation.metrics import for_all_classes
from lindisc.evaluation.shortcuts import shortcut_for
from lindisc.evaluation.shortcuts.path import Path, class_scores, plane_values
from lindisc.linalg.memory import require_memory
from lindisc.linalg.rows import Array, MappedRows, dense
from lindisc.linalg.standardized import Standardized
from lindisc.linalg.threads import map_shares

Finish = Callable[[Array, Array], Array]


class TooManyRefitsError(Exception):
    """Leave-one-out would not be cheap after all."""


def leave_one_out(
    spec: ClosedForm,
    data: Dataset,
    values: Array | None = None,
    finish: Finish = lambda scores, y: scores,
    *,
    form: Form | None = None,
    most_refits: float = math.inf,
) -> Array:
    """Each row's scores without it, n × values × classes, passed through ``finish(scores, y)``.

    ``form`` is that of the compact data, if the caller has it.
    """
    present = data.class_weights() > 0
    require_classes(data.classes[present])
    machine = spec.multiclass == "machine" or present.sum() == 2
    if machine and present.all() and (data.weights is None or data.weights.all()):
        return _one_problem(spec, data, values, finish, form, most_refits)
    whole = spec if values is None else Path.of(spec, values)
    _require_room(len(data.y) * multiclass.n_planes(spec.multiclass, len(present)), values)
    g = plane_values(fitting.fit(whole, data), data.X).copy()
    counted = np.arange(len(g)) if data.weights is None else np.flatnonzero(data.weights)
    inner = data.compact()
    if machine:
        g[counted] = leave_one_out(spec, inner, values, form=form, most_refits=most_refits)
        return finish(for_all_classes(g, present), data.y)
    # Each plane changes only when one of its own rows is left out.
    for plane, sides in enumerate(multiclass.splits(spec.multiclass, len(inner.classes))):
        split = spec.for_split(sides), inner.regroup(sides), values
        rows = counted[sides[inner.y] >= 0]
        g[rows, :, plane] = leave_one_out(*split, most_refits=most_refits)[..., 0]
    with np.errstate(invalid="ignore"):
        scores = class_scores(spec.multiclass, len(inner.classes), g)
    if len(alone := np.flatnonzero(np.bincount(inner.y)[inner.y] == 1)):
        scores[counted[alone]] = _refit(whole, inner, alone, most_refits)
    return finish(for_all_classes(scores, present), data.y)


def _one_problem(
    spec: ClosedForm,
    data: Dataset,
    values: Array | None,
    finish: Finish,
    form: Form | None,
    most_refits: float,
) -> Array:
    """Compact data, and one plane or one machine."""
    form, shortcut = form or form_of(data, spec.standardize), shortcut_for(spec)
    values = np.array([shortcut.value(form)]) if values is None else values
    n, p = len(data.y), multiclass.n_planes("machine", len(data.classes))
    example = finish(np.zeros((1, len(values), p)), data.y[:1])
    _require_room(n * example[0, 0].size, values)
    out = np.empty((n, *example.shape[1:]), example.dtype)
    trusted = np.zeros((n, len(values)), bool)
    with np.errstate(all="ignore"):
        blocks, score = shortcut.left_out(_direct(form, spec), data, values)

    def fill(run: Any) -> None:
        with np.errstate(all="ignore"):  # what goes wrong is not trusted
            for rows in (blocks[at.start] for at in run):
                scores, trusted[rows] = score(rows)
                out[rows] = finish(scores, data.y[rows])

    map_shares(fill, len(blocks), 1, most=max(n * (p + form.dimension) // 2**17, 1))
    if not trusted.all():
        rows, which = np.flatnonzero(~trusted.all(axis=1)), np.flatnonzero(~trusted.all(axis=0))
        scores = _refit(Path.of(spec, values[which]), data, rows, most_refits)
        out[np.ix_(rows, which)] = finish(scores, data.y[rows])
    return out


def _direct(form: Form, spec: ClosedForm) -> Form:
    """Leverages need a factorisation, which the iterative form does without."""
    if not isinstance(form, IterativeForm):
        return form
    n, d = form.data.shape
    if n < d:
        return GramForm.of(form.data, spec.standardize)
    return ScatterForm(ScatterStats.of(form.data), spec.standardize, form.data)


def _refit(spec: ClosedForm, data: Dataset, rows: Array, most_refits: float) -> Array:
    """Leave each of some rows out in earnest, in the whole data's column scales."""
    if len(rows) > most_refits:
        raise TooManyRefitsError
    if spec.standardize:
        Z = Standardized.of(data.X, data.weights)
        if data.sparse:
            X = Z.X.multiply(Z.factor).tocsr()
        else:  # shifted by a typical row, since an outlier drags the mean away from all the others
            X = MappedRows(Z.X, lambda block: (dense(block) - Z.shift) * Z.factor, Z.shape[1])
        spec, data = replace(spec, standardize=False), replace(data, X=X)
    run = FoldRun(spec, data, ListedFolds("", len(data.y), list(rows[:, None])))
    return np.concatenate(list(run.map(lambda piece, scores: scores)))


def _require_room(cells: int, values: Array | None) -> None:
    size = 16 * cells * (1 if values is None else len(values))
    require_memory(size, "The scores of leave-one-out", "Use a number of folds instead.")
