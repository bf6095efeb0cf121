"""A peer's first fit in a fresh process, which is the only kind that the command ever runs.

Starting Python, the imports and reading the data are left out, as the command's set-up is.
"""

import json
import math
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.cpu_peers import cpu_peers
from bench.timing import ITERATIONS, PeerTime
from bench.workloads import Problem

MODULES = {"oneDAL": "sklearnex.cluster", "Faiss": "faiss"}

# A longer fit is hardly slower the first time, so its warm time stands in.
LONG_SECONDS = 0.1


def fastest_first_fit(problem: Problem, warm: dict[str, float], iterations: int) -> float:
    """A first fit is no faster than a warm one, so only peers that could still win are run."""
    fastest = math.inf
    with TemporaryDirectory() as folder:
        path = Path(folder, "problem.npz")
        for name, seconds in sorted(warm.items(), key=lambda item: item[1]):
            if seconds >= min(fastest, LONG_SECONDS):
                return min(fastest, seconds)
            if not path.exists():
                arrays = {key: value for key, value in vars(problem).items() if value is not None}
                np.savez(path, **arrays)
            command = [sys.executable, "-m", "bench.first_fit", str(path), name]
            printed = subprocess.run(command, check=True, capture_output=True).stdout
            fastest = min(fastest, PeerTime(**json.loads(printed)).seconds_for(iterations))
    return fastest


def main(path: str, name: str) -> None:
    arrays = np.load(path)
    problem = Problem(arrays["data"], arrays["start"], arrays.get("weights"))
    import_module(MODULES.get(name, "sklearn.cluster"))
    (peer,) = (peer for peer in cpu_peers(problem) if peer.name == name)
    with peer.setting():
        begin = time.perf_counter()
        iterations = peer.run(ITERATIONS)
        print(json.dumps({"samples": [time.perf_counter() - begin], "iterations": iterations}))


if __name__ == "__main__":
    main(*sys.argv[1:])
