"""One process with a thread for each core, against as many MPI ranks of one thread."""

import json
import os
import statistics
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import ours
from bench.session import Record, Session, against, say
from bench.timing import ITERATIONS, duration
from bench.workloads import Problem, Workload

# On this machine only. The command divides the cores among its ranks.
MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated --mca pml ob1 "
    "--mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo"
)
COMPARED_FILES = ("labels.npy", "model.safetensors")


def _run(command: list[str], repeats: int, folder: Path) -> tuple[float, list[bytes]]:
    """The median time of the fit, and the files of a first run that is not timed."""
    outputs = ["--output.format", "npy", "--output.report", "false", "-o", str(folder)]
    subprocess.run([*command, *outputs], check=True, capture_output=True)
    summaries = [
        json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        for _ in range(repeats)
    ]
    seconds = statistics.median(summary["seconds"]["fit"] for summary in summaries)
    return seconds, [(folder / name).read_bytes() for name in COMPARED_FILES]


def ranks(session: Session, workload: Workload, problem: Problem, record: Record) -> None:
    cores = len(os.sched_getaffinity(0))
    on_cpu = session.device == "cpu"
    with TemporaryDirectory() as folder:
        command = ours.lloyd_command(session, problem, session.variants[0], Path(folder))
        alone, expected = _run(command, session.repeats, Path(folder, "alone"))
        say(f"  one process: {duration(alone)} for {ITERATIONS} iterations")
        record.update(seconds=alone, rank_seconds={})
        for count in session.rank_counts or [cores if on_cpu else 2]:
            launched = [*MPIRUN.split(), "-n", str(count), *command]
            seconds, found = _run(launched, session.repeats, Path(folder, str(count)))
            record["rank_seconds"][count] = seconds
            target = 0.75 if on_cpu and count == cores and workload.name == "table" else None
            say(f"  {count} ranks: {duration(seconds)} => {against(alone / seconds, target)}")
            session.require(found == expected, "the labels and the model have the same bytes")
