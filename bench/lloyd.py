"""The main job: 20 Lloyd iterations from given rows, beside the peers."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import partial
from statistics import median

import numpy as np

from bench import ours
from bench.arrays import TorchArrays
from bench.check import check_labels
from bench.cpu_peers import cpu_peers
from bench.first_fit import fastest_first_fit
from bench.gpu_peers import GpuPeers, measure_peaks
from bench.session import Record, Session, against, say
from bench.timing import ITERATIONS, Peer, PeerTime, duration, median_seconds, settle, time_peers
from bench.workloads import Problem, Workload
from kmeans_cl import KMeans, build_seconds

# The ratio to reach from host memory on a GPU, where the upload weighs on both sides.
HOST_TARGET = 2


def _profile(model: KMeans) -> list[Record]:
    kernels: dict[str, list[float]] = {}
    for launch in model.measurements_:
        name = f"{launch.kernel} {launch.strategy}".strip()
        kernels.setdefault(name, []).append(launch.seconds)
    ranked = sorted(kernels.items(), key=lambda item: -sum(item[1]))
    for name, times in ranked:
        say(
            f"    {duration(sum(times)):>10} in {len(times):4} launches, "
            f"first {duration(times[0]):>9}, last {duration(times[-1]):>9}  {name}"
        )
    say(f"    {duration(sum(map(sum, kernels.values()))):>10} in all kernels")
    return [{"kernel": name, "seconds": times} for name, times in ranked]


def _same_bytes(first: KMeans, second: KMeans) -> bool:
    return (
        first.cluster_centers_.tobytes() == second.cluster_centers_.tobytes()
        and (first.inertia_, first.n_iter_) == (second.inertia_, second.n_iter_)
        and np.array_equal(first.labels_, second.labels_)
    )


def _measure(session: Session, problem: Problem, settings: dict[str, str]) -> Record:
    device = session.device
    from_host = ours.Lloyd(problem, device, settings)
    placed = from_host.placed()

    built_before = build_seconds(device)
    model = placed.fit()
    record: Record = {
        "settings": settings,
        "plan": model.plan_,
        "iterations": model.n_iter_,
        "inertia": model.inertia_,
        "build_seconds": build_seconds(device) - built_before,
    }
    settle(device)
    record["seconds"] = median_seconds(placed.fit, session.repeats)
    record["turns"] = [record["seconds"]]
    early = "" if model.n_iter_ == ITERATIONS else f", converged after {model.n_iter_}"
    say(
        f"  kmeans-cl{''.join(f' {key}={value}' for key, value in settings.items())}: "
        f"{duration(record['seconds'])}{early}  [{' '.join(record['plan'].values())}; "
        f"programs built in {duration(record['build_seconds'])}]"
    )
    if session.profile:
        record["profile"] = _profile(placed.fit(measurements=True))
    del placed

    if device != "cpu" and session.from_host:
        from_host.fit()
        record["host_seconds"] = median_seconds(from_host.fit, session.repeats)
        say(f"    from host memory: {duration(record['host_seconds'])}")
    if session.through_command:
        record["command_seconds"] = ours.time_command(session, problem, settings)
        say(f"    through the command: {duration(record['command_seconds'])}")
    if session.float64_too and problem.data.dtype == "float32":
        record["float64_seconds"] = _float64_seconds(session, problem, settings)
        factor = record["float64_seconds"] / record["seconds"]
        say(f"    in float64: {duration(record['float64_seconds'])}, {factor:.2f} times as long")

    verdict = check_labels(session.arrays, problem.data, model.cluster_centers_, model.labels_)
    session.arrays.release()
    record["wrong_labels"] = verdict.wrong_labels
    session.require(verdict.wrong_labels == 0, "the labels pass the float64 check")
    if session.same_bytes:
        record["same_bytes"] = _same_bytes(model, ours.Lloyd(problem, "cpu", {}).fit())
        session.require(record["same_bytes"], "the CPU's default plan gives the same bytes")
    return record


def _float64_seconds(session: Session, problem: Problem, settings: dict[str, str]) -> float:
    wide = replace(
        problem, data=problem.data.astype(np.float64), start=problem.start.astype(np.float64)
    )
    placed = ours.Lloyd(wide, session.device, settings).placed()
    placed.fit()
    return median_seconds(placed.fit, session.repeats)


def _note(session: Session, run: Record, label: str, ratio: float, target: float | None) -> None:
    run.setdefault("ratios", {})[label] = ratio
    session.note_ratio(label, run["settings"], ratio)
    say(f"  => {label}: {against(ratio, target)}")


def _race(
    session: Session,
    peers: Iterable[Peer],
    runs: list[Record],
    keys: dict[str, str],
    target: float | None,
    our_turn: Callable[[], None] = lambda: None,
) -> Record:
    """`keys` maps the times in each of our runs to the names that their ratios go by."""
    times = time_peers(filter(session.wants, peers), session.repeats, session.device, our_turn)
    for run in runs:
        if len(run["turns"]) > 1:
            say(f"  kmeans-cl, in turns with the peers: {duration(run['seconds'])}")
    iterations = runs[0]["iterations"]
    finished = {}
    for name, timed in times.items():
        if timed.failure:
            say(f"  {name} failed: {timed.failure}")
            continue
        finished[name] = timed.seconds_for(iterations)
        count = "" if timed.iterations == iterations else f", ran {timed.iterations} iterations"
        say(f"  {name}: {duration(finished[name])}{count}")
    for run in runs if finished else []:
        for key, label in keys.items():
            if key in run:
                _note(session, run, label, min(finished.values()) / run[key], target)
    return {name: asdict(timed) for name, timed in times.items()}


def _time_again(problem: Problem, runs: list[Record]) -> None:
    for run in runs:
        settle("cpu")
        run["turns"].append(median_seconds(ours.Lloyd(problem, "cpu", run["settings"]).fit, 1))
        run["seconds"] = median(run["turns"])


def _race_the_command(
    session: Session, problem: Problem, target: float | None, record: Record
) -> None:
    iterations = record["runs"][0]["iterations"]
    times = {name: PeerTime(**timed) for name, timed in record["peers"].items()}
    warm = {name: timed.seconds_for(iterations) for name, timed in times.items() if timed.samples}
    if not warm:
        return
    seconds = record["peer_first_fit_seconds"] = fastest_first_fit(problem, warm, iterations)
    say(f"  the fastest first fit of a peer's process: {duration(seconds)}")
    for run in record["runs"]:
        _note(session, run, "command", seconds / run["command_seconds"], target)


def _race_on_gpu(
    session: Session, arrays: TorchArrays, problem: Problem, target: float | None, record: Record
) -> None:
    runs = record["runs"]
    record["floors"] = measure_peaks(arrays).floors(problem)
    for name, seconds in record["floors"].items():
        factor = min(run["seconds"] for run in runs) / seconds
        say(f"  {name} floor of brute force: {duration(seconds)}; we take {factor:.2f} times that")
    if not session.with_peers:
        return
    rivals = GpuPeers(arrays, problem)
    record["peers"] = _race(session, rivals.peers(False), runs, {"seconds": "resident"}, target)
    if session.from_host:
        record["host_peers"] = _race(
            session,
            rivals.peers(True),
            runs,
            {"host_seconds": "from host memory"},
            target and HOST_TARGET,
        )


def lloyd(session: Session, workload: Workload, problem: Problem, record: Record) -> None:
    runs = record["runs"] = []
    for settings in session.variants:
        with session.surviving(f"kmeans-cl with {settings}"):
            runs.append(_measure(session, problem, settings))
    if not runs:
        return
    if isinstance(session.arrays, TorchArrays):
        _race_on_gpu(session, session.arrays, problem, workload.target, record)
    elif session.device == "cpu" and session.with_peers:
        keys = {"seconds": "Python"}
        our_turn = partial(_time_again, problem, runs)
        record["peers"] = _race(session, cpu_peers(problem), runs, keys, workload.target, our_turn)
        if session.through_command:
            _race_the_command(session, problem, workload.target, record)
