"""Data that does not fit: streamed under a limit, kept compact, or read from its file."""

import json
import os
import resource
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bench import ours
from bench.arrays import Array, TorchArrays
from bench.session import Record, Session, against, say
from bench.timing import ITERATIONS, Peer, duration, median_seconds, time_peers
from bench.workloads import GPU_WORKLOADS, Problem, Workload
from kmeans_cl import KMeans

STREAMED_WORKLOADS = (
    *(replace(row, target=None) for row in GPU_WORKLOADS if row.name == "table"),
    Workload("wide", 16_000_000, 128, 4_096, "noise", target=2),
    Workload("billion", 1_000_000_000, 4, 4, "mixture", 4, 1),
)
FILE_WORKLOADS = (
    Workload("table", 62_500_000, 32, 64, "mixture"),
    Workload("narrow", 500_000_000, 4, 4, "mixture", 4, 1),
)

PINNED_PROBE_BYTES = 1 << 29
PRIVATE_SHARE = 8  # the file over the private memory that the command may take


def _same_bytes(one: KMeans, other: KMeans) -> bool:
    return (
        one.cluster_centers_.tobytes() == other.cluster_centers_.tobytes()
        and (one.inertia_, one.n_iter_) == (other.inertia_, other.n_iter_)
        and np.array_equal(one.labels_, other.labels_)
    )


def _timed_fit(run: ours.Lloyd, repeats: int) -> tuple[KMeans, float]:
    return run.fit(), median_seconds(run.fit, repeats)


def _host_rates(arrays: TorchArrays, data: Array) -> dict[str, float]:
    """Bytes a second: pinning new memory, copying into it on all cores, and uploading from it."""
    torch = arrays.torch
    source = torch.from_numpy(data).view(torch.uint8).flatten()[:PINNED_PROBE_BYTES]
    begin = time.perf_counter()
    pinned = torch.empty_like(source, pin_memory=True)
    seconds = {"pinning": time.perf_counter() - begin}
    device = torch.empty_like(source, device=arrays.device)

    def upload() -> None:
        device.copy_(pinned, non_blocking=True)
        arrays.wait()

    seconds["copying"] = median_seconds(partial(pinned.copy_, source), 5)
    seconds["uploading"] = median_seconds(upload, 5)
    return {name: len(source) / taken for name, taken in seconds.items()}


def _flash_peers(arrays: TorchArrays, problem: Problem) -> Iterator[Peer]:
    """Its streaming mode: on the same array, and on a copy that was pinned outside its time."""
    if not find_spec("flash_kmeans"):
        return
    fit = import_module("flash_kmeans.kmeans_large").kmeans_largeN
    start = arrays.put(problem.start)

    def run(rows: Any, iterations: int) -> int:
        labels, _ = fit(rows, len(start), iterations, init_centroids=start.clone(), device="cuda:0")
        labels.cpu()
        return iterations

    rows = arrays.torch.from_numpy(problem.data)
    yield Peer("flash-kmeans", partial(run, rows))
    yield Peer("flash-kmeans, pinned beforehand", partial(run, rows.pin_memory()))


