"""Times kmeans-cl beside its installed peers. A ratio is the best peer's time over ours."""

import argparse
import itertools
import json
import os
import sys
from dataclasses import asdict, replace
from pathlib import Path

from bench import jobs, ours, scaling
from bench.arrays import arrays_for
from bench.lloyd import lloyd
from bench.ranks import ranks
from bench.session import Record, Session, say
from bench.sweep import CPU_SPACE, GPU_SPACE, sweep
from bench.workloads import (
    CPU_WORKLOADS,
    FIXED_FEATURES,
    GPU_WORKLOADS,
    KINDS,
    Workload,
    make_problem,
)

JOBS = {
    "lloyd": lloyd,
    "sweep": lloyd,
    "seeding": jobs.seeding,
    "default": jobs.default_fit,
    "predict": jobs.predict,
    "memory": jobs.memory,
    "startup": jobs.startup,
    "stream": scaling.stream,
    "compact": scaling.compact,
    "file": scaling.from_file,
    "ranks": ranks,
}


def _names(text: str) -> list[str]:
    return text.lower().split(",")


def _shape(text: str) -> Workload:
    rows, features, clusters, kind = [*text.split(","), "mixture"][:4]
    if kind not in KINDS or FIXED_FEATURES.get(kind, int(features)) != int(features):
        raise argparse.ArgumentTypeError(f"the kinds are {KINDS}, with widths {FIXED_FEATURES}")
    return Workload(text, int(float(rows)), int(features), int(clusters), kind)


def _setting(text: str) -> list[tuple[str, str]]:
    key, values = text.split("=")
    return [(key, value) for value in values.split(",")]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("job", nargs="?", choices=JOBS, default="lloyd", help="default: 20 Lloyd iterations")
    add("--device", choices=("cpu", "gpu"), default="cpu")
    add("--rows", type=_names, metavar="NAME,...", help="only these rows of the job")
    add("--skip", type=int, default=0, metavar="N", help="leave out the first N rows")
    add("--shape", type=_shape, action="append", metavar="N,D,K[,KIND]", help="a row of your own")
    add("--scale", type=float, default=1, help="a factor on the number of points")
    add("--precision", choices=("float32", "float64"), help="for every row")
    add("--count", type=int, default=42, help="shapes in the sweep")
    add("--seed", type=int, default=0, help="of the data, the starts and the sweep")
    add("--repeats", type=int, default=3, help="timed runs after the warm-up")
    add("--no-peers", action="store_true")
    add("--peers", type=_names, default=[], metavar="NAME,...", help="only these peers")
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="KEY=VALUE,...",
        help="force a config key, such as labeling.method=direct,sketch; each combination runs",
    )
    add("--profile", action="store_true", help="the time in each kernel")
    add("--no-host", action="store_true", help="on a GPU, skip the runs from host memory")
    add("--same-bytes", action="store_true", help="require the bytes that the CPU gives")
    add("--float64-too", action="store_true", help="also time us on a float64 copy")
    add("--through-command", action="store_true", help="also time the command's fit")
    add("--ranks", type=int, nargs="+", default=[], metavar="N", help="default: one to a core")
    add("--command", default=os.environ.get("KMEANS_CL_COMMAND", "kmeans-cl"), metavar="PATH")
    add("--json", type=Path, metavar="FILE", help="append one line of JSON for each row")
    add("--list", action="store_true", help="only print the rows")
    return parser


def _workloads(asked: argparse.Namespace) -> list[Workload]:
    on_cpu = asked.device == "cpu"
    if asked.shape:
        return list(asked.shape)
    if asked.job == "sweep":
        return sweep(CPU_SPACE if on_cpu else GPU_SPACE, asked.count, asked.seed)
    if asked.job == "startup":
        return [Workload("small", 150, 4, 3, "mixture", 3, 2)]
    if asked.job == "ranks" and not asked.rows:
        return [row for row in (CPU_WORKLOADS if on_cpu else GPU_WORKLOADS) if row.name == "table"]
    if asked.job in ("stream", "file"):
        return list(scaling.STREAMED_WORKLOADS if asked.job == "stream" else scaling.FILE_WORKLOADS)
    if asked.job in ("lloyd", "memory") or asked.rows:
        return list(CPU_WORKLOADS if on_cpu else GPU_WORKLOADS)
    return [row for row in CPU_WORKLOADS if row.name in ("pixels", "table", "fashion")]


def _run(asked: argparse.Namespace, workloads: list[Workload]) -> int:
    device_name = ours.device_name(asked.device)
    say(f"{asked.job} on {device_name}, with {len(os.sched_getaffinity(0))} host cores")
    session = Session(
        device=asked.device,
        arrays=arrays_for(asked.device),
        repeats=asked.repeats,
        variants=[dict(pairs) for pairs in itertools.product(*asked.set)],
        command=asked.command,
        with_peers=not asked.no_peers,
        peer_names=asked.peers,
        from_host=not asked.no_host,
        through_command=asked.through_command,
        float64_too=asked.float64_too,
        same_bytes=asked.same_bytes,
        profile=asked.profile,
        rank_counts=asked.ranks,
    )
    for workload in workloads:
        say(f"\n{workload}")
        session.row = workload.name
        record: Record = {"job": asked.job, "device": device_name, "workload": asdict(workload)}
        with session.surviving(asked.job):
            problem = make_problem(workload, session.arrays, asked.seed)
            session.arrays.release()
            JOBS[asked.job](session, workload, problem, record)
        if asked.json:
            with asked.json.open("a") as file:
                print(json.dumps(record), file=file)
    session.summarize()
    return 1 if session.faults else 0


def main() -> int:
    parser = _parser()
    asked = parser.parse_args()
    workloads = _workloads(asked)
    known = [row.name for row in workloads]
    if unknown := set(asked.rows or ()).difference(known):
        parser.error(f"no row {', '.join(unknown)}; the rows are {', '.join(known)}")
    workloads = [
        replace(row.scaled(asked.scale), precision=asked.precision or row.precision)
        for row in workloads[asked.skip :]
        if row.name in (asked.rows or known)
    ]
    if asked.list:
        say("\n".join(map(str, workloads)))
        return 0
    return _run(asked, workloads)


if __name__ == "__main__":
    sys.exit(main())
