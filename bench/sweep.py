"""Seeded shapes that nothing was tuned on."""

import math
import random
from dataclasses import dataclass

from bench.workloads import Workload


@dataclass(frozen=True)
class Space:
    """Ranges of rows, features and clusters, and caps that keep the peers' time in reason."""

    ranges: tuple[tuple[int, int], ...]
    max_values: float
    max_operations: float
    varied: float  # the share of float64 shapes, and of weighted ones

    def allows(self, rows: int, features: int, clusters: int) -> bool:
        width = max(features, 16)
        return (
            2 * clusters <= rows
            and rows * width <= self.max_values
            and rows * width * clusters <= self.max_operations
        )


CPU_SPACE = Space(((100, 20_000_000), (1, 1_536), (2, 16_384)), 4e8, 2e10, varied=0.25)
GPU_SPACE = Space(((10_000, 100_000_000), (2, 1_536), (2, 65_536)), 2e9, 2e12, varied=0)


def _log_between(limits: tuple[int, int], position: float) -> int:
    low, high = limits
    return round(low * math.exp(position * math.log(high / low)))


def sweep(space: Space, count: int, seed: int) -> list[Workload]:
    """Each shape fixes one size at an even step of its range, so that both ends are reached."""
    generator = random.Random(seed)
    workloads = []
    for index in range(count):
        step, axis = divmod(index, 3)
        last_step = max(1, (count - 1 - axis) // 3)
        while True:
            sizes = [_log_between(limits, generator.random()) for limits in space.ranges]
            sizes[axis] = _log_between(space.ranges[axis], step / last_step)
            rows, features, clusters = sizes
            if space.allows(rows, features, clusters):
                break
        kinds = ["mixture", "mixture", "noise"] + ["embed"] * (features >= 32)
        workloads.append(
            Workload(
                f"shape{index}",
                rows,
                features,
                clusters,
                generator.choice(kinds),
                centres=_log_between((4, 2_000), generator.random()),
                spread=generator.choice([0.5, 1, 2]),
                precision="float64" if generator.random() < space.varied else "float32",
                weighted=generator.random() < space.varied,
            )
        )
    return workloads
