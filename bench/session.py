"""What was asked for, and what has been found so far."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from bench.arrays import Arrays
from bench.timing import Peer

Record = dict[str, Any]


def say(text: str) -> None:
    print(text, flush=True)


def against(ratio: float, target: float | None) -> str:
    if target is None:
        return f"{ratio:.2f}x"
    return f"{ratio:.2f}x ({'meets' if ratio >= target else 'MISSES'} the target of {target:g}x)"


@dataclass
class Session:
    device: str
    arrays: Arrays
    repeats: int
    variants: list[dict[str, str]]
    command: str
    with_peers: bool
    peer_names: list[str]
    from_host: bool
    through_command: bool
    float64_too: bool
    same_bytes: bool
    profile: bool
    rank_counts: list[int]
    row: str = ""
    faults: list[str] = field(default_factory=list)
    ratios: dict[str, dict[str, float]] = field(default_factory=dict)

    def wants(self, peer: Peer) -> bool:
        return not self.peer_names or peer.name.lower().startswith(tuple(self.peer_names))

    def require(self, holds: bool, claim: str) -> None:
        say(f"    {'checked' if holds else 'NOT TRUE'}: {claim}")
        if not holds:
            self.faults.append(f"{self.row}: not true that {claim}")

    @contextmanager
    def surviving(self, what: str) -> Iterator[None]:
        """An error fails the run at its end, without costing the rows still to come."""
        try:
            yield
        except Exception as error:
            self.faults.append(f"{self.row}: {what}: {type(error).__name__}: {error}")
            say(f"  FAILED {self.faults[-1]}")

    def note_ratio(self, label: str, settings: dict[str, str], ratio: float) -> None:
        title = " ".join([label, *(f"{key}={value}" for key, value in settings.items())])
        self.ratios.setdefault(title, {})[self.row] = ratio

    def summarize(self) -> None:
        for title, rows in self.ratios.items():
            worst = sorted(rows.items(), key=lambda item: item[1])[:8]
            say(
                f"\n{title}: geometric mean {statistics.geometric_mean(rows.values()):.2f}x over "
                f"{len(rows)} rows; lowest: "
                + ", ".join(f"{name} {ratio:.2f}x" for name, ratio in worst)
            )
        for fault in self.faults:
            say(f"FAULT {fault}")
