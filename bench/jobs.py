"""Seeding, default fits, predicting, peak memory and start-up, beside scikit-learn."""

import multiprocessing
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bench import ours
from bench.check import check_labels
from bench.session import Record, Session, against, say
from bench.timing import duration, median_seconds, settle
from bench.workloads import Problem, Workload


def _scikit_learn() -> Any:
    return import_module("sklearn.cluster")


def _note_ratio(session: Session, label: str, record: Record, target: float) -> None:
    record["ratio"] = record["peer_seconds"] / record["seconds"]
    session.note_ratio(label, {}, record["ratio"])
    say(f"  scikit-learn: {duration(record['peer_seconds'])}")
    say(f"  => {label}: {against(record['ratio'], target)}")


def _compare(
    session: Session, label: str, jobs: tuple[Callable[[], object], ...], target: float
) -> Record:
    """Times our job, which is first, and then the peer's."""
    record: Record = {}
    for key, job in zip(("seconds", "peer_seconds"), jobs, strict=False):
        settle(session.device)
        job()
        record[key] = median_seconds(job, session.repeats)
    say(f"  kmeans-cl, {label}: {duration(record['seconds'])}")
    if "peer_seconds" in record:
        _note_ratio(session, label, record, target)
    return record


def seeding(session: Session, workload: Workload, problem: Problem, record: Record) -> None:
    """Seeding is not offered alone, so our time also holds an iteration and the final labels."""
    model = ours.estimator(session.device, session.variants[0], workload.clusters, max_iter=1)
    jobs: tuple[Callable[[], object], ...] = (partial(model.fit, problem.data),)
    if session.with_peers:
        peer = _scikit_learn().kmeans_plusplus
        jobs += (partial(peer, problem.data, workload.clusters, random_state=0),)
    record.update(_compare(session, "seeding", jobs, 5))


def _seeded_fits(session: Session, problem: Problem, make: Callable[..., Any]) -> tuple[float, ...]:
    """Mean seconds, mean inertia in float64, and wrong labels, over one fit per seed."""
    make(max_iter=2, random_state=0).fit(problem.data[: 20 * len(problem.start)])
    seconds, verdicts = [], []
    for seed in range(session.repeats):
        settle(session.device)
        begin = time.perf_counter()
        model = make(random_state=seed).fit(problem.data)
        seconds.append(time.perf_counter() - begin)
        verdicts.append(
            check_labels(session.arrays, problem.data, model.cluster_centers_, model.labels_)
        )
    return (
        statistics.mean(seconds),
        statistics.mean(verdict.inertia for verdict in verdicts),
        sum(verdict.wrong_labels for verdict in verdicts),
    )


def default_fit(session: Session, workload: Workload, problem: Problem, record: Record) -> None:
    make = partial(ours.estimator, session.device, session.variants[0], workload.clusters)
    make(max_iter=2).fit(problem.data)  # the plan, and so the programs, depend on the size
    record["seconds"], record["inertia"], wrong = _seeded_fits(session, problem, make)
    say(f"  kmeans-cl: {duration(record['seconds'])}, mean inertia {record['inertia']:.7g}")
    session.require(wrong == 0, "the labels pass the float64 check")
    if session.with_peers:
        peer = partial(_scikit_learn().KMeans, workload.clusters)
        record["peer_seconds"], record["peer_inertia"], _ = _seeded_fits(session, problem, peer)
        _note_ratio(session, "default fit", record, 4)
        excess = record["inertia"] / record["peer_inertia"] - 1
        say(f"  => our mean inertia differs by {excess:+.4%}")


def predict(session: Session, workload: Workload, problem: Problem, record: Record) -> None:
    models = [ours.Lloyd(problem, session.device, session.variants[0]).fit()]
    centroids = models[0].cluster_centers_
    verdict = check_labels(session.arrays, problem.data, centroids, models[0].predict(problem.data))
    session.require(verdict.wrong_labels == 0, "the labels pass the float64 check")
    if session.with_peers:
        peer = _scikit_learn().KMeans(workload.clusters, init=centroids, n_init=1, max_iter=1)
        models.append(peer.fit(centroids))
    for label, rows, target in (("all rows", problem.data, 1.5), ("one row", problem.data[:1], 1)):
        jobs = tuple(partial(model.predict, rows) for model in models)
        record[label] = _compare(session, f"predict {label}", jobs, target)


def _process_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition(f"{field}:")[2].split()[0])


def _peak_of_fit(path: Path, device: str, settings: dict[str, str], clusters: int) -> list[int]:
    """In a new process: its size with the driver loaded, and its peak over a default fit."""
    model = ours.estimator(device, settings, clusters)
    model.fit(np.load(path, mmap_mode="r")[: 2 * clusters].copy())
    baseline = _process_bytes("VmRSS")
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    model.fit(np.load(path))
    return [baseline, _process_bytes("VmHWM")]


def memory(session: Session, workload: Workload, problem: Problem, record: Record) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "data.npy")
        np.save(path, problem.data)
        job = partial(_peak_of_fit, path, session.device, session.variants[0], workload.clusters)
        for _ in range(2):  # the first fills the program cache, and the compiler takes memory
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                baseline, peak = pool.submit(job).result()
    allowed = 2 * problem.data.nbytes + 16 * workload.rows
    record.update(baseline_bytes=baseline, peak_bytes=peak, allowed_bytes=allowed)
    say(
        f"  peak {(peak - baseline) / 1e6:.1f} MB, the data's {problem.data.nbytes / 1e6:.1f} MB "
        f"included, above {baseline / 1e6:.0f} MB of Python and the driver\n"
        f"  => {(peak - baseline) / allowed:.0%} of twice the data plus 16 bytes a row"
    )


def startup(session: Session, workload: Workload, problem: Problem, record: Record) -> None:
    with TemporaryDirectory() as folder:
        table = Path(folder, "data.csv")
        np.savetxt(table, problem.data, "%.3f", ",")
        caches = ("KMEANS_CL_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")
        job = partial(
            subprocess.run,
            [
                session.command,
                "fit",
                table,
                "-k",
                str(workload.clusters),
                "--device",
                session.device,
            ],
            env=os.environ | {name: f"{folder}/{name}" for name in caches},
            check=True,
            capture_output=True,
        )
        record["cold_seconds"] = median_seconds(job, 1)
        record["warm_seconds"] = median_seconds(job, session.repeats)
    say(f"  cold caches: {duration(record['cold_seconds'])} (the target is 5 s)")
    say(f"  warm caches: {duration(record['warm_seconds'])} (the target is 150 ms)")
