"""What the plots draw is what the models do."""

import subprocess
import sys
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text
from numpy.testing import assert_allclose
from problems import base

import lindisc
from lindisc import FisherDiscriminant, InputError, LeastSquaresDiscriminant, plot

X2, Y2 = base(n=60, d=2, sep=8)
LINE, SIDES = [[-1.0], [0.5], [2], [3]], [0, 0, 1, 1]
TEXTBOOK = {"standardize": False, "shuffle": False, "record": True}


@pytest.fixture
def ax():
    return Figure(figsize=(4, 3), dpi=50).add_subplot()


def drawn(ax, gid):
    (artist,) = (child for child in ax.get_children() if child.get_gid() == gid)
    return artist


def scattered(ax, n=400):
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    return np.random.default_rng(0).uniform(low, high, (n, 2))


def covers(area, points):
    """By the even-odd rule, since a region may have holes."""
    rings = area.get_paths()[0].to_polygons()
    return sum(Path(ring).contains_points(points) for ring in rings) % 2 == 1


def triangle():
    X, y = base(n=90, d=2, k=3, sep=0)
    return 50 * (X + np.array([[0, 0], [4, 0], [2, 3]])[y]), y


@pytest.mark.parametrize(
    "options", [{}, {"multiclass": "ovr"}, {"multiclass": "ovo"}, {"basis": lindisc.Polynomial(3)}]
)
def test_regions_hold_the_points_of_their_class(ax, options):
    X, y = triangle()
    model = LeastSquaresDiscriminant(**options).fit(X, y)
    assert plot.decision_regions(model, X, y, ax=ax) is ax
    points = scattered(ax)
    areas = [c for c in ax.collections if isinstance(c, ContourSet) and c.filled]
    for k in range(3):
        assert np.mean(covers(areas[k], points) == (model.predict(points) == k)) > 0.99
    if options.get("multiclass") == "ovr":
        ambiguous = model.is_ambiguous(points)
        assert ambiguous.mean() > 0.1
        assert np.mean(covers(drawn(ax, "ambiguous"), points) == ambiguous) > 0.98


def test_a_plane_has_its_margin_and_a_point_its_foot(ax):
    model = lindisc.MaxMarginDiscriminant().fit(X2, Y2)
    plot.hyperplane(model, X2, Y2, point=[1, 2], ax=ax)
    plane = model.hyperplane_
    assert_allclose(plane(drawn(ax, "plane").get_xydata()), 0, atol=1e-9)
    assert_allclose(abs(plane.signed_distance(drawn(ax, "margin").get_xy())), model.margin_)
    assert_allclose(drawn(ax, "distance").get_xydata(), [[1, 2], plane.project([1, 2])])
    assert ax.get_aspect() == 1


def test_disjoint_hulls_get_a_plane_between_them(ax):
    plot.hulls(X2, Y2, ax=ax)
    a, b = drawn(ax, "plane").get_xydata()
    sides = np.sign((X2 - a) @ ((b - a)[::-1] * [1, -1]))
    assert abs(sides @ (2 * Y2 - 1)) == len(Y2)


def test_hulls_that_are_segments_get_their_crossing(ax):
    plot.hulls([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], ax=ax)
    assert_allclose(drawn(ax, "witness").get_xydata(), [[0.5, 0.5]])


@pytest.mark.parametrize("margin", [0, 1])
def test_the_region_drawn_is_the_solution_region(ax, margin):
    rule = lindisc.PerceptronDiscriminant(margin=1, **TEXTBOOK).fit(LINE, SIDES)
    plot.solution_region(LINE, SIDES, 1, path=rule, ax=ax)
    points, area = scattered(ax), Path(drawn(ax, f"region {margin}").get_xy())
    inside = lindisc.solution_region(LINE, SIDES, margin).contains(points)
    assert inside.any() and (area.contains_points(points) == inside).all()
    assert_allclose(drawn(ax, "path").get_xydata(), [[0, 0], *rule.history_.weights])


def test_two_columns_give_the_slice_where_the_path_ends(ax):
    rule = lindisc.PerceptronDiscriminant(**TEXTBOOK).fit(X2, Y2)
    plot.solution_region(X2, Y2, path=rule, ax=ax)
    points, area = scattered(ax), Path(drawn(ax, "region 0").get_xy())
    weights = np.c_[np.full(len(points), rule.intercept_[0]), points]
    assert (area.contains_points(points) == lindisc.solution_region(X2, Y2).contains(weights)).all()


def test_an_empty_region_says_so(ax):
    plot.solution_region(LINE, [0, 1, 0, 1], ax=ax)
    assert ax.get_title("left") == "No solution" and not ax.patches


def test_the_threshold_divides_the_predictions(ax):
    X, y = base()
    model = FisherDiscriminant(priors=[0.9, 0.1]).fit(X, y)
    cut = drawn(plot.projection(model, X, y, ax=ax), "threshold").get_xdata()[0]
    assert ((model.transform(X)[:, 0] > cut) == model.predict(X)).all()
    assert_allclose([bars.get_data().values.sum() for bars in ax.patches], 100)


def test_a_scatter_is_bounded_and_keeps_a_rare_class(ax):
    X, y = base(n=20_000, k=3)
    X[:, 1] += y == 1
    y[:3] = 3
    model = FisherDiscriminant().fit(X, y)
    plot.projection(model, X, y, components=(2, 1), ax=ax)
    assert [len(points.get_offsets()) for points in ax.collections] == [1000, 1000, 1000, 3]
    assert_allclose(ax.collections[3].get_offsets(), model.transform(X[:3])[:, [1, 0]])


