"""``lindisc fit``"""

from dataclasses import replace

from lindisc.cli.method import MethodOptions
from lindisc.cli.options import (
    AllEquations,
    Json,
    ModelOutput,
    TableInput,
    check_output,
    with_options,
)
from lindisc.cli.terminal import deliver, emit_json, say, tell
from lindisc.cli.validation import Validation


@with_options
def fit(
    table: TableInput,
    method: MethodOptions,
    validation: Validation,
    output: ModelOutput = None,
    all_equations: AllEquations = False,
    as_json: Json = False,
) -> None:
    """Fit a discriminant to a table, and say how well it does."""
    from lindisc import fitting
    from lindisc.cli.analysis import Analysis, count_errors

    check_output("--output", output, table.data)
    streams = method.spec().closed_form
    source = table.read(groups=validation.groups, in_memory=not streams)
    spec = method.spec(source.classes)
    model = replace(fitting.fit(spec, source), coding=source.coding, names=source.names)
    deliver(model.solution.notes)
    analysis = Analysis(source, model, count_errors(model, source), validation.run(spec, source))
    lines = [] if as_json else analysis.lines(all_equations)
    if output is not None:
        from lindisc.io.model_file import write_model

        write_model(model, output)
    if as_json:
        emit_json(analysis.json())
    else:
        say(*lines)
    if output is not None:
        tell(f"Saved the model to {output}.")
