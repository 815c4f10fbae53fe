"""Reading a text file, gzipped or not, in runs of whole lines."""

import gzip
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from lindisc.errors import InputError
from lindisc.io.table import SAMPLE_ROWS

BLOCK_CHARACTERS = 2**23

_SAMPLE_CHARACTERS = 2**19
_MOST_LINES_IN_A_FIELD = 1000


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """The file as text, with any kind of line end turned into a newline."""
    codec = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
    with gzip.open(path) if path.suffix.lower() == ".gz" else open(path, "rb") as binary:
        try:
            text = TextIOWrapper(binary, codec)
        except LookupError as error:
            raise InputError(f"--encoding {encoding!r} is not a known text encoding.") from error
        try:
            yield text
        except UnicodeError as error:
            raise InputError(
                f"{path} is not {encoding} text. Name its encoding with --encoding, such as "
                "cp1252, gbk or utf-16, or save it as UTF-8."
            ) from error


def first_lines(path: Path, encoding: str) -> tuple[list[str], float]:
    """The first lines of a file, and roughly how many times longer the whole of it is."""
    with open_text(path, encoding) as text:
        lines = text.readlines(_SAMPLE_CHARACTERS)
        while len(lines) < 2 * SAMPLE_ROWS and (line := text.readline()):
            lines.append(line)
        done = os.lseek(text.fileno(), 0, os.SEEK_CUR)
    return lines, path.stat().st_size / max(done, 1)


def line_runs(path: Path, encoding: str, first_line: int = 1) -> Iterator[str]:
    """The text from a line on, in pieces that end with a line and never inside quotes."""
    with open_text(path, encoding) as text:
        for _ in range(first_line - 1):
            text.readline()
        while run := text.read(BLOCK_CHARACTERS):
            run += text.readline()
            if '"' in run and run.count('"') % 2:
                run += _rest_of_field(text)
            yield run if run.endswith("\n") else run + "\n"


def _rest_of_field(text: TextIO) -> str:
    lines = []
    for _ in range(_MOST_LINES_IN_A_FIELD):
        lines.append(text.readline())
        if lines[-1].count('"') % 2:
            break
    return "".join(lines)