def stream(session: Session, workload: Workload, problem: Problem, record: Record) -> None:
    """20 Lloyd iterations from host memory, by default with a limit of a quarter of the data."""
    size = problem.data.nbytes
    whole, record["unlimited_seconds"] = _timed_fit(ours.Lloyd(problem, session.device, {}), 1)
    say(f"  with no limit: {duration(record['unlimited_seconds'])}")
    arrays = session.arrays
    if isinstance(arrays, TorchArrays):
        rates = _host_rates(arrays, problem.data)
        record["pinned_rate"] = rates["uploading"]
        listed = ", ".join(f"{name} {rate / 1e9:.1f}" for name, rate in rates.items())
        say(f"  pinned memory, in GB/s: {listed}")
    record["runs"] = []
    for variant in session.variants:
        settings = {"memory_limit": str(size // 4), **variant}
        run = ours.Lloyd(problem, session.device, settings)
        model, seconds = _timed_fit(run, session.repeats)
        streaming = model.streaming_ or {"moved_bytes": 0, "peak_bytes": 0, "chunk_rows": 0}
        moved, passed = streaming["moved_bytes"] / seconds, (model.n_iter_ + 1) * size / seconds
        record["runs"].append({"settings": settings, "seconds": seconds, **streaming})
        say(
            f"  {settings}: {duration(seconds)}, {model.n_iter_} iterations, "
            f"{streaming['peak_bytes'] / 1e6:.0f} MB at most, "
            f"chunks of {streaming['chunk_rows']:,} rows\n"
            f"    over the whole fit, {moved / 1e9:.1f} GB/s moved, {passed / 1e9:.1f} GB/s labeled"
        )
        if rate := record.get("pinned_rate"):
            say(f"    => {moved / rate:.0%} and {passed / rate:.0%} of the pinned rate")
        session.require(_same_bytes(model, whole), "the bytes are those with no limit")
    if session.with_peers and isinstance(arrays, TorchArrays) and workload.target:
        peers = filter(session.wants, _flash_peers(arrays, problem))
        for name, timed in time_peers(peers, 1, session.device).items():
            if timed.failure:
                say(f"  {name} failed: {timed.failure}")
                continue
            record[name] = timed.seconds_for(whole.n_iter_)
            ratio = record[name] / record["runs"][0]["seconds"]
            say(f"  {name}: {duration(record[name])} => {against(ratio, workload.target)}")


def _quantised(values: Array, spread: float, dtype: str) -> Array:
    if dtype == "float16":
        return values.astype(dtype)
    return np.clip(values * np.float32(32 / spread) + 128, 0, 255).astype(dtype)


def compact(session: Session, workload: Workload, problem: Problem, record: Record) -> None:
    """20 Lloyd iterations on float16 and uint8 rows, beside their float32 conversions."""
    spread = float(problem.start.std())
    for dtype in ("float16", "uint8"):
        rows = _quantised(problem.data, spread, dtype)
        start = _quantised(problem.start, spread, dtype).astype(np.float32)
        (model, seconds), (wide_model, wide_seconds) = (
            _timed_fit(
                ours.Lloyd(Problem(data, start, None), session.device, session.variants[0]),
                session.repeats,
            )
            for data in (rows, rows.astype(np.float32))
        )
        record[dtype] = {"seconds": seconds, "float32_seconds": wide_seconds}
        say(f"  {dtype}: {duration(seconds)}; as float32: {duration(wide_seconds)}")
        session.require(_same_bytes(model, wide_model), "the bytes are those of float32")


def _run_command(command: list[str], private_bytes: int) -> tuple[Record, int]:
    """Its summary, and the most anonymous memory that it was seen to hold."""
    limit = partial(resource.setrlimit, resource.RLIMIT_DATA, (private_bytes, private_bytes))
    most = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=limit) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            most = max([most, *map(int, status.partition("RssAnon:")[2].split()[:1])])
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return json.loads(Path(command[-1], "summary.json").read_text()), 1024 * most


def from_file(session: Session, workload: Workload, problem: Problem, record: Record) -> None:
    """The command on a .npy, seeding included, with `ulimit -d` at an eighth of it, or 1 GB."""
    private_bytes = max(problem.data.nbytes // PRIVATE_SHARE, 10**9)
    flags = {"clusters": workload.clusters, "max_iter": ITERATIONS, "output.format": "npy"}
    with TemporaryDirectory() as folder:
        path = os.path.join(folder, "data.npy")
        np.save(path, problem.data)
        command = [session.command, "fit", path, "--device", session.device]
        for key, value in {**flags, **session.variants[0]}.items():
            command += [f"--{key.replace('_', '-')}", str(value)]
        summary, record["private_bytes"] = _run_command(
            [*command, "-o", os.path.join(folder, "out")], private_bytes
        )
    record.update(seconds=summary["seconds"], streaming=summary.get("streaming"))
    say(
        f"  {problem.data.nbytes / 1e9:.1f} GB under ulimit -d {private_bytes / 1e9:.1f} GB: "
        f"{duration(summary['seconds']['total'])}, of which the fit "
        f"{duration(summary['seconds']['fit'])} with {summary['iterations']} iterations\n"
        f"  => {record['private_bytes'] / 1e6:.0f} MB of private memory at most"
    )
