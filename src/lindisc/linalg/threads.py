"""One Python thread per core, with BLAS held to one thread.

BLAS parallelises the thin products of a pass badly and the work between them not at all, so we
split the rows instead. The number of threads is the one that BLAS would use, which makes
``OMP_NUM_THREADS``, threadpoolctl and joblib's workers limit us too, and nested calls serial.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import takewhile
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_limit_lock = threading.Lock()
_worker = threading.local()


@cache
def _controller(scipy_loaded: bool) -> Any:
    """Finding the libraries takes milliseconds; SciPy brings a second BLAS when it loads."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _blas() -> Any:
    return _controller("scipy.linalg" in sys.modules)


def n_threads() -> int:
    """How many threads a parallel step may use now."""
    return min((library.num_threads for library in _blas().lib_controllers), default=1)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is process-wide, so only its first holder lifts it."""
    if not _limit_lock.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _limit_lock.release()


def map_threads(work: Callable[[T], R], items: Iterable[T], parallel: bool = True) -> list[R]:
    """Apply ``work`` to independent items on all cores. Long work calls ``stop_if_abandoned``."""
    todo = list(items)
    workers = min(len(todo), n_threads()) if parallel and len(todo) > 1 else 1
    if workers == 1:
        return [work(item) for item in todo]
    abandoned = threading.Event()
    enlist = partial(setattr, _worker, "abandoned", abandoned)
    with serial_blas(), ThreadPoolExecutor(workers, initializer=enlist) as pool:
        try:
            return list(pool.map(work, todo))
        finally:
            abandoned.set()


def stop_if_abandoned() -> None:
    """End a thread of ``map_threads`` whose caller has met Ctrl-C or an error."""
    if hasattr(_worker, "abandoned") and _worker.abandoned.is_set():
        raise CancelledError


def map_shares(
    work: Callable[[Iterator[slice]], R],
    n_rows: int,
    block_rows: int,
    most: int = sys.maxsize,
    heavy: bool = False,
) -> list[R]:
    """Give each of at most ``most`` threads a run of row blocks, and return their results in order.

    The runs are fixed in advance, so sums repeat to the last bit from call to call. A thread
    needs several blocks to be worth starting, unless they are ``heavy``.
    """
    n_blocks = -(-n_rows // block_rows)
    worth = n_blocks if heavy else n_blocks // 4
    workers = min(worth, most, n_threads()) if worth > 1 else 1
    if workers <= 1:
        return [work(row_blocks(0, n_rows, block_rows))]
    stop = threading.Event()

    def share(index: int) -> R:
        blocks = row_blocks(n_rows * index // workers, n_rows * (index + 1) // workers, block_rows)
        return work(takewhile(lambda _: not stop.is_set(), blocks))

    with serial_blas(), ThreadPoolExecutor(workers - 1) as pool:
        try:
            others = pool.map(share, range(1, workers))
            return [share(0), *others]
        finally:
            stop.set()


def row_blocks(start: int, stop: int, block_rows: int) -> Iterator[slice]:
    """Cut a range of rows into slices."""
    return (slice(at, min(at + block_rows, stop)) for at in range(start, stop, block_rows))
