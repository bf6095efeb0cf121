"""scikit-learn, oneDAL and Faiss, wherever they are installed."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec

from bench.timing import Peer
from bench.workloads import Problem

# Elkan keeps a bound for every row and cluster.
MAX_ELKAN_BYTES = 4 << 30

# Below this many rows x features x clusters, threads may cost more than they gain.
SMALL_JOB = 3e7


def _fit_estimator(module: str, algorithm: str, problem: Problem, iterations: int) -> int:
    model = import_module(module).KMeans(
        n_clusters=len(problem.start),
        init=problem.start,
        n_init=1,
        max_iter=iterations,
        tol=0,
        algorithm=algorithm,
    )
    return int(model.fit(problem.data, sample_weight=problem.weights).n_iter_)


def _fit_faiss(problem: Problem, iterations: int) -> int:
    clusters, features = problem.start.shape
    model = import_module("faiss").Kmeans(
        features,
        clusters,
        niter=iterations,
        min_points_per_centroid=1,
        max_points_per_centroid=len(problem.data) // clusters + 1,  # no subsampling
    )
    model.train(problem.data, weights=problem.weights, init_centroids=problem.start)
    model.assign(problem.data)
    return len(model.obj)


def cpu_peers(problem: Problem) -> Iterator[Peer]:
    clusters = len(problem.start)
    if find_spec("sklearn"):
        lloyd = partial(_fit_estimator, "sklearn.cluster", "lloyd", problem)
        yield Peer("scikit-learn", lloyd)
        if problem.data.size * clusters < SMALL_JOB:
            one_thread = partial(import_module("threadpoolctl").threadpool_limits, 1)
            yield Peer("scikit-learn, 1 thread", lloyd, one_thread)
        if len(problem.data) * clusters * problem.data.itemsize <= MAX_ELKAN_BYTES:
            yield Peer("Elkan", partial(_fit_estimator, "sklearn.cluster", "elkan", problem))
    if find_spec("sklearnex"):
        yield Peer("oneDAL", partial(_fit_estimator, "sklearnex.cluster", "lloyd", problem))
    if find_spec("faiss") and problem.data.dtype == "float32":
        yield Peer("Faiss", partial(_fit_faiss, problem))
