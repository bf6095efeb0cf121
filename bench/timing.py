"""Timing contestants fairly in one process."""

import gc
import statistics
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

ITERATIONS = 20

# OpenMP, TBB and OpenBLAS threads spin for up to 0.2 s after their work, on the next one's cores.
SETTLE_SECONDS = 0.3

# Short jobs repeat until this much time has passed, for a steady median.
MIN_TOTAL_SECONDS = 0.05

# A peer is not repeated if its first time is this far behind the best peer's.
FAR_BEHIND = 1.5


@dataclass(frozen=True)
class Peer:
    name: str
    run: Callable[[int], int]  # takes the most iterations, and returns how many ran
    setting: Callable[[], AbstractContextManager[Any]] = nullcontext


@dataclass
class PeerTime:
    samples: list[float] = field(default_factory=list)
    iterations: int = 0
    failure: str | None = None

    def seconds_for(self, iterations: int) -> float:
        """A peer that ran more iterations than we did is not charged for them."""
        return statistics.median(self.samples) * min(1, iterations / self.iterations)


def settle(device: str) -> None:
    gc.collect()
    if device == "cpu":
        time.sleep(SETTLE_SECONDS)


def median_seconds(job: Callable[[], object], repeats: int) -> float:
    samples: list[float] = []
    enough = time.perf_counter() + MIN_TOTAL_SECONDS
    while len(samples) < repeats or time.perf_counter() < enough:
        begin = time.perf_counter()
        result = job()
        samples.append(time.perf_counter() - begin)
        del result
    return statistics.median(samples)


def _run_peer(peer: Peer, timed: PeerTime) -> None:
    timed.iterations = peer.run(ITERATIONS)


def _sample_peer(peer: Peer, timed: PeerTime, device: str) -> None:
    settle(device)
    try:
        with peer.setting():
            if not timed.samples:
                peer.run(2)
            timed.samples.append(median_seconds(partial(_run_peer, peer, timed), 1))
    except Exception as error:  # a peer's fault must not cost the rest of the run
        timed.failure = f"{type(error).__name__}: {str(error).strip()[:200]}"
        timed.samples.clear()


def time_peers(
    peers: Iterable[Peer], rounds: int, device: str, our_turn: Callable[[], None] = lambda: None
) -> dict[str, PeerTime]:
    """In rounds, with `our_turn` between them, since a shared machine's speed drifts."""
    times = {peer: PeerTime() for peer in peers}
    for peer, timed in times.items():
        _sample_peer(peer, timed, device)
    best = min((timed.samples[0] for timed in times.values() if timed.samples), default=0)
    for _ in range(rounds - 1):
        our_turn()
        for peer, timed in times.items():
            if timed.samples and timed.samples[0] < FAR_BEHIND * best:
                _sample_peer(peer, timed, device)
    return {peer.name: timed for peer, timed in times.items()}


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.1f} ms" if seconds >= 0.01 else f"{seconds * 1e3:.3f} ms"
