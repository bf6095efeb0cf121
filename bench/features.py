"""Times each feature of the estimator beside scikit-learn's, on one shape."""

import argparse
import pickle
import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import kmeans_cl
from bench.arrays import Array, Arrays
from bench.session import say
from bench.timing import duration, median_seconds, settle
from bench.workloads import Problem, Workload, make_problem

ITERATIONS = 10
BATCH_ROWS = 1024

# From a library with scikit-learn's interface to the job to time.
Case = Callable[[Any], Callable[[], object]]


def _from_start(library: Any, start: Array) -> Any:
    return library.KMeans(len(start), init=start, n_init=1, max_iter=ITERATIONS, tol=0)


def _fitting(rows: Any, start: Array, weights: Array | None = None) -> Case:
    return lambda library: partial(_from_start(library, start).fit, rows, sample_weight=weights)


def _applying(method: str, rows: Any, clusters: int) -> Case:
    def prepare(library: Any) -> Callable[[], object]:
        model = _from_start(library, np.asarray(rows[:clusters])).fit(rows[:clusters])
        return partial(getattr(model, method), rows)

    return prepare


def _forms(data: Array) -> dict[str, Callable[[], Any]]:
    """Of values from 0 to 255."""
    frame = import_module("pandas").DataFrame
    types = ("float32", "float64", "float16", "uint8", "int16", "int64")
    return {
        **{name: partial(data.astype, name) for name in types},
        "Fortran float32": lambda: np.asfortranarray(data),
        "Fortran float64": lambda: np.asfortranarray(data, float),
        "Fortran uint8": lambda: data.astype(np.uint8, order="F"),
        "every other column": lambda: np.repeat(data, 2, 1)[:, ::2],
        "frame": lambda: frame(data.astype(float)),
        "mixed frame": lambda: frame(data.astype(float)).astype({0: int}),
    }


def _inputs(problem: Problem) -> Iterator[tuple[str, Case]]:
    clusters = len(problem.start)
    levels = np.clip(problem.data * 16 + 128, 0, 255)
    for name, make in _forms(levels).items():
        rows = make()
        yield f"fit, {name}", _fitting(rows, np.asarray(rows[:clusters], float))
        yield f"predict, {name}", _applying("predict", rows, clusters)


def _methods(problem: Problem) -> Iterator[tuple[str, Case]]:
    data, start = problem.data, problem.start
    for rows in (data, data.astype(float)):
        for method in ("score", "transform"):
            yield f"{method}, {rows.dtype}", _applying(method, rows, len(start))
    yield "fit, weights", _fitting(data, start, problem.weights)

    def partial_fit(library: Any) -> Callable[[], object]:
        model = library.MiniBatchKMeans(len(start), init=start, n_init=1, random_state=0)
        return partial(model.partial_fit(data[: 4 * len(start)]).partial_fit, data[:BATCH_ROWS])

    def pickling(library: Any) -> Callable[[], object]:
        model = _from_start(library, start).fit(data)
        return lambda: pickle.loads(pickle.dumps(model))

    yield "partial_fit", partial_fit
    yield "pickle", pickling


def _awkward(problem: Problem) -> Iterator[tuple[str, Case]]:
    data, start = problem.data, problem.start
    clusters = len(start)
    far_start = start + 100 * np.arange(clusters)[:, None]
    yield "fit, all but one cluster empty", _fitting(data, far_start)
    for name, distinct in (("fewer", clusters // 2), ("more", 2 * clusters)):
        copies = data[np.arange(len(data)) % distinct]
        yield f"fit, {name} distinct rows than clusters", _fitting(copies, start)
    few = data[:2000]
    yield "fit, k near n", _fitting(few, data[-len(few) * 9 // 10 :])
    yield "fit, values near 1e-18", _fitting(data * 1e-18, start * 1e-18)
    apart = data.copy()
    apart[:, 0] += 1e4 * (np.arange(len(data)) % 3)
    yield "fit, one column far apart", _fitting(apart, apart[:clusters])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.features", description=__doc__)
    for name in ("rows", "features", "clusters"):
        parser.add_argument(name, type=int)
    parser.add_argument("--only", default="", help="a pattern that a case's name must hold")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-peer", action="store_true")
    asked = parser.parse_args()
    workload = Workload("", asked.rows, asked.features, asked.clusters, "mixture", weighted=True)
    problem = make_problem(workload, Arrays(), 0)
    libraries = [kmeans_cl] + ([] if asked.no_peer else [import_module("sklearn.cluster")])
    warnings.simplefilter("ignore")
    seconds: dict[str, list[float]] = {}
    for library in libraries:
        settle("cpu")
        for group in (_inputs, _methods, _awkward):
            for name, case in group(problem):
                if re.search(asked.only, name):
                    job = case(library)
                    job()
                    seconds.setdefault(name, []).append(median_seconds(job, asked.repeats))
    for name, (ours, *peers) in seconds.items():
        beside = "".join(f", scikit-learn {duration(peer)}: {peer / ours:.1f}x" for peer in peers)
        say(f"{name}: {duration(ours)}{beside}")


if __name__ == "__main__":
    main()
