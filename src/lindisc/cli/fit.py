"""``lindisc fit``"""

from lindisc.cli.options import Json, TableInput, with_options
from lindisc.cli.reading import describe, reading_json
from lindisc.cli.terminal import emit_json, say


@with_options
def fit(table: TableInput, as_json: Json = False) -> None:
    """Fit a discriminant to a table."""
    source = table.read()
    emit_json(reading_json(source)) if as_json else say(*describe(source))
