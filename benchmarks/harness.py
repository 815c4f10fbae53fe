"""Timing a job beside its peers."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits


@dataclass
class Job:
    """Our way to do something, and the other ways.

    ``agree(ours, theirs)`` says whether a peer's result is the same answer; a peer that fails it
    is not counted. ``target`` is the wanted ratio of the fastest peer's time to ours. A job also
    meets its target if it takes at most ``slack`` times the ``floor``, its bare arithmetic.
    """

    name: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]] = field(default_factory=dict)
    agree: Callable[[Any, Any], bool] | None = None
    target: float | None = None
    floor: Callable[[], Any] | None = None
    slack: float = 1.2
    remark: Callable[[Any], str] | None = None
    # Peers in another process, which return their own seconds and then their result.
    self_timed: dict[str, Callable[[], tuple[float, Any]]] = field(default_factory=dict)
    prepare: Callable[[], Any] = lambda: None  # makes what is too slow to make in the warm-up


def best_time(run: Callable[[], Any], budget: float = 1.0) -> tuple[float, Any]:
    """The least time over about ``budget`` seconds of calls, and a result.

    The first call is a warm-up, unless it takes over five seconds.
    """
    time.sleep(0.15)  # lets the last job's BLAS threads stop spinning
    start = time.perf_counter()
    result = run()
    first = time.perf_counter() - start
    if first > 5:
        return first, result
    times: list[float] = []
    while len(times) < (3 if first < 3 else 1) or (sum(times) < budget and len(times) < 300):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times), result


def best_case(run: Callable[[], Any]) -> tuple[float, Any]:
    """A peer's time on one thread or on all, whichever is less."""
    seconds, result = best_time(run, 0.5)
    if seconds > 5:
        return seconds, result
    with threadpool_limits(1):
        return min(seconds, best_time(run, 0.5)[0]), result


def measure(job: Job) -> str:
    """Time a job and its peers, and return one row of a Markdown table."""
    job.prepare()
    ours, result = best_time(job.ours)
    fastest, remarks = (math.inf, ""), []
    for name, peer in (job.peers | job.self_timed).items():
        seconds, theirs = peer() if name in job.self_timed else best_case(peer)
        if job.agree is None or job.agree(result, theirs):
            fastest = min(fastest, (seconds, name))
        else:
            remarks.append(f"{name} gives another answer")
    peer_time, peer_name = fastest
    met = bool(peer_name) and peer_time / ours >= (job.target or 0)
    if job.floor is not None:
        floor = best_case(job.floor)[0]
        remarks.append(f"{ours / floor:.2f}× the bare arithmetic")
        met = met or ours <= job.slack * floor
    if job.remark is not None:
        remarks.append(job.remark(result))
    target = "" if job.target is None else f"{job.target:g}× {'met' if met else 'MISSED'}"
    versus = [peer_name, _ms(peer_time), f"{peer_time / ours:.1f}×"] if peer_name else [""] * 3
    return "| " + " | ".join([job.name, _ms(ours), *versus, target, "; ".join(remarks)]) + " |"


HEADER = (
    "| Job | lindisc, ms | Fastest peer | Peer, ms | Ratio | Target | Remarks |\n"
    + "|---" * 7
    + "|"
)


def _ms(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def blobs(n: int, d: int, k: int, dtype: str = "f8", seed: int = 0) -> tuple[Any, Any]:
    """Overlapping normal classes, in random order."""
    rng = np.random.default_rng(seed)
    y = rng.integers(k, size=n)
    X = rng.standard_normal((n, d), dtype=np.dtype(dtype))
    X += (rng.standard_normal((k, d)) * 1.5 / math.sqrt(d)).astype(dtype)[y]
    return X, y


def real_data(file: str) -> Path | None:
    """A file in the folder that ``LINDISC_DATA`` names, or None."""
    path = Path(os.environ.get("LINDISC_DATA", ""), file)
    return path if path.is_file() else None
