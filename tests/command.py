"""Running the command line inside a test."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import pytest

from lindisc.cli import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def run(*arguments):
    """The exit status and the output of ``lindisc ARGUMENTS``."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    result = Run(stop.value.code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
    assert "fault in lindisc" not in result.err, result.err
    return result
