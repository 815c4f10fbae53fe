"""Keeping parsed blocks for later passes: in memory while they are few, then in a nameless file."""

import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from weakref import finalize

import numpy as np

from lindisc.linalg.rows import Array

MEMORY_BYTES = 2**25


class Spool:
    """Lists of arrays, to be read back in order.

    It only saves work, so when the disk is full, or may not be used, it gives up and is no longer
    ``complete``.
    """

    def __init__(self, use_disk: bool) -> None:
        self.use_disk, self.complete = use_disk, True
        self._held: list[Sequence[Array]] = []
        self._stored: list[tuple[int, list[tuple[Any, ...]]]] = []
        self._bytes = 0
        self._file: Any = None
        self._lock = threading.Lock()

    def append(self, arrays: Sequence[Array]) -> None:
        """Keep one more list."""
        self._bytes += sum(array.nbytes for array in arrays)
        if self._bytes <= MEMORY_BYTES:
            self._held.append(arrays)
        elif self.complete and not (self.use_disk and self._write(arrays)):
            self.complete, self._held, self._stored = False, [], []
            if self._file is not None:
                with suppress(OSError):
                    self._file.close()

    def __iter__(self) -> Iterator[Sequence[Array]]:
        yield from self._held
        for offset, forms in self._stored:
            arrays = [np.empty(*form) for form in forms]
            with self._lock:
                self._file.seek(offset)
                for array in arrays:
                    self._file.readinto(_bytes_of(array))
            yield arrays

    def _write(self, arrays: Sequence[Array]) -> bool:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                finalize(self, self._file.close)
            forms = [(a.shape, a.dtype, "F" if np.isfortran(a) else "C") for a in arrays]
            self._stored.append((self._file.tell(), forms))
            for array in arrays:
                self._file.write(_bytes_of(array))
            self._file.flush()
        except OSError:
            return False
        return True


def _bytes_of(array: Array) -> Array:
    return array.ravel("A").view(np.uint8)
