"""Flash-KMeans and flashlib's Triton k-means, and the floor that the card sets."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

from bench.arrays import Array, TorchArrays
from bench.timing import ITERATIONS, Peer, median_seconds
from bench.workloads import Problem

# Not flash_kmeans' top-level name, which silently falls back to plain PyTorch.
MODULES = {
    "flash-kmeans": "flash_kmeans.kmeans_triton_impl",
    "flashlib": "flashlib.primitives.kmeans.triton.kmeans",
}

# The __init__ of this package imports every back end, CUTLASS among them.
BYPASSED_PACKAGE = "flashlib.primitives.kmeans"

FEATURE_MULTIPLE = 16


@cache
def _entry_point(module: str) -> Any:
    if module.startswith(BYPASSED_PACKAGE) and (spec := find_spec(BYPASSED_PACKAGE)):
        sys.modules.setdefault(BYPASSED_PACKAGE, module_from_spec(spec))
    return import_module(module).batch_kmeans_Euclid


class GpuPeers:
    """Holds one problem on the device, padded outside the peers' time."""

    def __init__(self, arrays: TorchArrays, problem: Problem) -> None:
        self._arrays = arrays
        self._host_data = problem.data
        self._data = self._padded(problem.data)
        self._start = self._padded(problem.start)

    def _padded(self, values: Array) -> Any:
        padding = -values.shape[1] % FEATURE_MULTIPLE
        tensor = self._arrays.put(values).float()
        return self._arrays.torch.nn.functional.pad(tensor, (0, padding))[None]

    def _fit(self, module: str, from_host: bool, iterations: int) -> int:
        if from_host:
            # The peer pays for uploading the unpadded rows, then runs on the padded ones.
            self._arrays.put(self._host_data)
        labels, _, ran = _entry_point(module)(
            self._data,
            self._start.shape[1],
            max_iters=iterations,
            tol=0.0,
            init_centroids=self._start.clone(),  # flashlib overwrites it
        )
        if from_host:
            labels.cpu()
        self._arrays.wait()
        return int(ran)

    def peers(self, from_host: bool) -> Iterator[Peer]:
        for name, module in MODULES.items():
            if find_spec(module.partition(".")[0]):
                yield Peer(name, partial(self._fit, module, from_host))


@dataclass(frozen=True)
class Peaks:
    bytes_per_second: float
    operations_per_second: float  # half-precision matrix products

    def floors(self, problem: Problem) -> dict[str, float]:
        """Seconds to read the data, and to multiply it by the centroids, once for each labeling."""
        passes = ITERATIONS + 1
        operations = 2 * problem.data.size * len(problem.start)
        return {
            "memory": passes * problem.data.nbytes / self.bytes_per_second,
            "arithmetic": passes * operations / self.operations_per_second,
        }


@cache
def measure_peaks(arrays: TorchArrays, side: int = 8192, batch: int = 8) -> Peaks:
    def seconds_for(operation: Any) -> float:
        def run_batch() -> None:
            for _ in range(batch):
                operation()
            arrays.wait()

        run_batch()
        return median_seconds(run_batch, 3) / batch

    stream = arrays.normal(8 * side, side)
    square = arrays.normal(side, side).half()
    return Peaks(
        4 * stream.numel() / seconds_for(stream.sum),
        2 * side**3 / seconds_for(partial(square.matmul, square)),
    )
