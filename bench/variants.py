"""Mini-batches, cosine and capped clusters, each beside its peer, over several seeds."""

import argparse
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from bench.arrays import Array, Arrays
from bench.session import say
from bench.timing import duration, settle
from bench.workloads import CPU_WORKLOADS, GPU_WORKLOADS, make_problem
from kmeans_cl import KMeans, MiniBatchKMeans

CAP_FACTOR = 1.2
FAISS_ITERATIONS = 25  # its default

# From a seed to the centroids and labels.
Contestant = Callable[[int], tuple[Array, Array]]


def _estimator(make: Callable[..., Any], data: Array, clusters: int, **given: Any) -> Contestant:
    def run(seed: int) -> tuple[Array, Array]:
        model = make(clusters, random_state=seed, **given).fit(data)
        return model.cluster_centers_, model.labels_

    return run


def _faiss(data: Array, clusters: int) -> Contestant:
    def run(seed: int) -> tuple[Array, Array]:
        faiss = import_module("faiss")
        rows = data.copy()
        faiss.normalize_L2(rows)
        model = faiss.Kmeans(
            data.shape[1],
            clusters,
            niter=FAISS_ITERATIONS,
            spherical=True,
            seed=seed,
            min_points_per_centroid=1,
            max_points_per_centroid=len(data),  # no subsampling
        )
        model.train(rows)
        return model.centroids, model.assign(rows)[1]

    return run


def _cap(data: Array, clusters: int) -> int:
    return int(CAP_FACTOR * len(data) / clusters)


def _ours(job: str, data: Array, clusters: int, device: str) -> dict[str, Contestant]:
    def ours(make: Callable[..., Any] = KMeans, **given: Any) -> Contestant:
        return _estimator(make, data, clusters, device=device, **given)

    if job == "minibatch":
        return {"kmeans-cl": ours(MiniBatchKMeans)}
    if job == "cap":
        return {"kmeans-cl": ours(max_cluster_size=_cap(data, clusters))}
    return {
        "kmeans-cl": ours(metric="cosine"),
        "kmeans-cl, mini-batches": ours(
            MiniBatchKMeans,
            metric="cosine",
            batch_size=8 * clusters,
            init_size=4 * clusters,
            max_iter=4,
            max_no_improvement=None,
        ),
        "kmeans-cl, Faiss's settings": ours(
            metric="cosine", max_iter=FAISS_ITERATIONS, refine="none", init="random", n_init=1
        ),
    }


def _peer(job: str, data: Array, clusters: int) -> Contestant:
    if job == "cosine":
        return _faiss(data, clusters)
    if job == "minibatch":
        return _estimator(import_module("sklearn.cluster").MiniBatchKMeans, data, clusters)
    make = import_module("k_means_constrained").KMeansConstrained
    return _estimator(make, data, clusters, size_max=_cap(data, clusters))


def _inertia(job: str, data: Array, centroids: Array, labels: Array) -> float:
    """In float64, and for cosine the sum of 1 - cos."""
    if job == "cap" and np.bincount(labels).max() > _cap(data, len(centroids)):
        raise AssertionError("a cluster exceeds the cap")
    total = 0.0
    for block in Arrays().blocks(*data.shape):
        rows, own = data[block].astype(float), centroids[labels[block]].astype(float)
        if job == "cosine":
            lengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(own, axis=1)
            total += (1 - (rows * own).sum(1) / lengths).sum()
        else:
            total += ((rows - own) ** 2).sum()
    return total


def _measure(
    job: str, data: Array, entries: dict[str, tuple[Contestant, int]]
) -> dict[str, tuple[float, float]]:
    """Mean times and inertias, each over its number of seeds. In turns, since speeds drift."""
    seconds: dict[str, list[float]] = {name: [] for name in entries}
    inertias: dict[str, list[float]] = {name: [] for name in entries}
    for seed in range(max(seeds for _, seeds in entries.values())):
        for name, (run, seeds) in entries.items():
            if seed < seeds:
                settle("cpu")
                begin = time.perf_counter()
                found = run(seed)
                seconds[name].append(time.perf_counter() - begin)
                inertias[name].append(_inertia(job, data, *found))
    means = {name: (mean(seconds[name]), mean(inertias[name])) for name in entries}
    for name, (taken, inertia) in means.items():
        worst = max(inertias[name])
        say(f"{name}: {duration(taken)}, mean inertia {inertia:.7g}, worst {worst:.7g}")
    return means


def _data(asked: argparse.Namespace) -> Array:
    for workload in CPU_WORKLOADS if asked.device == "cpu" else GPU_WORKLOADS:
        if workload.name == asked.data:
            rows = asked.rows or workload.rows
            return make_problem(workload.scaled(rows / workload.rows), Arrays(), 0).data
    path = Path(asked.data)
    data: Array = np.load(path) if path.suffix == ".npy" else np.loadtxt(path)
    return data[: asked.rows]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.variants", description=__doc__)
    parser.add_argument("job", choices=("minibatch", "cosine", "cap"))
    parser.add_argument("data", help="a workload such as table, a .npy file or a text file")
    parser.add_argument("clusters", type=int)
    parser.add_argument("--rows", type=int, help="only this many")
    parser.add_argument("--seeds", type=int, default=3, help="fits of each, from seed 0 on")
    parser.add_argument("--peer-seeds", type=int, help="another number for the peer; 0 for none")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    asked = parser.parse_args()
    job, data = asked.job, _data(asked)
    say(f"{job}: {len(data):,} x {data.shape[1]}, k={asked.clusters:,}, {data.dtype}")
    entries = {}
    for name, run in _ours(job, data, asked.clusters, asked.device).items():
        run(0)  # builds the programs
        entries[name] = run, asked.seeds
    if peer_seeds := asked.seeds if asked.peer_seeds is None else asked.peer_seeds:
        entries["peer"] = _peer(job, data, asked.clusters), peer_seeds
    ours = _measure(job, data, entries)
    if peer := ours.pop("peer", None):
        for name, (seconds, inertia) in ours.items():
            say(
                f"=> {name}: {peer[0] / seconds:.1f}x as fast, inertia {inertia / peer[1] - 1:+.2%}"
            )


if __name__ == "__main__":
    main()
