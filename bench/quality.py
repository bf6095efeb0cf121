"""How good the clusters are, on public sets with known answers; docs/refining.md lists them."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.session import say
from bench.timing import duration, settle
from kmeans_cl import KMeans

Table = NDArray[np.float64]

# Bagirov (2008), to five digits: proven optima for iris, the best then known for the others.
BEST_KNOWN = {
    "mssc/iris.txt": dict(
        enumerate([152.348, 78.851, 57.228, 46.446, 39.040, 34.298, 29.989, 27.786, 25.834], 2)
    ),
    "mssc/tsplib1060.txt": {10: 1.7548e9, 20: 7.9179e8, 30: 4.8125e8, 50: 2.5551e8, 100: 1.0041e8},
    "mssc/image.txt": {10: 9.7952e6, 20: 5.1283e6, 30: 3.5076e6, 50: 2.2249e6, 100: 1.1512e6},
}

# Fritzke (2020): the averages of breathing k-means.
BREATHING = {
    "breathing/D31.csv": {100: 1324.0},
    "breathing/Aggregation.csv": {200: 234.0},
    "breathing/Flame.csv": {80: 43.92},
    "breathing/gmd5x5.csv": {50: 6.149},
    "sipu/birch1.txt": {100: 9.278e13},
}

TRUE_CLUSTERS = {"sipu/s1.txt": 15, "sipu/a1.txt": 20}


def _read(path: Path) -> Table:
    return np.loadtxt(path, delimiter="," if path.suffix == ".csv" else None)


def finds_every_cluster(found: Table, truth: Table) -> bool:
    """Whether each centroid on either side is the nearest of one on the other."""
    distances = ((found[:, None] - truth[None]) ** 2).sum(2)
    return all(len(set(distances.argmin(axis))) == len(truth) for axis in (0, 1))


def _fits(make: Callable[..., Any], data: Table, seeds: int) -> tuple[list[Any], float]:
    """A fit for each seed, and their mean time."""
    make(random_state=0).fit(data)
    settle("cpu")
    begin = time.perf_counter()
    models = [make(random_state=seed).fit(data) for seed in range(seeds)]
    return models, (time.perf_counter() - begin) / seeds


def defaults(asked: argparse.Namespace) -> None:
    for path in sorted(asked.folder.glob("sipu/*-gt.txt")):
        truth, data = _read(path), _read(path.with_name(path.name.replace("-gt", "")))
        makers = {"kmeans-cl": (partial(KMeans, len(truth), device=asked.device), asked.seeds)}
        if not asked.no_peers:
            peer = partial(import_module("sklearn.cluster").KMeans, len(truth), n_init=10)
            makers["scikit-learn, n_init=10"] = (peer, 1 + 100_000 // len(data))
        for name, (make, seeds) in makers.items():
            models, seconds = _fits(make, data, seeds)
            found = sum(finds_every_cluster(model.cluster_centers_, truth) for model in models)
            say(f"{path.stem[:-3]:10} {name}: {found} of {seeds} seeds, {duration(seconds)}")


def thorough(asked: argparse.Namespace) -> None:
    for name, published in (BEST_KNOWN | BREATHING).items():
        data = _read(asked.folder / name)
        for clusters, inertia in published.items():
            make = partial(KMeans, clusters, refine="thorough", device=asked.device)
            models, seconds = _fits(make, data, asked.thorough_seeds)
            excess = [model.inertia_ / inertia - 1 for model in models]
            say(
                f"{name:26} k={clusters:<3} against {inertia:<10g} "
                f"mean {statistics.mean(excess):+.3%}, "
                f"worst {max(excess):+.3%}, {duration(seconds)}"
            )


def ranges(asked: argparse.Namespace) -> None:
    for name, clusters in TRUE_CLUSTERS.items():
        make = partial(KMeans, "2..30", device=asked.device)
        models, seconds = _fits(make, _read(asked.folder / name), asked.seeds)
        right = sum(len(model.cluster_centers_) == clusters for model in models)
        say(f"{name}: {clusters} for {right} of {asked.seeds} seeds, {duration(seconds)}")


JOBS = {"defaults": defaults, "thorough": thorough, "ranges": ranges}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    parser.add_argument("folder", type=Path, help="with the folders sipu, mssc and breathing")
    parser.add_argument("--job", choices=JOBS, action="append", help="default: all")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--thorough-seeds", type=int, default=5)
    parser.add_argument("--no-peers", action="store_true")
    asked = parser.parse_args()
    for job in asked.job or JOBS:
        JOBS[job](asked)
    return 0


if __name__ == "__main__":
    sys.exit(main())
