"""Finding the columns that an option means, by name or by position."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from lindisc.data.spelling import as_text, match_names
from lindisc.errors import InputError, listing
from lindisc.io.reader.table import Table

_RANGE = re.compile(r"(\d+)-(\d+)")


def find_column(table: Table, option: str, word: str) -> str:
    """The column of this name, or else at this position: 1 is the first and -1 the last."""
    if found := match_names([word], table.names):
        return found[word]
    width, text = len(table.names), as_text(word)
    if re.fullmatch(r"-?\d+", text):
        if 1 <= abs(position := int(text)) <= width:
            return table.names[position - (position > 0)]
        raise InputError(
            f"{option} {text}: {table.path} has {width} columns, and positions count from 1."
        )
    raise InputError(f"{option}: {table.path} has no column {word!r}. {suggest(table, text)}")


def find_columns(table: Table, option: str, entries: Iterable[str]) -> list[str]:
    """The columns in some entries, each a column, or a list such as ``mass,3,5-8``."""
    found: list[str] = []
    for entry in entries:
        for word in [entry] if match_names([entry], table.names) else entry.split(","):
            span = _RANGE.fullmatch(word.strip())
            if span and word.strip() not in table.names:
                ends = sorted(table.names.index(_at(table, option, end)) for end in span.groups())
                found += table.names[ends[0] : ends[1] + 1]
            else:
                found.append(find_column(table, option, word))
    return list(dict.fromkeys(found))


def _at(table: Table, option: str, position: str) -> str:
    inside = 1 <= int(position) <= len(table.names)
    return table.names[int(position) - 1] if inside else find_column(table, option, position)


def suggest(table: Table, word: str) -> str:
    """What to try in place of a name that the table lacks."""
    if not table.has_header:
        advice = f"It seems to have no header: use positions, 1 to {len(table.names)}, or --header."
    else:
        folded = {name.casefold(): name for name in table.names}
        close = get_close_matches(word.casefold(), folded, 1)
        advice = f"Did you mean {folded[close[0]]!r}?" if close else _all_names(table)
    return " ".join([advice, *(note.text for note in table.notes)])


def _all_names(table: Table) -> str:
    names = table.names
    if len(names) == 1 and table.unit == "line":
        return f"Its only column is {names[0][:80]!r}; if there are more, give --separator."
    return f"Its columns are {listing(map(repr, names), 20)}."
