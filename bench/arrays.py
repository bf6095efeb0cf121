"""Where the untimed work runs: making data and checking labels. On a GPU that takes seconds."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Arrays:
    """NumPy, behind the few calls that PyTorch spells differently."""

    block_values = 1 << 21

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)

    def seed(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def normal(self, rows: int, columns: int) -> Any:
        return self._random.standard_normal((rows, columns), dtype=np.float32)

    def integers(self, limit: int, count: int) -> Any:
        return self._random.integers(limit, size=count)

    def put(self, values: Array) -> Any:
        return values

    def put_float64(self, values: Array) -> Any:
        return values.astype(np.float64)

    def store(self, block: Any, destination: Array) -> None:
        destination[:] = block

    def release(self) -> None:
        """Hands cached device memory back."""

    def blocks(self, rows: int, width: int) -> Iterator[slice]:
        step = max(1, self.block_values // width)
        return (slice(first, min(first + step, rows)) for first in range(0, rows, step))


class TorchArrays(Arrays):
    block_values = 1 << 27

    def __init__(self, torch: Any, device: str) -> None:
        self.torch = torch
        self.device = device

    def seed(self, seed: int) -> None:
        self.torch.manual_seed(seed)

    def normal(self, rows: int, columns: int) -> Any:
        return self.torch.randn((rows, columns), device=self.device)

    def integers(self, limit: int, count: int) -> Any:
        return self.torch.randint(limit, (count,), device=self.device)

    def put(self, values: Array) -> Any:
        return self.torch.from_numpy(values).to(self.device)

    def put_float64(self, values: Array) -> Any:
        return self.put(values).double()

    def store(self, block: Any, destination: Array) -> None:
        self.torch.from_numpy(destination).copy_(block)

    def release(self) -> None:
        self.torch.cuda.empty_cache()

    def wait(self) -> None:
        self.torch.cuda.synchronize()


def arrays_for(device: str) -> Arrays:
    if device == "cpu":
        return Arrays()
    try:
        torch = import_module("torch")
    except ImportError:
        return Arrays()
    return TorchArrays(torch, "cuda") if torch.cuda.is_available() else Arrays()