def test_criterion_curves_add_up_on_one_axes(ax):
    for name in ("single", "batch"):
        rule = lindisc.PerceptronDiscriminant(rule=name, **TEXTBOOK).fit(LINE, SIDES)
        plot.criterion(rule, label=name, ax=ax)
        assert_allclose(drawn(ax, name).get_ydata(), rule.history_.criterion)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["single", "batch"]


def test_fishers_criterion_peaks_at_his_direction(ax):
    angles, values = plot.fisher_criterion(X2, Y2, ax=ax).lines[0].get_data()
    w = FisherDiscriminant().fit(X2, Y2).coef_[0]
    assert_allclose(angles[np.argmax(values)], np.degrees(np.arctan2(w[1], w[0])) % 180)
    assert_allclose(max(values), lindisc.fisher_criterion(w, X2, Y2))


@pytest.mark.parametrize("kind", ["FisherDiscriminantCV", "LeastSquaresDiscriminantCV"])
def test_a_path_marks_its_best_point(ax, kind):
    plot.regularization_path(getattr(lindisc, kind)().fit(*base(d=30)), ax=ax)
    path, (chosen,) = drawn(ax, "path").get_xydata(), drawn(ax, "chosen").get_xydata()
    assert chosen.tolist() in path.tolist() and chosen[1] == path[:, 1].max()


def test_a_null_counts_every_permutation(ax):
    result = lindisc.permutation_test(FisherDiscriminant(), *base(), n_permutations=150)
    plot.permutation_null(result, ax=ax)
    assert ax.patches[0].get_data().values.sum() == 150
    assert drawn(ax, "observed").get_xdata()[0] == result.accuracy


def test_decoding_marks_the_time_with_a_signal(ax):
    trials, y = np.random.default_rng(0).normal(size=(60, 3, 4)), np.arange(60) % 2
    trials[:, 0, 2] += 4 * y
    tested = lindisc.permutation_test(FisherDiscriminant(), trials, y, n_permutations=99)
    plot.decoding(tested, [0, 10, 20, 30], ax=ax)
    assert drawn(ax, "significant").get_xdata().tolist() == [20]
    ax.clear()
    plot.decoding(lindisc.cross_validate(FisherDiscriminant(), trials, y), ax=ax)
    assert_allclose(drawn(ax, "accuracy").get_ydata(), tested.accuracy)


NAMES, LABELS = [r"$\bad{$", "[red]<b>"], np.array(["_a $x^$", "$1 to $2"])
NAMED = pd.DataFrame(X2, columns=NAMES), LABELS[Y2]


@pytest.mark.parametrize(
    "draw",
    [
        lambda m, ax: plot.decision_regions(m, *NAMED, ax=ax),
        lambda m, ax: plot.hyperplane(m, *NAMED, ax=ax),
        lambda m, ax: plot.hulls(*NAMED, ax=ax),
        lambda m, ax: plot.projection(m, *NAMED, ax=ax),
        lambda m, ax: plot.solution_region(*NAMED, ax=ax),
        lambda m, ax: plot.confusion(lindisc.cross_validate(m, *NAMED), ax=ax),
    ],
)
def test_names_are_never_mathematics(ax, draw):
    draw(FisherDiscriminant().fit(*NAMED), ax).figure.draw_without_rendering()
    for label in LABELS:
        texts = [text for text in ax.findobj(Text) if label in text.get_text()]
        assert texts and not any(text.get_parse_math() for text in texts)


def test_long_labels_leave_room_for_a_confusion_matrix():
    X, y = base(k=4)
    result = lindisc.cross_validate(
        FisherDiscriminant(), X, np.char.add("word " * 20, y.astype(str))
    )
    ax = plot.confusion(result, ax=Figure((7, 4), layout="constrained").add_subplot())
    ax.figure.draw_without_rendering()
    assert ax.get_position().height > 0.4


def test_chinese_finds_a_font(ax):
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("no Chinese font is installed")
    plot.hulls(pd.DataFrame(X2, columns=["密度", "含糖率"]), np.array(["好瓜", "坏瓜"])[Y2], ax=ax)
    with warnings.catch_warnings(action="error"):
        ax.figure.draw_without_rendering()
    assert ax.get_xlabel() == "密度"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: plot.decision_regions(m, *base()), "two columns, and there are 4"),
        (lambda m: plot.projection(m, X2, Y2), "X has 2 columns"),
        (lambda m: plot.projection(m, *base(k=3)), "labels that the model lacks: 2"),
        (lambda m: plot.projection(m, *base(), components=2), "from 1 to 1"),
        (lambda m: plot.projection("fisher", *base()), "fitted lindisc estimator"),
        (lambda m: plot.hulls(*base(d=2, k=3)), "two classes"),
        (lambda m: plot.hulls([[0, 1], [np.nan, 2]], [0, 1]), "NaN at row 1"),
        (lambda m: plot.solution_region(LINE, SIDES, path=[[1, 2, 3]]), "2 weights a step"),
        (plot.criterion, "record=True"),
        (plot.regularization_path, "FisherDiscriminantCV"),
        (plot.permutation_null, "permutation_test"),
        (plot.decoding, "trials"),
        (plot.confusion, "cross_validate"),
    ],
)
def test_bad_input_is_named_and_opens_no_figure(call, message):
    figures = plt.get_fignums()
    with pytest.raises(InputError, match=message):
        call(FisherDiscriminant().fit(*base()))
    assert plt.get_fignums() == figures


def test_plots_need_only_a_bare_import_and_no_scikit_learn():
    code = (
        "import lindisc, sys; ax = lindisc.plot.hulls([[0, 0], [1, 1]], [0, 1]);"
        "import lindisc.report.page; assert ax.lines and 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
