"""Box's test that the classes share one covariance: M = Σ (n_c − 1)(log|Σ| − log|Σ_c|)."""

from dataclasses import replace

import numpy as np

from lindisc.criteria.forms import ScatterForm
from lindisc.criteria.scatter import ScatterStats
from lindisc.data.source import Dataset
from lindisc.evaluation.tables.manova import f_columns
from lindisc.evaluation.tables.measured import Measured
from lindisc.evaluation.tables.table import COUNT, P_VALUE, TEXT, Column, Table
from lindisc.linalg.rows import Array, MappedRows, dense
from lindisc.linalg.whiten import RANK_TOLERANCE

TITLE = "Box's M"

# A class's variance below this share of the pooled one is rounding error.
_SINGULAR = 1e-9


def box_table(data: Measured) -> Table:
    """M, with Box's chi-square and F approximations."""
    if reason := data.obstacle or _obstacle(data):
        return Table(TITLE, reason=reason)
    freedoms, M, scatters = data.form.counts - 1, 0.0, _regular_scatters(data)
    pooled = _pivots(scatters.sum(axis=0)) / data.freedom
    for label, freedom, scatter in zip(data.form.classes, freedoms, scatters, strict=True):
        ratios = _pivots(scatter) / freedom / np.where(pooled > 0, pooled, np.inf)
        if ratios.min() < _SINGULAR:
            reason = (
                f"The covariance of class {label} is singular: some feature, or a combination "
                "of features, is constant within it."
            )
            return Table(TITLE, reason=reason)
        M -= freedom * np.log(ratios).sum()
    columns = _approximations(max(M, 0.0), data.rank, freedoms)
    return Table(TITLE, Column("test", ["equal covariances"], TEXT), columns).noting(
        "A small p says that the classes' covariances differ, or that the data is not normal. "
        "The test is so sensitive that p < 0.001 is the usual threshold; the cross-validated "
        "accuracy holds either way.",
        data.rank_note,
    )


def _obstacle(data: Measured) -> str | None:
    form, smallest = data.form, data.form.counts.argmin()
    if form.counts[smallest] <= data.rank:
        return (
            f"Each class needs more rows than there are features ({data.rank:,}), and class "
            f"{form.classes[smallest]} has {form.counts[smallest]:,.0f}."
        )
    if not isinstance(form, ScatterForm) or form.stats.class_scatters is None:
        return (
            f"A covariance for each of {len(form.classes):,} classes in {len(data.names):,} "
            "features would take too much memory."
        )
    return None


def _pivots(S: Array) -> Array:
    """The factors of |S|: each coordinate's scatter given the earlier ones, or 0 if it has none."""
    try:
        pivots = np.linalg.cholesky(S).diagonal() ** 2
    except np.linalg.LinAlgError:
        return np.zeros(len(S))
    return np.where(pivots > RANK_TOLERANCE * S.diagonal(), pivots, 0)


def _regular_scatters(data: Measured) -> Array:
    """Each class's scatter, in coordinates where S_W is regular. M is the same in any of them."""
    assert isinstance(data.form, ScatterForm)
    T, centre = data.sphering, data.form.columns.centre
    if not data.ill_conditioned:
        scatters = np.asarray(data.form.stats.class_scatters)
        return scatters if data.rank == len(data.names) else T.T @ scatters @ T

    def along(chunk: Dataset) -> Dataset:
        X = MappedRows(chunk.X, lambda block: (dense(block) - centre) @ T, data.rank)
        return replace(chunk, X=X, names=None)

    again = ScatterStats.of(data.source.map(along, data.rank), per_class=True)
    return np.asarray(again.class_scatters)


def _approximations(M: float, p: int, freedoms: Array) -> list[Column]:
    """Box (1949)."""
    from scipy.special import chdtrc

    q, v = len(freedoms) - 1, freedoms.sum()
    c1 = (np.sum(1 / freedoms) - 1 / v) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * q)
    c2 = (np.sum(1 / freedoms**2) - 1 / v**2) * (p - 1) * (p + 2) / (6 * q)
    df1 = q * p * (p + 1) / 2
    df2, chi2 = (df1 + 2) / abs(c2 - c1**2), M * (1 - c1)
    if c2 > c1**2:
        F = M * (1 - c1 - df1 / df2) / df1
    else:
        b = df2 / (1 - c1 + 2 / df2)
        F = df2 * M / (df1 * (b - M)) if b > M else np.nan
    return [
        Column("M", np.array([M]), ".3f"),
        *f_columns(np.array([F]), df1, df2),
        Column("chi-square", np.array([chi2]), ".3f"),
        Column("df", np.array([df1]), COUNT),
        Column("p (chi-square)", chdtrc(df1, [chi2]), P_VALUE),
    ]
