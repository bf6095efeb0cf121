"""The benchmark's shapes, and their seeded data."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from bench.arrays import Array, Arrays

FASHION_IMAGES = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
FIXED_FEATURES = {"pixels": 3, "patches": 108, "fashion": 784}
KINDS = ("mixture", "noise", "embed", *FIXED_FEATURES)


@dataclass(frozen=True)
class Workload:
    name: str
    rows: int
    features: int
    clusters: int
    kind: str
    centres: int = 50
    spread: float = 0.5
    precision: str = "float32"
    weighted: bool = False
    target: float | None = None

    def __str__(self) -> str:
        kind = f"mixture({self.centres}, {self.spread:g})" if self.kind == "mixture" else self.kind
        return (
            f"{self.name}: {self.rows:,} x {self.features}, k={self.clusters:,}, {kind}, "
            f"{self.precision}{', weighted' if self.weighted else ''}"
        )

    def scaled(self, factor: float) -> "Workload":
        if factor == 1:
            return self
        return replace(self, rows=max(int(self.rows * factor), 2 * self.clusters), target=None)


CPU_WORKLOADS = (
    Workload("tiny", 2_000, 8, 8, "mixture", 8, 1, target=2),
    Workload("narrow", 16_000_000, 4, 4, "mixture", 4, 1, target=5),
    Workload("pixels", 546_560, 3, 64, "pixels", target=6),
    Workload("table", 2_000_000, 32, 64, "mixture", target=3),
    Workload("table64", 2_000_000, 32, 64, "mixture", precision="float64", target=3),
    Workload("patches", 400_000, 108, 1_024, "patches", target=6),
    Workload("fashion", 60_000, 784, 256, "fashion", target=4),
    Workload("noise", 200_000, 128, 1_024, "noise", target=2),
)

GPU_WORKLOADS = (
    Workload("narrow", 2**27, 4, 4, "mixture", 4, 1, target=14),
    Workload("low-d", 50_000_000, 3, 64, "mixture", 20, 2, target=5),
    Workload("table", 20_000_000, 32, 64, "mixture", target=2.5),
    Workload("patches", 2_000_000, 108, 4_096, "patches", target=3),
    Workload("embed", 1_000_000, 768, 1_024, "embed", target=3),
    Workload("noise", 1_000_000, 128, 4_096, "noise", target=1.5),
)


@dataclass(frozen=True)
class Problem:
    data: Array
    start: Array
    weights: Array | None


def _photographs() -> Array:
    return np.stack(import_module("sklearn.datasets").load_sample_images().images)


def _patches(at_least: int) -> Array:
    photographs = _photographs()
    if at_least > photographs[:, 5:, 5:, 0].size:
        photographs = np.concatenate([photographs, photographs[:, ::-1]])
        photographs = np.concatenate([photographs, photographs[:, :, ::-1]])
    strips = np.lib.stride_tricks.sliding_window_view(
        photographs.reshape(*photographs.shape[:2], -1), (1, 6, 18)
    )
    return strips[:, :, ::3].reshape(-1, 108)


def _real_rows(workload: Workload, random: np.random.Generator) -> Array:
    if workload.kind == "fashion":
        images = gzip.decompress(FASHION_IMAGES.read_bytes())
        rows = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784)
    elif workload.kind == "pixels":
        rows = _photographs().reshape(-1, 3)
    else:
        rows = _patches(workload.rows)
    if len(rows) == workload.rows:
        return rows.copy()
    return rows[random.choice(len(rows), workload.rows, replace=workload.rows > len(rows))]


def _block_maker(
    workload: Workload, arrays: Arrays, random: np.random.Generator
) -> Callable[[slice], Any]:
    features = workload.features

    def noise(block: slice) -> Any:
        return arrays.normal(block.stop - block.start, features)

    def mixture(count: int, spread: float) -> Callable[[slice], Any]:
        centres = arrays.normal(count, features) * spread
        return lambda block: (
            noise(block) + centres[arrays.integers(count, block.stop - block.start)]
        )

    if workload.kind == "noise":
        return noise
    if workload.kind == "mixture":
        return mixture(workload.centres, workload.spread)
    if workload.kind == "embed":
        source = mixture(2000, 0.7)
        rotation = np.linalg.qr(random.standard_normal((features, features)))[0]
        scales = 1 / np.sqrt(np.arange(1, features + 1))
        transform = arrays.put((scales[:, None] * rotation).astype(np.float32))

        def embed(block: slice) -> Any:
            rows = source(block) @ transform
            return rows / ((rows * rows).sum(1) ** 0.5)[:, None]

        return embed
    real = _real_rows(workload, random)
    return lambda block: arrays.put(real[block])


def make_problem(workload: Workload, arrays: Arrays, seed: int) -> Problem:
    """The data, and distinct random rows of it as the start."""
    random = np.random.default_rng([seed, 1])
    arrays.seed(seed)
    make_block = _block_maker(workload, arrays, random)
    data = np.empty((workload.rows, workload.features), workload.precision)
    for block in arrays.blocks(workload.rows, workload.features):
        arrays.store(make_block(block), data[block])
        if workload.precision == "float64" and workload.kind not in FIXED_FEATURES:
            # Without this the values would have only float32's 24 bits, and be easier to sum.
            data[block] *= 1 + 2**-30 / 3
    start = data[random.choice(workload.rows, workload.clusters, replace=False)]
    weights = random.uniform(0.5, 2, len(data)).astype(data.dtype) if workload.weighted else None
    return Problem(data, start, weights)
