"""``lindisc separable``"""

from typing import TYPE_CHECKING, Annotated

from lindisc.cli.options import Json, TableInput, Words, option, with_options
from lindisc.cli.reading import describe, reading_json
from lindisc.cli.terminal import emit_json, say
from lindisc.errors import InputError, listing

if TYPE_CHECKING:
    from lindisc.geometry.problem import Split


@with_options
def separable(
    table: TableInput,
    chosen: Annotated[
        Words,
        option("LABEL", "Judge this class against the rest; given twice, that pair.", "--class"),
    ] = None,
    columns: Annotated[
        bool | None,
        option(
            None,
            "Find a minimal set of columns that shows the separation. By default, if it is quick.",
            "--minimal-columns/--no-minimal-columns",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Say whether the classes are linearly separable, and prove it."""
    from lindisc.cli.verdicts import ManyClasses, TwoClasses
    from lindisc.data.source import require_classes
    from lindisc.geometry.many_classes import ClassSeparability
    from lindisc.geometry.problem import checked

    source = table.read(in_memory=True)
    data = checked(source.collect().compact())
    require_classes(data.classes)
    report: TwoClasses | ManyClasses
    if chosen or len(data.classes) == 2:
        split = _split(chosen or [], data.classes.tolist())
        report = TwoClasses.of(source, data, split, columns)
    elif columns:
        raise InputError("--minimal-columns needs two sides. Choose them with --class.")
    else:
        report = ManyClasses(source, ClassSeparability(data))
    if as_json:
        emit_json(reading_json(source) | report.json())
    else:
        say(*describe(source), "")
        say(*report.lines())


def _split(chosen: list[str], labels: list[str]) -> "Split":
    """The last class named, or the later in natural order, is the positive side."""
    from lindisc.data.coding import natural_order
    from lindisc.geometry.problem import Split

    for label in chosen:
        if label not in labels:
            raise InputError(f"--class: there is no class {label!r}, only {listing(labels, 30)}.")
    if len(chosen) > 2 or len(set(chosen)) < len(chosen):
        raise InputError("--class takes one class, or two different ones.")
    sides = [labels.index(label) for label in chosen] or [int(k) for k in natural_order(labels)]
    return Split(sides[0] if len(sides) == 2 else None, sides[-1])
